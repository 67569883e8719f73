//! Pauses by kind and by cause, and the work that is no pause.

use rustc_hash::FxHashMap;
use tracedrop_report::{Cell, Column, Table, cells};
use tracedrop_trace::{GcActivity, GcLabel, NameId, Nanos, Order};

use super::scope::Scope;
use crate::stats::Quantiles;

pub const STALLS: &str = "gc.stalls";
pub const SAFEPOINTS: &str = "gc.safepoints";

/// The time inside the range, and each event's whole length.
type Times = (i128, Vec<Nanos>);
type ByLabel = FxHashMap<(GcActivity, GcLabel), Times>;

pub fn all(scope: &Scope<'_>) -> [Table; 6] {
    // One pass serves every table, since a pass over millions of events costs more than their sums.
    let mut by_label = ByLabel::default();
    scope.all_events().for_each(|found| {
        let (total, durations) = by_label.entry((found.event.activity, found.event.label)).or_default();
        *total += i128::from(found.time_inside().0);
        durations.push(found.event.duration);
    });
    let source = (scope, &by_label);
    let by_name =
        |id, title, activity| table(source, id, title, activity, ["name", ""], |label| [label.name, NameId::default()]);
    let by_cause =
        |id, title, activity| table(source, id, title, activity, ["kind", "cause"], |label| [label.kind, label.cause]);
    let by_kind = table(source, "gc.by_kind", "Pauses by kind", GcActivity::Pause, ["kind", ""], |label| {
        [label.kind, NameId::default()]
    });
    [
        by_kind,
        by_cause("gc.by_cause", "Pauses by kind and cause", GcActivity::Pause),
        by_cause("gc.cycles", "Whole collections", GcActivity::Cycle)
            .described("Each cycle lasts from its start to its end, which includes its pauses and its concurrent work."),
        by_name("gc.concurrent", "Concurrent work", GcActivity::Concurrent)
            .described("The application keeps running. Steps lie within each other, so do not add them up."),
        by_name(STALLS, "Stalls", GcActivity::Stall)
            .described("One thread waits for the collector while the others run. These are in no pause total."),
        by_name(SAFEPOINTS, "Safepoints", GcActivity::Safepoint)
            .described("A safepoint stops the program for any reason. The safepoints for GC cover the pauses again, so safepoints are in no total of pauses."),
    ]
}

/// The name under which the events of `activity` take the most time.
pub fn costliest(scope: &Scope<'_>, activity: GcActivity) -> Option<NameId> {
    let mut totals = FxHashMap::<NameId, i128>::default();
    for found in scope.events(activity) {
        *totals.entry(found.event.label.name).or_default() += i128::from(found.time_inside().0);
    }
    totals.into_iter().max_by_key(|&(name, total)| (total, scope.text(name))).map(|(name, _)| name)
}

fn table(
    (scope, by_label): (&Scope<'_>, &ByLabel),
    id: &str,
    title: &str,
    activity: GcActivity,
    keys: [&str; 2],
    key: fn(GcLabel) -> [NameId; 2],
) -> Table {
    let mut groups = FxHashMap::<_, Times>::default();
    for ((_, label), (time, lengths)) in by_label.iter().filter(|((of, _), _)| *of == activity) {
        let (total, durations) = groups.entry(key(*label)).or_default();
        *total += time;
        durations.extend(lengths);
    }
    let columns = vec![
        Column::text(keys[0], if keys[0] == "kind" { "Kind" } else { "Name" }),
        Column::text(keys[1], "Cause"),
        Column::count("count", "Count"),
        Column::time("total", "Total").help("The sum of their time in the range."),
        Column::time("min", "Min"),
        Column::time("median", "Median"),
        Column::time("p99", "p99"),
        Column::time("max", "Max"),
    ];
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.order_by_key(|(names, _)| names.map(|name| scope.text(name)));
    let rows = groups.into_iter().map(|([name, cause], (total, mut durations))| {
        let Quantiles { min, median, p99, max, .. } = Quantiles::of(&mut durations).unwrap_or_default();
        // Early ZGC logs its cycles without a duration.
        let is_timed = activity != GcActivity::Cycle || max > Nanos::ZERO;
        let times =
            cells![total, min.0, median.0, p99.0, max.0].into_iter().map(|it| if is_timed { it } else { Cell::Null });
        cells![scope.text(name), scope.text(cause), durations.len()].into_iter().chain(times).collect()
    });
    Table::new(id, title, columns).with_rows(rows).without(&[""]).ranked_by("total")
}
