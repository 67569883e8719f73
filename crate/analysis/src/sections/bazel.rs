//! What held a Bazel build up: its phases, its critical path, and its actions.

use std::borrow::Cow;

use itertools::Itertools;
use tracedrop_report::{Block, Column, Finding, Link, Table, Tone, Unit, cells, counted};
use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Trace};

use super::{Analysis, detail};
use crate::compare::{Ranked, Ranking};
use crate::family::{By, Family, NAMES, SUMMARIES};
use crate::producers::{ACTION, BAZEL, CRITICAL_PATH, PHASE};
use crate::wording::{percent, quoted, sum, time};
use crate::{Context, lens};

pub const ANALYSIS: Analysis =
    Analysis { findings, rankings, ..Analysis::new("bazel", "Build", |analyzer| analyzer.has(&BAZEL), blocks) };

pub const MNEMONICS: Family = Family {
    id: "bazel.mnemonics",
    title: "Actions by mnemonic",
    noun: "Mnemonic",
    by: By::Picking(&BAZEL, mnemonic),
    measure: "total",
    ..NAMES
};
pub const TARGETS: Family = Family {
    id: "bazel.targets",
    title: "Actions by target",
    noun: "Target",
    by: By::Picking(&BAZEL, target),
    ..MNEMONICS
};

const PATH: &str = "bazel.critical_path";
const PHASES: &str = "bazel.phases";

fn argument<'a>(trace: &'a Trace, span: SpanId, key: &str) -> Option<&'a str> {
    trace.arguments.text(key, trace.spans.place(span), &trace.names)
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

/// Each lasts from its marker to the next one of its file.
fn phases(context: Context<'_>) -> Vec<(&str, TimeRange)> {
    let trace = context.trace;
    let markers = trace.instants.iter().filter(|marker| trace.category_of(marker.label) == PHASE);
    let markers = markers.sorted_by_key(|marker| (marker.place.source(), marker.time));
    let pairs = markers.tuple_windows().filter(|(a, b)| a.place.source() == b.place.source());
    let marked = pairs.map(|(marker, next)| (marker.label, TimeRange { start: marker.time, end: next.time }));
    let all = of_category(trace, PHASE).map(|span| (span.label, span.range())).chain(marked);
    all.filter_map(|(label, range)| Some((trace.name_of(label), context.range.clip(range)?))).collect()
}

fn critical_path(context: Context<'_>) -> Vec<&Span> {
    let inside = of_category(context.trace, CRITICAL_PATH).filter(|span| context.range.clip(span.range()).is_some());
    inside.sorted_by_key(|span| span.start).collect()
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
        Column::text("name", "Action").linked(detail::link(&SUMMARIES, detail::SLOWEST), detail::GROUP, &["span"]);
    let rows = critical_path(context)
        .into_iter()
        .map(|span| [row(action_name(trace, span), span.range()), cells![trace.name_of(span.label)]].concat());
    let path = Table::new(PATH, "Critical path", [columns(action), vec![Column::text("span", "Span").hidden()]].concat())
        .described("The longest chain of actions that wait for each other. No number of workers makes the build shorter than this.")
        .with_rows(rows)
        .ranked_by("duration");
    let phases = Table::new(PHASES, "Phases", columns(Column::text("name", "Phase")))
        .with_rows(phases(context).into_iter().map(|(name, range)| row(name, range)));
    let [mnemonics, targets] = [&MNEMONICS, &TARGETS].map(|family| family.table(context).without(&["self"]));
    let absence = targets
        .rows
        .is_empty()
        .then(|| Block::note("Targets were not recorded. Build with --experimental_profile_include_target_label."));
    lens::reminder(context)
        .into_iter()
        .chain([path, phases, mnemonics, targets].map(Block::from))
        .chain(absence)
        .collect()
}

fn findings(context: Context<'_>) -> Vec<Finding> {
    let (path, whole) = (critical_path(context), time(context.range.length()));
    let finding = |table, weight, text| Finding { text, weight, tone: Tone::Plain, link: Link::to(ANALYSIS.id, table) };
    let inside = |span: &&Span| context.range.clip(span.range()).map_or(Nanos::ZERO, TimeRange::length);
    let leader = path.iter().max_by_key(|span| inside(span)).map(|longest| {
        let (length, count) =
            (sum(path.iter().map(|span| i128::from(inside(span).0)).sum()), counted(path.len() as u64, "action"));
        let name = quoted(action_name(context.trace, longest));
        finding(
            PATH,
            0.99,
            format!(
                "The critical path takes {length} of the {whole}, in {count}. {name} leads it with {}.",
                time(inside(longest))
            ),
        )
    });
    let longest = phases(context).into_iter().k_largest_by_key(2, |(_, range)| range.length());
    let longest = longest
        .map(|(name, range)| {
            format!("{} {} ({})", quoted(name), time(range.length()), percent(context.share(range.length().0)))
        })
        .join(", ");
    leader
        .into_iter()
        .chain((!longest.is_empty()).then(|| finding(PHASES, 0.98, format!("The longest phases: {longest}."))))
        .collect()
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let phases = Ranked::sums(phases(context).into_iter().map(|(name, range)| (name, range.length())));
    let mut rankings = vec![Ranking::of_times(PHASES, "Phases", "Phase", phases)];
    rankings.extend(Ranking::of_families(context, &[&MNEMONICS, &TARGETS]));
    rankings
}
