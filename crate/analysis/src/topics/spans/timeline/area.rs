//! The statistics of an area that the user has dragged across.

use itertools::Itertools;
use tracedrop_report::{Block, Column, Link, Range, Table, cells, counted};
use tracedrop_trace::{Ordered, TimeRange, TrackKind};

use super::arrangement;
use crate::Context;
use crate::blocks::links;
use crate::derived::timeline_layout::Content;
use crate::derived::{Schedule, SpanSelection, SpanTableSpec};
use crate::wording::thread_label;

pub fn blocks(context: Context<'_>, range: TimeRange, [first, last]: [usize; 2]) -> Vec<Block> {
    let (rows, times) =
        (arrangement::rows_between(context, first, last), Range { from_ns: range.start.0, to_ns: range.end.0 });
    let description = format!(
        "This area covers {} on {}. Only the time inside the area counts.",
        times.describe(),
        counted(rows.len() as u64, "track")
    );
    let tables =
        [spans(context, range, &rows), runs(context, range, &rows)].into_iter().filter(|it| !it.rows.is_empty());
    let mut blocks = tables.map(|table| table.described(&description).into()).collect_vec();
    if blocks.is_empty() {
        blocks.push(Block::note("No span lies in this area, and no thread runs on a CPU in it."));
    }
    blocks.insert(0, Block::action("Zoom to this area", Link { range: Some(times), ..Link::default() }));
    blocks
}

fn spans(context: Context<'_>, range: TimeRange, rows: &[Content]) -> Table {
    let (trace, grouping) = (context.trace, context.grouping());
    let tracks = rows.iter().filter_map(|&row| if let Content::Track(id) = row { Some(trace.track(id)) } else { None });
    let [on_threads, asynchronous] = [false, true].map(|is_async| {
        let tracks = tracks.clone().filter(move |track| (track.key.kind == TrackKind::Async) == is_async);
        SpanSelection { trace, grouping, tracks, range }.sums()
    });
    let groups = itertools::izip!(&grouping.groups, &on_threads, &asynchronous);
    let rows = groups.filter(|(group, own, other)| own.count + other.count > 0 && group.role.is_shown());
    // Async spans are not nested, so they have no self time.
    let rows = rows.map(|(group, own, other)| {
        cells![&*group.name, (own.count > 0).then_some(own.self_time), own.total + other.total, own.count + other.count]
    });
    let to_row = links::to_detail(SpanTableSpec::of_work(context), "");
    let columns = vec![
        Column::text("name", "Name").linked(to_row, links::GROUP, &["name"]),
        Column::time("self", "Self"),
        Column::time("total", "Total"),
        Column::count("count", "Count"),
    ];
    let rank = if on_threads.iter().any(|stats| stats.count > 0) { "self" } else { "total" };
    Table::new("timeline.area", "In the area", columns).with_rows(rows).without_unrecorded(&["self"]).ranked_by(rank)
}

fn runs(context: Context<'_>, range: TimeRange, rows: &[Content]) -> Table {
    let cpus = rows.iter().filter_map(|&row| if let Content::Cpu(position) = row { Some(position) } else { None });
    let slices = cpus.flat_map(|position| Schedule::of(context).cpus[position].slices(range));
    let busy = slices.filter(|slice| Schedule::of(context).counts(slice.thread));
    let times = busy.map(|slice| (slice.thread, slice.range.length().0)).into_grouping_map().sum();
    let rows = times
        .into_iter()
        .ordered_by(Ord::cmp)
        .map(|(id, time)| cells![thread_label(context.trace, context.trace.track(id)), time]);
    let columns = vec![Column::text("name", "Thread"), Column::time("running", "Running")];
    Table::new("timeline.running", "On the CPUs in the area", columns).with_rows(rows).ranked_by("running")
}
