//! Finds a slow server in a log from which strace has left out the calls that wait.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{NameId, Ordered};

use super::healthy::{MAX_WAIT_SHARE, is_filtered};
use super::waits::{MIN_ANSWER_SECONDS, MIN_SECONDS};
use super::{SECTION, place};
use crate::Context;
use crate::derived::{Cause, WallClock};
use crate::wording::sum;

pub fn late_answers(context: Context<'_>) -> Option<Finding> {
    let (trace, clock) = (context.trace, WallClock::of(context));
    let log = trace.io.get(clock.log).filter(|log| log.has_times && is_filtered(context, &clock))?;
    let unseen = log.answers.iter().filter(|it| context.range.contains(it.time));
    let answers: Vec<_> = unseen.map(|it| (it.server, i128::from(it.until_read.0))).ordered_by_key(|it| it.0).collect();
    let of_server = |all: &[(NameId, i128)]| (all.iter().map(|it| it.1).sum::<i128>(), all.len() as u64, all[0].0);
    let (time, count, server) = answers.chunk_by(|a, b| a.0 == b.0).map(of_server).max()?;
    let (seconds, share, place) = (time as f64 / 1e9, clock.share(time).min(1.0), place(trace, "at", server));
    (2 * clock.time_of(|cause| cause == Cause::Peer) < time).then_some(())?;
    (share >= MAX_WAIT_SHARE && seconds >= MIN_SECONDS.max(MIN_ANSWER_SECONDS * count as f64)).then_some(())?;
    let text = format!(
        "The program reads {} of the server{place}, on average {} after the request. That is {} in all, and {} for the slowest answer. strace has left out \
         some kinds of calls, so the log does not show whether the program waits or works meanwhile.",
        counted(count, "answer"),
        sum(time / i128::from(count)),
        sum(time),
        sum(answers.iter().filter(|it| it.0 == server).map(|it| it.1).max()?)
    );
    let finding =
        Finding::new(format!("The server{place} may be slow to answer."), text, Link::to(SECTION.id, "calls.summary"));
    Some(finding.costing(share).with("time", time).with("count", count).with("target", &trace.names[server]))
}
