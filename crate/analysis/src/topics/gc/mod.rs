//! Why did the runtime pause? The sections share one choice of runs.

mod charts;
pub mod collections;
pub mod joins;
mod log_times;
mod marks;
mod memory;
mod one_pause;
pub mod phases;
mod rules;
mod scope;
mod tables;

use tracedrop_report::{Block, Column, Report, Table, Unit};
use tracedrop_trace::{GcActivity, GcRuntime};

use crate::blocks::{Ranked, Ranking};
use crate::derived::GcTotals;
use crate::topic::{SectionSpec, Topic};
use crate::{Analyzer, Context};
use scope::Scope;
pub use scope::{RUN, run_name};

pub const TOPIC: Topic = Topic {
    rankings,
    saved_rankings,
    chart: |context| charts::pauses(&Scope::of_findings(context)),
    key_figures,
    ..Topic::new(
        &[SECTION, joins::SECTION, joins::by_heap::SECTION, phases::SECTION, collections::SECTION],
        rules::RULES,
    )
};

pub const SECTION: SectionSpec =
    SectionSpec { overview: charts::overview, ..SectionSpec::new("gc", "GC pauses", applies, blocks) };

const SUMMARY: &str = "gc.summary";
const KEY_FIGURES: [&str; 8] =
    ["share", "count", "max", "allocation_rate", "live", "limit", "promotion_rate", "cpu_share"];

fn applies(analyzer: &Analyzer) -> bool {
    !analyzer.trace().gc.is_empty()
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let scope = Scope::new(context);
    let totals = scope.totals();
    let mut blocks = scope.controls();
    blocks.extend(missing_pauses(&scope, &totals).map(Block::warning));
    if !scope.has_times() {
        let advice = scope.advice(|runtime| runtime.to_record_times);
        blocks.push(Block::warning(format!("This log has no times, so there are no charts and no shares. {advice}")));
    }
    blocks.push(summary(&scope, &totals).into());
    blocks.extend(memory::figures(&scope).map(Block::from));
    let mut charts = [charts::pauses(&scope), charts::heap(&scope)];
    if rules::is_short_of_memory(&scope) {
        charts.reverse();
    }
    blocks.extend(charts.into_iter().flatten().map(Block::from));
    blocks.extend(one_pause::blocks(&scope));
    blocks.extend(charts::cumulative(&scope).into_iter().chain(charts::allocation(&scope)).map(Block::from));
    blocks.extend(tables::all(&scope).into_iter().chain(memory::triggers(&scope)).map(Block::from));
    blocks
}

/// A log without pause lines does not show that there were no pauses.
fn missing_pauses(scope: &Scope<'_>, totals: &GcTotals) -> Option<String> {
    (!totals.logs_pauses).then(|| {
        let cycles = scope.events(GcActivity::Cycle).count() as u64;
        let although = if cycles > 0 {
            format!(", although it has {}", tracedrop_report::counted(cycles, "collection"))
        } else {
            String::new()
        };
        let advice = scope.advice(|runtime: &GcRuntime| runtime.to_record_pauses);
        format!("No pauses were recorded in this log{although}. {advice}")
    })
}

fn summary(scope: &Scope<'_>, totals: &GcTotals) -> Table {
    let (quantiles, logged) = (totals.quantiles, |value| totals.logs_pauses.then_some(value));
    let share = |id, title| Column::new(id, title, Unit::Share);
    let rate = if scope.allocates_unseen() { "Allocation, at least" } else { "Allocation" };
    let rate = Column::new("allocation_rate", rate, Unit::BytesPerSecond)
        .help("The heap's growth between collections, over time. What is allocated during one is not seen.");
    let figures = vec![
        (
            share("share", "Time paused").help("The share of the time from the log's first line to its last line. The time of a missing file is left out."),
            totals.share.into(),
        ),
        (
            share("share_between", "First to last pause")
                .help("The share paused from the first pause's start to the last one's end."),
            totals.share_between.into(),
        ),
        (
            Column::time("total", "Total").help("Only pauses count. Concurrent work and stalls do not."),
            logged(totals.paused).into(),
        ),
        (Column::count("count", "Pauses"), logged(totals.count as i128).into()),
        (Column::time("p50", "p50"), quantiles.map(|it| it.median.0).into()),
        (Column::time("p99", "p99").help("This percentile is taken by nearest rank."), quantiles.map(|it| it.p99.0).into()),
        (Column::time("max", "Max"), quantiles.map(|it| it.max.0).into()),
        (scope.cpu_column("cpu", "CPU in pauses"), totals.cpu.map(|cpu| cpu.on_cpu).into()),
        (rate, scope.allocation_rate().into()),
    ];
    Table::figures(SUMMARY, "Pauses", figures).hiding_unrecorded(&["share_between", "cpu", "allocation_rate"])
}

fn key_figures(context: Context<'_>) -> Option<Table> {
    let scope = Scope::of_findings(context);
    let mut table = summary(&scope, &scope.totals());
    if let Some(mut memory) = memory::figures(&scope) {
        table.columns.append(&mut memory.columns);
        table.rows[0].append(&mut memory.rows[0]);
    }
    let figures = table.columns.into_iter().zip(table.rows.remove(0));
    let figures = figures.filter(|(column, _)| KEY_FIGURES.contains(&column.id.as_str()));
    Some(Table::figures(SUMMARY, "", figures.collect()))
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let scope = Scope::of_every_run(context);
    let kinds = Ranked::sums(scope.pauses().map(|pause| (scope.text(pause.event.label.kind), pause.event.duration)));
    let phases = scope.runs.iter().flat_map(|&run| scope.run(run).phases.iter());
    pause_rankings(kinds, Ranked::sums(phases.map(|phase| (scope.text(phase.path), phase.elapsed()))))
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let rows = |table, name| Ranked::of_saved(report, table, [name, "total", "count"], crate::stats::Scale::TIME);
    let phases = || rows("gc.phases", "path").unwrap_or_default();
    rows("gc.by_kind", "kind").map_or(Vec::new(), |kinds| pause_rankings(kinds, phases()))
}

fn pause_rankings(kinds: Vec<Ranked>, mut phases: Vec<Ranked>) -> Vec<Ranking> {
    phases.iter_mut().for_each(|row| row.name = row.name.replace(tracedrop_trace::GcPhase::SEPARATOR, " > "));
    vec![
        Ranking::of_times("gc.by_kind", "Pauses by kind", "Kind", kinds),
        Ranking::of_times("gc.phases", "GC phases", "Phase", phases),
    ]
}
