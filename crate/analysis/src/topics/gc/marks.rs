//! What each heap marked during a pause.

use itertools::Itertools;
use tracedrop_report::{Cell, Column, Table, Unit, cells};
use tracedrop_trace::{GcRun, Ordered, RootMark};

/// `None` where the runtime records no marks.
pub fn by_heap(run: &GcRun, number: u32) -> Option<Table> {
    let marks = &run.joins.as_ref()?.collections.iter().find(|gc| gc.number == number)?.marks;
    let kinds = marks.iter().map(|mark| mark.kind).unique().take(16).collect_vec();
    let marks = marks.iter().ordered_by_key(|mark| mark.heap).collect_vec();
    let by_kind = kinds.iter().map(|&kind| Column::time(&format!("kind{kind}"), &RootMark::kind_name(kind)));
    let columns =
        [Column::new("heap", "Heap", Unit::Id), Column::time("total", "Total")].into_iter().chain(by_kind).collect();
    let rows = marks.chunk_by(|a, b| a.heap == b.heap).map(|own| {
        let time = |kind: Option<u16>| -> i128 {
            own.iter()
                .filter(|mark| kind.is_none_or(|kind| kind == mark.kind))
                .map(|mark| i128::from(mark.duration.0))
                .sum()
        };
        cells![u32::from(own[0].heap), time(None)]
            .into_iter()
            .chain(kinds.iter().map(|&kind| Cell::from(time(Some(kind)))))
            .collect()
    });
    let table = Table::new("gc.marks", "Marking, by heap and kind of root", columns).described(
        "The time since the heap's previous kind, or since the collection's start. It includes any wait between them.",
    );
    Some(table.with_rows(rows).ranked_by("total"))
}
