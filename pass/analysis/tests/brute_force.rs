//! Every claim that a random nest's iterations are independent is checked by listing its accesses.

mod nests;

use compass_abi::Kind;
use compass_analysis::model::{Bin, Graph};
use compass_analysis::plan::{Measure, Plan, Strategy, Test};
use compass_analysis::prove::{Engine, Prover, Scan};
use compass_verdict::Verdict;
use nests::{INDICES, Nest, Random, Term};
use std::collections::HashMap;

const NESTS: u64 = 500;
const INPUTS_PER_NEST: usize = 200;

#[derive(Debug)]
struct Input {
    n: i64,
    parameter: i64,
    index: [i64; INDICES],
}

impl Input {
    /// The indices are as the nest's fill leaves them. Otherwise they are often sorted or distinct.
    fn new(random: &mut Random, nest: &Nest) -> Input {
        let spread = random.pick(&[4, 12, 40]);
        let mut input = Input {
            n: 1 + random.below(INDICES as i64 - 2),
            parameter: random.below(10) - 3,
            index: [(); INDICES].map(|()| random.below(spread) - 2),
        };
        if random.below(2) == 0 {
            input.index.sort_unstable();
        }
        if let Some((value, more)) = &nest.fill {
            for i in 0..input.n + more {
                input.index[i as usize] = input.value(value, i, 0);
            }
        }
        input
    }

    fn value(&self, term: &Term, i: i64, j: i64) -> i64 {
        match term {
            Term::Int(int) => *int,
            Term::I => i,
            Term::J => j,
            Term::Parameter => self.parameter,
            Term::Index(offset) => self.index[(i + offset) as usize],
            Term::Narrowed(wide) => (self.value(wide, i, j) as i8).into(),
            Term::Bin(bin, left, right) => {
                let (left, right) = (self.value(left, i, j), self.value(right, i, j));
                match bin {
                    Bin::Add => left + right,
                    Bin::Sub => left - right,
                    Bin::Mul => left * right,
                    Bin::Shl => left << right,
                    Bin::AShr => left >> right,
                    Bin::And => left & right,
                    Bin::SDiv => left / right,
                    Bin::SRem => left % right,
                    Bin::SMin => left.min(right),
                    Bin::SMax => left.max(right),
                    _ => unreachable!("no nest has {bin:?}"),
                }
            }
        }
    }

    /// Whether some iteration writes four bytes that another touches.
    fn has_dependence(&self, nest: &Nest) -> bool {
        let mut touches = HashMap::<i64, Vec<(i64, bool)>>::new();
        for i in 0..self.n {
            let pair = |terms: &Option<[Term; 2]>| match terms {
                Some([low, high]) => self.value(low, i, 0)..self.value(high, i, 0),
                None => 0..1,
            };
            for j in pair(&nest.inner).filter(|_| !pair(&nest.condition).is_empty()) {
                for (term, writes) in [(&nest.read, false), (&nest.written, true)] {
                    let first = self.value(term, i, j);
                    for cell in first..first + nest.bytes / 4 {
                        touches.entry(cell).or_default().push((i, writes));
                    }
                }
            }
        }
        touches.values().any(|all| {
            all.iter().any(|&(_, writes)| writes) && all.iter().any(|&(i, _)| i != all[0].0)
        })
    }

    fn scanned(&self, g: &Graph, scan: &Scan) -> &[i64] {
        let (load, lead) = scan.loads[0];
        let first = g[load].origin.expect("an index").0 - lead as usize;
        &self.index[first..][..(self.n + scan.lead()) as usize]
    }

    /// The outcome of a check that the prover offered. `None` for one that measures the accesses
    /// themselves, and so owes nothing to the prover.
    fn passes(&self, g: &Graph, strategy: &Strategy, test: &Test) -> Option<bool> {
        let mut measures = strategy.guard.iter().flat_map(|pass| &pass.measures);
        match test {
            Test::AtLeast(_, least) => Some(self.parameter >= *least),
            Test::Distinct(scan) => {
                let all = self.scanned(g, scan);
                Some((0..all.len()).all(|at| !all[..at].contains(&all[at])))
            }
            Test::Flag(flag) => measures.find_map(|measure| match measure {
                Measure::Sorted { scan, strict, slot } if (*slot..slot + 2).contains(flag) => {
                    let rise = |a: &i64, b: &i64| if flag == slot { b - a } else { a - b };
                    Some(
                        self.scanned(g, scan)
                            .is_sorted_by(|a, b| rise(a, b) >= i64::from(*strict)),
                    )
                }
                _ => None,
            }),
            Test::Any(parts) => parts.iter().try_fold(false, |any, part| {
                Some(any | self.passes(g, strategy, part)?)
            }),
            _ => None,
        }
    }

    /// Whether the plan would run all the iterations at once.
    fn is_cleared(&self, g: &Graph, plan: &Plan) -> bool {
        let mut free = plan
            .strategies
            .iter()
            .filter(|own| own.kind == Kind::Independent);
        free.any(|strategy| {
            let mut checks = strategy.guard.iter().flat_map(|pass| &pass.checks);
            checks.all(|&check| self.passes(g, strategy, &plan.checks[check].test) == Some(true))
        })
    }
}

#[test]
fn no_claim_of_independence_is_false() {
    let engine = Engine::default();
    let prover = Prover::new(&engine);
    let (mut proved, mut by_facts, mut guarded, mut dependent) = (0, 0, 0, 0);
    for seed in 0..NESTS {
        let mut random = Random(seed);
        let nest = Nest::new(&mut random);
        let (g, decision) = nests::plan(&nest, &prover);
        let is_proved = decision.report.verdict == Verdict::Proved;
        let (mut ever_cleared, mut ever_dependent) = (false, false);
        for _ in 0..INPUTS_PER_NEST {
            let input = Input::new(&mut random, &nest);
            let mut plan = decision.plan.iter();
            let cleared = is_proved || plan.any(|plan| input.is_cleared(&g, plan));
            let has_dependence = input.has_dependence(&nest);
            let summary = &decision.report.summary;
            assert!(
                !(cleared && has_dependence),
                "seed {seed}: {summary}\n{nest:?}\n{input:?}"
            );
            ever_cleared |= cleared;
            ever_dependent |= has_dependence;
        }
        proved += u64::from(is_proved);
        by_facts += u64::from(is_proved && !decision.report.facts.is_empty());
        guarded += u64::from(!is_proved && ever_cleared);
        dependent += u64::from(ever_dependent);
    }
    println!("{proved} proved ({by_facts} by facts), {guarded} guarded, {dependent} dependent");
    // A prover that claimed nothing, or nests that could not go wrong, would pass unseen.
    assert!(
        [proved, by_facts, guarded, dependent]
            .iter()
            .all(|&count| count >= NESTS / 40)
    );
}
