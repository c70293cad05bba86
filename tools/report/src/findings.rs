//! What a run's figures mean, in sentences.

use crate::classes::{Class, Classes, PHASES};
use crate::run::{Row, Run};
use compass_profile::{ORIGINAL, Phase};
use compass_terminal::units::{count, counted, percent, ratio, time};

/// The share of a run below which a cost does not matter.
const WARM: f64 = 0.01;
/// The share of a row, or of the run, from which a cost is worth a sentence.
const NOTABLE: f64 = 0.10;
/// How far the classes may be from threads × wall time.
const TOLERANCE: f64 = 0.05;

pub fn of_run(run: &Run) -> Vec<String> {
    let mut findings = Vec::new();
    let (threads, cores) = (run.threads(), run.cores());
    if run.rows.is_empty() {
        findings.push(
            "No loop reached the runtime; `compass explain` says why loops stayed serial.".into(),
        );
    }
    if threads > cores {
        findings.push(format!(
            "{threads} threads shared {}, so the times include waiting for a core.",
            counted(cores.into(), "core")
        ));
    }
    let class = run.classes.largest_overhead();
    if run.classes.fraction(class) >= NOTABLE {
        findings.push(format!(
            "The largest overhead is {}: {} of all threads' time.",
            class.name(),
            percent(run.classes.fraction(class))
        ));
    }
    let outside = ratio(run.outside(), run.wall());
    if outside >= NOTABLE && !run.rows.is_empty() {
        findings.push(format!(
            "{} of the run is outside parallel loops, so more threads can make it at most {:.1} times as fast.",
            percent(outside),
            1.0 / outside
        ));
    }
    if ratio(run.classes.total(), run.capacity()) > 1.0 + TOLERANCE {
        findings.push("Several of the program's own threads ran loops at once, so shares add up to over 100%.".into());
    }
    if run
        .rows
        .iter()
        .any(|row| row.place.line == 0 && row.construct.is_some())
    {
        findings.push("OpenMP source lines need the program, built with -g and still in its place, and addr2line.".into());
    }
    findings
}

pub fn of_row(run: &Run, row: &Row) -> Vec<String> {
    let mut findings = Vec::from_iter(failures(row));
    if row.share >= WARM {
        let costs = [
            guard(row),
            inspector(row),
            schedule(row),
            merging(row),
            overhead(run, row),
            nested(row),
            skew(run, row),
        ];
        findings.extend(costs.into_iter().flatten());
    }
    findings
}

fn failures(row: &Row) -> impl Iterator<Item = String> {
    row.record.failures.iter().map(|(guard, failure)| {
        let position = failure
            .position
            .map(|position| format!(", first at position {position}"));
        format!(
            "a guard failed {}{}: {guard}",
            counted(failure.count, "time"),
            position.unwrap_or_default()
        )
    })
}

/// A phase's part of the row's time, if it is notable.
fn notable(row: &Row, phase_ns: u64) -> Option<String> {
    Some(ratio(phase_ns as f64, row.time()))
        .filter(|&share| share >= NOTABLE)
        .map(percent)
}

fn guard(row: &Row) -> Option<String> {
    let record = &row.record;
    let share = notable(row, record.phases.guard_ns)?;
    // Freezing spares only the checks after the first.
    if row.calls < 2 || record.guards_passed.max(record.schedules_reused) < 2 {
        return Some(format!("the guard takes {share}"));
    }
    let arrays: Vec<_> = record
        .scans
        .keys()
        .map(|array| format!("`{array}`"))
        .collect();
    let arrays = if arrays.is_empty() {
        "the index arrays".into()
    } else {
        arrays.join(" and ")
    };
    Some(format!(
        "the guard takes {share}: freeze {arrays} (COMPASS_FREEZE) if unchanged between calls"
    ))
}

/// Weighs the cost of building a schedule against what a call saves by it.
fn inspector(row: &Row) -> Option<String> {
    let record = &row.record;
    let builds = Some(record.schedules_built as f64).filter(|&builds| builds > 0.0)?;
    let cost = record.phases.inspector_ns as f64 / builds;
    let uses = (builds + record.schedules_reused as f64) / builds;
    let original = record.bodies.get(ORIGINAL).copied().unwrap_or_default();
    let calls = row.calls.saturating_sub(original.calls) as f64;
    let (serial, basis) = if original.executor_ns > 0 {
        let iterations = record.iterations.saturating_sub(original.iterations) as f64;
        (
            ratio(original.executor_ns as f64, original.iterations as f64) * iterations,
            "",
        )
    } else {
        let work = record
            .time
            .threads
            .iter()
            .map(|thread| thread.work.executor_ns as f64);
        (work.sum(), ", taking the threads' work as the serial time")
    };
    let spent = row.time() - record.phases.inspector_ns as f64 - original.executor_ns as f64;
    let saving = ratio(serial - spent, calls);
    if saving <= 0.0 {
        return Some(format!(
            "the inspector ({} a schedule) is never earned back: scheduled calls save no time{basis}",
            time(cost)
        ));
    }
    let needed = (cost / saving).ceil().max(1.0);
    let advice = if uses < needed {
        "; keep the index arrays unchanged for longer, or use COMPASS_SERIAL"
    } else {
        ""
    };
    Some(format!(
        "the inspector is earned back after {}{basis}; a schedule served {}{advice}",
        counted(needed as u64, "call"),
        count(uses.round() as u64)
    ))
}

fn schedule(row: &Row) -> Option<String> {
    let schedule = row
        .record
        .schedule
        .filter(|schedule| schedule.speedup_16_percent < 800)?;
    Some(format!(
        "dependences limit the schedule to a modelled speed-up of {:.1} on 16 threads; another ordering of the data may have shorter chains",
        schedule.speedup_16_percent as f64 / 100.0
    ))
}

fn merging(row: &Row) -> Option<String> {
    notable(row, row.record.phases.merge_ns)
        .map(|share| format!("merging private copies takes {share}"))
}

fn overhead(run: &Run, row: &Row) -> Option<String> {
    let class = row.classes.largest_overhead();
    let share = row.classes.fraction(class);
    if share < NOTABLE || share * row.share < WARM {
        return None;
    }
    let culprit = row
        .parts
        .iter()
        .find(|part| part.classes[class] > row.classes[class] / 2.0);
    let culprit = culprit.map(|part| format!(", mostly at the {} at {}", part.kind(), part.place));
    let cause = match class {
        Class::Imbalance => imbalance(row),
        Class::Management => {
            let call = ratio(row.time(), row.calls as f64);
            format!(
                "a call lasts {}, and starting and joining threads {} of that",
                time(call),
                time(call * share)
            )
        }
        Class::Synchronisation if row.construct.is_none() => {
            "threads wait for each other's iterations".into()
        }
        Class::Synchronisation => "threads wait for each other".into(),
        _ => limited(run, row),
    };
    Some(format!(
        "{} takes {}{}: {cause}",
        class.name(),
        percent(share),
        culprit.unwrap_or_default()
    ))
}

/// Blames the phase in which threads had the least to do.
fn limited(run: &Run, row: &Row) -> String {
    let record = &row.record;
    let mut idle = record
        .phases
        .to_array()
        .map(|wall| wall as f64 * f64::from(run.threads()));
    for thread in &record.time.threads {
        idle.iter_mut()
            .zip(thread.work.to_array())
            .for_each(|(idle, work)| *idle -= work as f64);
    }
    let idlest = (0..PHASES.len()).max_by(|&a, &b| idle[a].total_cmp(&idle[b]));
    match idlest.filter(|&phase| row.construct.is_none() && phase != Phase::Executor as usize) {
        Some(phase) => format!("threads are idle during the {}", PHASES[phase]),
        None if record.serial_calls > 0 => format!(
            "{} of {} ran on one thread",
            count(record.serial_calls),
            counted(row.calls, "call")
        ),
        None => format!(
            "parts of it have work for fewer than {} threads",
            run.threads()
        ),
    }
}

fn imbalance(row: &Row) -> String {
    let threads = &row.record.time.threads;
    let work: Vec<f64> = threads
        .chunks(1)
        .map(|thread| Classes::of(thread)[Class::Work])
        .collect();
    match excess(&work) {
        Some((thread, factor)) => {
            format!("thread {thread} works {factor:.1} times as long as the mean")
        }
        None => "the slowest thread differs from call to call".into(),
    }
}

/// The index of the largest value and its ratio to the mean, if that is notable.
fn excess(values: &[f64]) -> Option<(usize, f64)> {
    let (index, largest) = values
        .iter()
        .enumerate()
        .max_by(|a, b| a.1.total_cmp(b.1))?;
    let factor = ratio(largest * values.len() as f64, values.iter().sum());
    (factor >= 1.0 + NOTABLE).then_some((index, factor))
}

fn nested(row: &Row) -> Option<String> {
    notable(row, row.record.time.nested_ns).map(|share| {
        format!("{share} of its time is inside another parallel region, where it runs serially")
    })
}

fn skew(run: &Run, row: &Row) -> Option<String> {
    let (process, factor) = excess(&row.by_process)?;
    Some(format!(
        "{} spends {factor:.1} times the mean here",
        run.processes[process].name
    ))
}
