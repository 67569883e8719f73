//! Which files make up the trace?

use tracedrop_report::{Block, Column, Table, cells};
use tracedrop_trace::TimeRange;

use crate::Context;
use crate::topic::{SectionSpec, Topic};

pub const TOPIC: Topic = Topic::new(&[SECTION], &[]);

pub const SECTION: SectionSpec =
    SectionSpec::new("files", "Files", |analyzer| analyzer.trace().sources.len() > 1, blocks);

fn blocks(context: Context<'_>) -> Vec<Block> {
    let trace = context.trace;
    let mut extents: Vec<Option<TimeRange>> = vec![None; trace.sources.len()];
    for track in &trace.tracks {
        trace.spans.on(track).for_each(|(id, span)| {
            let extent = &mut extents[trace.spans.file_offset(id).source().index()];
            *extent = Some(extent.map_or(span.range(), |known| known.union(span.range())));
        });
    }
    let columns = vec![
        Column::text("name", "File"),
        Column::text("format", "Format"),
        Column::text("producer", "Producer"),
        Column::count("events", "Events"),
        Column::time("start", "Start").help("When its first span starts."),
        Column::time("duration", "Duration").help("From its first span's start to its last span's end."),
    ];
    let rows = trace.sources.iter().zip(context.producers()).zip(extents).map(|((source, producer), extent)| {
        let (start, duration) = extent.map(|extent| (extent.start.0, extent.length().0)).unzip();
        cells![
            &*source.name,
            source.format,
            Some(producer.title).filter(|title| !title.is_empty()),
            source.events,
            start,
            duration
        ]
    });
    let table = Table::new("files.all", "Files", columns)
        .described(
            "Whole files, whatever the range. Each starts at zero, unless the wall clock places it after another.",
        )
        .with_rows(rows)
        .without_unrecorded(&["producer"]);
    vec![table.into()]
}
