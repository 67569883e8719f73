//! What held a Bazel build up: its phases, its critical path, and its actions.

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Column, Finding, Link, Table, Unit, cells, counted};
use tracedrop_trace::{Nanos, Ordered, Span, SpanId, TimeRange, Trace};

use crate::Context;
use crate::blocks::{Ranked, Ranking, grouping_controls, links};
use crate::derived::{By, NAMES, SUMMARIES, SpanTableSpec};
use crate::producers::{ACTION, BAZEL, CRITICAL_PATH, PHASE, RESOURCE_LOCK};
use crate::rule::{Rule, Severity};
use crate::topic::{SectionSpec, Topic};
use crate::wording::{percent, quoted, sum, time};

pub const TOPIC: Topic = Topic { span_tables: &[&MNEMONICS, &TARGETS], rankings, ..Topic::new(&[SECTION], RULES) };

const RULES: &[Rule] = &[
    Rule::new("bazel.critical_path", Severity::ByCost, path_length),
    Rule::new("bazel.phases", Severity::ByCost, longest_phases),
];

pub const SECTION: SectionSpec = SectionSpec::new("bazel", "Build", |analyzer| analyzer.has(&BAZEL), blocks);

pub const MNEMONICS: SpanTableSpec = SpanTableSpec {
    id: "bazel.mnemonics",
    title: "Actions by mnemonic",
    noun: "Mnemonic",
    by: By::Picking(&BAZEL, mnemonic),
    measure: "total",
    ..NAMES
};
pub const TARGETS: SpanTableSpec = SpanTableSpec {
    id: "bazel.targets",
    title: "Actions by target",
    noun: "Target",
    by: By::Picking(&BAZEL, target),
    ..MNEMONICS
};

const PATH: &str = "bazel.critical_path";
const PHASES: &str = "bazel.phases";

fn argument<'a>(trace: &'a Trace, span: SpanId, key: &str) -> Option<&'a str> {
    trace.arguments.text(key, trace.spans.file_offset(span), &trace.names)
}

/// Older versions record none, and then the first word of the name stands in.
fn mnemonic(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let label = Some(trace.spans.get(span).label).filter(|&label| trace.category_of(label) == ACTION)?;
    Some(argument(trace, span, "mnemonic").unwrap_or(crate::producers::first_word(trace.name_of(label))).into())
}

fn target(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    (trace.category_of(trace.spans.get(span).label) == ACTION).then(|| argument(trace, span, "target"))?.map(Cow::from)
}

fn of_category<'a>(trace: &'a Trace, category: &'a str) -> impl Iterator<Item = &'a Span> {
    let spans = trace.tracks.iter().flat_map(|track| trace.spans.on(track)).map(|(_, span)| span);
    spans.filter(move |span| trace.category_of(span.label) == category)
}

/// Each phase lasts from its marker to the next marker of its file. A build that stops early writes no next marker.
fn phases(context: Context<'_>) -> Vec<(&str, TimeRange)> {
    let trace = context.trace;
    let markers = trace.instants.iter().filter(|marker| trace.category_of(marker.label) == PHASE);
    let markers = markers.ordered_by_key(|marker| (marker.file_offset.source(), marker.time)).collect_vec();
    let marked = markers.iter().enumerate().filter_map(|(index, marker)| {
        let source = marker.file_offset.source();
        let next = markers.get(index + 1).filter(|next| next.file_offset.source() == source).map(|next| next.time);
        let last_end = || {
            let tracks = trace.tracks.iter().filter(|track| track.source == source);
            tracks
                .flat_map(|track| trace.spans.on(track))
                .map(|(_, span)| span.end())
                .max()
                .filter(|&end| end > marker.time)
        };
        let is_complete = trace.name_of(marker.label) == "Complete build";
        Some((
            marker.label,
            TimeRange { start: marker.time, end: next.or_else(|| if is_complete { None } else { last_end() })? },
        ))
    });
    let all = of_category(trace, PHASE).map(|span| (span.label, span.range())).chain(marked);
    all.filter_map(|(label, range)| Some((trace.name_of(label), context.range.clip(range)?))).collect()
}

fn critical_path(context: Context<'_>) -> Vec<&Span> {
    let inside = of_category(context.trace, CRITICAL_PATH).filter(|span| context.range.clip(span.range()).is_some());
    inside.ordered_by_key(|span| span.start).collect()
}

/// Each wait for a free CPU or for memory, with the action that waited.
fn queue_waits(context: Context<'_>) -> impl Iterator<Item = (SpanId, TimeRange)> {
    let trace = context.trace;
    let spans = trace.spans.rows(0..trace.spans.len());
    spans.filter(|(_, span)| trace.category_of(span.label) == RESOURCE_LOCK).filter_map(move |(id, span)| {
        let action =
            trace.spans.ancestry(id).find(|&outer| trace.category_of(trace.spans.get(outer).label) == ACTION)?;
        Some((action, context.range.clip(span.range())?))
    })
}

/// How long each action of the critical path waited in the queue.
fn queued_on_path(context: Context<'_>, path: &[&Span]) -> Vec<Nanos> {
    let trace = context.trace;
    let by_name = queue_waits(context)
        .map(|(action, wait)| (trace.name_of(trace.spans.get(action).label), wait))
        .into_group_map();
    let queued = |span: &&Span| {
        let waits = by_name.get(action_name(trace, span)).into_iter().flatten();
        waits.filter_map(|&wait| span.range().clip(wait)).fold(Nanos::ZERO, |sum, wait| sum + wait.length())
    };
    path.iter().map(queued).collect()
}

/// The family's table, with each row's total split into running and queueing.
fn action_table(context: Context<'_>, spec: &SpanTableSpec, key: fn(&Trace, SpanId) -> Option<Cow<'_, str>>) -> Table {
    let waits = queue_waits(context).filter_map(|(action, wait)| Some((key(context.trace, action)?, wait.length().0)));
    let (queued, mut table) = (waits.into_grouping_map().sum(), spec.table(context).without(&["self"]));
    let Some(total) = table.column_index("total").filter(|_| !queued.is_empty()) else { return table };
    let columns = [Column::time("running", "Running").help("Total, less the time queued."), queued_column()];
    table.columns.splice(total + 1..total + 1, columns);
    for row in &mut table.rows {
        let waited = queued.get(row[0].format(Unit::Text).as_str()).copied().unwrap_or(0);
        let running = if let Cell::Integer(total) = row[total] { Some(total - waited) } else { None };
        row.splice(total + 1..total + 1, cells![running, waited]);
    }
    table
}

fn queued_column() -> Column {
    Column::time("queued", "Queued").help("Time spent waiting for a free CPU or for memory.")
}

fn action_name<'a>(trace: &'a Trace, span: &Span) -> &'a str {
    let name = trace.name_of(span.label);
    name.strip_prefix("action '").and_then(|rest| rest.strip_suffix('\'')).unwrap_or(name)
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let trace = context.trace;
    let columns = |name| {
        vec![
            name,
            Column::time("start", "Start"),
            Column::time("duration", "Duration"),
            Column::new("share", "Of the range", Unit::Share),
        ]
    };
    let row =
        |name: &str, range: TimeRange| cells![name, range.start.0, range.length().0, context.share(range.length().0)];
    let action =
        Column::text("name", "Action").linked(links::to_detail(&SUMMARIES, links::SLOWEST), links::GROUP, &["span"]);
    let actions = critical_path(context);
    let rows = actions.iter().zip(queued_on_path(context, &actions)).map(|(span, queued)| {
        [row(action_name(trace, span), span.range()), cells![trace.name_of(span.label), queued.0]].concat()
    });
    let path = Table::new(PATH, "Critical path", [columns(action), vec![Column::text("span", "Span").hidden(), queued_column()]].concat())
        .described("The longest chain of actions that wait for each other. More workers can shorten only the time that it spent queued.")
        .with_rows(rows)
        .ranked_by("duration");
    let phases = Table::new(PHASES, "Phases", columns(Column::text("name", "Phase")))
        .with_rows(phases(context).into_iter().map(|(name, range)| row(name, range)));
    let [mnemonics, targets] = [action_table(context, &MNEMONICS, mnemonic), action_table(context, &TARGETS, target)];
    let absence = targets
        .rows
        .is_empty()
        .then(|| Block::note("Targets were not recorded. Build with --experimental_profile_include_target_label."));
    grouping_controls::reminder(context)
        .into_iter()
        .chain([path, phases, mnemonics, targets].map(Block::from))
        .chain(absence)
        .collect()
}

fn path_length(context: Context<'_>) -> Option<Finding> {
    let (path, inside) =
        (critical_path(context), |span: &Span| context.range.clip(span.range()).map_or(Nanos::ZERO, TimeRange::length));
    let longest = path.iter().max_by_key(|span| inside(span))?;
    let (length, name) =
        (path.iter().map(|span| i128::from(inside(span).0)).sum(), action_name(context.trace, longest));
    let (whole, count) = (time(context.range.length()), counted(path.len() as u64, "action"));
    let leader = format!("{} leads it with {}.", quoted(name), time(inside(longest)));
    let mut text = format!("The critical path takes {} of the {whole}, in {count}. {leader}", sum(length));
    let queued: i128 = queued_on_path(context, &path).iter().map(|time| i128::from(time.0)).sum();
    if queued > 0 {
        text += &format!(
            " The path spends {} waiting for a free CPU or for memory, so more workers would shorten it.",
            sum(queued)
        );
    }
    let finding = Finding::new("", text, Link::to(SECTION.id, PATH)).with("length", length);
    Some(finding.with("name", name).with("queued", queued).with("longest", inside(longest).0))
}

fn longest_phases(context: Context<'_>) -> Option<Finding> {
    let longest = phases(context)
        .into_iter()
        .map(|(name, range)| (name, range.length()))
        .k_largest_by_key(2, |it| it.1)
        .collect_vec();
    let &(name, duration) = longest.first()?;
    let phase = |&(name, length): &(&str, Nanos)| {
        format!("{} {} ({})", quoted(name), time(length), percent(context.share(length.0)))
    };
    let text = format!("The longest phases: {}.", longest.iter().map(phase).join(", "));
    Some(Finding::new("", text, Link::to(SECTION.id, PHASES)).with("name", name).with("duration", duration.0))
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let phases = Ranked::sums(phases(context).into_iter().map(|(name, range)| (name, range.length())));
    let mut rankings = vec![Ranking::of_times(PHASES, "Phases", "Phase", phases)];
    rankings.extend(Ranking::of_tables(context, &[&MNEMONICS, &TARGETS]));
    rankings
}
