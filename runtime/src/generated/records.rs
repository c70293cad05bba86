//! The blocks of words that generated programs work in.

use super::{Bytes, Span};

/// The words in a cache line. Records are that far apart, as threads write their own.
const LINE_WORDS: usize = 8;

/// A record that outlives the call which it is used in.
#[derive(Clone, Copy)]
pub struct Record {
    start: *mut u64,
    words: usize,
}

impl Record {
    /// # Safety
    /// So many words must be there for as long as it is used.
    pub(super) unsafe fn new(start: *mut u64, words: usize) -> Record {
        Record { start, words }
    }

    pub(super) fn start(self) -> *mut u64 {
        self.start
    }

    pub fn get(self, slot: u64) -> u64 {
        assert!((slot as usize) < self.words);
        // SAFETY: it is in the record.
        unsafe { self.start.add(slot as usize).read_volatile() }
    }

    pub fn set(self, slot: u64, value: u64) {
        assert!((slot as usize) < self.words);
        // SAFETY: it is in the record.
        unsafe { self.start.add(slot as usize).write(value) }
    }

    /// The hull in two slots, unless it is empty.
    pub fn hull(self, slot: u64) -> Option<Span> {
        let (start, end) = (self.get(slot), self.get(slot + 1));
        ((start as i64) < end as i64).then_some(Span { start, end })
    }

    pub fn copy_from(self, other: Record) {
        assert_eq!(self.words, other.words);
        // SAFETY: both have that many words.
        unsafe { self.start.copy_from(other.start, self.words) }
    }
}

/// Records of one size.
#[derive(Default)]
pub struct Records {
    bytes: Bytes,
    words: usize,
    count: usize,
}

impl Records {
    /// Makes room for so many. Their contents are not kept.
    pub fn resize(&mut self, count: usize, words: u64) -> Option<()> {
        let needed = 8 * count * (words as usize).next_multiple_of(LINE_WORDS);
        if self.bytes.span().len() < needed as u64 {
            self.bytes = Bytes::zeroed(needed as u64, 0)?;
        }
        (self.words, self.count) = (words as usize, count);
        Some(())
    }

    pub fn get(&self, number: usize) -> Record {
        assert!(number < self.count);
        let start = (self.bytes.span().start as *mut u64)
            .wrapping_add(number * self.words.next_multiple_of(LINE_WORDS));
        Record {
            start,
            words: self.words,
        }
    }
}
