//! The functions of a profile, for comparisons of repeated runs and of saved reports.

use tracedrop_report::{Column, Report, Unit};

use super::{FUNCTIONS, OWN_FUNCTIONS};
use crate::Context;
use crate::blocks::samples::measure_control;
use crate::blocks::{Matching, Ranked, Ranking};
use crate::derived::samples::{Activity, Selection};
use crate::stats::Scale;

pub fn of_trace(context: Context<'_>) -> Vec<Ranking> {
    let all = Selection::new(context, measure_control(context).1);
    let active = all.only(&|it| it.activity != Activity::Idle);
    let charged = active.charged().into_iter().enumerate().filter(|it| it.1 != 0);
    let own = charged.map(|(function, weight)| Ranked::new(all.name(function), 1, weight)).collect();
    let sums = all.by_function().into_iter().enumerate().filter(|it| it.1.total != 0);
    let functions = sums.map(|(function, it)| Ranked {
        with_callees: Some(it.total),
        ..Ranked::new(all.name(function), 1, it.self_weight)
    });
    ranked(own, functions.collect(), all.measure.scale())
}

pub fn of_saved(report: &Report) -> Vec<Ranking> {
    let read = || {
        let table = report.table(FUNCTIONS)?;
        let scale = match table.columns[table.column_index("self")?].unit {
            Unit::Number => Scale::fractional(Unit::Number),
            unit => Scale::whole(unit),
        };
        let own = Ranked::of_saved(report, OWN_FUNCTIONS, ["function", "charged", ""], scale)?;
        let own = own.into_iter().filter(|row| row.amount != 0).map(|row| Ranked { with_callees: None, ..row });
        Some(ranked(own.collect(), Ranked::of_saved(report, FUNCTIONS, ["function", "self", ""], scale)?, scale))
    };
    read().unwrap_or_default()
}

fn ranked(own: Vec<Ranked>, all: Vec<Ranked>, scale: Scale) -> Vec<Ranking> {
    let ranking = |id, title, amount, rows| Ranking {
        name: Column::text("function", "Function"),
        amount,
        has_counts: false,
        matching: Matching::Function,
        has_own_comparison: true,
        ..Ranking::of_times(id, title, "", rows)
    };
    vec![
        ranking("own_functions", "The program's own functions", ("charged", "Weight with libraries", scale), own),
        ranking("functions", "Functions", ("self", "Self", scale), all),
    ]
}
