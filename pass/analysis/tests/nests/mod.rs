//! Small random nests, which can be both run by brute force and given to the planner.

mod lift;

pub use lift::plan;

use compass_analysis::model::Bin;

/// The index array has more elements than any nest reads.
pub const INDICES: usize = 10;

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: i64) -> i64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as i64 % bound
    }

    pub fn pick<T: Clone>(&mut self, from: &[T]) -> T {
        from[self.below(from.len() as i64) as usize].clone()
    }
}

#[derive(Clone, Debug)]
pub enum Term {
    Int(i64),
    /// The variable of the outer loop, or of the fill.
    I,
    /// The variable of the inner loop.
    J,
    /// An argument of the function.
    Parameter,
    /// `index[i + offset]`
    Index(i64),
    Bin(Bin, Box<Term>, Box<Term>),
    /// Cut to 8 bits, and extended by its sign.
    Narrowed(Box<Term>),
}

fn bin(op: Bin, left: Term, right: Term) -> Term {
    Term::Bin(op, left.into(), right.into())
}

/// ```c
/// for (i = 0; i < n + fill.1; i++) index[i] = fill.0;
/// for (i = 0; i < n; i++)
///   for (j = inner[0]; j < inner[1]; j++)
///     if (condition[0] < condition[1]) memmove(y + 4 * written, y + 4 * read, bytes);
/// ```
#[derive(Debug)]
pub struct Nest {
    pub fill: Option<(Term, i64)>,
    pub inner: Option<[Term; 2]>,
    pub condition: Option<[Term; 2]>,
    pub written: Term,
    pub read: Term,
    pub bytes: i64,
}

/// A leaf with up to `depth` operations on it.
fn term(random: &mut Random, leaves: &[Term], depth: i64) -> Term {
    let leaf = random.pick(leaves);
    (0..random.below(depth + 1)).fold(leaf, |own, _| {
        let (small, other) = (Term::Int(1 + random.below(4)), random.pick(leaves));
        match random.below(14) {
            0..=2 => bin(Bin::Mul, own, small),
            3 => bin(Bin::Mul, own, Term::Parameter),
            4 | 5 => bin(random.pick(&[Bin::Add, Bin::Sub]), own, small),
            6 | 7 => bin(random.pick(&[Bin::Add, Bin::Sub]), other, own),
            8 => bin(Bin::Shl, own, small),
            9 => bin(random.pick(&[Bin::SDiv, Bin::SRem, Bin::AShr]), own, small),
            10 => bin(Bin::And, own, Term::Int(random.pick(&[3, 6, 5, -2, -4]))),
            11 => bin(random.pick(&[Bin::SMin, Bin::SMax]), own, other),
            12 => bin(Bin::Sub, small, own),
            _ => Term::Narrowed(bin(Bin::Mul, own, Term::Int(64)).into()),
        }
    })
}

impl Nest {
    pub fn new(random: &mut Random) -> Nest {
        use Term::{I, Index, Int, J, Parameter};
        let width = Int(2 + random.below(3));
        let row = bin(Bin::Mul, I, random.pick(&[width.clone(), Parameter]));
        let (inner, base) = match random.below(6) {
            0 => (Some([Index(0), Index(1)]), J),
            1 => (
                Some([Int(0), term(random, &[width, Parameter], 1)]),
                bin(Bin::Add, row, J),
            ),
            2 => (None, I),
            _ => (None, Index(0)),
        };
        let leaves = [base.clone(), base.clone(), base, I];
        let written = term(random, &leaves, 2);
        let near = bin(Bin::Add, written.clone(), Int(random.below(3)));
        let reads = [
            written.clone(),
            written.clone(),
            near,
            term(random, &leaves, 2),
        ];
        let tested = [I, Index(0), Parameter, Int(2)];
        Nest {
            fill: (random.below(2) == 0)
                .then(|| (term(random, &[I], 2), random.pick(&[0, 1, 1, -1]))),
            inner,
            condition: (random.below(4) == 0).then(|| [(); 2].map(|()| term(random, &tested, 1))),
            written,
            read: random.pick(&reads),
            bytes: random.pick(&[4, 4, 8]),
        }
    }
}
