//! `compass report`.

use crate::classes::Class;
use crate::render::{self, Block, Cell, Table};
use crate::run::{Row, Run};
use crate::{Error, details, findings, source};
use compass_terminal::units::{count, counted, percent, ratio, time};
use std::path::PathBuf;

const ROWS_IN_CHART: usize = 12;

/// Say where the time of a profiled run went
///
/// Prints the hottest loops and OpenMP regions, with their share of the run and of each class of
/// overhead (synchronisation, imbalance, limited parallelism, thread management), then findings.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  COMPASS_PROFILE=run.json ./solver && compass report run.json --html run.html
  COMPASS_PROFILE=run.%p.json mpirun -n 4 ./solver && compass report run.*.json")]
pub struct ReportArgs {
    /// Profiles written through COMPASS_PROFILE; several, such as those of MPI ranks, are merged
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// How many of the hottest rows to describe
    #[arg(long, default_value_t = 20, value_name = "N")]
    pub top: usize,
    /// Also print each row's phases, bodies, guards, schedule and threads
    #[arg(long)]
    pub details: bool,
    /// Also write a page with charts, a sortable table of all rows, and annotated source
    #[arg(long, value_name = "OUT")]
    pub html: Option<PathBuf>,
    /// The folder that relative source names start from
    #[arg(long, default_value = ".", value_name = "DIR")]
    pub source_dir: PathBuf,
    /// Print the merged figures and the findings as JSON
    #[arg(long, conflicts_with = "details")]
    pub json: bool,
}

pub fn report(args: &ReportArgs) -> Result<(), Error> {
    args.html.as_deref().map(render::check_page).transpose()?;
    let run = Run::read(&args.files)?;
    let top = &run.rows[..args.top.min(run.rows.len())];
    if args.json {
        let json = serde_json::json!({ "run": run, "findings": all_findings(&run, top) });
        render::print_text(&format!("{json}\n"))?;
    } else {
        render::print(&for_terminal(&run, top, args))?;
    }
    args.html.as_deref().map_or(Ok(()), |path| {
        render::write_page(&for_page(&run, top, args), path)
    })
}

fn for_terminal(run: &Run, top: &[Row], args: &ReportArgs) -> Vec<Block> {
    let mut blocks = summary(run);
    if !top.is_empty() {
        blocks.push(Block::Table(table(run, top, 0)));
    }
    if let rest @ [_, ..] = &run.rows[top.len()..] {
        let share = percent(rest.iter().map(|row| row.share).sum());
        blocks.push(Block::Paragraph(format!(
            "{} more, with {share} of the run; --top shows them.",
            count(rest.len() as u64)
        )));
    }
    blocks.extend(findings_section(run, top));
    for row in top.iter().filter(|_| args.details) {
        blocks.push(Block::Heading(details::heading(row), None));
        blocks.extend(details::blocks(run, row));
    }
    blocks
}

fn for_page(run: &Run, top: &[Row], args: &ReportArgs) -> Vec<Block> {
    let mut blocks = summary(run);
    blocks.extend(findings_section(run, top));
    if !run.rows.is_empty() {
        let bars = run
            .rows
            .iter()
            .take(ROWS_IN_CHART)
            .map(|row| (row.place.to_string(), row.classes));
        blocks.extend([
            Block::Heading("Loops and regions".into(), None),
            Block::Bars("The hottest".into(), bars.collect()),
            Block::Table(table(run, &run.rows, top.len())),
        ]);
    }
    for (number, row) in top.iter().enumerate() {
        blocks.push(Block::Heading(details::heading(row), Some(number)));
        blocks.extend(source::excerpt(row, &args.source_dir));
        blocks.push(Block::List(findings::of_row(run, row)));
        blocks.extend(details::blocks(run, row));
    }
    blocks
}

fn summary(run: &Run) -> Vec<Block> {
    let processes = match run.processes.len() {
        1 => String::new(),
        processes => format!("{} of ", counted(processes as u64, "process")),
    };
    let title = format!(
        "{}: {} on {processes}{}",
        run.programs(),
        time(run.mean(run.wall())),
        counted(run.threads().into(), "thread")
    );
    let shares = Class::ALL.map(|class| {
        format!(
            "{} {}",
            class.name(),
            percent(ratio(run.classes[class], run.capacity()))
        )
    });
    let total = ratio(run.classes.total(), run.capacity()) * 100.0;
    let mut blocks = vec![
        Block::Title(title),
        Block::Bars(
            "Accumulated time".into(),
            vec![("whole run".into(), run.classes)],
        ),
        Block::Paragraph(format!(
            "Of threads × wall time: {}; {total:.1}% in all.",
            shares.join(", ")
        )),
    ];
    if run.processes.len() > 1 {
        let rows = run.processes.iter().map(|process| {
            vec![
                Cell::text(&process.name),
                Cell::count(process.threads.into()),
                Cell::number(process.wall_ns, time),
                Cell::number(process.wall_ns - process.outside_ns, time),
            ]
        });
        blocks.push(Block::Table(Table {
            columns: vec!["Process", "Threads", "Time", "In loops"],
            rows: rows.collect(),
        }));
    }
    blocks
}

/// The first `linked` rows have a section of their own.
fn table(run: &Run, rows: &[Row], linked: usize) -> Table {
    let rows = rows.iter().enumerate().map(|(number, row)| {
        let body = row
            .record
            .bodies
            .iter()
            .max_by_key(|body| body.1.iterations);
        let mut cells = vec![
            Cell {
                link: (number < linked).then_some(number),
                ..Cell::text(&row.place)
            },
            Cell::number(row.share, |share| format!("{:.1}%", share * 100.0)),
            Cell::number(run.mean(row.time()), time),
            Cell::count(row.calls),
        ];
        cells.extend(Class::ALL.map(|class| Cell::number(row.classes.fraction(class), percent)));
        cells.extend([
            Cell::text(body.map_or(row.kind(), |body| body.0)),
            Cell::text(&row.place.function),
        ]);
        cells
    });
    let columns = [
        &["Where", "Share", "Time", "Calls"][..],
        &Class::ALL.map(Class::title),
        &["Body", "Function"],
    ]
    .concat();
    Table {
        columns,
        rows: rows.collect(),
    }
}

fn all_findings(run: &Run, top: &[Row]) -> Vec<String> {
    let of_rows = top.iter().flat_map(|row| {
        findings::of_row(run, row)
            .into_iter()
            .map(move |finding| format!("{}: {finding}.", row.place))
    });
    findings::of_run(run).into_iter().chain(of_rows).collect()
}

fn findings_section(run: &Run, top: &[Row]) -> [Block; 2] {
    let findings = all_findings(run, top);
    let list = if findings.is_empty() {
        Block::Paragraph("Nothing stands out.".into())
    } else {
        Block::List(findings)
    };
    [Block::Heading("Findings".into(), None), list]
}
