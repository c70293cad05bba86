//! The parameters of `!compass.matrix`, and what follows from them for storage.
//!
//! A converted matrix is cut into *panels* of consecutive rows, and runs of panels form *domains*,
//! the unit that one thread runs. Both depend on the matrix alone, never on the thread count. Each
//! panel is a list of [`Part`]s. A part takes the entries that it can hold and leaves the others to
//! the next, and the last holds anything. That is why every layout works for every matrix.

use std::fmt;

use melior::ir::Type;

use crate::ir;

/// Defines an enum whose cases are the words of the same enum in `Compass.td`, in its order.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($case:ident = $word:literal),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($case),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];

            pub fn word(self) -> &'static str {
                match self { $(Self::$case => $word),* }
            }

            pub fn parse(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|case| case.word() == word)
            }
        }
    };
}

words!(Kind {
    Csr = "csr", Coo = "coo", Dense = "dense", Skewed = "skewed", Bcsr = "bcsr", Csb = "csb",
    Sell = "sell", SellSorted = "sell_sorted", Dia = "dia"
});
words!(Storage {
    General = "general", Transposed = "transposed", Both = "both", Triangle = "triangle"
});
words!(Order { Natural = "natural", Rcm = "rcm", Degree = "degree", Morton = "morton" });
words!(Width { I32 = "i32", I16 = "i16", Rel16 = "rel16" });
words!(Values { Full = "full", F32 = "f32", Bf16 = "bf16" });
words!(Combiner { Add = "add", Mul = "mul", Min = "min", Max = "max" });

/// A format with its tile sizes, which are 0 where it has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub kind: Kind,
    pub rows: u32,
    pub cols: u32,
}

impl Format {
    pub const fn new(kind: Kind, rows: u32, cols: u32) -> Self {
        Self { kind, rows, cols }
    }

    pub const fn untiled(kind: Kind) -> Self {
        Self::new(kind, 0, 0)
    }

    /// Whether entries are listed with their rows. Other formats are *sliced*: a slice of
    /// [`height`](Self::height) rows is a list of steps, each a small dense array of values.
    pub fn is_list(self) -> bool {
        matches!(self.kind, Kind::Coo | Kind::Csb)
    }

    /// Rows in a slice.
    pub fn height(self) -> usize {
        match self.kind {
            Kind::Bcsr | Kind::Sell | Kind::SellSorted | Kind::Dia => self.rows as usize,
            _ => 1,
        }
    }

    /// Values of one row in a step.
    pub fn breadth(self) -> usize {
        if self.kind == Kind::Bcsr {
            self.cols as usize
        } else {
            1
        }
    }

    /// Values in a step. If there are several, some may be padding.
    pub fn slots(self) -> usize {
        self.height() * self.breadth()
    }

    /// The arrays over which each step's values are spread, in equal shares. A core reads memory
    /// about half as fast again from four streams as from one.
    pub fn planes(self) -> usize {
        match self.kind {
            Kind::Bcsr => self.breadth(),
            _ => [4, 2]
                .into_iter()
                .find(|planes| self.height().is_multiple_of(4 * planes))
                .unwrap_or(1),
        }
    }

    /// Whether a step has a column index for each row, not one for all.
    pub fn gathers(self) -> bool {
        matches!(self.kind, Kind::Sell | Kind::SellSorted)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.kind.word(), self.rows, self.cols) {
            (kind, 0, _) => write!(out, "{kind}"),
            (kind, rows, 0) => write!(out, "{kind}<{rows}>"),
            (kind, rows, cols) => write!(out, "{kind}<{rows}, {cols}>"),
        }
    }
}

/// The parameters of a matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// Bits of the floating-point type that bodies see.
    pub element: u32,
    /// `None` for a view of the caller's CSR arrays.
    pub format: Option<Format>,
    pub rest: Option<Format>,
    pub storage: Storage,
    pub domains: u32,
    pub order: Order,
    pub workspace: u32,
    pub index: Width,
    pub values: Values,
    pub rounded: bool,
    pub positions: bool,
}

/// Which entries a chain of parts receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    /// Entries stored in their own row.
    Rows,
    /// Entries stored in the row that has their column's number.
    Columns,
    /// Entries that also stand for their mirror image. Both lie in one domain.
    Pairs,
}

/// How one part of a panel holds its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub format: Format,
    pub index: Width,
    pub values: Values,
}

impl Part {
    fn holds_anything(self) -> bool {
        self.format.slots() == 1
            && self.values == Values::Full
            && (self.index == Width::I32 || self.format.kind == Kind::Csb)
    }
}

impl Layout {
    /// The layout of a matrix type; `None` for any other type.
    pub fn of(ty: Type) -> Option<Self> {
        let p = ir::matrix_parameters(ty)?;
        let format = |at: usize| {
            let kind = Kind::ALL.get(p[at] as usize)?;
            Some(Format::new(*kind, p[at + 1], p[at + 2]))
        };
        Some(Self {
            element: p[0],
            format: format(1),
            rest: format(4),
            storage: Storage::ALL[p[7] as usize],
            domains: p[8],
            order: Order::ALL[p[9] as usize],
            workspace: p[10],
            index: Width::ALL[p[11] as usize],
            values: Values::ALL[p[12] as usize],
            rounded: p[13] != 0,
            positions: p[14] != 0,
        })
    }

    pub fn streams(&self) -> &'static [Stream] {
        match self.storage {
            Storage::General => &[Stream::Rows],
            Storage::Transposed => &[Stream::Columns],
            Storage::Both => &[Stream::Rows, Stream::Columns],
            Storage::Triangle => &[Stream::Rows, Stream::Pairs],
        }
    }

    /// The parts that each stream goes through, the last of which holds anything.
    pub fn chain(&self) -> Vec<Part> {
        let (index, values) = (self.index, self.values);
        let formats = self.format.into_iter().chain(self.rest);
        let mut chain: Vec<_> = formats
            .map(|format| Part {
                format,
                index,
                values,
            })
            .collect();
        if chain.last().is_some_and(|part| !part.holds_anything()) {
            let format = Format::untiled(Kind::Coo);
            chain.push(Part {
                format,
                index: Width::I32,
                values: Values::Full,
            });
        }
        chain
    }

    /// Every part of a panel, in the order in which they are stored and run.
    pub fn parts(&self) -> Vec<(Stream, Part)> {
        let chain = self.chain();
        let streams = self.streams().iter();
        streams
            .flat_map(|&stream| chain.iter().map(move |&part| (stream, part)))
            .collect()
    }

    /// Whether rows and columns are renumbered.
    pub fn is_permuted(&self) -> bool {
        matches!(self.order, Order::Rcm | Order::Degree)
    }

    /// Bits in a stored value.
    pub fn bits(&self, values: Values) -> u32 {
        match values {
            Values::Full => self.element,
            Values::F32 => 32,
            Values::Bf16 => 16,
        }
    }
}

impl fmt::Display for Layout {
    /// Writes the type with every parameter. MLIR's own printer leaves the defaults out.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "!compass.matrix<f{}", self.element)?;
        for (name, format) in [("format", self.format), ("rest", self.rest)] {
            if let Some(format) = format {
                write!(out, ", {name} = {format}")?;
            }
        }
        let Self {
            domains,
            workspace,
            rounded,
            positions,
            ..
        } = self;
        let (storage, order) = (self.storage.word(), self.order.word());
        let (index, values) = (self.index.word(), self.values.word());
        write!(
            out,
            ", storage = {storage}, domains = {domains}, order = {order}, \
             workspace = {workspace}, index = {index}, values = {values}, rounded = {rounded}, \
             positions = {positions}>"
        )
    }
}
