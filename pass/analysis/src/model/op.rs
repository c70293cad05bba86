//! The operations and types that lifted functions and generated code share.

use compass_abi::Promise;

/// Something of the host's that needs no understanding: an instruction, a constant or a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Int(u32),
    Ptr,
    Float(u32),
    /// A vector of floats, or with one bit of truths. Only rewrites make these.
    Lanes {
        bits: u32,
        count: u32,
    },
    /// The same of integers.
    Integers {
        bits: u32,
        count: u32,
    },
    Other {
        handle: Handle,
        bytes: u32,
    },
}

impl Ty {
    pub const BOOL: Ty = Ty::Int(1);
    pub const WORD: Ty = Ty::Int(64);

    pub fn bytes(self) -> u32 {
        match self {
            Ty::Void => 0,
            Ty::Int(bits) | Ty::Float(bits) => bits.div_ceil(8),
            Ty::Ptr => 8,
            Ty::Lanes { bits, count } | Ty::Integers { bits, count } => bits / 8 * count,
            Ty::Other { bytes, .. } => bytes,
        }
    }

    pub fn words(self) -> u32 {
        self.bytes().div_ceil(8)
    }

    /// The width of an integer or pointer that fits a word.
    pub fn integer_bits(self) -> Option<u32> {
        match self {
            Ty::Int(bits) if bits <= 64 => Some(bits),
            Ty::Ptr => Some(64),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bin {
    Add,
    Sub,
    Mul,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    SDiv,
    UDiv,
    SRem,
    URem,
    SMin,
    SMax,
    UMin,
    UMax,
}

impl Bin {
    /// The operations that give the less and the greater of two integers.
    pub fn extremes(sign: Sign) -> [Bin; 2] {
        match sign {
            Sign::Signed => [Bin::SMin, Bin::SMax],
            Sign::Unsigned => [Bin::UMin, Bin::UMax],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pred {
    Eq,
    Ne,
    Lt(Sign),
    Le(Sign),
    Gt(Sign),
    Ge(Sign),
}

impl Pred {
    pub const SLT: Pred = Pred::Lt(Sign::Signed);
    pub const SLE: Pred = Pred::Le(Sign::Signed);
    pub const ULT: Pred = Pred::Lt(Sign::Unsigned);
    pub const ULE: Pred = Pred::Le(Sign::Unsigned);

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Pred {
        match self {
            Pred::Eq | Pred::Ne => self,
            Pred::Lt(sign) => Pred::Gt(sign),
            Pred::Le(sign) => Pred::Ge(sign),
            Pred::Gt(sign) => Pred::Lt(sign),
            Pred::Ge(sign) => Pred::Le(sign),
        }
    }

    pub fn negated(self) -> Pred {
        match self {
            Pred::Eq => Pred::Ne,
            Pred::Ne => Pred::Eq,
            Pred::Lt(sign) => Pred::Ge(sign),
            Pred::Le(sign) => Pred::Gt(sign),
            Pred::Gt(sign) => Pred::Le(sign),
            Pred::Ge(sign) => Pred::Lt(sign),
        }
    }
}

/// A comparison of floats, as the outcomes for which it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcomes {
    pub equal: bool,
    pub greater: bool,
    pub less: bool,
    pub unordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cast {
    Extend(Sign),
    Trunc,
    PtrToInt,
    IntToPtr,
    /// Between float widths.
    Resize,
    /// The same bits as another type.
    Bits,
}

/// Float arithmetic that gives the same bits on a scalar and in a SIMD lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    MulAdd,
    Fma,
    Sqrt,
    Abs,
    /// C's `fmin` and `fmax`.
    MinNum,
    MaxNum,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An integer, extended by its sign to a word.
    Int(i64),
    /// Any other constant, such as the address of a global.
    Constant,
    Argument,
    /// Its operands pair up with the predecessors of its block.
    Phi,
    /// How many iterations the loop that this block heads has finished.
    Counter,
    Bin(Bin),
    Cmp(Pred),
    Cast(Cast),
    Select,
    Freeze,
    /// A pointer plus a signed index times this many bytes.
    Index(i64),
    Float(Float),
    FloatCmp(Outcomes),
    /// Reads `args[0]`.
    Load {
        align: u32,
    },
    /// Writes `args[1]` to `args[0]`.
    Store {
        align: u32,
    },
    /// Sets `args[2]` bytes at `args[0]`.
    Fill,
    /// Copies `args[2]` bytes from `args[1]` to `args[0]`.
    Copy,
    /// A stack slot of a fixed size.
    Stack {
        bytes: u64,
        align: u32,
    },
    /// From here on, the contents of the stack slot `args[0]` are undefined.
    Lifetime,
    /// Computes a value from its operands, and does nothing else.
    Pure,
    /// A libm function: like `Pure`, but slow, and it may set `errno`.
    Math,
    /// The address of the calling thread's `errno`.
    Errno,
    /// Tells the optimiser something, and can be left out.
    Hint,
    /// The user's word about `args[1]` elements of `width` bytes at `args[0]`.
    Promise {
        kind: Promise,
        width: u32,
        sign: Sign,
    },
    Unknown(Opaque),
}

/// Why an instruction is not understood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    Call,
    Volatile,
    Atomic,
    /// A float sum that a pragma lets the vectoriser reorder.
    Reordered,
    Other,
}

impl Op {
    /// Whether the result depends on the operands alone.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Bin(_)
                | Op::Cmp(_)
                | Op::Cast(_)
                | Op::Select
                | Op::Freeze
                | Op::Index(_)
                | Op::Float(_)
                | Op::FloatCmp(_)
                | Op::Pure
        )
    }

    pub fn is_load(&self) -> bool {
        matches!(self, Op::Load { .. })
    }

    pub fn is_store(&self) -> bool {
        matches!(self, Op::Store { .. })
    }

    pub fn is_write(&self) -> bool {
        matches!(self, Op::Store { .. } | Op::Fill | Op::Copy)
    }

    /// About how many quarters of a nanosecond it takes.
    pub fn cost(&self) -> u64 {
        match self {
            Op::Phi | Op::Hint | Op::Lifetime | Op::Index(_) | Op::Cast(_) | Op::Freeze => 0,
            Op::Bin(Bin::SDiv | Bin::UDiv | Bin::SRem | Bin::URem) => 6,
            Op::Float(Float::Div | Float::Sqrt) => 6,
            Op::Fill | Op::Copy => 16,
            Op::Math => 40,
            _ => 1,
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        /// No signed wrap. On an `Index`: it stays inside its object.
        const NSW = 1;
        const NUW = 1 << 1;
        /// A zero extension of a value that is not negative. On a constant: all its bits are zero.
        const NNEG = 1 << 2;
        /// An `or` of values that share no bit.
        const DISJOINT = 1 << 3;
        /// It can run anywhere that its operands are known.
        const SAFE = 1 << 4;
        /// The host holds this very value, as the instruction's origin.
        const LIFTED = 1 << 5;
        /// A call that may write memory.
        const WRITES = 1 << 6;
        /// Float arithmetic that the user lets the compiler reorder.
        const LOOSE = 1 << 7;
        /// A constant that is a floating-point zero, of either sign.
        const ZERO = 1 << 8;
    }
}

impl Flags {
    /// The flags that make a result poison when they do not hold.
    pub const POISON: Flags = Flags::NSW
        .union(Flags::NUW)
        .union(Flags::NNEG)
        .union(Flags::DISJOINT);

    pub fn no_wrap(sign: Sign) -> Flags {
        match sign {
            Sign::Signed => Flags::NSW,
            Sign::Unsigned => Flags::NUW,
        }
    }
}
