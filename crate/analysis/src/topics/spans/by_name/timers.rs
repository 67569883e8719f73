//! What do the timers that a Node program sets by hand measure?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{Ordered, TimeRange, TrackKind};

use crate::Context;
use crate::derived::ASYNC;
use crate::grouping::{normalized, shared_name};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

const CATEGORIES: [&str; 2] = ["node,node.console", "node,node.perf,node.perf.usertiming"];
const MIN_TIMERS: usize = 10;
const MAX_TIMERS: usize = 10_000;
/// The timers are open for this share of the range.
const MIN_SHARE: f64 = 0.4;
/// Timers run one at a time if at most this many are open on average.
const MAX_AT_ONCE: f64 = 1.05;

pub const SERIAL_TIMERS: Rule = Rule::new("spans.serial_timers", Severity::ByCost, serial_timers)
    .fires_when(|| {
        format!(
            "From {MIN_TIMERS} to {MAX_TIMERS} of Node's console.time spans, whose names differ only in numbers, run \
             one at a time and take {} of the range. The finding does not warn, since the spans may be work or waits.",
            percent(MIN_SHARE)
        )
    })
    .advising(&[
        "If these are requests that do not depend on each other, batch them or start them together with Promise.all.",
    ])
    .replacing(&["spans.most_time"]);

fn serial_timers(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let is_timer =
        trace.labels.all().iter().map(|label| CATEGORIES.contains(&&trace.names[label.category])).collect_vec();
    let tracks = trace.tracks_of(TrackKind::Async).filter(|_| is_timer.contains(&true));
    let spans = tracks.flat_map(|(_, track)| trace.spans.on(track)).filter(|(_, span)| is_timer[span.label.index()]);
    let timers = spans.filter_map(|(_, span)| Some((trace.name_of(span.label), context.range.clip(span.range())?)));
    let timers = timers.map(|(name, range)| (normalized(name), name, range)).take(MAX_TIMERS + 1).collect_vec();
    if timers.len() > MAX_TIMERS {
        return None;
    }
    let timers = timers.into_iter().ordered_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    let total =
        |family: &[(String, &str, TimeRange)]| family.iter().map(|it| i128::from(it.2.length().0)).sum::<i128>();
    let families = timers.chunk_by(|a, b| a.0 == b.0).filter(|family| family.len() >= MIN_TIMERS);
    let family = families.max_by_key(|family| total(family))?;
    let (total, extent) = (total(family), family.iter().map(|it| it.2).reduce(TimeRange::union)?.length());
    let (name, at_once) = (shared_name(family.iter().map(|it| it.1)), total as f64 / extent.0.max(1) as f64);
    let text = format!(
        "{} of {} run one at a time. They take {} of the {} from the first start to the last end.",
        counted(family.len() as u64, "span"),
        quoted(&name),
        sum(total),
        time(extent),
    );
    let finding =
        Finding::new(format!("{} runs one at a time.", quoted(&name)), text, Link::to(super::SECTION.id, ASYNC.id));
    let is_serial = at_once <= MAX_AT_ONCE && context.share(total) >= MIN_SHARE;
    is_serial.then(|| finding.costing(context.share(total)).with("name", name).with("total", total))
}
