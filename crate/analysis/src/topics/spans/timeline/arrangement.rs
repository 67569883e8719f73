//! The order of the timeline's lanes, as the user has filtered, collapsed and pinned its rows.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Link, TrackLabel, counted};
use tracedrop_trace::{Anchor, TrackId, TrackKind};

use super::THREADS;
use crate::Context;
use crate::derived::Schedule;
use crate::derived::timeline_layout::{Content, Heading, TimelineLayout, holds_requests};
use crate::wording::{process_name, thread_key, thread_label};

/// The control that holds the numbers of the collapsed rows, and of the collapsed groups with a `g` before them.
pub const COLLAPSED: &str = "timeline.collapsed";
/// The control that holds the numbers of the pinned rows.
pub const PINNED: &str = "timeline.pinned";

/// A heading or a row, with its place.
#[derive(Clone)]
pub struct Item {
    /// The row's number, or that of the heading's first row.
    pub row: usize,
    /// The group's number, if it is a heading.
    pub group: Option<usize>,
    pub lanes: Range<usize>,
    pub is_collapsed: bool,
}

pub struct Arrangement<'a> {
    context: Context<'a>,
    pub pinned: Vec<Item>,
    pub others: Vec<Item>,
    /// For each track that is shown or under a collapsed heading, whether it is pinned, and the position of its item.
    places: FxHashMap<TrackId, (bool, usize)>,
}

pub fn lane_count(items: &[Item]) -> usize {
    items.last().map_or(0, |item| item.lanes.end)
}

/// What [`THREADS`] calls a track.
pub fn key(context: Context<'_>, id: TrackId) -> String {
    let track = context.trace.track(id);
    if track.key.kind == TrackKind::Async {
        format!("async{}", track.source.index() + 1)
    } else {
        thread_key(context.trace, track)
    }
}

pub fn name(context: Context<'_>, content: Content) -> String {
    let trace = context.trace;
    match content {
        Content::Cpu(position) => Schedule::of(context).cpus[position].name(trace),
        Content::Counter(position, _) => {
            let [name, series] =
                [trace.counters[position].name, trace.counters[position].series].map(|it| &trace.names[it]);
            if series.is_empty() || series == name { name.to_owned() } else { format!("{name}: {series}") }
        }
        Content::Track(id) => match trace.track(id).key.kind {
            TrackKind::Async if holds_requests(trace, id) => "Requests".to_owned(),
            TrackKind::Async => "Async spans".to_owned(),
            TrackKind::Process => "Process-wide instants".to_owned(),
            TrackKind::Thread => thread_label(trace, trace.track(id)),
        },
    }
}

fn heading(context: Context<'_>, heading: Heading, rows: usize) -> String {
    let trace = context.trace;
    match heading {
        Heading::Cpus => counted(rows as u64, "CPU"),
        Heading::Async(id) if trace.sources.len() > 1 => {
            format!("{}: spans without a thread", trace.sources[trace.track(id).source.index()].name)
        }
        Heading::Async(_) => "Spans without a thread".to_owned(),
        Heading::Process(id) => {
            let (name, pid) = (process_name(trace, trace.track(id)), &trace.names[trace.track(id).key.pid]);
            if name.ends_with(pid) { name } else { format!("{name} ({pid})") }
        }
    }
}

pub fn chosen_threads(context: Context<'_>) -> Vec<String> {
    context.query.chosen(THREADS).unwrap_or_default().iter().filter(|it| !it.is_empty()).cloned().collect()
}

/// Whether the user's choice of threads lets a row be shown.
pub fn filter(context: Context<'_>) -> impl Fn(Content) -> bool {
    let chosen = FxHashSet::from_iter(chosen_threads(context));
    move |content| match content {
        Content::Track(id) => chosen.is_empty() || chosen.contains(&key(context, id)),
        Content::Cpu(_) => true,
        Content::Counter(..) => chosen.is_empty(),
    }
}

/// The rows that lie between two rows on the screen, with those two and with the rows under collapsed headings.
pub fn rows_between(context: Context<'_>, first: usize, last: usize) -> Vec<Content> {
    let (layout, is_shown, all) = (TimelineLayout::of(context), filter(context), Arrangement::new(context, 0));
    let items: Vec<_> =
        all.pinned.iter().chain(&all.others).filter(|it| it.group.is_none() || it.is_collapsed).collect();
    let [a, b] = [first, last].map(|row| items.iter().position(|item| item.row == row));
    let Some((a, b)) = a.zip(b) else { return Vec::new() };
    let pinned = pinned_rows(context);
    let rows = items[a.min(b)..=a.max(b)].iter().flat_map(|item| match item.group {
        Some(group) => layout.groups[group].1.clone().filter(|row| !pinned.contains(row)).collect(),
        None => vec![item.row],
    });
    rows.map(|row| layout.rows[row]).filter(|&content| is_shown(content)).collect()
}

fn pinned_rows(context: Context<'_>) -> Vec<usize> {
    let rows = context.query.chosen(PINNED).unwrap_or_default().iter().filter_map(|row| row.parse().ok());
    rows.filter(|&row| row < TimelineLayout::of(context).rows.len()).collect()
}

impl<'a> Arrangement<'a> {
    /// The pinned rows share `room` lanes.
    pub fn new(context: Context<'a>, room: usize) -> Arrangement<'a> {
        let (layout, is_shown, pinned) = (TimelineLayout::of(context), filter(context), pinned_rows(context));
        let collapsed = context.query.chosen(COLLAPSED).unwrap_or_default();
        let numbers = |prefix| {
            collapsed.iter().filter_map(|it| it.strip_prefix(prefix)?.parse().ok()).collect::<FxHashSet<usize>>()
        };
        let (rows, groups) = (numbers(""), numbers("g"));
        let mut all = Arrangement { context, pinned: Vec::new(), others: Vec::new(), places: FxHashMap::default() };
        let count = |row| if rows.contains(&row) { 1 } else { layout.lane_count(context.trace, layout.rows[row]) };
        for &row in &pinned {
            all.push(true, row, None, count(row).min(room / pinned.len()).max(1), rows.contains(&row));
            all.place(layout.rows[row], true);
        }
        for (group, (_, members)) in layout.groups.iter().enumerate() {
            let members: Vec<_> =
                members.clone().filter(|row| !pinned.contains(row) && is_shown(layout.rows[*row])).collect();
            let has_heading = layout.groups.len() > 1 && !members.is_empty();
            if has_heading {
                all.push(false, members[0], Some(group), 1, groups.contains(&group));
            }
            for row in members {
                if !(has_heading && groups.contains(&group)) {
                    all.push(false, row, None, count(row), rows.contains(&row));
                }
                all.place(layout.rows[row], false);
            }
        }
        all
    }

    fn push(&mut self, is_pinned: bool, row: usize, group: Option<usize>, count: usize, is_collapsed: bool) {
        let items = if is_pinned { &mut self.pinned } else { &mut self.others };
        items.push(Item { row, group, lanes: lane_count(items)..lane_count(items) + count, is_collapsed });
    }

    fn place(&mut self, content: Content, is_pinned: bool) {
        if let Content::Track(id) = content {
            self.places.insert(id, (is_pinned, if is_pinned { &self.pinned } else { &self.others }.len() - 1));
        }
    }

    /// Whether a span or a mark is pinned, and the position of its lane, or of the lane that hides it.
    pub fn lane_of(&self, anchor: Anchor) -> Option<(bool, usize)> {
        let &(is_pinned, item) = self.places.get(&anchor.track(self.context.trace))?;
        let lanes = &if is_pinned { &self.pinned } else { &self.others }[item].lanes;
        let lane = TimelineLayout::of(self.context).lane_of(self.context.trace, anchor);
        Some((is_pinned, lanes.start + lane.min(lanes.len() - 1)))
    }

    pub fn label(&self, item: &Item, is_pinned: bool) -> TrackLabel {
        let (context, layout) = (self.context, TimelineLayout::of(self.context));
        let toggling = |control: &str, value: String| {
            let mut values = context.query.chosen(control).unwrap_or_default().to_vec();
            match values.iter().position(|known| *known == value) {
                Some(position) => drop(values.remove(position)),
                None => values.push(value),
            }
            Link { choices: [(control.to_owned(), values)].into(), ..Link::default() }
        };
        let (name, toggle, pin) = match item.group {
            Some(group) => (
                heading(context, layout.groups[group].0, layout.groups[group].1.len()),
                Some(format!("g{group}")),
                None,
            ),
            None => {
                let (content, row) = (layout.rows[item.row], item.row.to_string());
                let (shown, all) = (item.lanes.len(), layout.lane_count(context.trace, content));
                let cut =
                    if shown < all && !item.is_collapsed { format!("{shown} of {all} lanes: ") } else { String::new() };
                (cut + &name(context, content), (all > 1).then(|| row.clone()), Some(row))
            }
        };
        TrackLabel {
            name: tracedrop_report::shortened(&name, 200),
            key: item.row,
            first: item.lanes.start,
            count: item.lanes.len(),
            is_heading: item.group.is_some(),
            is_pinned,
            is_collapsed: item.is_collapsed,
            toggle: toggle.map(|value| toggling(COLLAPSED, value)),
            pin: pin.map(|value| toggling(PINNED, value)),
        }
    }
}
