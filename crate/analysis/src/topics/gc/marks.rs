//! What each heap marked during a pause.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_report::{Cell, Column, Table, Unit, cells};
use tracedrop_trace::{GcRun, RootMark};

/// `None` where the runtime records no marks.
pub fn by_heap(run: &GcRun, number: u32) -> Option<Table> {
    let marks = &run.joins.as_ref()?.collections.iter().find(|gc| gc.number == number)?.marks;
    let kinds = marks.iter().map(|mark| mark.kind).unique().take(16).collect_vec();
    let mut heaps = BTreeMap::<u16, BTreeMap<u16, i128>>::new();
    for mark in marks {
        *heaps.entry(mark.heap).or_default().entry(mark.kind).or_default() += i128::from(mark.duration.0);
    }
    let by_kind = kinds.iter().map(|&kind| Column::time(&format!("kind{kind}"), &RootMark::kind_name(kind)));
    let columns =
        [Column::new("heap", "Heap", Unit::Id), Column::time("total", "Total")].into_iter().chain(by_kind).collect();
    let rows = heaps.iter().map(|(&heap, times)| {
        let by_kind = kinds.iter().map(|kind| Cell::from(times.get(kind).copied().unwrap_or(0)));
        cells![u32::from(heap), times.values().sum::<i128>()].into_iter().chain(by_kind).collect()
    });
    let table = Table::new("gc.marks", "Marking, by heap and kind of root", columns).described(
        "The time since the heap's previous kind, or since the collection's start. It includes any wait between them.",
    );
    Some(table.with_rows(rows).ranked_by("total"))
}
