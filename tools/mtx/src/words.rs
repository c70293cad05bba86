//! Reads the words and numbers of one line.

use crate::Fault;

/// The unread part of a line, with no space at its start.
pub struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    #[inline]
    pub fn new(line: &'a [u8]) -> Self {
        Self(line.trim_ascii_start())
    }

    /// The next word, which is empty at the end of the line.
    fn peek(&self) -> &'a [u8] {
        let length = self.0.iter().position(u8::is_ascii_whitespace);
        &self.0[..length.unwrap_or(self.0.len())]
    }

    /// Moves past `length` bytes if they are a whole word.
    #[inline]
    fn accept(&mut self, length: usize) -> bool {
        let whole = length > 0 && self.0.get(length).is_none_or(u8::is_ascii_whitespace);
        if whole {
            self.0 = self.0[length..].trim_ascii_start();
        }
        whole
    }

    /// The next word as a message shows it: short, and with no control characters.
    fn quoted(&self) -> String {
        const SHOWN: usize = 40;
        match self.peek() {
            [] => "the end of the line".to_owned(),
            word if word.len() > SHOWN => format!("`{}...`", word[..SHOWN].escape_ascii()),
            word => format!("`{}`", word.escape_ascii()),
        }
    }

    #[cold]
    fn unexpected(&self, expected: &'static str) -> Fault {
        let found = self.quoted();
        Fault::Unexpected { expected, found }
    }

    /// Reads one of `choices`, in any letter case.
    pub fn keyword<T: Copy>(
        &mut self,
        choices: &[(&str, T)],
        expected: &'static str,
    ) -> Result<T, Fault> {
        let word = self.peek();
        let (_, meaning) = choices
            .iter()
            .find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()))
            .ok_or_else(|| self.unexpected(expected))?;
        self.accept(word.len());
        Ok(*meaning)
    }

    /// Reads a whole number that is not negative.
    #[inline]
    pub fn count(&mut self, expected: &'static str) -> Result<u64, Fault> {
        const DIGITS_THAT_ALWAYS_FIT: usize = 19;
        let (mut value, mut length) = (0, 0);
        for byte in self.0.iter().take(DIGITS_THAT_ALWAYS_FIT) {
            if !byte.is_ascii_digit() {
                break;
            }
            value = value * 10 + u64::from(byte - b'0');
            length += 1;
        }
        if self.accept(length) {
            Ok(value)
        } else {
            Err(self.unexpected(expected))
        }
    }

    /// Reads a number, correctly rounded.
    #[inline]
    pub fn real(&mut self, expected: &'static str) -> Result<f64, Fault> {
        match fast_float2::parse_partial::<f64, _>(self.0) {
            Ok((value, length)) if value.is_finite() && self.accept(length) => Ok(value),
            _ => self.unusual_real(expected),
        }
    }

    /// Reads an infinity, a NaN, or a number with one of Fortran's exponents: `1D+3`, `1Q+3`, or
    /// `1.0+300`, where a third digit has pushed the letter out.
    fn unusual_real(&mut self, expected: &'static str) -> Result<f64, Fault> {
        let word = self.peek();
        let mantissa = word
            .iter()
            .enumerate()
            .take_while(|&(at, byte)| match byte {
                b'+' | b'-' => at == 0,
                _ => byte.is_ascii_digit() || *byte == b'.',
            })
            .count();
        let (mantissa, exponent) = word.split_at(mantissa);
        let parsed: Result<f64, _> = match exponent {
            [b'd' | b'D' | b'q' | b'Q', power @ ..] | power @ [b'+' | b'-', _, _, _] => {
                fast_float2::parse([mantissa, b"e", power].concat())
            }
            _ => fast_float2::parse(word),
        };
        let value = parsed.map_err(|_| self.unexpected(expected))?;
        if value.is_infinite() && word.iter().any(u8::is_ascii_digit) {
            return Err(Fault::Overflow(self.quoted()));
        }
        self.accept(word.len());
        Ok(value)
    }

    /// Checks that at most a comment is left.
    #[inline]
    pub fn finish(self) -> Result<(), Fault> {
        match self.0 {
            [] | [b'%', ..] => Ok(()),
            _ => Err(self.unexpected("the end of the line")),
        }
    }
}
