//! What `compass scale` says of its measurements.

use super::fit::{LEAST_POINTS, Model};
use super::measure::Measurement;
use super::{ScaleArgs, ascending};
use crate::classes::{Classes, PHASES};
use crate::details;
use crate::render::{Block, Cell, Curve, Table};
use crate::run::{Row, Run};
use compass_terminal::units::{counted, percent, ratio, time};

/// The phases of loops, then hand-written regions, then the rest of the program.
const PARTS: usize = PHASES.len() + 2;
const REGIONS: usize = PHASES.len();
const OUTSIDE: usize = PHASES.len() + 1;

/// The program or one row at one count, for the mean process.
struct Point {
    threads: u32,
    is_fitted: bool,
    classes: Classes,
    /// Wall time.
    parts: [f64; PARTS],
}

impl Point {
    fn new(measurement: &Measurement, classes: Classes, parts: [f64; PARTS]) -> Self {
        let run = &measurement.run;
        Self {
            threads: measurement.threads,
            is_fitted: measurement.threads <= run.cores(),
            classes: classes.divided_by(run.processes.len()),
            parts: parts.map(|part| run.mean(part)),
        }
    }

    fn of_program(measurement: &Measurement) -> Self {
        let run = &measurement.run;
        let mut parts = [0.0; PARTS];
        for row in &run.rows {
            let own = ratio(row.record.time.wall_ns as f64, row.time());
            parts
                .iter_mut()
                .zip(parts_of(row))
                .for_each(|(sum, part)| *sum += part * own);
        }
        // Loops that the program's own threads ran at once overlap.
        let fit = ratio(run.wall() - run.outside(), parts.iter().sum());
        parts = parts.map(|part| part * fit);
        parts[OUTSIDE] = run.outside();
        Self::new(measurement, run.classes, parts)
    }

    fn wall(&self) -> f64 {
        self.parts.iter().sum()
    }
}

fn parts_of(row: &Row) -> [f64; PARTS] {
    let mut parts = [0.0; PARTS];
    parts[..REGIONS].copy_from_slice(&row.record.phases.to_array().map(|time| time as f64));
    if row.construct.is_some() {
        parts[REGIONS] = row.time();
    }
    parts
}

/// `measurements` are in ascending order, and not empty.
pub fn blocks(measurements: &[Measurement], args: &ScaleArgs) -> Vec<Block> {
    let largest = &measurements[measurements.len() - 1].run;
    let mut blocks = vec![
        Block::Title(format!(
            "{}: the fastest of {} at each thread count",
            largest.programs(),
            counted(args.runs.into(), "run")
        )),
        Block::List(warnings(measurements, largest)),
        Block::Heading("Whole program".into(), None),
    ];
    blocks.extend(section(
        &Vec::from_iter(measurements.iter().map(Point::of_program)),
        args,
    ));
    for row in largest.rows.iter().take(args.top) {
        let points = measurements.iter().filter_map(|measurement| {
            let same = measurement
                .run
                .rows
                .iter()
                .find(|other| (&other.place, other.construct) == (&row.place, row.construct))?;
            Some(Point::new(measurement, same.classes, parts_of(same)))
        });
        blocks.push(Block::Heading(details::heading(row), None));
        blocks.extend(section(&Vec::from_iter(points), args));
    }
    blocks
}

fn warnings(measurements: &[Measurement], largest: &Run) -> Vec<String> {
    let mut warnings = Vec::new();
    let (fitted, beyond): (Vec<_>, Vec<_>) = measurements
        .iter()
        .partition(|measurement| measurement.threads <= measurement.run.cores());
    if !beyond.is_empty() {
        let counts: Vec<_> = beyond
            .iter()
            .map(|measurement| measurement.threads.to_string())
            .collect();
        warnings.push(format!(
            "More threads than the {}: the runs at {} are marked * and not fitted. Only COMPASS_MODE=force and hand-written OpenMP really start that many.",
            counted(largest.cores().into(), "core"),
            counts.join(", ")
        ));
    }
    if fitted.len() < LEAST_POINTS {
        warnings.push(format!(
            "Too few points to fit or predict: {} within the cores, and a model needs {LEAST_POINTS}.",
            counted(fitted.len() as u64, "thread count")
        ));
    }
    warnings
}

fn section(points: &[Point], args: &ScaleArgs) -> Vec<Block> {
    let mark = |point: &Point| if point.is_fitted { "" } else { "*" };
    let bars = points.iter().map(|point| {
        (
            format!("{}{}", counted(point.threads.into(), "thread"), mark(point)),
            point.classes,
        )
    });
    let base = points[0].wall();
    let rows = points.iter().map(|point| {
        let threads = Cell::number(point.threads.into(), |threads| {
            format!("{threads}{}", mark(point))
        });
        (
            vec![
                threads,
                Cell::number(point.wall(), time),
                speed_up(base, point.wall()),
            ],
            point.classes,
        )
    });
    let mut blocks = vec![
        Block::Bars("Accumulated time".into(), bars.collect()),
        Block::Table(details::with_classes(
            &["Threads", "Time", "Speed-up"],
            rows,
        )),
    ];
    blocks.extend(models(points, args).into_iter().flatten());
    blocks
}

fn speed_up(base: f64, wall: f64) -> Cell {
    Cell::number(ratio(base, wall), |factor| format!("{factor:.2}"))
}

fn models(points: &[Point], args: &ScaleArgs) -> Option<[Block; 3]> {
    let fitted: Vec<_> = points.iter().filter(|point| point.is_fitted).collect();
    let names = PHASES
        .into_iter()
        .chain(["OpenMP regions", "outside loops"]);
    let fit = |part: usize| {
        Model::fit(&Vec::from_iter(
            fitted
                .iter()
                .map(|point| (point.threads, point.parts[part])),
        ))
    };
    let models: Vec<_> = names
        .enumerate()
        .filter_map(|(part, name)| Some((name, fit(part)?)))
        .collect();
    let largest = fitted.last().filter(|_| !models.is_empty())?.threads;
    let modelled = |threads: u32| {
        (
            threads,
            models.iter().map(|model| model.1.at(threads)).sum::<f64>(),
        )
    };
    let counts = if args.predict.is_empty() {
        [2, 4, 8].map(|factor| factor * largest).into()
    } else {
        ascending(&args.predict)
    };

    let formulas = models.iter().map(|(name, model)| {
        vec![
            Cell::text(name),
            Cell::text(model),
            Cell::number(model.error, percent),
        ]
    });
    let predicted: Vec<_> = counts.into_iter().map(modelled).collect();
    let predictions = predicted.iter().map(|&(threads, wall)| {
        vec![
            Cell::count(threads.into()),
            Cell::number(wall, time),
            speed_up(points[0].wall(), wall),
        ]
    });
    Some([
        Block::Table(Table {
            columns: vec!["Phase", "Model of its time on p threads", "Error"],
            rows: formulas.collect(),
        }),
        Block::Table(Table {
            columns: vec!["Threads", "Predicted time", "Predicted speed-up"],
            rows: predictions.collect(),
        }),
        Block::Curve(Curve {
            measured: points
                .iter()
                .map(|point| (point.threads, point.wall()))
                .collect(),
            fitted: (fitted[0].threads..=largest).map(modelled).collect(),
            predicted: predicted
                .iter()
                .copied()
                .filter(|point| point.0 > largest)
                .collect(),
        }),
    ])
}
