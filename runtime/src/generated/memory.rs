//! The program's arrays, and scratch memory that stands in for them.

use std::ffi::c_void;

const ALIGNMENT: u64 = 64;
pub const PAGE: u64 = 4 << 10;
const HUGE_PAGE: u64 = 2 << 20;

/// The addresses `start..end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn new(start: u64, len: u64) -> Span {
        Span {
            start,
            end: start.wrapping_add(len),
        }
    }

    /// The addresses that both have, if there are any.
    pub fn shared(self, other: Span) -> Option<Span> {
        let (start, end) = (self.start.max(other.start), self.end.min(other.end));
        (start < end).then_some(Span { start, end })
    }

    pub fn shifted(self, by: u64) -> Span {
        Span::new(self.start.wrapping_add(by), self.len())
    }

    pub fn len(self) -> u64 {
        self.end.wrapping_sub(self.start)
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn union(self, other: Span) -> Span {
        Span {
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn covers(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The contents of a span that is all there to read.
    pub fn contents(&self) -> &[u8] {
        // SAFETY: see the comment of `generated`.
        if self.is_empty() {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(self.start as *const u8, self.len() as usize) }
        }
    }

    /// Overwrites it with as many bytes from another address.
    pub fn fill_from(self, source: u64) {
        if !self.is_empty() {
            // SAFETY: as above, and no other thread uses either.
            unsafe { (self.start as *mut u8).copy_from(source as *const u8, self.len() as usize) }
        }
    }

    /// Whether all of it can be read, also where the loop would not go.
    pub fn is_readable(self) -> bool {
        Span {
            start: self.start / PAGE * PAGE,
            ..self
        }
        .advise(libc::MADV_POPULATE_READ)
    }

    /// Whether some of it is not mapped at all.
    pub fn is_unmapped(self) -> bool {
        let start = self.start / PAGE * PAGE;
        // SAFETY: with this flag it only looks at the mappings.
        unsafe {
            libc::msync(
                start as *mut c_void,
                (self.end - start) as usize,
                libc::MS_ASYNC,
            ) != 0
        }
    }

    fn advise(self, advice: i32) -> bool {
        // SAFETY: neither kind of advice changes what memory holds.
        unsafe { libc::madvise(self.start as *mut c_void, self.len() as usize, advice) == 0 }
    }

    pub fn fill(self, value: u8) {
        if !self.is_empty() {
            // SAFETY: as above.
            unsafe { (self.start as *mut u8).write_bytes(value, self.len() as usize) }
        }
    }
}

/// An unsigned integer that an array holds.
pub trait Element: Copy + Into<u64> + Send + Sync {
    const BYTES: u64 = size_of::<Self>() as u64;

    fn wrap(value: u64) -> Self;

    /// What its bits mean in a signed element.
    #[inline]
    fn signed(value: u64) -> i64 {
        let spare = 64 - 8 * Self::BYTES;
        (value << spare) as i64 >> spare
    }

    #[inline]
    fn read(address: u64) -> u64 {
        // SAFETY: see the comment of `generated`.
        unsafe { (address as *const Self).read_unaligned() }.into()
    }

    #[inline]
    fn write(address: u64, value: u64) {
        // SAFETY: as above.
        unsafe { (address as *mut Self).write_unaligned(Self::wrap(value)) }
    }
}

macro_rules! elements {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            fn wrap(value: u64) -> Self {
                value as $ty
            }
        }
    )*};
}

elements!(u8, u16, u32, u64);

/// Calls a function that is generic in its [`Element`], for elements of so many bytes.
#[macro_export]
macro_rules! by_width {
    ($width:expr, $function:ident($($arg:expr),*)) => {
        match $width {
            1 => $function::<u8>($($arg),*),
            2 => $function::<u16>($($arg),*),
            4 => $function::<u32>($($arg),*),
            _ => $function::<u64>($($arg),*),
        }
    };
}

/// Evenly spaced integers in the program's memory.
#[derive(Clone, Copy)]
pub struct Column {
    pub start: u64,
    pub count: u64,
    pub stride: i64,
    pub width: u64,
}

impl Column {
    #[inline]
    pub fn get<T: Element>(self, at: u64) -> u64 {
        debug_assert!(at < self.count);
        T::read(self.start.wrapping_add(at.wrapping_mul(self.stride as u64)))
    }
}

/// Scratch memory from the C library, which hands out large blocks as untouched pages.
pub struct Bytes {
    block: *mut c_void,
    span: Span,
}

// SAFETY: it is plain memory, whose users keep to their own parts.
unsafe impl Send for Bytes {}
unsafe impl Sync for Bytes {}

impl Default for Bytes {
    fn default() -> Self {
        Bytes {
            block: std::ptr::null_mut(),
            span: Span::default(),
        }
    }
}

impl Bytes {
    /// So many zeroes, at an address that is aligned as `like` is.
    pub fn zeroed(len: u64, like: u64) -> Option<Bytes> {
        // SAFETY: has no preconditions.
        let block = unsafe { libc::calloc(len.checked_add(ALIGNMENT)?.try_into().ok()?, 1) };
        let start = block as u64 + like.wrapping_sub(block as u64) % ALIGNMENT;
        let bytes = (!block.is_null()).then_some(Bytes {
            block,
            span: Span {
                start,
                end: start + len,
            },
        })?;
        let huge = Span {
            start: start.next_multiple_of(HUGE_PAGE),
            end: (start + len) / HUGE_PAGE * HUGE_PAGE,
        };
        if huge.start < huge.end {
            // Touching small pages one by one would cost more than most uses of the memory.
            huge.advise(libc::MADV_HUGEPAGE);
        }
        Some(bytes)
    }

    pub fn span(&self) -> Span {
        self.span
    }

    /// The memory as words of 32 bits.
    pub fn words(&mut self) -> &mut [u32] {
        assert!(self.span.start.is_multiple_of(4) && !self.block.is_null());
        // SAFETY: it is ours, aligned and initialised.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.span.start as *mut u32,
                (self.span.len() / 4) as usize,
            )
        }
    }
}

impl Drop for Bytes {
    fn drop(&mut self) {
        // SAFETY: the block is null or from `calloc`.
        unsafe { libc::free(self.block) }
    }
}
