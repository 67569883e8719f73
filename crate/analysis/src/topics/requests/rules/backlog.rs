//! Do messages wait ever longer for their consumer?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{LinkKind, Nanos, Ordered};

use super::super::tables::PATH;
use super::{link, of_judged, rule};
use crate::Context;
use crate::derived::requests::{Group, MIN_REQUESTS};
use crate::rule::{Rule, Severity};
use crate::stats::median;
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
    .advising(&["Add consumers, or make each message cheaper to handle. If the messages came in one burst, the backlog may be harmless."]);

fn backlog(context: Context<'_>, group: &Group) -> Option<Finding> {
    let trace = context.trace;
    let roots: Vec<_> =
        group.requests.iter().map(|&it| trace.requests.all[it].root()).ordered_by_key(|&it| it).collect();
    let is_own = |span| roots.binary_search(&span).is_ok();
    let links = trace.links.iter().filter(|it| it.kind == LinkKind::Follows && it.to.span().is_some_and(is_own));
    let mut waits: Vec<_> = links.ordered_by_key(|it| it.arrives).map(|it| it.wait().0).collect();
    let (count, longest) = (waits.len(), *waits.iter().max()?);
    let (first, last) = (median(&mut waits[..count / 3])?, median(&mut waits[count - count / 3..])?);
    let least = MIN_WAIT.0.max(first.max(group.quantiles.median.0).saturating_mul(MIN_FACTOR));
    (count >= MIN_REQUESTS && last >= least).then_some(())?;
    let name = quoted(&group.name);
    let text = format!(
        "The wait of {} from being sent until {name} starts grows from a median of {} in the first third to {} in the last \
         third. The longest wait takes {}. Handling one message takes a median of {}.",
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
