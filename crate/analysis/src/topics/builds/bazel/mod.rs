//! What held a Bazel build up: its phases, its critical path, and its actions.

mod overhead;
mod rules;

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Bar, Block, Cell, Chart, Column, Lane, Report, Table, Unit, cells, shortened};
use tracedrop_trace::{Ordered, SpanId, TimeRange, Trace};

use super::{span_name, time_bars};
use crate::Context;
use crate::blocks::{Ranked, Ranking, links};
use crate::derived::bazel_build::{Build, Step};
use crate::derived::{By, NAMES, SUMMARIES, SpanTableSpec};
use crate::producers::{ACTION, BAZEL};
use crate::topic::{SectionSpec, Topic};
use crate::wording::time;

pub const TOPIC: Topic = Topic {
    span_tables: &[&MNEMONICS, &TARGETS, &LOADING],
    rankings,
    saved_rankings,
    chart: |context| path_chart(context).or_else(|| phase_chart(context)),
    key_figures: |context| Some(totals(context).without(&["running", "queued", "paused"])),
    ..Topic::new(&[SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec::new("bazel", "Build", |analyzer| analyzer.has(&BAZEL), blocks);

const MNEMONICS: SpanTableSpec = SpanTableSpec {
    id: "bazel.mnemonics",
    title: "Actions by mnemonic",
    noun: "Mnemonic",
    by: By::Picking(&BAZEL, mnemonic),
    measure: "total",
    ..NAMES
};
const TARGETS: SpanTableSpec = SpanTableSpec {
    id: "bazel.targets",
    title: "Actions by target",
    noun: "Target",
    by: By::Picking(&BAZEL, target),
    ..MNEMONICS
};
const LOADING: SpanTableSpec = SpanTableSpec {
    id: "bazel.loading",
    title: "Fetching, loading and analysis",
    noun: "Work",
    by: By::Picking(&BAZEL, loading),
    ..MNEMONICS
};

const TOTALS: &str = "bazel.totals";
const PATH: &str = "bazel.critical_path";
const PHASES: &str = "bazel.phases";
const FETCHING: &str = "Fetching";
const CALLING: &str = "Calling";
const MAX_LANES: usize = 8;

fn argument<'a>(trace: &'a Trace, span: SpanId, key: &str) -> Option<&'a str> {
    trace.arguments.text(key, trace.spans.file_offset(span), &trace.names)
}

/// Older versions record no mnemonic, and then the first word of the name stands in.
fn mnemonic(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let label = Some(trace.spans.get(span).label).filter(|&label| trace.category_of(label) == ACTION)?;
    Some(argument(trace, span, "mnemonic").unwrap_or(crate::producers::first_word(trace.name_of(label))).into())
}

fn target(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    (trace.category_of(trace.spans.get(span).label) == ACTION).then(|| argument(trace, span, "target"))?.map(Cow::from)
}

fn loading(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let verb = match trace.category_of(trace.spans.get(span).label) {
        // Such a span is a command that a fetch runs, and its name is cut before it says which command.
        "Starlark repository function call" if span_name(trace, span).starts_with("local: ") => return None,
        "Fetching repository" | "Starlark repository function call" => FETCHING,
        "package creation" => "Loading",
        "Starlark user function call" => CALLING,
        _ => return None,
    };
    // The root package has an empty name.
    let name = Some(span_name(trace, span)).filter(|name| !name.is_empty()).unwrap_or("//");
    Some(format!("{verb} {name}").into())
}

/// The sums that the rules judge by, in nanoseconds.
struct Totals {
    without_actions: i128,
    execution: i128,
    path: i128,
    path_queued: i128,
    path_narrow: i128,
    running: i128,
    queued: i128,
}

impl Totals {
    fn of(context: Context<'_>, build: &Build) -> Totals {
        let execution = build.time_by_running.iter().map(|time| i128::from(time.0)).sum();
        Totals {
            without_actions: i128::from(context.range.length().0) - execution,
            execution,
            path: build.path.iter().map(Step::duration).sum(),
            path_queued: build.path.iter().map(Step::queued).sum(),
            path_narrow: build.path.iter().map(|step| i128::from(step.narrow.0)).sum(),
            running: build.time_by_running.iter().zip(0..).map(|(time, count)| i128::from(time.0) * count).sum(),
            queued: build.waits.iter().map(|wait| i128::from(wait.range.length().0)).sum(),
        }
    }
}

fn totals(context: Context<'_>) -> Table {
    let build = Build::of(context);
    let it = Totals::of(context, &build);
    let width = Column::count("width", "Usually at once").help("The number of running actions that lasts longest.");
    let figures = vec![
        (Column::time("without_actions", "Without any action"), it.without_actions.into()),
        (
            Column::time("execution", "Execution").help("The time in which at least one action runs or is queued."),
            it.execution.into(),
        ),
        (Column::time("path", "Critical path"), it.path.into()),
        (Column::time("path_queued", "Queued on the path"), it.path_queued.into()),
        (Column::count("actions", "Actions"), build.actions.into()),
        (width, build.usual_width().map(|it| it.0).into()),
        (Column::time("running", "All actions running"), it.running.into()),
        (Column::time("queued", "All actions queued"), it.queued.into()),
        (Column::time("paused", "Bazel's GC pauses"), build.paused.into()),
    ];
    Table::figures(TOTALS, "Totals", figures)
}

/// A table of actions, with each row's total split into running and queueing.
fn action_table(context: Context<'_>, spec: &SpanTableSpec, key: fn(&Trace, SpanId) -> Option<Cow<'_, str>>) -> Table {
    let build = Build::of(context);
    let waits = build.waits.iter().filter_map(|wait| Some((key(context.trace, wait.action)?, wait.range.length().0)));
    let (queued, mut table) = (waits.into_grouping_map().sum(), spec.table(context).without(&["self"]));
    let Some(total) = table.column_index("total").filter(|_| !queued.is_empty()) else { return table };
    table.columns.splice(total + 1..total + 1, running_and_queued());
    for row in &mut table.rows {
        let waited = queued.get(row[0].format(Unit::Text).as_str()).copied().unwrap_or(0);
        let running = if let Cell::Integer(total) = row[total] { Some(total - waited) } else { None };
        row.splice(total + 1..total + 1, cells![running, waited]);
    }
    table
}

fn running_and_queued() -> [Column; 2] {
    [
        Column::time("running", "Running").help("The time that is not spent queued."),
        Column::time("queued", "Queued")
            .help("Time spent waiting for a CPU, memory, a persistent worker or a remote executor."),
    ]
}

fn timed_columns(name: Column) -> Vec<Column> {
    let share = Column::new("share", "Of the range", Unit::Share);
    vec![name, Column::time("start", "Start"), Column::time("duration", "Duration"), share]
}

fn timed_row(context: Context<'_>, name: &str, range: TimeRange) -> Vec<Cell> {
    cells![name, range.start.0, range.length().0, context.share(range.length().0)]
}

fn path_table(context: Context<'_>, build: &Build) -> Table {
    let link = links::to_detail(&SUMMARIES, links::SLOWEST);
    let mut columns = timed_columns(Column::text("name", "Action").linked(link, links::GROUP, &["span"]));
    columns.push(Column::text("span", "Span").hidden());
    columns.extend(running_and_queued());
    columns.push(Column::time("narrow", "Nearly alone").help("Time spent running while few or no other actions run."));
    let row = |step: &Step| {
        let (span, queued) = (span_name(context.trace, step.span), step.queued());
        let mut row = timed_row(context, step.name(context.trace), step.range);
        row.extend(cells![span, step.duration() - queued, queued, step.narrow.0]);
        row
    };
    Table::new(PATH, "Critical path", columns)
        .described(
            "The longest chain of actions that wait for each other. More CPUs can shorten only its time in queues.",
        )
        .with_rows(build.path.iter().map(row))
        .ranked_by("duration")
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let build = Build::of(context);
    let phase = |&(label, range): &(_, TimeRange)| timed_row(context, context.trace.name_of(label), range);
    let phases = Table::new(PHASES, "Phases", timed_columns(Column::text("name", "Phase")));
    let phases = phases.with_rows(build.phases.iter().map(phase));
    let [mnemonics, targets] = [action_table(context, &MNEMONICS, mnemonic), action_table(context, &TARGETS, target)];
    let lacks_targets = targets.rows.is_empty() && !mnemonics.rows.is_empty();
    let mut blocks = Vec::<Block>::new();
    blocks.extend([totals(context), path_table(context, &build), phases, mnemonics, targets].map(Block::from));
    if lacks_targets {
        blocks.push(Block::note("Targets were not recorded. Build with --experimental_profile_include_target_label."));
    }
    let loading = LOADING.table(context).without(&["self", "median", "p99"]);
    if !loading.rows.is_empty() {
        blocks.push(loading.described("Repositories, packages and Starlark functions, over all threads.").into());
    }
    blocks
}

fn path_chart(context: Context<'_>) -> Option<Chart> {
    let build = Build::of(context);
    let lane = |step: &Step| {
        let name = step.name(context.trace);
        let bar = |range: TimeRange, color, state: &str| {
            let label = format!("{} {state}", time(range.length()));
            Bar::new(range.start.0 as f64, range.end.0 as f64, color, &label, format!("{name}: {label}"))
        };
        let (mut bars, mut start) = (Vec::new(), step.range.start);
        for wait in &step.waits {
            bars.push(bar(TimeRange { start, end: wait.range.start.max(start) }, Some(0), "running"));
            bars.push(bar(wait.range, None, "queued"));
            start = wait.range.end;
        }
        bars.push(bar(TimeRange { start, ..step.range }, Some(0), "running"));
        bars.retain(|bar| bar.start < bar.end);
        Lane { name: shortened(name, 36), bars, ticks: Vec::new() }
    };
    let longest = build.path.iter().ordered_by_key(|step| -step.duration()).take(MAX_LANES);
    let lanes: Vec<_> = longest.ordered_by_key(|step| step.range.start).map(lane).collect();
    let chart = Chart::new("", "The longest actions of the critical path", context.time_axis(), Unit::Number);
    (!lanes.is_empty()).then(|| Chart { lanes, ..chart.described("Time in a queue is grey.") })
}

fn phase_chart(context: Context<'_>) -> Option<Chart> {
    let phase = |&(label, range): &(_, TimeRange)| (context.trace.name_of(label), range.length().0.into());
    time_bars("Phases", Build::of(context).phases.iter().map(phase).collect(), "")
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let build = Build::of(context);
    let phases = build.phases.iter().map(|&(label, range)| (context.trace.name_of(label), range.length()));
    [vec![phase_ranking(Ranked::sums(phases))], Ranking::of_tables(context, &[&MNEMONICS, &TARGETS])].concat()
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let phases = Ranked::of_saved_column(report, PHASES, "duration").map(phase_ranking);
    phases.into_iter().chain(Ranking::of_saved_tables(report, &[&MNEMONICS, &TARGETS])).collect()
}

fn phase_ranking(rows: Vec<Ranked>) -> Ranking {
    Ranking::of_times(PHASES, "Phases", "Phase", rows)
}
