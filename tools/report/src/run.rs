//! One run of a program: the profiles of its processes, merged.

use crate::classes::{Class, Classes};
use crate::{Error, read, symbols};
use compass_profile::{Construct, Loop, Merge, Profile, Timing};
use compass_terminal::units::ratio;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

/// Where a loop or a construct is. Line 0 means that `file` is only a name for its address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub function: String,
}

impl fmt::Display for Place {
    /// `file:line`, relative to the current directory if it is in there.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = compass_terminal::short_path(&self.file);
        match self.line {
            0 => write!(f, "{file}"),
            line => write!(f, "{file}:{line}"),
        }
    }
}

/// A loop or an OpenMP construct. Times are nanoseconds, summed over processes.
#[derive(Debug, Serialize)]
pub struct Row {
    pub place: Place,
    /// `None` for a loop of compass's.
    pub construct: Option<Construct>,
    /// The fraction of the run's wall time.
    pub share: f64,
    pub calls: u64,
    pub classes: Classes,
    /// Of a construct, only `time` is filled in.
    pub record: Loop,
    /// The time of each process, in the order of [`Run::processes`].
    pub by_process: Vec<f64>,
    /// The constructs in a parallel region, the costliest first.
    pub parts: Vec<Row>,
}

impl Row {
    fn new(place: Place, construct: Option<Construct>) -> Self {
        let (classes, record) = Default::default();
        Self {
            place,
            construct,
            share: 0.0,
            calls: 0,
            classes,
            record,
            by_process: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Adds a record of process number `process`, which had `threads`.
    fn add(&mut self, calls: u64, time: &Timing, process: usize, threads: u32) {
        self.calls.merge(&calls);
        self.classes += Classes::of(&time.threads);
        let offered = time.wall_ns as f64 * f64::from(threads);
        self.classes[Class::Limited] += (offered - time.engaged_ns as f64).max(0.0);
        self.by_process.resize(process + 1, 0.0);
        self.by_process[process] += time.wall_ns as f64 + time.nested_ns as f64;
    }

    /// Its wall time, with that inside other regions.
    pub fn time(&self) -> f64 {
        self.by_process.iter().sum()
    }

    pub fn kind(&self) -> &'static str {
        match self.construct {
            None => "loop",
            Some(Construct::Parallel) => "omp parallel",
            Some(Construct::Loop) => "omp for",
            Some(Construct::Sections) => "omp sections",
            Some(Construct::Single) => "omp single",
            Some(Construct::Masked) => "omp masked",
            Some(Construct::Barrier) => "omp barrier",
            Some(Construct::Reduction) => "omp reduction",
            Some(Construct::Critical) => "omp critical",
            Some(Construct::Lock) => "omp lock",
            Some(Construct::Ordered) => "omp ordered",
            Some(Construct::Atomic) => "omp atomic",
            Some(Construct::Taskwait) => "omp taskwait",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Process {
    /// "rank 3" or "process 4711".
    pub name: String,
    pub program: String,
    pub threads: u32,
    pub cores: u32,
    pub wall_ns: f64,
    /// The wall time in no loop or region.
    pub outside_ns: f64,
}

#[derive(Debug, Serialize)]
pub struct Run {
    pub processes: Vec<Process>,
    pub classes: Classes,
    /// The hottest first.
    pub rows: Vec<Row>,
}

type Rows = BTreeMap<(Place, Option<Construct>), Row>;

fn row(rows: &mut Rows, place: Place, construct: Option<Construct>) -> &mut Row {
    // Instances of a template share a row.
    let key = Place {
        function: String::new(),
        ..place.clone()
    };
    rows.entry((key, construct))
        .or_insert_with(|| Row::new(place, construct))
}

impl Run {
    pub fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        Ok(Self::merge(&read::read_profiles(paths)?))
    }

    pub fn merge(profiles: &[Profile]) -> Self {
        let places = symbols::places(profiles);
        let mut rows = Rows::new();
        let mut parts = BTreeMap::<&Place, Rows>::new();
        for (process, profile) in profiles.iter().enumerate() {
            for record in &profile.loops {
                let place = Place {
                    file: record.file.clone(),
                    line: record.line,
                    column: record.column,
                    function: record.function.clone(),
                };
                let row = row(&mut rows, place, None);
                row.add(
                    record.parallel_calls.saturating_add(record.serial_calls),
                    &record.time,
                    process,
                    profile.threads,
                );
                row.record.merge(record);
            }
            for region in &profile.regions {
                let rows = region.within.as_ref().map_or(&mut rows, |within| {
                    parts.entry(&places[within]).or_default()
                });
                let row = row(rows, places[&region.at].clone(), Some(region.construct));
                row.add(region.calls, &region.time, process, profile.threads);
                row.record.time.merge(&region.time);
            }
        }
        for (within, parts) in parts {
            let region = row(&mut rows, within.clone(), Some(Construct::Parallel));
            region.parts.extend(parts.into_values());
            region
                .parts
                .sort_by(|a, b| b.classes.total().total_cmp(&a.classes.total()));
        }

        let mut run = Self {
            processes: profiles.iter().map(Process::of).collect(),
            classes: Classes::default(),
            rows: rows.into_values().collect(),
        };
        let wall = run.wall();
        for row in &mut run.rows {
            row.share = ratio(row.time(), wall);
            row.by_process.resize(profiles.len(), 0.0);
            run.classes += row.classes;
        }
        for process in &run.processes {
            run.classes[Class::Work] += process.outside_ns;
            run.classes[Class::Limited] += process.outside_ns * f64::from(process.threads - 1);
        }
        run.rows.sort_by(|a, b| b.share.total_cmp(&a.share));
        run
    }

    /// Wall time, summed over processes.
    pub fn wall(&self) -> f64 {
        self.processes.iter().map(|process| process.wall_ns).sum()
    }

    /// Wall time in no loop or region, summed over processes.
    pub fn outside(&self) -> f64 {
        self.processes
            .iter()
            .map(|process| process.outside_ns)
            .sum()
    }

    /// Threads × wall time, which the classes should add up to.
    pub fn capacity(&self) -> f64 {
        self.processes
            .iter()
            .map(|process| process.wall_ns * f64::from(process.threads))
            .sum()
    }

    /// A sum over processes, for one of them.
    pub fn mean(&self, sum: f64) -> f64 {
        ratio(sum, self.processes.len() as f64)
    }

    /// The most threads that a process had.
    pub fn threads(&self) -> u32 {
        self.processes
            .iter()
            .map(|process| process.threads)
            .max()
            .unwrap_or(1)
    }

    /// The fewest cores that a process had.
    pub fn cores(&self) -> u32 {
        self.processes
            .iter()
            .map(|process| process.cores)
            .min()
            .unwrap_or(1)
    }

    /// The names of the programs, without their folders.
    pub fn programs(&self) -> String {
        let names = self
            .processes
            .iter()
            .filter_map(|process| process.program.rsplit('/').next());
        Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>()).join(", ")
    }
}

impl Process {
    fn of(profile: &Profile) -> Self {
        let loops = profile.loops.iter().map(|record| &record.time);
        let inside: f64 = loops
            .chain(profile.regions.iter().map(|region| &region.time))
            .map(|time| time.wall_ns as f64)
            .sum();
        Self {
            name: profile.rank.map_or_else(
                || format!("process {}", profile.pid),
                |rank| format!("rank {rank}"),
            ),
            program: profile.program.clone(),
            threads: profile.threads.max(1),
            cores: profile.cores.max(1),
            wall_ns: profile.wall_ns as f64,
            outside_ns: (profile.wall_ns as f64 - inside).max(0.0),
        }
    }
}
