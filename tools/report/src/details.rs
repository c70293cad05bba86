//! All that is known of one row.

use crate::classes::{Class, Classes, PHASES};
use crate::render::{Block, Cell, Table};
use crate::run::{Row, Run};
use compass_terminal::units::{bytes, count, percent, ratio, time};

pub fn heading(row: &Row) -> String {
    match row.place.function.as_str() {
        "" => format!("{}: {}", row.place, row.kind()),
        function => format!("{}: {} in {function}", row.place, row.kind()),
    }
}

/// Times are those of the mean process.
pub fn blocks(run: &Run, row: &Row) -> Vec<Block> {
    let mut blocks = Vec::new();
    if row.construct.is_none() {
        blocks.extend([Block::List(facts(run, row)), Block::Table(bodies(row))]);
    }
    if !row.parts.is_empty() {
        blocks.push(Block::Table(parts(run, row)));
    }
    blocks.push(Block::Table(threads(run, row)));
    blocks
}

fn facts(run: &Run, row: &Row) -> Vec<String> {
    let record = &row.record;
    let phases = PHASES
        .into_iter()
        .zip(record.phases.to_array())
        .filter(|phase| phase.1 > 0);
    let phases: Vec<_> = phases
        .map(|(name, spent)| {
            format!(
                "{name} {} ({})",
                time(run.mean(spent as f64)),
                percent(ratio(spent as f64, row.time()))
            )
        })
        .collect();
    let mut facts = vec![
        format!(
            "Calls: {} parallel, {} serial",
            count(record.parallel_calls),
            count(record.serial_calls)
        ),
        format!("Phases: {}", phases.join(", ")),
    ];
    let guards = [
        record.guards_passed,
        record.guards_failed,
        record.guards_reused,
    ];
    if guards != [0; 3] {
        let [passed, failed, reused] = guards.map(count);
        facts.push(format!(
            "Guards: {passed} passed, {failed} failed, {reused} reused"
        ));
    }
    if record.schedules_built > 0 || record.schedules_reused > 0 {
        facts.push(format!(
            "Schedules: {} built, {} reused",
            count(record.schedules_built),
            count(record.schedules_reused)
        ));
    }
    if let Some(schedule) = record.schedule {
        facts.push(format!(
            "Largest schedule: work {}, critical path {}, modelled speed-up {:.1} on 16 threads and {:.1} on 64",
            count(schedule.work),
            count(schedule.critical_path),
            schedule.speedup_16_percent as f64 / 100.0,
            schedule.speedup_64_percent as f64 / 100.0
        ));
    }
    if record.scratch_bytes > 0 {
        facts.push(format!("Scratch memory: {}", bytes(record.scratch_bytes)));
    }
    facts
}

fn bodies(row: &Row) -> Table {
    let rows = row.record.bodies.iter().map(|(name, body)| {
        let each = ratio(body.executor_ns as f64, body.iterations as f64);
        vec![
            Cell::text(name),
            Cell::count(body.calls),
            Cell::count(body.iterations),
            Cell::number(each, |each| format!("{each:.2}")),
        ]
    });
    Table {
        columns: vec!["Body", "Calls", "Iterations", "ns each"],
        rows: rows.collect(),
    }
}

/// A table whose last columns are the classes' times.
pub fn with_classes(
    columns: &[&'static str],
    rows: impl Iterator<Item = (Vec<Cell>, Classes)>,
) -> Table {
    let rows = rows.map(|(mut cells, classes)| {
        cells.extend(Class::ALL.map(|class| Cell::number(classes[class], time)));
        cells
    });
    Table {
        columns: [columns, &Class::ALL.map(Class::title)].concat(),
        rows: rows.collect(),
    }
}

fn parts(run: &Run, row: &Row) -> Table {
    let rows = row.parts.iter().map(|part| {
        (
            vec![
                Cell::text(&part.place),
                Cell::text(part.kind()),
                Cell::count(part.calls),
            ],
            part.classes.divided_by(run.processes.len()),
        )
    });
    with_classes(&["Where", "Construct", "Calls"], rows)
}

fn threads(run: &Run, row: &Row) -> Table {
    let columns = &["Thread", "Calls", "Iterations"][..if row.construct.is_none() { 3 } else { 2 }];
    let rows = (0..).zip(&row.record.time.threads).map(|(number, thread)| {
        let cells = [number, thread.calls, thread.iterations]
            .into_iter()
            .take(columns.len())
            .map(Cell::count);
        (
            cells.collect(),
            Classes::of(&[*thread]).divided_by(run.processes.len()),
        )
    });
    with_classes(columns, rows)
}
