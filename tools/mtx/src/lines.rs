//! Splits a stream into numbered lines, without copying them.

use std::io::Read;
use std::ops::Range;

use crate::{Fault, MAX_LINE};

const CHUNK: u64 = 1 << 16;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Lines that end in LF, CRLF or CR.
pub struct Lines<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// Where the next line starts in `buffer`.
    start: usize,
    /// The previous line ended in CR, so an LF that follows belongs to it.
    after_return: bool,
    number: u64,
}

impl<'a> Lines<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            start: 0,
            after_return: false,
            number: 0,
        }
    }

    /// The number of the line last read.
    pub fn number(&self) -> Option<u64> {
        (self.number > 0).then_some(self.number)
    }

    /// The next line that is not blank.
    pub fn next_text(&mut self) -> Result<Option<&[u8]>, Fault> {
        self.next_where(|_| true)
    }

    /// The next line that is neither blank nor a comment.
    #[inline]
    pub fn next_data(&mut self) -> Result<Option<&[u8]>, Fault> {
        self.next_where(|first| first != b'%')
    }

    #[inline]
    fn next_where(&mut self, wanted: impl Fn(u8) -> bool) -> Result<Option<&[u8]>, Fault> {
        while let Some(mut line) = self.advance()? {
            if self.number == 1 && self.buffer[line.clone()].starts_with(BYTE_ORDER_MARK) {
                line.start += BYTE_ORDER_MARK.len();
            }
            let text = self.buffer[line.clone()].trim_ascii_start();
            if text.first().is_some_and(|&first| wanted(first)) {
                return Ok(Some(&self.buffer[line]));
            }
        }
        Ok(None)
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<Range<usize>>, Fault> {
        loop {
            let rest = &self.buffer[self.start..];
            let Some(length) = memchr::memchr2(b'\n', b'\r', rest) else {
                if self.refill()? {
                    continue;
                }
                return Ok(None);
            };
            let line = self.start..self.start + length;
            let ends_in_return = rest[length] == b'\r';
            let completes_crlf = self.after_return && length == 0 && !ends_in_return;
            self.after_return = ends_in_return;
            self.start = line.end + 1;
            if !completes_crlf {
                self.number += 1;
                return if length > MAX_LINE {
                    Err(Fault::LongLine)
                } else {
                    Ok(Some(line))
                };
            }
        }
    }

    /// Reads on, and ends a last line that has no line ending. False when nothing is left.
    #[cold]
    fn refill(&mut self) -> Result<bool, Fault> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let too_long = self.buffer.len() > MAX_LINE;
        let mut chunk = self.source.by_ref().take(CHUNK);
        if too_long || chunk.read_to_end(&mut self.buffer)? == 0 {
            if self.buffer.is_empty() {
                return Ok(false);
            }
            self.buffer.push(b'\n');
        }
        Ok(true)
    }
}
