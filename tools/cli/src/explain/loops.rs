//! Source loops, merged from the copies that the compiler reported on.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use compass_report::{Row, Run};
use compass_terminal::units::counted;
use compass_verdict::{Position, Report, Verdict};
use serde::Serialize;

/// A loop as the user wrote it. Inlining, unswitching and templates make copies of it.
#[derive(Serialize)]
pub struct Loop {
    /// The weakest verdict of any copy, with the grounds of all copies that share it.
    #[serde(flatten)]
    pub report: Report,
    /// How many copies had each verdict.
    pub copies: BTreeMap<Verdict, usize>,
    /// The fraction of the profiled run spent in this loop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
}

impl Loop {
    pub fn is_serial_system_code(&self) -> bool {
        let folders = ["/usr/include/", "/usr/lib/", "/usr/local/include/"];
        let in_system = |folder| self.report.at.file.starts_with(folder);
        self.copies.keys().eq([&Verdict::Serial]) && folders.into_iter().any(in_system)
    }

    fn absorb(&mut self, copy: Report) {
        let ours = &mut self.report;
        if copy.verdict > ours.verdict {
            *ours = copy;
        } else if copy.verdict == ours.verdict {
            add_new(&mut ours.facts, copy.facts);
            add_new(&mut ours.checks, copy.checks);
            add_new(&mut ours.rewrites, copy.rewrites);
            add_new(&mut ours.obstacles, copy.obstacles);
            add_new(&mut ours.help, copy.help);
        }
    }
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// One loop for each position, in source order.
pub fn merge(reports: Vec<Report>) -> Vec<Loop> {
    let mut loops = BTreeMap::<(Position, String), Loop>::new();
    for report in reports {
        // Loops that have lost their position are told apart by their function.
        let unplaced = (report.at.line == 0).then(|| report.function.clone());
        let key = (report.at.clone(), unplaced.unwrap_or_default());
        let entry = loops.entry(key).or_insert_with(|| Loop {
            report: report.clone(),
            copies: BTreeMap::new(),
            share: None,
        });
        *entry.copies.entry(report.verdict).or_default() += 1;
        entry.absorb(report);
    }
    loops.into_values().collect()
}

/// Gives the loops that `run` recorded their shares, and puts them first.
pub fn hottest_first(loops: &mut [Loop], run: &Run) {
    let mut by_line = HashMap::<_, Vec<&Row>>::new();
    for row in run.rows.iter().filter(|row| row.construct.is_none()) {
        by_line.entry(row.place.line).or_default().push(row);
    }
    for entry in loops.iter_mut() {
        let at = &entry.report.at;
        let rows = by_line.get(&at.line).into_iter().flatten();
        entry.share = rows
            .filter(|row| row.place.column == at.column && names(&row.place.file, &at.file))
            .map(|row| row.share)
            .reduce(|sum, share| sum + share);
    }
    let heat = |entry: &Loop| entry.share.unwrap_or(-1.0);
    loops.sort_by(|a, b| heat(b).total_cmp(&heat(a)));
}

/// Whether `recorded`, as some build spelt it from some folder, is a name for `file`.
fn names(recorded: &str, file: &str) -> bool {
    let recorded = Path::new(recorded);
    if recorded.is_absolute() {
        return recorded
            .canonicalize()
            .is_ok_and(|real| real == Path::new(file));
    }
    let parts = recorded.components();
    let tail: PathBuf = parts
        .filter(|part| matches!(part, Component::Normal(_)))
        .collect();
    tail.file_name().is_some() && Path::new(file).ends_with(tail)
}

/// The number of loops with each verdict.
#[derive(Serialize)]
pub struct Summary(BTreeMap<Verdict, usize>);

impl Summary {
    pub fn of(loops: &[Loop]) -> Self {
        use Verdict::{Guarded, Proved, Scheduled, Serial};
        let count = |verdict| {
            let matching = loops.iter().filter(|entry| entry.report.verdict == verdict);
            (verdict, matching.count())
        };
        Self([Proved, Guarded, Scheduled, Serial].map(count).into())
    }

    pub fn sentence(&self, shown: usize) -> String {
        let total: usize = self.0.values().sum();
        let mut sentence = format!("{}: {}", counted(total as u64, "loop"), tally(&self.0));
        if shown < total {
            sentence += &format!(" ({shown} shown)");
        }
        sentence
    }
}

/// Such as "2 proved, 1 serial".
pub fn tally(counts: &BTreeMap<Verdict, usize>) -> String {
    let part = |(verdict, count)| format!("{count} {verdict:?}").to_lowercase();
    counts.iter().map(part).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn report(line: u32, verdict: Verdict, check: &str) -> Report {
        let (file, column) = ("a.c".to_owned(), 3);
        Report {
            at: Position { file, line, column },
            function: "f".into(),
            checks: vec![check.into()],
            ..Report::new(verdict, format!("{verdict:?}: because"))
        }
    }

    #[test]
    fn a_relative_name_matches_by_whole_components() {
        assert!(names("../src/./a.c", "/p/src/a.c"));
        assert!(!names("lib/a.c", "/p/src/a.c"));
        assert!(!names("a.c", "/p/src/data.c"));
        assert!(!names("", "/p/src/a.c"));
    }

    #[test]
    fn copies_merge_under_their_weakest_verdict() {
        let loops = merge(vec![
            report(9, Verdict::Proved, "none"),
            report(9, Verdict::Guarded, "sorted"),
            report(2, Verdict::Serial, "none"),
            report(9, Verdict::Guarded, "sorted"),
            report(9, Verdict::Guarded, "apart"),
        ]);
        assert_eq!(loops[1].report.checks, ["sorted", "apart"]);
        assert_eq!(tally(&loops[1].copies), "1 proved, 3 guarded");
        assert_eq!(
            Summary::of(&loops).sentence(1),
            "2 loops: 0 proved, 1 guarded, 0 scheduled, 1 serial (1 shown)"
        );
    }
}
