//! Blocks as one page that needs nothing else.

use super::{Block, Cell, SourceLine, Table, charts, visible};
use crate::Error;
use crate::classes::Class;
use plotters::style::RGBColor;

fn escape(text: &str) -> String {
    html_escape::encode_text(&visible(text)).into()
}

pub fn render(blocks: &[Block]) -> Result<String, Error> {
    let title = match blocks.first() {
        Some(Block::Title(title)) => escape(title),
        _ => String::new(),
    };
    let body = blocks
        .iter()
        .map(block)
        .collect::<Result<Vec<_>, _>>()?
        .join("\n");
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<script>{script}</script>
</body>
</html>
"#
    ))
}

fn block(block: &Block) -> Result<String, Error> {
    Ok(match block {
        Block::Title(text) => format!("<h1>{}</h1>", escape(text)),
        Block::Heading(text, None) => format!("<h2>{}</h2>", escape(text)),
        Block::Heading(text, Some(name)) => format!("<h2 id=\"row{name}\">{}</h2>", escape(text)),
        Block::Paragraph(text) => format!("<p>{}</p>", escape(text)),
        Block::List(items) if items.is_empty() => String::new(),
        Block::List(items) => format!(
            "<ul>{}</ul>",
            each(items, |item| format!("<li>{}</li>", escape(item)))
        ),
        Block::Table(content) => table(content),
        Block::Bars(caption, bars) => {
            let legend = each(Class::ALL, |class| key(charts::colour(class), class.name()));
            figure(caption, &charts::bars(bars)?, &legend)
        }
        Block::Curve(curve) => {
            let legend = each(charts::CURVE_LEGEND, |(colour, name)| key(colour, name));
            figure("Wall time", &charts::curve(curve)?, &legend)
        }
        Block::Source(lines) => format!("<div class=\"source\">{}</div>", each(lines, source_line)),
    })
}

fn each<T>(items: impl IntoIterator<Item = T>, markup: impl FnMut(T) -> String) -> String {
    items.into_iter().map(markup).collect()
}

fn key(RGBColor(red, green, blue): RGBColor, name: &str) -> String {
    format!("<span><i style=\"background: rgb({red} {green} {blue})\"></i>{name}</span> ")
}

fn figure(caption: &str, svg: &str, legend: &str) -> String {
    format!(
        "<figure><figcaption>{}</figcaption>{svg}<div class=\"legend\">{legend}</div></figure>",
        escape(caption)
    )
}

fn table(table: &Table) -> String {
    let head = each(table.columns.iter().enumerate(), |(column, title)| {
        let class = if table.is_numeric(column) {
            " class=\"number\""
        } else {
            ""
        };
        format!("<th{class}><button>{}</button></th>", escape(title))
    });
    let body = each(&table.rows, |row| format!("<tr>{}</tr>\n", each(row, cell)));
    format!(
        "<div class=\"table\"><table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>"
    )
}

fn cell(cell: &Cell) -> String {
    let text = escape(&cell.text);
    match (cell.value, cell.link) {
        (Some(value), _) => format!("<td data-value=\"{value:.6e}\">{text}</td>"),
        (None, Some(name)) => format!("<td><a href=\"#row{name}\">{text}</a></td>"),
        (None, None) => format!("<td>{text}</td>"),
    }
}

fn source_line(line: &SourceLine) -> String {
    let (class, note) = match &line.note {
        Some(note) => (" class=\"noted\"", format!("<em>{}</em>", escape(note))),
        None => ("", String::new()),
    };
    format!(
        "<div{class}><span>{}</span><code>{}</code>{note}</div>\n",
        line.number,
        escape(&line.text)
    )
}
