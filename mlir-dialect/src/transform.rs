//! The transforms, each a step from one layout to another. Inspector and executor are both
//! generated from the layout that the last step leaves, so any steps that verify compose.

use std::str::FromStr;

use anyhow::Context;

use crate::{
    body::{Body, Key, Operand},
    layout::{Format, Kind, Layout, Order, Storage, Values, Width},
};

/// The transforms, for `--help`.
pub const HELP: &str = "\
Transforms, applied from left to right:
  make-dense[=diagonal]  loop over every column, or every diagonal, under a guard
  tile=R[xC]             tile the rows, and the columns of a dense loop
  compact-and-pad        keep the tiles that have entries, as dense arrays:
                           make-dense tile=3x3 compact-and-pad            is BCSR
                           make-dense=diagonal tile=16 compact-and-pad    is DIA
                           tile=8 compact-and-pad                         is sliced ELL
  compact                keep the tiles that have entries, as lists:
                           make-dense tile=4096x4096 compact              is CSB
  format=F               go straight to csr, csc, coo, bcsr:RxC, csb:RxC, sell:R,
                         sell_sorted:R or dia:R
  sort-rows              sort the rows of sliced ELL by length, within each panel
  split=F                give the entries that the format leaves a second format
  index=i32|i16|rel16    16-bit columns: absolute, or relative to the row
  triangle[=DOMAINS]     store equal mirror images once, for up to DOMAINS (8) threads
  own                    store by rows, by columns or both, as threads need for the body
  reorder=rcm|degree     renumber: reverse Cuthill-McKee, or the fullest columns first
  reorder=morton         put the entries of COO or CSB in Z order
  cache-block[=COLUMNS]  for skewed graphs: CSB tiles of COLUMNS (16384), 16-bit indices
  narrow=f32|bf16        narrow the values that stay exact
  round=f32|bf16         narrow all values that are in range, which changes the results";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transform {
    MakeDense(Kind),
    Tile(u32, u32),
    CompactAndPad,
    Compact,
    Format(Format),
    Csc,
    SortRows,
    Split(Format),
    Index(Width),
    Triangle(u32),
    Own,
    Reorder(Order),
    CacheBlock(u32),
    Narrow { values: Values, rounded: bool },
}

/// The largest relative error that `round` allows in a value.
pub fn rounding_bound(values: Values) -> f64 {
    match values {
        Values::Full => 0.0,
        Values::F32 => 0.5f64.powi(24),
        Values::Bf16 => 0.5f64.powi(8),
    }
}

fn size(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&size| size > 0)
}

fn sizes(text: &str) -> Option<(u32, u32)> {
    match text.split_once('x') {
        Some((rows, cols)) => Some((size(rows)?, size(cols)?)),
        None => Some((size(text)?, 0)),
    }
}

fn format(text: &str) -> Option<Format> {
    let Some((kind, tile)) = text.split_once(':') else {
        return Kind::parse(text).map(Format::untiled);
    };
    let (rows, cols) = sizes(tile)?;
    Some(Format::new(Kind::parse(kind)?, rows, cols))
}

impl FromStr for Transform {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (name, argument) = text
            .split_once('=')
            .map_or((text, None), |(name, argument)| (name, Some(argument)));
        let narrow = |word, rounded| {
            let values = Values::parse(word).filter(|&values| values != Values::Full)?;
            Some(Self::Narrow { values, rounded })
        };
        let transform = match (name, argument) {
            ("make-dense", None) => Some(Self::MakeDense(Kind::Dense)),
            ("make-dense", Some("diagonal")) => Some(Self::MakeDense(Kind::Skewed)),
            ("tile", Some(tile)) => sizes(tile).map(|(rows, cols)| Self::Tile(rows, cols)),
            ("compact-and-pad", None) => Some(Self::CompactAndPad),
            ("compact", None) => Some(Self::Compact),
            ("format", Some("csc")) => Some(Self::Csc),
            ("format", Some(word)) => format(word).map(Self::Format),
            ("sort-rows", None) => Some(Self::SortRows),
            ("split", Some(word)) => format(word).map(Self::Split),
            ("index", Some(word)) => Width::parse(word).map(Self::Index),
            ("triangle", domains) => domains.map_or(Some(8), size).map(Self::Triangle),
            ("own", None) => Some(Self::Own),
            ("reorder", Some(word)) => Order::parse(word).map(Self::Reorder),
            ("cache-block", columns) => columns.map_or(Some(16384), size).map(Self::CacheBlock),
            ("narrow", Some(word)) => narrow(word, false),
            ("round", Some(word)) => narrow(word, true),
            _ => None,
        };
        transform.with_context(|| format!("'{text}' is not a transform; --help lists them"))
    }
}

/// Reads transforms that are separated by spaces or commas.
pub fn parse_all(text: &str) -> anyhow::Result<Vec<Transform>> {
    text.split([' ', ','])
        .filter(|word| !word.is_empty())
        .map(str::parse)
        .collect()
}

impl Transform {
    /// The layout after this step, for a matrix that `bodies` iterate over.
    pub fn apply(self, mut layout: Layout, bodies: &[Body]) -> Result<Layout, String> {
        let before = layout.format.unwrap_or(Format::untiled(Kind::Csr));
        let needs = |what: &str| Err(format!("{what}, but the format is {before}"));
        let as_kind = |kind| Format { kind, ..before };
        let tiled = before.rows > 0;
        layout.format = Some(match (self, before.kind, tiled) {
            (Self::MakeDense(kind), Kind::Csr, false) => as_kind(kind),
            (Self::MakeDense(_), ..) => return needs("make-dense needs csr"),
            (Self::Tile(rows, cols), Kind::Csr | Kind::Dense | Kind::Skewed, false) => {
                Format::new(before.kind, rows, cols)
            }
            (Self::Tile(..), ..) => return needs("tile needs csr, or the result of make-dense"),
            (Self::CompactAndPad, Kind::Csr, true) => as_kind(Kind::Sell),
            (Self::CompactAndPad, Kind::Dense, true) => as_kind(Kind::Bcsr),
            (Self::CompactAndPad, Kind::Skewed, true) => as_kind(Kind::Dia),
            (Self::CompactAndPad, ..) => return needs("compact-and-pad needs the result of tile"),
            (Self::Compact, Kind::Dense, true) => as_kind(Kind::Csb),
            (Self::Compact, ..) => return needs("compact needs the result of make-dense and tile"),
            (Self::SortRows, Kind::Sell, _) => as_kind(Kind::SellSorted),
            (Self::SortRows, ..) => return needs("sort-rows needs sliced ELL"),
            (Self::Format(format), ..) => format,
            (Self::Csc, ..) => Format::untiled(Kind::Csr),
            (Self::CacheBlock(columns), ..) => Format::new(Kind::Csb, 32768, columns),
            _ => before,
        });
        let any = |key| bodies.iter().any(|body| body.updates_by(key));
        match self {
            Self::Csc => (layout.storage, layout.domains) = (Storage::Transposed, 0),
            Self::Split(format) => layout.rest = Some(format),
            Self::Index(width) => layout.index = width,
            Self::CacheBlock(_) => layout.index = Width::I16,
            Self::Triangle(domains) => {
                (layout.storage, layout.domains) = (Storage::Triangle, domains)
            }
            Self::Own if any(Key::Column) => {
                layout.storage = if any(Key::Row) {
                    Storage::Both
                } else {
                    Storage::Transposed
                };
                layout.domains = 0;
            }
            Self::Reorder(order) => {
                layout.order = order;
                let staged = |body: &Body| {
                    body.operands
                        .iter()
                        .filter_map(Operand::staging_bytes)
                        .sum::<i64>()
                };
                let bytes = bodies
                    .iter()
                    .map(staged)
                    .max()
                    .filter(|_| layout.is_permuted());
                layout.workspace = bytes.unwrap_or(0).min(4096) as u32;
            }
            Self::Narrow { values, rounded } => (layout.values, layout.rounded) = (values, rounded),
            _ => {}
        }
        layout.positions |= bodies.iter().any(Body::takes_position);
        Ok(layout)
    }
}
