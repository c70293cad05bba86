//! The floating-point environment of x86-64: MXCSR, and the x87 control and status words.

use std::arch::asm;

/// The six exceptions, as flags in MXCSR and the x87 status, and as masks in the x87 control.
const EXCEPTIONS: u16 = 0x3f;
const MXCSR_MASKS: u16 = EXCEPTIONS << 7;

/// A thread's rounding modes, flush-to-zero bits, trap masks and SSE flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Environment {
    mxcsr: u16,
    x87: u16,
}

/// A set of exception flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Flags(u16);

impl Environment {
    #[inline]
    pub fn current() -> Self {
        let mut x87 = 0u16;
        // SAFETY: stores two bytes to a local.
        unsafe { asm!("fnstcw [{}]", in(reg) &mut x87, options(nostack, preserves_flags)) };
        Self {
            mxcsr: mxcsr(),
            x87,
        }
    }

    #[inline]
    pub fn has_traps(self) -> bool {
        self.mxcsr & MXCSR_MASKS != MXCSR_MASKS || self.x87 & EXCEPTIONS != EXCEPTIONS
    }

    /// Makes this the thread's environment, with no x87 flag raised.
    #[inline]
    pub fn install(self) {
        if x87_flags() != 0 {
            // SAFETY: clears the flags only.
            unsafe { asm!("fnclex", options(nostack, preserves_flags)) };
        }
        let current = Self::current();
        if current.mxcsr != self.mxcsr {
            set_mxcsr(self.mxcsr);
        }
        if current.x87 != self.x87 {
            // SAFETY: the word came from `fnstcw`.
            unsafe { asm!("fldcw [{}]", in(reg) &self.x87, options(nostack, preserves_flags)) };
        }
    }
}

impl Flags {
    /// The flags of both units, which is what `fetestexcept` reports.
    #[inline]
    pub fn current() -> Self {
        Self((mxcsr() | x87_flags()) & EXCEPTIONS)
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Adds these to the thread's flags. It never traps.
    #[inline]
    pub fn raise(self) {
        let current = mxcsr();
        if self.0 & !current != 0 {
            set_mxcsr(current | self.0);
        }
    }
}

#[inline]
fn mxcsr() -> u16 {
    let mut word = 0u32;
    // SAFETY: stores four bytes to a local.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut word, options(nostack, preserves_flags)) };
    word as u16
}

#[inline]
fn set_mxcsr(word: u16) {
    // SAFETY: no reserved bit is set, and the runtime's own results do not depend on the modes.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &u32::from(word), options(nostack)) };
}

#[inline]
fn x87_flags() -> u16 {
    let status: u16;
    // SAFETY: reads a register.
    unsafe { asm!("fnstsw ax", out("ax") status, options(nostack, preserves_flags)) };
    status & EXCEPTIONS
}
