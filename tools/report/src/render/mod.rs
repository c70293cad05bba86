//! What a command has to say, and its two forms: text and a page.
//!
//! Every string in a block is plain text. Only this module makes markup of it.

mod charts;
mod html;
mod text;

use crate::Error;
use crate::classes::Classes;
use std::path::Path;

pub enum Block {
    Title(String),
    /// With the name that cells link to it by.
    Heading(String, Option<usize>),
    Paragraph(String),
    List(Vec<String>),
    Table(Table),
    /// Accumulated time, stacked by class, with a caption and a label for each bar.
    Bars(String, Vec<(String, Classes)>),
    /// Only on a page.
    Curve(Curve),
    /// Only on a page.
    Source(Vec<SourceLine>),
}

pub struct Table {
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Default)]
pub struct Cell {
    pub text: String,
    /// What a numeric cell sorts by.
    pub value: Option<f64>,
    pub link: Option<usize>,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            ..Self::default()
        }
    }

    pub fn number(value: f64, show: impl Fn(f64) -> String) -> Self {
        Self {
            text: show(value),
            value: Some(value),
            link: None,
        }
    }

    pub fn count(count: u64) -> Self {
        Self::number(count as f64, |_| compass_terminal::units::count(count))
    }
}

impl Table {
    fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].value.is_some())
    }
}

/// Wall time against threads.
pub struct Curve {
    pub measured: Vec<(u32, f64)>,
    /// The model at the fitted counts, and beyond them.
    pub fitted: Vec<(u32, f64)>,
    pub predicted: Vec<(u32, f64)>,
}

pub struct SourceLine {
    pub number: u32,
    pub text: String,
    pub note: Option<String>,
}

pub fn print(blocks: &[Block]) -> Result<(), Error> {
    print_text(&text::render(blocks))
}

pub fn print_text(text: &str) -> Result<(), Error> {
    compass_terminal::print(text).map_err(Error::Print)
}

/// Refuses a path for a page where a profile would be lost, as in `--html run.*.json`.
pub fn check_page(path: &Path) -> Result<(), Error> {
    if path.is_file() && crate::read::read_profile(path).is_ok() {
        return Err(Error::WouldOverwrite(path.into()));
    }
    Ok(())
}

pub fn write_page(blocks: &[Block], path: &Path) -> Result<(), Error> {
    std::fs::write(path, html::render(blocks)?).map_err(|error| Error::Write(path.into(), error))
}

/// Text with its control characters spelt out, so that a name cannot steer a terminal.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\t' {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
