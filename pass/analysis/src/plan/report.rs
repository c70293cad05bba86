//! A plan, or the lack of one, in words.

use super::names::Names;
use super::*;
use crate::carried::Carry;
use crate::facts::{Claim, Fact, Knowledge};
use crate::obstacle::Obstacle;
use compass_verdict::{Note, Report};
use indexmap::IndexSet;

/// The most checks that a remark lists.
const MAX_LISTED: usize = 4;

pub fn fact(names: Names, fact: &Fact) -> Note {
    let property = match fact.claim {
        Claim::Ordered { rises, strict, .. } => {
            format!(
                "is {}monotone{}",
                if strict { "strictly " } else { "" },
                if rises { "" } else { " downwards" }
            )
        }
        Claim::Injective => "is injective".into(),
        Claim::Holds(_) => "has a known first element".into(),
        Claim::Stored {
            closed,
            least,
            below_trips,
            ..
        } => {
            let form = if closed {
                "has a closed form"
            } else {
                "is gathered from the loop's values"
            };
            match least {
                Some(least) if below_trips => {
                    format!("{form}, in the range from {least} to below the trip count")
                }
                Some(least) => format!("{form}, in the range from {least} up"),
                None => form.into(),
            }
        }
    };
    let promised = matches!(names.g[fact.source].op, Op::Promise { .. });
    names.note(
        format!(
            "{} {property}{}",
            names.array(fact.source),
            if promised { ", as promised" } else { "" }
        ),
        fact.source,
    )
}

/// `in_use` says that this loop, or one around it, is dispatched.
pub fn report(
    names: Names,
    knowledge: &Knowledge,
    plan: Option<&Plan>,
    obstacle: Option<Obstacle>,
    in_use: bool,
    options: Options,
) -> Report {
    let mut report = Report::new(
        plan.map_or(Verdict::Serial, |plan| plan.verdict),
        String::new(),
    );
    let mut parts = Vec::new();
    if let Some(obstacle) = obstacle {
        (report.obstacles, report.help) = explain(names, &obstacle);
        let sites = report.obstacles.iter().map(|note| match &note.at {
            Some(at) => format!("{} at line {}", note.text, at.line),
            None => note.text.clone(),
        });
        let sites = sites.collect::<Vec<_>>().join(", ");
        parts.push(if sites.is_empty() {
            obstacle.to_string()
        } else {
            format!("{obstacle} ({sites})")
        });
    }
    if let Some(plan) = plan {
        report.facts = plan
            .facts
            .iter()
            .map(|&id| fact(names, &knowledge[id]))
            .collect();
        let passes = plan.guards[0].iter().chain(
            plan.strategies
                .iter()
                .take(1)
                .filter(|first| first.kind == Kind::Private || plan.verdict != Verdict::Scheduled)
                .flat_map(|first| first.guard.iter().chain(&first.late)),
        );
        let checks = passes
            .flat_map(|pass| pass.checks.iter().chain(&pass.side_exit))
            .map(|&check| plan.checks[check].text.clone());
        let reloads = plan
            .nest
            .entry_checks
            .first()
            .map(|_| "values loaded before the loop are still current".to_string());
        report.checks = checks
            .chain(reloads)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect();
        report.rewrites = crate::generate::rewrites(names.g, plan, options.threads);
        parts.extend(how(names, plan, &report));
        if !plan.proof.is_empty() {
            parts.push(format!("uses that {}", plan.proof));
        }
        if in_use {
            parts.extend(report.rewrites.iter().cloned());
        } else if !options.threads && plan.verdict != Verdict::Proved {
            parts.push(
                "left as it is, for it gains only from threads (build with compass-cc)".into(),
            );
        } else if options.threads {
            parts.push("too little work for threads".into());
        }
        if plan.window.as_ref().is_none_or(|window| !window.is_quiet)
            && plan.inputs.is_some()
            && plan.inspections().any(|pass| !pass.is_constant())
            && plan.verdict != Verdict::Serial
        {
            report.help.push("if the index arrays stay the same between calls, COMPASS_FREEZE from compass.h lets the checks be reused".into());
        }
    }
    parts.dedup();
    report.summary = format!("{:?}: {}", report.verdict, parts.join("; "));
    report
}

fn how(names: Names, plan: &Plan, report: &Report) -> Vec<String> {
    let mut parts = Vec::new();
    if plan.verdict == Verdict::Proved {
        parts.push("iterations are independent".into());
    }
    for (&phi, kind) in &plan.carried.kinds {
        let name = names.value(phi);
        parts.extend(match kind {
            Carry::Reduced(_) => Some(format!("{name} is reduced")),
            Carry::Chosen {
                contest: Some(contest),
                ..
            } if contest.best == phi => Some(format!(
                "{name} is a least or greatest value, with ties kept"
            )),
            Carry::Summed if plan.strategies[0].kind != Kind::Sandboxed => {
                Some(format!("{name} is a prefix sum, made in two passes"))
            }
            Carry::Summed | Carry::Guessed => Some(format!("{name} is guessed and then checked")),
            Carry::Replayed => Some(format!("{name} is worked out ahead")),
            Carry::Streamed(_) => Some(format!("{name} takes its terms in their original order")),
            Carry::Chosen { .. } | Carry::Taken | Carry::Handed => None,
        });
    }
    let array_name = |array: &Array| {
        let access = plan
            .nest
            .accesses
            .iter()
            .find(|access| access.array == array.array && access.writes);
        access
            .map(|access| names.array(access.inst))
            .unwrap_or_default()
    };
    let mut ways = Vec::new();
    for strategy in &plan.strategies {
        parts.extend(
            strategy
                .arrays
                .iter()
                .filter(|_| strategy.kind == Kind::Private)
                .filter_map(|array| match array.role {
                    Role::Scratch | Role::Marker => Some(format!(
                        "each thread has its own copy of {}",
                        array_name(array)
                    )),
                    Role::Tally => Some(format!(
                        "each thread counts into its own copy of {}",
                        array_name(array)
                    )),
                    Role::Cursor => Some(format!(
                        "each thread has its own cursors in {}, in stable order",
                        array_name(array)
                    )),
                    Role::Ordered | Role::Input | Role::Output | Role::Total => None,
                }),
        );
        ways.extend(match strategy.kind {
            Kind::Owned => Some("each thread updates its own elements in order"),
            Kind::Sandboxed => {
                Some("each thread has its own workspace, once a trial shows that it may")
            }
            Kind::Wavefront => Some("blocks wait for those that they depend on"),
            _ => None,
        });
    }
    if plan.verdict == Verdict::Scheduled && !ways.is_empty() {
        parts.push(ways.join(", or "));
    }
    if !report.checks.is_empty() {
        let mut listed = report
            .checks
            .iter()
            .take(MAX_LISTED)
            .cloned()
            .collect::<Vec<_>>()
            .join(", ");
        if report.checks.len() > MAX_LISTED {
            listed += &format!(" and {} more", report.checks.len() - MAX_LISTED);
        }
        parts.push(format!("checks that {listed}"));
    }
    if plan.verdict == Verdict::Guarded && !ways.is_empty() {
        parts.push(format!("otherwise {}", ways.join(", or ")));
    }
    if plan.window.as_ref().is_some_and(|window| window.is_quiet)
        && plan.inspections().any(|pass| !pass.is_constant())
    {
        parts.push("checks are made once for the enclosing loop".into());
    }
    parts
}

/// The places in the way, and what the user could do about them.
fn explain(names: Names, obstacle: &Obstacle) -> (Vec<Note>, Vec<String>) {
    let pair = |write: Value, other: Value| {
        [write, other]
            .into_iter()
            .collect::<IndexSet<_>>()
            .into_iter()
            .map(|access| names.access(access))
            .collect()
    };
    let carries = |phi: Value| {
        vec![names.note(
            format!("carries {}", names.value(phi)),
            names.g.first_and_next(phi).1,
        )]
    };
    let (sites, help) = match *obstacle {
        Obstacle::OptedOut => (
            vec![],
            "remove COMPASS_SERIAL to let compass look at the loop",
        ),
        Obstacle::TooLarge => (vec![], "split the loop"),
        Obstacle::Opaque(call, Opaque::Call) => {
            let callee = names
                .own(call)
                .map_or("through a pointer".into(), |name| format!("`{name}`"));
            (
                vec![names.note(format!("calls {callee}"), call)],
                "move the call into a loop of its own, or make the function's body visible: define it in this file, or build with -flto",
            )
        }
        Obstacle::Opaque(inst, _) | Obstacle::Errno(inst) => (
            vec![names.note("used".into(), inst)],
            "move this access out of the loop",
        ),
        Obstacle::Local(slot) => (
            vec![names.note(format!("declares {}", names.value(slot)), slot)],
            "declare it before the loop, and write it before reading it in each iteration",
        ),
        Obstacle::Uncounted => (
            vec![],
            "count the iterations with a variable whose bound the loop does not change",
        ),
        Obstacle::Endless => (vec![], "give the inner loop a condition that ends it"),
        Obstacle::Idle => (vec![], ""),
        Obstacle::Recurrence(phi) => (
            carries(phi),
            "work the value out from the loop's counter, or fill an array with it in a loop of its own",
        ),
        Obstacle::OrderedSum(phi) => (
            carries(phi),
            "if the order of the sum does not matter, -ffast-math lets LLVM vectorise it",
        ),
        Obstacle::Zeros(step) => (
            vec![names.note("used".into(), step)],
            "start from the first element or a constant other than zero, or use a comparison",
        ),
        Obstacle::SamePlace(write, other) => (
            pair(write, other),
            "give each iteration its own elements, or write all of a work array before reading it",
        ),
        Obstacle::Chain(write, other) | Obstacle::Dependence(write, other) => (
            pair(write, other),
            "write the results to an array that the loop does not read",
        ),
        Obstacle::SelfSteering(load) => (
            vec![names.access(load)],
            "keep index arrays apart from what the loop writes, and say so with `restrict`",
        ),
    };
    (
        sites,
        Some(help.to_string())
            .filter(|help| !help.is_empty())
            .into_iter()
            .collect(),
    )
}
