//! One run's memory in figures, and its collections by what started them.

use tracedrop_report::{Cell, Column, Table, Unit, cells};
use tracedrop_trace::Gauge;

use super::scope::Scope;
use crate::derived::gc_profile::{Group, Tally, Trigger};

pub const MEMORY: &str = "gc.memory";
pub const TRIGGERS: &str = "gc.triggers";

/// Only the figures that the log gives are shown. `None` unless the scope is one run.
pub fn figures(scope: &Scope<'_>) -> Option<Table> {
    let totals = (scope.runs.len() == 1).then(|| scope.totals())?;
    let (profile, length) = (scope.profile(&totals), scope.length());
    let gauge = |gauge| profile.gauge(gauge).recorded();
    let over_time = |tally: Option<Tally>| tally.filter(|_| length > 0.0).map(|it| it.sum / length);
    let (leak, waits) = (profile.leak, gauge(Gauge::TimeToSafepoint));
    let (size, rate, time) = (Unit::Bytes, Unit::BytesPerSecond, Unit::Ns);
    let [max, last] = [|it: Tally| it.max as f64, |it: Tally| it.last as f64];
    let figures = [
        (
            "live",
            if profile.floors_hold_garbage { "Last live heap, at most" } else { "Last live heap" },
            size,
            "What the last collection of the old generation left. If the heap was exhausted, a collection after the program dropped its data does not count.",
            profile.last_live(),
        ),
        (
            "limit",
            "Heap limit",
            size,
            "The logged limit, or else a capacity that does not change.",
            profile.limit.map(|it| it as f64),
        ),
        (
            "grew_from",
            "Grew from",
            size,
            "The heap after collections, where its steady growth starts.",
            leak.map(|it| it.from.bytes.round()),
        ),
        (
            "grew_to",
            "Grew to",
            size,
            "The heap after collections, where its steady growth ends.",
            leak.map(|it| it.to.bytes),
        ),
        ("growth_rate", "Growth", rate, "How fast the heap after collections grows.", leak.map(|it| it.rate())),
        (
            "time_left",
            "Time left",
            time,
            "The time until the heap reaches its limit, if it keeps growing at that rate.",
            leak.zip(profile.limit).map(|(it, limit)| it.time_left(limit)),
        ),
        (
            "young",
            "Young generation",
            size,
            "Its mean size before a young collection.",
            gauge(Gauge::Young).and_then(Tally::mean),
        ),
        ("old", "Old generation", size, "Its size after the last collection.", gauge(Gauge::Old).map(last)),
        (
            "large",
            "Large objects",
            size,
            "The most in humongous regions or in the large object heap.",
            gauge(Gauge::Large).map(max),
        ),
        ("metaspace", "Metaspace", size, "Its greatest size after a collection.", gauge(Gauge::Metaspace).map(max)),
        ("stacks", "Stacks", size, "The greatest size of all goroutines' stacks.", gauge(Gauge::Stacks).map(max)),
        (
            "incremental_marking",
            "Incremental marking",
            time,
            "How long V8 marked in short steps on the program's thread. These steps are no pauses.",
            gauge(Gauge::IncrementalMarking).map(|it| it.sum),
        ),
        (
            "promotion_rate",
            "Promotion",
            rate,
            "The old generation's growth in young collections, over time.",
            over_time(gauge(Gauge::Promoted)).map(|it| it.max(0.0) * 1e9),
        ),
        (
            "cpu_share",
            "GC CPU",
            Unit::Share,
            "The collector's share of the CPU time that GOMAXPROCS allows.",
            over_time(gauge(Gauge::CpuPerProcessor)),
        ),
        (
            "tight_goal",
            "Tight goal",
            size,
            "The mean of the heap goals that are well below Go's default.",
            profile.tight_goals.mean(),
        ),
        (
            "live_at_tight_goal",
            "Live at that goal",
            size,
            "The mean live heap for which those goals were set.",
            profile.live_at_tight_goals.mean(),
        ),
        (
            "pacing",
            "Pacing",
            time,
            "How long Shenandoah held up threads that allocate.",
            gauge(Gauge::Pacing).map(|it| it.sum),
        ),
        (
            "time_to_safepoint",
            "Time to safepoint",
            time,
            "The sum of the waits for all threads to stop.",
            waits.map(|it| it.sum),
        ),
        ("max_time_to_safepoint", "Longest time to safepoint", time, "The longest single wait.", waits.map(max)),
    ];
    let has_any = figures.iter().any(|figure| figure.4.is_some());
    let figures = figures.into_iter().map(|(id, title, unit, help, value)| {
        let column = Column::new(id, title, unit).help(help);
        (if value.is_some() { column } else { column.hidden() }, Cell::from(value))
    });
    has_any.then(|| Table::figures(MEMORY, "Memory and collector", figures.collect()))
}

/// `None` unless the scope is one run.
pub fn triggers(scope: &Scope<'_>) -> Option<Table> {
    let totals = (scope.runs.len() == 1).then(|| scope.totals())?;
    let columns = vec![
        Column::text("trigger", "Trigger"),
        Column::count("count", "Collections"),
        Column::time("total", "Paused"),
        Column::time("max", "Longest pause"),
        Column::new("heap_before", "Last heap before", Unit::Bytes),
        Column::new("heap_after", "After", Unit::Bytes),
    ];
    let row = |(title, group): (&str, &Group)| {
        let (heap, pauses) = (group.last_event(scope.run(scope.runs[0]))?.heap, group.pauses.recorded());
        let (total, max) = (pauses.map(|it| it.sum as i64), pauses.map(|it| it.max));
        Some(cells![title, group.collections, total, max, heap.before.get(), heap.after.get()])
    };
    // The last group holds what has no trigger of its own, such as the pauses of a concurrent cycle.
    let groups = Trigger::TITLES.into_iter().zip(&scope.profile(&totals).groups[..Trigger::Other as usize]);
    let table = Table::new(TRIGGERS, "Collections by trigger", columns).with_rows(groups.filter_map(row));
    Some(table.hiding_unrecorded(&["heap_before", "heap_after"]).ranked_by("total"))
}
