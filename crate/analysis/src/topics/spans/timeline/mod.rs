//! What ran when, on each thread?

pub mod cpu_lanes;
mod linked;
mod painter;

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Block, Chart, Choice, Column, Control, Link, Table, Unit, cells, counted, grouped};
use tracedrop_trace::{Ordered, Span, SpanId, Track, TrackKind};

use crate::Context;
use crate::blocks::{grouping_controls, links};
use crate::derived::{ASYNC, NAMES};
use crate::grouping::Filter;
use crate::stats::Buckets;
use crate::topic::SectionSpec;
use crate::wording::{thread_key, thread_label};
pub use painter::Painter;

pub const SECTION: SectionSpec = SectionSpec {
    is_on_request: true,
    ..SectionSpec::new(
        "timeline",
        "Timeline",
        |analyzer| analyzer.has_spans() || !analyzer.trace().switches.is_empty(),
        blocks,
    )
};

pub const THREADS: &str = "timeline.threads";
/// The control that holds the number of the span whose links are drawn.
pub const SPAN: &str = "timeline.span";
const SEARCH: &str = "timeline.find";
const HINT: &str = "Click a span to open it. Drag or Ctrl+scroll to zoom, Shift+scroll to pan; or use W, A, S and D.";
const CHART: &str = "timeline.lanes";
const PROBES: usize = 16;
const THREADS_AT_FIRST: usize = 12;
/// Shared among the threads, as a canvas has a largest height.
const MAX_ROWS: usize = 120;
const MAX_MATCHES: usize = 100;

pub fn link() -> Link {
    Link::to(SECTION.id, CHART)
}

fn choice(context: Context<'_>, track: &Track) -> Choice {
    match track.key.kind {
        TrackKind::Async => {
            Choice::new(format!("async{}", track.source.index() + 1), painter::title(context.trace, track))
        }
        _ => Choice::new(thread_key(context.trace, track), thread_label(context.trace, track)),
    }
}

/// At how many of a few moments a track is in a span, and how many of its spans start in the range.
fn activity(context: Context<'_>, track: &Track) -> (usize, usize) {
    if track.key.kind == TrackKind::Async {
        return (1, track.spans.len());
    }
    let (spans, probes) = (&context.trace.spans, Buckets::new(context.range, PROBES));
    let first_from = |time| spans.first_from(track.spans.clone(), time);
    let is_open = |time| {
        let last = Some(first_from(time)).filter(|&next| next > track.spans.start).map(|next| SpanId::new(next - 1));
        last.is_some_and(|last| spans.ancestry(last).any(|id| spans.get(id).end() >= time))
    };
    let open = (0..probes.count).filter(|&probe| is_open(probes.range(probe).end)).count();
    (open + usize::from(is_open(context.range.start)), first_from(context.range.end) - first_from(context.range.start))
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (trace, query) = (context.trace, context.query);
    let tracks =
        trace.tracks.iter().filter(|track| !track.spans.is_empty()).map(|track| (track, activity(context, track)));
    let (linked, id_of) =
        (linked::Linked::new(context), |track: &Track| trace.track_id_of(SpanId::new(track.spans.start)));
    let needed: FxHashSet<_> = linked.tracks().collect();
    let tracks =
        tracks.ordered_by_key(|&(track, activity)| Reverse((needed.contains(&id_of(track)), activity))).collect_vec();
    let chosen = query.chosen(THREADS).unwrap_or_default();
    let options =
        tracks.iter().map(|&(track, (_, count))| Choice { hint: grouped(count as i64), ..choice(context, track) });
    let threads = Control {
        placeholder: "The most active".to_owned(),
        ..Control::several(THREADS, "Threads", options, chosen, query)
    };
    let is_shown = |&&(track, activity): &&(&Track, _)| {
        let is_chosen =
            if chosen.is_empty() { activity > (0, 0) } else { chosen.contains(&choice(context, track).value) };
        is_chosen || needed.contains(&id_of(track))
    };
    let shown = tracks.iter().filter(is_shown).map(|&(track, _)| track).take(if chosen.is_empty() {
        THREADS_AT_FIRST
    } else {
        MAX_ROWS
    });
    let shown = shown
        .ordered_by_key(|track| {
            (track.key.kind, track.source, track.sort_index.0, track.key.pid, track.sort_index.1, track.key.tid)
        })
        .collect_vec();

    let search = Filter::new(query.choice(SEARCH).unwrap_or_default(), "");
    let name_matches = |label: &tracedrop_trace::Label| search.lets_pass(Default::default(), &trace.names[label.name]);
    let matching = if search.is_empty() { Vec::new() } else { trace.labels.all().iter().map(name_matches).collect() };
    let is_lit = |_, span: &Span| matching.get(span.label.index()).is_none_or(|&matches| matches);
    let found = |track| {
        trace
            .spans
            .around(track, context.range)
            .filter(|&(id, span)| is_lit(id, span) && context.range.clip(span.range()).is_some())
    };

    let has_color = |id, span: &Span| is_lit(id, span) && linked.is_lit(id, span);
    let (painter, buckets) = (Painter::new(context, &has_color), Buckets::new(context.range, context.pixels()));
    let (mut all, mut first_lanes) = (cpu_lanes::lanes(context), FxHashMap::default());
    for &track in &shown {
        first_lanes.insert(id_of(track), all.len());
        let mut lanes = painter.lanes(track, (MAX_ROWS / shown.len()).min(40));
        if !search.is_empty() {
            let pixels =
                found(track).map(|(_, span)| buckets.index(span.start.max(context.range.start))).dedup().unique();
            lanes[0].ticks = pixels.map(|pixel| buckets.range(pixel).start.0 as f64).collect();
        }
        all.extend(lanes);
    }
    let (arrows, lanes) = (linked.arrows(&all, &first_lanes), all);
    let others = tracks.len() - shown.len();
    let mut chart = Chart::new(CHART, "Spans over time", context.time_axis(), Unit::Number);
    chart.hint = HINT.to_owned();
    if others > 0 {
        chart.description = format!("Threads not shown: {}.", grouped(others as i64));
        chart.hint.insert_str(0, "Choose them under Threads. ");
    }
    let mut blocks = vec![threads.into(), Control::text(SEARCH, "Find", "text or /regex/", query).into()];
    blocks.extend(linked::control(context).map(Block::from));
    blocks.extend((!trace.links.is_empty()).then(|| Control::number(SPAN, "Links of span", "none", query).into()));
    blocks.extend(grouping_controls::reminder(context).into_iter().chain(search.error.iter().map(Block::warning)));
    if !search.is_empty() {
        blocks.push(matches(context, tracks.iter().flat_map(|&(track, _)| found(track))));
    }
    blocks.push(if lanes.is_empty() {
        Block::note("No span is in this range.")
    } else {
        Chart { lanes, arrows, ..chart }.into()
    });
    blocks
}

fn matches<'a>(context: Context<'_>, found: impl Iterator<Item = (SpanId, &'a Span)>) -> Block {
    let (trace, mut count) = (context.trace, 0);
    let longest =
        found.inspect(|_| count += 1).k_smallest_by_key(MAX_MATCHES, |&(id, span)| (Reverse(span.duration), id));
    let row = |(id, span): (SpanId, &Span)| {
        cells![
            trace.name_of(span.label),
            painter::title(trace, trace.track_of(id)),
            span.start.0,
            span.duration.0,
            id.index()
        ]
    };
    let rows = longest.map(row).collect_vec();
    let columns = vec![
        Column::text("name", "Name").linked(
            links::to_detail(&NAMES, "").choosing(links::GROUP, ""),
            links::SPAN,
            &["span"],
        ),
        Column::text("thread", "Thread"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration"),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let table = Table::new("timeline.found", "Found", columns).with_rows(rows).ranked_by("duration");
    let table = table.described(format!(
        "The longest of {}, on all threads. Lines on the timeline mark their starts.",
        counted(count, "span")
    ));
    if count == 0 {
        Block::note("No span in the range has such a name.")
    } else {
        Table { rows_in_view: 4, ..table }.into()
    }
}

fn link_to(context: Context<'_>, track: &Track, id: SpanId) -> Link {
    let spec = if track.key.kind == TrackKind::Async { &ASYNC } else { &NAMES };
    let name = context.trace.name_of(context.trace.spans.get(id).label);
    links::to_detail(spec, &id.index().to_string()).choosing(links::GROUP, if name.len() < 500 { name } else { "" })
}
