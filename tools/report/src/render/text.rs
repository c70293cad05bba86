//! Blocks for a terminal.

use super::{Block, Table, visible};
use crate::classes::{Class, Classes};
use compass_terminal::units::{ratio, time};

const BAR_WIDTH: f64 = 56.0;
/// In the order of [`Class::ALL`].
const MARKS: [&str; 5] = ["█", "S", "I", "L", "M"];

pub fn render(blocks: &[Block]) -> String {
    let paragraphs = blocks.iter().map(lines).filter(|lines| !lines.is_empty());
    paragraphs
        .map(|lines| lines.join("\n") + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

fn lines(block: &Block) -> Vec<String> {
    match block {
        Block::Title(text) | Block::Paragraph(text) => vec![visible(text)],
        Block::Heading(text, _) => {
            let text = visible(text);
            let rule = "-".repeat(width(&text));
            vec![text, rule]
        }
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}", visible(item)))
            .collect(),
        Block::Table(content) => table(content),
        Block::Bars(caption, content) => bars(caption, content),
        Block::Curve(_) | Block::Source(_) => Vec::new(),
    }
}

fn width(text: &str) -> usize {
    text.chars().count()
}

fn pad(text: &str, to: usize) -> String {
    " ".repeat(to - width(text))
}

fn table(table: &Table) -> Vec<String> {
    let titles = table
        .columns
        .iter()
        .map(|title| title.to_string())
        .collect();
    let body = table
        .rows
        .iter()
        .map(|row| row.iter().map(|cell| visible(&cell.text)).collect());
    let rows: Vec<Vec<String>> = [titles].into_iter().chain(body).collect();
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..table.columns.len() {
        let widest = rows
            .iter()
            .map(|row| width(&row[column]))
            .max()
            .unwrap_or(0);
        let is_numeric = table.is_numeric(column);
        for (line, row) in lines.iter_mut().zip(&rows) {
            let (text, padding) = (row[column].as_str(), pad(&row[column], widest));
            line.extend(if is_numeric {
                [&padding, text, "  "]
            } else {
                [text, &padding, "  "]
            });
        }
    }
    lines.iter().map(|line| line.trim_end().into()).collect()
}

fn bars(caption: &str, bars: &[(String, Classes)]) -> Vec<String> {
    let longest = bars.iter().map(|bar| bar.1.total()).fold(0.0, f64::max);
    let widest = bars
        .iter()
        .map(|bar| width(&visible(&bar.0)))
        .max()
        .unwrap_or(0);
    let mut lines = vec![format!("{caption}:")];
    for (label, classes) in bars {
        let (label, mut bar, mut sum) = (visible(label), String::new(), 0.0);
        for class in Class::ALL {
            sum += classes[class];
            let end = (ratio(sum, longest) * BAR_WIDTH).round() as usize;
            bar += &MARKS[class as usize].repeat(end.saturating_sub(width(&bar)));
        }
        lines.push(format!(
            "  {}{label}  {bar} {}",
            pad(&label, widest),
            time(sum)
        ));
    }
    let legend = Class::ALL.map(|class| format!("{} {}", MARKS[class as usize], class.name()));
    lines.push(format!("  {}", legend.join("  ")));
    lines
}
