//! A loop's verdict as a diagnostic, with the source lines that it speaks of.

use std::collections::HashMap;
use std::ops::Range;

use annotate_snippets::{
    AnnotationKind, Group, Level, Origin, Renderer, Snippet, normalize_untrusted_str,
};
use compass_terminal::short_path;
use compass_verdict::{Position, Verdict};

use super::loops::{Loop, tally};

/// The text of the source files read so far.
#[derive(Default)]
pub struct Sources(HashMap<String, Source>);

#[derive(Default)]
struct Source {
    text: String,
    lines: Vec<Range<usize>>,
}

impl Source {
    fn new(text: String) -> Self {
        let mut start = 0;
        let range = |line: &str| {
            let range = start..start + line.trim_end().len();
            start += line.len();
            range
        };
        let lines = text.split_inclusive('\n').map(range).collect();
        Self { text, lines }
    }

    /// The rest of the line from `at`. Compilers count columns in bytes.
    fn rest_of_line(&self, at: &Position) -> Option<Range<usize>> {
        let line = self.lines.get((at.line as usize).checked_sub(1)?)?;
        let mut start = line.start + (at.column as usize).saturating_sub(1);
        if start >= line.end || !self.text.is_char_boundary(start) {
            start = line.start;
        }
        Some(line.end - self.text[start..line.end].trim_start().len()..line.end)
    }

    /// The name or operator at `at`.
    fn token(&self, at: &Position) -> Option<Range<usize>> {
        let rest = self.rest_of_line(at)?;
        let text = &self.text[rest.clone()];
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let is_name = text.starts_with(in_name);
        let ends = |c: char| c.is_whitespace() || in_name(c) != is_name;
        Some(rest.start..rest.start + text.find(ends).unwrap_or(text.len()))
    }
}

impl Sources {
    /// A file that cannot be read has no lines, and notes about it go without an excerpt.
    fn load(&mut self, file: &str) {
        self.0.entry(file.to_owned()).or_insert_with(|| {
            let bytes = std::fs::read(file).unwrap_or_default();
            Source::new(String::from_utf8_lossy(&bytes).into_owned())
        });
    }
}

/// The diagnostic, in colour.
pub fn diagnostic(entry: &Loop, sources: &mut Sources) -> String {
    let report = &entry.report;
    let facts = report.facts.iter().map(|note| ("fact", note));
    let obstacles = report.obstacles.iter().map(|note| ("obstacle", note));
    let notes: Vec<_> = facts.chain(obstacles).collect();
    let mut files = vec![&report.at.file];
    for at in notes.iter().filter_map(|(_, note)| note.at.as_ref()) {
        if !files.contains(&&at.file) {
            files.push(&at.file);
        }
    }
    files.iter().for_each(|file| sources.load(file));

    let mut marks = Vec::new();
    let mut footer = Vec::new();
    let place = format!("in `{}`", report.function);
    let mut group = title(entry);
    match sources.0[&report.at.file].rest_of_line(&report.at) {
        Some(span) => marks.push((
            &report.at.file,
            AnnotationKind::Primary.span(span).label(place),
        )),
        None => {
            let origin = Origin::path(short_path(&report.at.file));
            group = group.element(origin.line(report.at.line as usize));
            footer.push(("note", place));
        }
    }
    for (kind, note) in notes {
        let Some(at) = &note.at else {
            footer.push((kind, note.text.clone()));
            continue;
        };
        match sources.0[&at.file].token(at) {
            Some(span) => marks.push((
                &at.file,
                AnnotationKind::Context.span(span).label(&note.text),
            )),
            None => footer.push((
                kind,
                format!("{} ({}:{})", note.text, short_path(&at.file), at.line),
            )),
        }
    }
    for file in files {
        let in_file = marks.extract_if(.., |(marked, _)| *marked == file);
        let in_file: Vec<_> = in_file.map(|(_, mark)| mark).collect();
        if !in_file.is_empty() {
            let snippet = Snippet::source(&sources.0[file].text).path(short_path(file));
            group = group.element(snippet.annotations(in_file));
        }
    }

    footer.extend(closing_notes(entry));
    let message = |(name, text): (&'static str, String)| {
        let text = normalize_untrusted_str(&text).to_string();
        Level::NOTE.with_name(name).message(text)
    };
    Renderer::styled().render(&[group.elements(footer.into_iter().map(message))])
}

fn title(entry: &Loop) -> Group<'_> {
    let report = &entry.report;
    let name = format!("{:?}", report.verdict);
    let text = report.summary.strip_prefix(&format!("{name}: "));
    let colour = match report.verdict {
        Verdict::Serial => Level::WARNING,
        _ => Level::NOTE,
    };
    let level = colour.with_name(name);
    Group::with_title(level.primary_title(text.unwrap_or(&report.summary)))
}

/// What has no place in the source, each line with its kind.
fn closing_notes(entry: &Loop) -> Vec<(&'static str, String)> {
    let report = &entry.report;
    let mut lines = Vec::new();
    if let Some(share) = entry.share {
        lines.push(("time", format!("{:.1}% of the run", 100.0 * share)));
    }
    if entry.copies.len() > 1 {
        let copies = tally(&entry.copies);
        lines.push((
            "note",
            format!("the compiler's copies of this loop differ: {copies}"),
        ));
    }
    let lists = [
        ("check", &report.checks),
        ("rewrite", &report.rewrites),
        ("help", &report.help),
    ];
    for (kind, texts) in lists {
        lines.extend(texts.iter().map(|text| (kind, text.clone())));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::super::loops::{merge, tests::report};
    use super::*;
    use compass_verdict::Note;

    fn shown(source: &str, note_line: u32, column: u32) -> String {
        let mut report = report(2, Verdict::Guarded, "`y` is apart from `x`");
        let (file, line) = ("a.c".into(), note_line);
        report.facts.push(Note {
            text: "`ptr` is monotone".into(),
            at: Some(Position { file, line, column }),
        });
        let mut sources = Sources([("a.c".into(), Source::new(source.into()))].into());
        let styled = diagnostic(&merge(vec![report])[0], &mut sources);
        anstream::adapter::strip_str(&styled).to_string()
    }

    #[test]
    fn facts_are_shown_at_their_lines_whatever_ends_them() {
        let expected = "\
Guarded: because
 --> a.c:2:3
  |
1 | ptr[i] += n;
  |        -- `ptr` is monotone
2 |   for (;;)
  |   ^^^^^^^^ in `f`
  |
  = check: `y` is apart from `x`";
        assert_eq!(shown("ptr[i] += n;\n  for (;;)\n", 1, 8), expected);
        assert_eq!(shown("ptr[i] += n;\r\n  for (;;)\r\n", 1, 8), expected);
    }

    #[test]
    fn no_position_loses_a_note() {
        for source in ["", "é\n\n", "éé\u{1b}[2J\n\tééé"] {
            for (line, column) in (0..4).flat_map(|line| (0..9).map(move |column| (line, column))) {
                let text = shown(source, line, column);
                assert!(
                    text.contains("is monotone") && text.contains("in `f`"),
                    "{text}"
                );
            }
        }
    }
}
