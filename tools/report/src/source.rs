//! The lines of source around a row, with its figures beside them.

use crate::render::{Block, SourceLine};
use crate::run::Row;
use compass_terminal::units::{counted, percent, time};
use std::path::Path;

const LINES_BEFORE: u32 = 2;
const LINES_AFTER: u32 = 10;
const MOST_BYTES: u64 = 64 << 20;

/// Nothing if the row has no source line; a sentence if the line is not to be had.
pub fn excerpt(row: &Row, folder: &Path) -> Option<Block> {
    let line = Some(row.place.line).filter(|&line| line > 0)?;
    let path = folder.join(&row.place.file);
    let is_readable = path
        .metadata()
        .is_ok_and(|file| file.is_file() && file.len() <= MOST_BYTES);
    let bytes = is_readable
        .then(|| std::fs::read(&path).ok())
        .flatten()
        .unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);

    let mut notes = vec![(
        line,
        format!(
            "{} of the run, {}",
            percent(row.share),
            counted(row.calls, "call")
        ),
    )];
    for part in row
        .parts
        .iter()
        .filter(|part| part.place.file == row.place.file)
    {
        let class = part.classes.largest_overhead();
        notes.push((
            part.place.line,
            format!(
                "{}: {} of {}",
                part.kind(),
                time(part.classes[class]),
                class.name()
            ),
        ));
    }
    let is_near = |number: u32| {
        notes.iter().any(|note| {
            (note.0.saturating_sub(LINES_BEFORE)..=note.0.saturating_add(LINES_AFTER))
                .contains(&number)
        })
    };
    let numbered = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let lines: Vec<_> = numbered
        .filter(|&(number, _)| is_near(number))
        .map(|(number, text)| {
            let here: Vec<_> = notes
                .iter()
                .filter(|note| note.0 == number)
                .map(|note| note.1.as_str())
                .collect();
            SourceLine {
                number,
                text: text.into(),
                note: (!here.is_empty()).then(|| here.join("; ")),
            }
        })
        .collect();
    Some(if lines.iter().any(|shown| shown.number == line) {
        Block::Source(lines)
    } else {
        Block::Paragraph(format!(
            "Line {line} of {} was not found; --source-dir says where to look.",
            path.display()
        ))
    })
}
