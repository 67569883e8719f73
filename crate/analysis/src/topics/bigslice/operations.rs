//! slicetrace's three tables, and the box plots of the third.

use tracedrop_report::{BoxRow, Cell, Chart, Column, Table, cells};

use super::{OperationView, table_by_operation};
use crate::Context;
use crate::derived::bigslice_job::Outcome;

const MAX_BOXES: usize = 60;

pub fn slices(views: &[OperationView<'_>]) -> Table {
    let columns = [
        Column::count("shards", "Shards").help("How many shards the slice has."),
        Column::count("attempts", "Attempts")
            .help("How often the operation's tasks were started. Retries and recomputed shards add to it."),
        Column::count("failed", "Failed").help("Attempts that were lost or ended in an error."),
        Column::time("start", "Start").help("When its first attempt started, from the start of the job."),
        Column::time("duration", "Duration").help("From its first attempt's start to its last attempt's end."),
    ];
    let rows = views.iter().map(|view| {
        let failed = view.attempts.iter().filter(|attempt| attempt.outcome != Outcome::Succeeded).count();
        let range = view.figures.range;
        (view, cells![view.operation.shards, view.attempts.len(), failed, range.start.0, range.length().0])
    });
    table_by_operation("bigslice.slices", "Slices", columns, rows)
}

pub fn io(context: Context<'_>, views: &[OperationView<'_>]) -> Table {
    let columns = [
        Column::time("total", "Total").help("The sum of all attempts' time in the range."),
        Column::time("read", "Read").help("Whole attempts' time fetching and decoding input, from other machines too."),
        Column::time("write", "Write").help("Whole attempts' time encoding output and writing it to disk."),
    ];
    let rows = views.iter().map(|view| {
        let inside = view.attempts.iter().filter_map(|attempt| context.range.clip(attempt.range));
        let total: i128 = inside.map(|inside| i128::from(inside.length().0)).sum();
        (view, cells![total, view.figures.read, view.figures.write])
    });
    table_by_operation("bigslice.io", "Task I/O", columns, rows)
}

pub fn quartiles(views: &[OperationView<'_>]) -> Table {
    let columns = [
        Column::time("min", "Min").help("The shortest attempt. Failed attempts count in all five columns."),
        Column::time("q1", "Q1").help("The median of the shorter half of the attempts (Tukey's hinge)."),
        Column::time("median", "Median").help("The middle attempt's duration: slicetrace's q2."),
        Column::time("q3", "Q3").help("The median of the longer half of the attempts (Tukey's hinge)."),
        Column::time("max", "Max").help("The longest attempt."),
    ];
    let rows =
        views.iter().map(|view| (view, view.figures.quantiles.five_numbers().map(|time| Cell::from(time.0)).into()));
    table_by_operation("bigslice.quartiles", "Task quartiles", columns, rows)
}

pub fn box_plots(views: &[OperationView<'_>]) -> Chart {
    let row = |(color, view): (usize, &OperationView<'_>)| {
        let values = view.figures.quantiles.five_numbers().map(|time| time.0 as f64);
        BoxRow { name: view.label.clone(), color, values }
    };
    let boxes: Vec<_> = views.iter().take(MAX_BOXES).enumerate().map(row).collect();
    Chart::of_durations("bigslice.durations", "Task durations", boxes).described(format!(
        "A box holds the middle half of an operation's attempts; its whiskers reach the shortest and the longest.{}",
        left_out(views, MAX_BOXES)
    ))
}

/// A sentence to append where a chart shows only the first operations.
pub fn left_out(views: &[OperationView<'_>], most: usize) -> String {
    if views.len() <= most {
        return String::new();
    }
    format!(" These are the first {most} of {} operations; choose an invocation or a range for others.", views.len())
}
