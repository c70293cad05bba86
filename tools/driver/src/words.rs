//! A command line's words, with response files read as the compiler reads them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::joined;

/// A command line that means the same with more flags after it.
pub struct Words {
    /// It has no `--`, and no response file but those that are left for the compiler to read or
    /// to complain of.
    pub list: Vec<OsString>,
    /// Whether the arguments as given would do as well. They would not with a `--`, after which
    /// flags are files, or with a pipe for a response file, which has now been emptied.
    pub same_as_given: bool,
}

impl Words {
    /// Reads `args`, for a compiler that runs in `directory`.
    pub fn read(args: &[OsString], directory: &Path) -> Self {
        let mut words = Self {
            list: Vec::new(),
            same_as_given: true,
        };
        words.add(args, directory, &mut Vec::new());
        words.remove_separator();
        words
    }

    /// `open` holds the response files that `args` came out of.
    fn add(&mut self, args: &[OsString], directory: &Path, open: &mut Vec<PathBuf>) {
        for arg in args {
            let name = arg.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
            let path = name.map(|name| directory.join(name));
            let path = path.filter(|path| !open.contains(path));
            match path.and_then(|path| Some((self.text_of(&path)?, path))) {
                Some((text, path)) => {
                    open.push(path);
                    self.add(&split(&text), directory, open);
                    open.pop();
                }
                None => self.list.push(arg.clone()),
            }
        }
    }

    fn text_of(&mut self, path: &Path) -> Option<Vec<u8>> {
        let text = fs::read(path).ok()?;
        self.same_as_given &= path.is_file();
        // No argument can hold a zero byte. The compiler takes such a file for UTF-16.
        (!text.contains(&0) || !path.is_file()).then_some(text)
    }

    fn remove_separator(&mut self) {
        let Some(separator) = self.list.iter().position(|word| word == "--") else {
            return;
        };
        self.same_as_given = false;
        self.list.remove(separator);
        for file in &mut self.list[separator..] {
            if *file != "-" && file.as_bytes().starts_with(b"-") {
                *file = joined("./", &file);
            }
        }
    }
}

/// A response file's words. Unlike in a shell, there are no comments, a backslash also works
/// between single quotes, and the end of the file closes a quote.
fn split(text: &[u8]) -> Vec<OsString> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && b" \t\r\n".contains(&byte) {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.push(bytes.next().unwrap_or(byte)),
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => word.push(byte),
        }
    }
    words.extend(word);
    words.into_iter().map(OsString::from_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_after_the_separator_stay_files() {
        let args = ["-O2", "--", "a.c", "-b.c", "-"].map(OsString::from);
        let words = Words::read(&args, Path::new(""));
        assert_eq!(words.list, ["-O2", "a.c", "./-b.c", "-"]);
        assert!(!words.same_as_given);
    }
}
