//! The attempts that went wrong, and the machines that ran them all.

use itertools::Itertools;
use serde_json::Value;
use tracedrop_report::{Column, Table, Unit, cells};
use tracedrop_trace::{Argument, Nanos, Ordered, Trace};

use super::machines::{machine_name, machine_of, speeds};
use super::{OperationView, table_by_operation};
use crate::Context;
use crate::derived::bigslice_job::{Attempt, Outcome};
use crate::wording::id_cell;

pub const FAILURES: &str = "bigslice.failures";
pub const MACHINES: &str = "bigslice.machines";

pub fn failures(context: Context<'_>, views: &[OperationView<'_>]) -> Table {
    let columns = [
        Column::new("shard", "Shard", Unit::Id),
        Column::text("outcome", "Outcome").help("lost: its machine went away. failed: any other error."),
        Column::text("machine", "Machine"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration"),
        Column::text("error", "Error"),
    ];
    let all = views.iter().flat_map(|view| view.attempts.iter().map(move |attempt| (view, attempt)));
    let failed = all.filter(|(_, attempt)| attempt.outcome != Outcome::Succeeded);
    let rows = failed.ordered_by_key(|(_, attempt)| attempt.range.start).map(|(view, attempt)| {
        let outcome = if attempt.outcome == Outcome::Lost { "lost" } else { "failed" };
        let (machine, range) = (machine_name(context, attempt), attempt.range);
        (view, cells![attempt.shard, outcome, machine, range.start.0, range.length().0, error(context.trace, attempt)])
    });
    table_by_operation(FAILURES, "Lost and failed attempts", columns, rows)
}

/// The messages of an error such as `{"Message":"machine stopped","Err":{"Message":""}}`, from the outside in.
pub fn error(trace: &Trace, attempt: &Attempt) -> Option<String> {
    let error: Value = match trace.arguments.get("error", attempt.file_offset)? {
        Argument::Text(text) => return Some(trace.names[text].to_owned()),
        Argument::Json(json) => serde_json::from_str(&trace.names[json]).ok()?,
        Argument::Number(_) => return None,
    };
    let causes = std::iter::successors(Some(&error), |error| error.get("Err"));
    let text = causes.filter_map(|error| error["Message"].as_str()).filter(|text| !text.is_empty()).join(": ");
    (!text.is_empty()).then_some(text)
}

pub fn machines(context: Context<'_>, views: &[OperationView<'_>]) -> Table {
    let columns = vec![
        Column::text("machine", "Machine"),
        Column::new("pid", "pid", Unit::Id),
        Column::count("attempts", "Attempts"),
        Column::count("failed", "Failed").help("Attempts that were lost or ended in an error."),
        Column::time("busy", "Busy").help("Time in the range with at least one task running."),
        Column::time("total", "Task time").help("The sum of its attempts' time in the range."),
        Column::new("slowness", "Slowness", Unit::Number)
            .help("How many times as long the machine's successful attempts typically take as those of the same operation on the median machine."),
        Column::time("end", "Last end").help("When its last attempt ended."),
    ];
    let (all, speeds) = (views.iter().flat_map(|view| &view.attempts), speeds(context, views));
    let by_machine = all.into_group_map_by(|attempt| machine_of(context, attempt));
    let rows = by_machine.into_iter().ordered_by_key(|&(machine, _)| machine).map(|((_, pid), attempts)| {
        let (mut busy, mut total, mut covered) = (Nanos::ZERO, 0, Nanos::ZERO);
        let inside = attempts.iter().filter_map(|attempt| context.range.clip(attempt.range));
        for range in inside.ordered_by_key(|range| range.start) {
            total += i128::from(range.length().0);
            busy += range.end.max(covered) - range.start.max(covered);
            covered = covered.max(range.end);
        }
        let failed = attempts.iter().filter(|attempt| attempt.outcome != Outcome::Succeeded).count();
        let (name, pid) = (machine_name(context, attempts[0]), id_cell(&context.trace.names[pid]));
        let slowness = speeds.iter().find(|it| machine_of(context, it.example) == machine_of(context, attempts[0]));
        cells![
            name,
            pid,
            attempts.len(),
            failed,
            busy.0,
            total,
            slowness.map(|it| it.slowness),
            attempts.iter().map(|each| each.range.end.0).max()
        ]
    });
    Table::new(MACHINES, "Machines by busy time", columns).with_rows(rows).ranked_by("busy")
}
