//! The tuner's findings, as a table and as JSON.

use std::fmt;

use compass_terminal::units::{counted, time};
use serde::Serialize;

use super::structure::Structure;

/// Of candidates whose times are this close, the one with the cheapest inspector wins.
const TIE: f64 = 1.02;

#[derive(Debug, Default, Serialize)]
pub struct Candidate {
    pub transforms: String,
    /// The best time of one call.
    pub seconds: f64,
    /// Over plain CSR.
    pub speedup: f64,
    pub bytes_per_entry: f64,
    pub inspector_seconds: f64,
    /// The inspector's time, in calls of plain CSR.
    pub inspector_calls: f64,
    /// The calls after which the inspector has paid for itself; `None` if it never does.
    pub break_even_calls: Option<u64>,
    /// The largest relative difference from plain CSR's results.
    pub error: f64,
    /// The largest relative error of a stored value.
    pub value_error: f64,
    pub correct: bool,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub kernel: String,
    pub matrix: Structure,
    pub threads: usize,
    pub plain_seconds: f64,
    /// The correct ones first, and the fastest of them first.
    pub candidates: Vec<Candidate>,
    /// The transforms of the winner; `None` if no candidate is correct.
    pub best: Option<String>,
    pub tuning_seconds: f64,
}

impl Report {
    /// Compares the candidates with plain CSR and with each other.
    pub(super) fn ranked(mut self) -> Self {
        for candidate in &mut self.candidates {
            let saved = self.plain_seconds - candidate.seconds;
            candidate.speedup = self.plain_seconds / candidate.seconds;
            candidate.inspector_calls = candidate.inspector_seconds / self.plain_seconds;
            candidate.break_even_calls =
                (saved > 0.0).then(|| (candidate.inspector_seconds / saved).ceil() as u64);
        }
        self.candidates.sort_by(|a, b| {
            b.correct
                .cmp(&a.correct)
                .then(a.seconds.total_cmp(&b.seconds))
        });
        let tied = self
            .candidates
            .iter()
            .filter(|other| other.correct && other.seconds <= TIE * self.candidates[0].seconds);
        let best = tied.min_by(|a, b| a.inspector_seconds.total_cmp(&b.inspector_seconds));
        self.best = best.map(|best| best.transforms.clone());
        self
    }
}

fn duration(seconds: f64) -> String {
    time(seconds * 1e9)
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Structure {
            rows,
            cols,
            entries,
            ..
        } = self.matrix;
        writeln!(
            out,
            "{} on {rows} x {cols} with {entries} entries, {}\n",
            self.kernel,
            counted(self.threads as u64, "thread")
        )?;
        let width = self
            .candidates
            .iter()
            .map(|candidate| candidate.transforms.len())
            .fold(10, usize::max);
        let mut line = |[name, time, speedup, bytes, inspector, even, error]: [&str; 7]| {
            let text = format!(
                "{name:width$} {time:>10} {speedup:>8} {bytes:>11} {inspector:>22} {even:>11}  {error}"
            );
            writeln!(out, "{}", text.trim_end())
        };
        line([
            "transforms",
            "time",
            "speed-up",
            "bytes/entry",
            "inspector",
            "break-even",
            "error",
        ])?;
        let plain_bytes = (12 * entries + 4 * (rows + 1)) as f64 / entries.max(1) as f64;
        line([
            "plain CSR",
            &duration(self.plain_seconds),
            "1.00",
            &format!("{plain_bytes:.1}"),
            "",
            "",
            "",
        ])?;
        for candidate in &self.candidates {
            let mut error = format!("{:.0e}", candidate.error);
            if candidate.value_error > 0.0 {
                error += &format!(" (values rounded by {:.1e})", candidate.value_error);
            }
            if !candidate.correct {
                error += " WRONG";
            }
            line([
                &candidate.transforms,
                &duration(candidate.seconds),
                &format!("{:.2}", candidate.speedup),
                &format!("{:.1}", candidate.bytes_per_entry),
                &format!(
                    "{} = {:.0} calls",
                    duration(candidate.inspector_seconds),
                    candidate.inspector_calls
                ),
                &candidate
                    .break_even_calls
                    .map_or("never".into(), |calls| format!("{calls} calls")),
                &error,
            ])?;
        }
        let Some(best) = &self.best else {
            return Ok(());
        };
        writeln!(out, "\nbest: {best}")?;
        if self.candidates[0].speedup <= 1.0 {
            writeln!(out, "It is no faster than plain CSR here.")?;
        }
        Ok(())
    }
}
