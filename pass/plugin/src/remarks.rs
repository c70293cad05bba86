//! Tells the user each loop's verdict.

use crate::llvm::{Function, Location, Module};
use compass_verdict::{Position, Report, Verdict};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

/// How the names of the arrays start in which instrumented code counts.
const COUNTERS: [&str; 2] = ["`__llvm_gcov_ctr", "`__profc_"];

pub struct Remarks<'a> {
    module: Module,
    file: Option<&'a Path>,
    lines: String,
    /// What has been said of each source loop.
    told: BTreeMap<Position, BTreeSet<String>>,
}

/// The report of a loop that was not analysed.
pub fn serial(reason: &str) -> Report {
    Report::new(Verdict::Serial, format!("Serial: {reason}"))
}

/// No change to the source helps a loop that its own counters keep serial.
fn blame_counters(report: &mut Report) {
    let mut texts = report.obstacles.iter().map(|note| &note.text);
    if texts.any(|text| COUNTERS.iter().any(|name| text.contains(name))) {
        let reason = "the counters that coverage or profiling adds must be updated in order";
        let rest = report
            .summary
            .find(';')
            .map_or("", |at| &report.summary[at..]);
        report.summary = format!("Serial: {reason}{rest}");
        report.help = vec!["build without coverage or profile instrumentation".into()];
    }
}

/// Fills in where a report's loop is.
pub fn place(report: &mut Report, function: Function, start: Option<Location>) {
    (report.at, report.function) = start.map(Location::place).unwrap_or_default();
    if report.function.is_empty() {
        report.function = function.demangled();
    }
}

impl<'a> Remarks<'a> {
    pub fn new(module: Module, file: Option<&'a Path>) -> Self {
        Remarks {
            module,
            file,
            lines: String::new(),
            told: BTreeMap::new(),
        }
    }

    pub fn are_read(&self) -> bool {
        self.file.is_some() || self.module.wants_remarks()
    }

    pub fn tell(&mut self, function: Function, start: Option<Location>, mut report: Report) {
        if !self.are_read() {
            return;
        }
        place(&mut report, function, start);
        blame_counters(&mut report);
        // Copies of a loop, as inlining makes, do not repeat a remark. The file counts them all.
        let told = self.told.entry(report.at.clone()).or_default();
        if told.insert(report.summary.clone()) || report.at.line == 0 {
            function.remark(
                start,
                report.verdict == Verdict::Serial,
                &format!("{:?}", report.verdict),
                &report.summary,
            );
        }
        self.lines += &serde_json::to_string(&report).expect("a report is plain data");
        self.lines.push('\n');
    }

    /// Also reports the source's loops that LLVM did away with before compass ran.
    pub fn finish(mut self) {
        let anywhere = self
            .module
            .functions()
            .into_iter()
            .find(|function| function.has_body());
        for start in self.module.take_locations() {
            if let Some(function) = anywhere.filter(|_| !self.told.contains_key(&start.place().0)) {
                let reason = "no loop is left: LLVM unrolled it, removed it, or made it a call such as memset";
                self.tell(function, Some(start), serial(reason));
            }
        }
        // One write, so that the lines of compilers that run at once do not mix.
        let append = |file| {
            std::fs::OpenOptions::new()
                .create(true)
                .append(true)
                .open(file)?
                .write_all(self.lines.as_bytes())
        };
        if let Some((file, Err(error))) = self.file.map(|file| (file, append(file))) {
            self.module.error(&format!(
                "compass: cannot write verdicts to {}: {error}",
                file.display()
            ));
        }
    }
}
