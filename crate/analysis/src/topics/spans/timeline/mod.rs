//! What ran when, on each thread and each CPU?

mod area;
mod arrangement;
pub mod cpu_lanes;
mod linked;
mod painter;
pub mod selected;

use std::ops::Range;
use std::sync::Arc;

use tracedrop_report::{
    Block, Chart, Choice, Control, Lane, LaneWindow, Link, Outline, Pick, Scrolling, Unit, counted, grouped,
};
use tracedrop_trace::{Anchor, Nanos, TrackId};

use crate::Context;
use crate::blocks::grouping_controls;
use crate::derived::search::Hits;
use crate::derived::timeline_layout::{Content, TimelineLayout};
use crate::grouping::Filter;
use crate::topic::SectionSpec;
use arrangement::{Arrangement, Item, lane_count};
pub use painter::Painter;

pub const SECTION: SectionSpec = SectionSpec {
    is_on_request: true,
    aside: Some(selected::blocks),
    ..SectionSpec::new(
        "timeline",
        "Timeline",
        |analyzer| analyzer.has_spans() || !analyzer.trace().switches.is_empty(),
        blocks,
    )
};

pub const THREADS: &str = "timeline.threads";
/// The control that holds the selected span or mark.
pub const SPAN: &str = "timeline.span";
const SEARCH: &str = "timeline.find";
const HINT: &str = "Click a span to open it, or drag across an area for its statistics. To zoom, use Ctrl+scroll or W and S. To pan, use Shift+scroll or A and D.";
const CHART: &str = "timeline.lanes";
/// A picture has a largest height, so a report shows this many lanes. The page asks for no more at once.
const MAX_LANES: usize = 200;

pub fn link() -> Link {
    Link::to(SECTION.id, CHART)
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (query, layout) = (context.query, TimelineLayout::of(context));
    let option = |&content: &Content| {
        let Content::Track(id) = content else { return None };
        let (count, name) = (context.trace.track(id).spans.len(), arrangement::name(context, content));
        (count > 0).then(|| Choice { hint: grouped(count as i64), ..Choice::new(arrangement::key(context, id), name) })
    };
    let chosen = arrangement::chosen_threads(context);
    let threads = Control::several(THREADS, "Threads", layout.rows.iter().filter_map(option), &chosen, query);
    let search = Control::text(SEARCH, "Find", "text or /regex/", query);
    let (text, hits) = (search.value().to_owned(), hits(context));
    let mut blocks = vec![threads.into(), search.into()];
    blocks.extend(Filter::new(&text, "").error.map(Block::warning));
    blocks.extend(hits.iter().flat_map(|hits| steps(context, hits, &text)));
    blocks.extend(linked::control(context).map(Block::from));
    // The page selects by a click.
    blocks.extend(query.window.is_none().then(|| Control::text(SPAN, "Selected span", "none", query).into()));
    blocks.push(chart(context, hits.as_deref()).into());
    blocks
}

/// What the search finds on the tracks that are shown.
fn hits(context: Context<'_>) -> Option<Arc<Hits>> {
    let (text, is_shown) = (context.query.choice(SEARCH)?, arrangement::filter(context));
    Hits::of(context, text, &arrangement::chosen_threads(context), &|track| is_shown(Content::Track(track)))
}

/// The buttons that step through the hits of a search, in order of time.
fn steps(context: Context<'_>, hits: &Hits, text: &str) -> Vec<Block> {
    let from = selected::chosen(context).map(|anchor| (selected::range_of(context, anchor).start, anchor));
    let (Some(previous), Some(next)) = (hits.previous(from), hits.next(from)) else {
        return vec![Block::note(format!("No span or instant matches.{}", grouping_controls::hint(text)))];
    };
    let position = from.filter(|hit| hits.has(hit.1.track(context.trace), *hit)).map(|hit| hits.position(hit) + 1);
    let count = counted(hits.count as u64, "hit");
    vec![
        Block::action("Previous", selected::link_to(context, previous.1)),
        Block::action("Next", selected::link_to(context, next.1)),
        Block::note(position.map_or(count.clone(), |position| format!("{} of {count}", grouped(position as i64)))),
    ]
}

fn chart(context: Context<'_>, hits: Option<&Hits>) -> Chart {
    let window = context.query.window.unwrap_or(LaneWindow { first: 0, count: MAX_LANES });
    let (count, linked) = (window.count.clamp(1, MAX_LANES), linked::Linked::new(context));
    let all = Arrangement::new(context, count / 3);
    let (pinned, total) = (lane_count(&all.pinned), lane_count(&all.others));
    let first = window.first.min(total.saturating_sub(count));
    let is_lit = |anchor: Anchor, start| {
        hits.is_none_or(|hits| hits.has(anchor.track(context.trace), (start, anchor))) && linked.is_lit(anchor)
    };
    let painter = Painter::new(context, &is_lit);

    let shown = first..total.min(first + count);
    let others = all.others[all.others.partition_point(|item| item.lanes.end <= first)..].iter();
    let others = others.take_while(|item| item.lanes.start < shown.end).map(|item| (item, false, shown.clone()));
    let (mut lanes, mut labels) = (Vec::new(), Vec::new());
    for (item, is_pinned, shown) in all.pinned.iter().map(|item| (item, true, 0..pinned)).chain(others) {
        let wanted = shown.start.saturating_sub(item.lanes.start)..shown.end.min(item.lanes.end) - item.lanes.start;
        let (label, mut own) = (all.label(item, is_pinned), lanes_of(context, &painter, item, wanted.clone()));
        if let (Some(hits), 0) = (hits, wanted.start) {
            own[0].ticks =
                tracks_of(context, item).flat_map(|track| ticks(context, &hits.by_track[track.index()])).collect();
        }
        own[0].name.clone_from(&label.name);
        lanes.append(&mut own);
        labels.push(label);
    }

    let within = |(is_pinned, lane): (bool, usize)| {
        if is_pinned { Some(lane) } else { shown.contains(&lane).then(|| pinned + lane - first) }
    };
    let nearest = |(is_pinned, lane): (bool, usize)| {
        if is_pinned { lane } else { pinned + lane.clamp(first, shown.end.max(first + 1) - 1) - first }
    };
    let selected = selected::chosen(context).and_then(|anchor| Some((anchor, all.lane_of(anchor)?)));
    let of_selected =
        selected.and_then(|(anchor, place)| Some((selected::range_of(context, anchor), [within(place)?; 2])));
    let of_area = selected::area(context).and_then(|(range, rows)| {
        let items = all.pinned.iter().map(|it| (true, it)).chain(all.others.iter().map(|it| (false, it)));
        let ends = items.filter(|(_, item)| (item.group.is_none() || item.is_collapsed) && rows.contains(&item.row));
        let ends =
            ends.flat_map(|(is_pinned, it)| [it.lanes.start, it.lanes.end - 1].map(|lane| nearest((is_pinned, lane))));
        Some((range, [ends.clone().min()?, ends.max()?]))
    });
    let outline = |(range, [top, bottom]): (tracedrop_trace::TimeRange, [usize; 2])| Outline {
        from: (range.start.0 as f64, top),
        to: (range.end.0 as f64, bottom),
    };
    // A new search scrolls to its first hit, or else the whole view might only turn grey.
    let first_hit = || hits?.next(None).and_then(|(_, anchor)| Some((anchor, all.lane_of(anchor)?)));
    let focus = selected.or_else(first_hit).filter(|(_, place)| !place.0);
    let focus = focus.map(|(anchor, place)| (selected::value(anchor), place.1));
    let area = Some(Pick::new(Link::default().choosing(SPAN, ""), selected::AREA));
    let description = if shown.len() < total {
        format!("Lanes {} to {} of {}.", first + 1, shown.end, grouped(total as i64))
    } else {
        String::new()
    };
    Chart {
        arrows: linked.arrows(|end| all.lane_of(end).map(nearest)),
        outlines: of_selected.or(of_area).map(outline).into_iter().collect(),
        pick: Some(Pick::new(Link::default().choosing(selected::AREA, ""), SPAN)),
        scrolling: Some(Box::new(Scrolling { pinned, first, total, labels, focus, area })),
        lanes,
        hint: HINT.to_owned(),
        ..Chart::new(CHART, "Spans over time", context.time_axis(), Unit::Number).described(description)
    }
}

fn lanes_of(context: Context<'_>, painter: &Painter<'_>, item: &Item, wanted: Range<usize>) -> Vec<Lane> {
    match TimelineLayout::of(context).rows[item.row] {
        _ if item.group.is_some() => vec![Lane::default()],
        Content::Cpu(position) => vec![cpu_lanes::lane(context, position)],
        Content::Counter(position, bounds) => vec![painter.counter(&context.trace.counters[position], bounds)],
        Content::Track(track) => painter.lanes(track, wanted),
    }
}

/// The tracks whose hits an item marks. A collapsed heading marks those of all its rows.
fn tracks_of(context: Context<'_>, item: &Item) -> impl Iterator<Item = TrackId> {
    let layout = TimelineLayout::of(context);
    let rows = match item.group {
        Some(group) if item.is_collapsed => layout.groups[group].1.clone(),
        Some(_) => 0..0,
        None => item.row..item.row + 1,
    };
    layout.rows[rows].iter().filter_map(|&row| if let Content::Track(id) = row { Some(id) } else { None })
}

/// The starts of the hits in the range, at most one per two pixels.
fn ticks(context: Context<'_>, hits: &[(Nanos, Anchor)]) -> impl Iterator<Item = f64> {
    let (range, step) = (context.range, Nanos((2 * context.range.length().0 / context.pixels() as i64).max(1)));
    let from = move |time: Nanos| {
        hits.get(hits.partition_point(|hit| hit.0 < time)).map(|hit| hit.0).filter(|&it| it <= range.end)
    };
    std::iter::successors(from(range.start), move |&last| from(last + step)).map(|time| time.0 as f64)
}
