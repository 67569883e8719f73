//! The report of bigslice's `slicetrace`.

use tracedrop_analysis::Analyzer;
use tracedrop_analysis::bigslice_job::{Figures, Operation};
use tracedrop_report::render::printable;

const MAX_ARGUMENTS_BYTES: usize = 80;
const COLUMN_GAP: usize = 4;

/// Bytes rather than text, because the original cuts arguments in the middle of a character.
type Row = Vec<Vec<u8>>;

/// The report for the whole trace. Control characters, which the original passes on, are spelled out.
pub fn slicetrace(analyzer: &Analyzer) -> Vec<u8> {
    let mut out = Vec::new();
    for invocation in &analyzer.job().0 {
        let Some(call) = &invocation.call else { continue };
        let mut section = |title: &str, rows: Vec<Row>| {
            out.extend(format!("# inv{}:{title}\n", invocation.index).bytes());
            write_aligned(&rows, &mut out);
            out.push(b'\n');
        };
        let table = |header: &[&str], cells: &dyn Fn(&Operation, Figures) -> Vec<String>| {
            let rows = invocation.operations.iter().filter_map(|operation| {
                let cells = cells(operation, Figures::of(&operation.attempts)?);
                Some([printable(&operation.name).into_owned()].into_iter().chain(cells).map(Vec::from).collect())
            });
            [header.iter().map(|&title| title.into()).collect()].into_iter().chain(rows).collect()
        };
        let origin = i128::from(analyzer.trace().sources[invocation.source.index()].origin.0);
        let [location, arguments] =
            [&call.location, &call.arguments].map(|text| printable(text.as_deref().unwrap_or("")));

        let summary = vec![vec!["location".into(), location.as_bytes().into()], vec!["args".into(), cut(&arguments)]];
        section("summary", summary);
        let slice = |operation: &Operation, Figures { range, .. }| {
            let start = origin + i128::from(range.start.0);
            vec![operation.shards.to_string(), clock(start), clock(range.length().0.into())]
        };
        section("slice", table(&["op", "shards", "start", "duration"], &slice));
        let io = |_: &Operation, Figures { total, read, write, .. }| [total, read, write].map(clock).into();
        section("task:io", table(&["op", "total", "read", "write"], &io));
        let quartiles =
            |_: &Operation, all: Figures| all.quantiles.five_numbers().map(|time| clock(time.0.into())).into();
        section("task:quartile", table(&["op", "min", "q1", "q2", "q3", "max"], &quartiles));
    }
    out
}

fn cut(arguments: &str) -> Vec<u8> {
    match arguments.as_bytes().split_at_checked(MAX_ARGUMENTS_BYTES) {
        Some((kept, rest)) if !rest.is_empty() => {
            [kept, format!("(truncated {} bytes)", rest.len()).as_bytes()].concat()
        }
        _ => arguments.into(),
    }
}

/// `HH:MM:SS`, cut down to whole seconds.
fn clock(nanoseconds: i128) -> String {
    let seconds = nanoseconds / 1_000_000_000;
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn write_aligned(rows: &[Row], out: &mut Vec<u8>) {
    let widest = |column: usize| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(widest).collect();
    for row in rows {
        for (cell, widest) in row.iter().zip(&widths) {
            out.extend(std::iter::repeat_n(b' ', widest + COLUMN_GAP - width(cell)).chain(cell.iter().copied()));
        }
        out.push(b'\n');
    }
}

/// A cell's width as Go counts it: one per code point, and one per stray byte.
fn width(cell: &[u8]) -> usize {
    cell.utf8_chunks().map(|chunk| chunk.valid().chars().count() + chunk.invalid().len()).sum()
}
