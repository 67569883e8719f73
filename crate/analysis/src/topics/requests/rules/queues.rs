//! Do the requests wait in a queue, as for a connection of a pool, a lock or a worker?

use tracedrop_report::{Finding, grouped};

use super::super::tables::PATH;
use super::{link, of_judged, rule};
use crate::Context;
use crate::derived::requests::queues::{self, MIN_FULL_SHARE, MIN_WAIT_FACTOR, MIN_WAIT_SHARE};
use crate::derived::requests::{Group, MIN_REQUESTS};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

pub const QUEUE: Rule = rule("requests.queue", Severity::ByCost, |context| of_judged(context, queue))
    .fires_when(|| {
        format!(
            "An endpoint has {MIN_REQUESTS} requests, which spend {} of their time just before the spans of one name start. \
             For {} of that wait, as many of those spans are running as ever run at once. The shortest wait is \
             {MIN_WAIT_FACTOR} times shorter than the median wait. A recording that samples its requests hides the limit.",
            percent(MIN_WAIT_SHARE),
            percent(MIN_FULL_SHARE)
        )
    })
    .advising(&["Find what sets this limit, such as a pool of connections, a lock, or the number of workers. Raise the limit if what lies behind it has room for more, or hold each place for less time."])
    .replacing(&["requests.largest_part", "requests.slowdown", "requests.slow_tail"]);

fn queue(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, study) = (context.trace, (group.requests.len() >= MIN_REQUESTS).then(|| group.study(context))?);
    let queue = queues::find(trace, group, &study.path)?;
    let ([waiter, next], share) =
        ([queue.waiter, queue.next].map(|label| trace.name_of(label)), ratio(queue.time, group.total));
    let (limit, held) =
        (grouped(queue.limit as i64), if queue.is_held_on { ", or of the calls that follow them," } else { "" });
    let text = format!(
        "A mean request of {} takes {}, and spends {} ({}) in {} before {} starts. For {} of that wait, other \
         requests already have {limit} of those spans{held} under way. Hardly ever do more run at once.",
        quoted(&group.name),
        sum(group.mean(group.total)),
        sum(group.mean(queue.time)),
        percent(share),
        quoted(waiter),
        quoted(next),
        percent(queue.full_share)
    );
    let title = format!("Requests queue for {}, which runs {limit} at a time.", quoted(next));
    let finding = Finding::new(title, text, link(group, PATH)).warning().costing(share);
    Some(finding.with("name", next).with("waiter", waiter).with("limit", queue.limit).with("time", queue.time))
}
