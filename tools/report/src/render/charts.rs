//! Charts, as SVG.

use super::{Curve, visible};
use crate::Error;
use crate::classes::{Class, Classes};
use compass_terminal::units::time_unit;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

const WIDTH: u32 = 900;
const FONT: (&str, u32) = ("sans-serif", 16);
const LABEL_CHARACTERS: usize = 32;
const GRID: RGBColor = RGBColor(225, 229, 234);

const MEASURED: RGBColor = RGBColor(0, 114, 178);
const FITTED: RGBColor = RGBColor(110, 119, 129);
const PREDICTED: RGBColor = RGBColor(213, 94, 0);
pub const CURVE_LEGEND: [(RGBColor, &str); 3] = [
    (MEASURED, "measured"),
    (FITTED, "model"),
    (PREDICTED, "predicted, not measured"),
];

/// Colours that stay apart for the colour-blind.
pub fn colour(class: Class) -> RGBColor {
    match class {
        Class::Work => MEASURED,
        Class::Synchronisation => PREDICTED,
        Class::Imbalance => RGBColor(240, 190, 60),
        Class::Limited => RGBColor(175, 184, 193),
        Class::Management => RGBColor(204, 121, 167),
    }
}

type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

fn svg(
    height: u32,
    draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Drawn,
) -> Result<String, Error> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    draw(&area)
        .and_then(|()| area.present())
        .map_err(|error| Error::Chart(error.to_string()))?;
    drop(area);
    Ok(svg)
}

/// The end of a label, which for a path is the telling part.
fn shorten(label: &str) -> String {
    let label = visible(label);
    match label.char_indices().nth_back(LABEL_CHARACTERS) {
        Some((cut, _)) => format!("…{}", &label[cut..]),
        None => label,
    }
}

pub fn bars(bars: &[(String, Classes)]) -> Result<String, Error> {
    let longest = bars.iter().map(|bar| bar.1.total()).fold(1.0, f64::max);
    let (unit, unit_name) = time_unit(longest);
    let labels: Vec<_> = bars.iter().map(|bar| shorten(&bar.0)).collect();
    let widest = labels
        .iter()
        .map(|label| label.chars().count())
        .max()
        .unwrap_or(0);
    let count = bars.len() as f64;
    svg(60 + 28 * bars.len() as u32, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .margin_left(20 + 8 * widest as u32)
            .margin_right(20)
            .x_label_area_size(42)
            .build_cartesian_2d(0.0..longest / unit * 1.02, 0.0..count)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_desc(format!("threads × time ({unit_name})"))
            .draw()?;
        let right_aligned = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
        for (number, (label, (_, classes))) in labels.iter().zip(bars).enumerate() {
            let middle = count - number as f64 - 0.5;
            let (x, y) = chart.backend_coord(&(0.0, middle));
            area.draw_text(label, &right_aligned, (x - 8, y))?;
            let mut end = 0.0;
            chart.draw_series(Class::ALL.map(|class| {
                let start = end;
                end += classes[class] / unit;
                Rectangle::new(
                    [(start, middle - 0.36), (end, middle + 0.36)],
                    colour(class).filled(),
                )
            }))?;
        }
        Ok(())
    })
}

pub fn curve(curve: &Curve) -> Result<String, Error> {
    let all = || {
        curve
            .measured
            .iter()
            .chain(&curve.fitted)
            .chain(&curve.predicted)
    };
    let longest = all().map(|point| point.1).fold(1.0, f64::max);
    let (unit, unit_name) = time_unit(longest);
    let doublings = all()
        .map(|point| point.0)
        .max()
        .unwrap_or(1)
        .next_power_of_two()
        .ilog2()
        .max(1);
    let place = |&(threads, time): &(u32, f64)| (f64::from(threads).log2(), time / unit);
    let threads_label = |doublings: &f64| {
        if doublings.fract() == 0.0 {
            doublings.exp2().to_string()
        } else {
            String::new()
        }
    };
    svg(260, |area| {
        let mut chart = ChartBuilder::on(area)
            .margin(14)
            .x_label_area_size(42)
            .y_label_area_size(64)
            .build_cartesian_2d(0.0..f64::from(doublings), 0.0..longest / unit * 1.05)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .label_style(FONT)
            .x_labels(doublings as usize + 1)
            .y_labels(6)
            .x_label_formatter(&threads_label)
            .x_desc("threads")
            .y_desc(unit_name)
            .draw()?;
        chart.draw_series(LineSeries::new(
            curve.fitted.iter().map(place),
            FITTED.stroke_width(2),
        ))?;
        let beyond = curve
            .fitted
            .last()
            .into_iter()
            .chain(&curve.predicted)
            .map(place);
        chart.draw_series(DashedLineSeries::new(
            beyond,
            6,
            5,
            PREDICTED.stroke_width(2),
        ))?;
        chart.draw_series(
            curve
                .predicted
                .iter()
                .map(|point| Circle::new(place(point), 4, PREDICTED)),
        )?;
        chart.draw_series(
            curve
                .measured
                .iter()
                .map(|point| Circle::new(place(point), 4, MEASURED.filled())),
        )?;
        Ok(())
    })
}
