//! Do messages wait ever longer for their consumer?

use tracedrop_report::{Chart, Finding, Mark, Series, Unit, counted};
use tracedrop_trace::{LinkKind, Nanos, Ordered};

use super::super::tables::PATH;
use super::{link, of_finding, of_judged, rule};
use crate::Context;
use crate::derived::requests::{Group, MIN_REQUESTS};
use crate::rule::{Rule, Severity};
use crate::stats::{Buckets, Extremes, median};
use crate::wording::{quoted, time};

/// A steady delay may be meant, so the wait must grow by this factor. It must also be this many times a request's length.
const MIN_FACTOR: i64 = 3;
const MIN_WAIT: Nanos = Nanos(250_000_000);

pub const RULE: Rule = rule("requests.backlog", Severity::ByCost, |context| of_judged(context, backlog))
    .fires_when(|| {
        format!(
            "At least {MIN_REQUESTS} requests of an endpoint follow from other spans, as the consumers of messages do. The median \
             wait of their last third is at least {}. It is also {MIN_FACTOR} times that of their first third, and {MIN_FACTOR} times \
             the median request.",
            time(MIN_WAIT)
        )
    })
    .advising(&["Add consumers, or make each message cheaper to handle. If the messages came in one burst, the backlog may be harmless."])
    .showing(|context, finding| of_finding(context, finding, chart));

/// When each message reached a request of the endpoint, and how long it had waited.
fn waits(context: Context<'_>, group: &Group) -> Vec<(Nanos, i64)> {
    let trace = context.trace;
    let mut links = trace.links.iter().filter(|it| it.kind == LinkKind::Follows).peekable();
    if links.peek().is_none() {
        return Vec::new();
    }
    let roots: Vec<_> =
        group.requests.iter().map(|&it| trace.requests.all[it].root()).ordered_by_key(|&it| it).collect();
    let is_own = |span| roots.binary_search(&span).is_ok();
    let links = links.filter(|it| it.to.span().is_some_and(is_own));
    links.map(|it| (it.arrives, it.wait().0)).ordered_by_key(|it| it.0).collect()
}

fn chart(context: Context<'_>, group: &Group) -> Option<Chart> {
    let mut points = Extremes::new(Buckets::new(context.range, context.pixels() / 2));
    waits(context, group).into_iter().for_each(|(time, wait)| points.add(time, wait as f64));
    let series = Series::new("Wait", Mark::Points, 0, points.points());
    Some(Chart::new("", "The wait of each message", context.time_axis(), Unit::Ns).with_series([series]))
}

fn backlog(context: Context<'_>, group: &Group) -> Option<Finding> {
    let mut waits: Vec<_> = waits(context, group).into_iter().map(|it| it.1).collect();
    let (count, longest) = (waits.len(), *waits.iter().max()?);
    let (first, last) = (median(&mut waits[..count / 3])?, median(&mut waits[count - count / 3..])?);
    let least = MIN_WAIT.0.max(first.max(group.quantiles.median.0).saturating_mul(MIN_FACTOR));
    (count >= MIN_REQUESTS && last >= least).then_some(())?;
    let name = quoted(&group.name);
    let text = format!(
        "{} wait between being sent and the start of {name}. The median wait grows from {} for the first third of them to {} \
         for the last third. The longest wait takes {}. Handling one message takes a median of {}.",
        counted(count as u64, "message"),
        time(Nanos(first)),
        time(Nanos(last)),
        time(Nanos(longest)),
        time(group.quantiles.median)
    );
    let finding = Finding::new(format!("Messages pile up before {name}."), text, link(group, PATH)).warning();
    let cost = last as f64 / (last as f64 + group.quantiles.median.0 as f64);
    Some(finding.costing(cost).with("first", first).with("last", last).with("longest", longest))
}
