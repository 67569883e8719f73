//! What bounds a program whose spans are linked by flows?

use std::sync::Arc;

use tracedrop_report::{Chart, Finding, Link, counted};
use tracedrop_trace::Nanos;

use super::{SECTION, links};
use crate::Context;
use crate::blocks::path;
use crate::derived::paths::{Part, Walk};
use crate::derived::queues;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// A shorter path says little about the range.
const MIN_PATH_SHARE: f64 = 0.5;
/// The second part of a path is named from this share on.
const MIN_SECOND_SHARE: f64 = 0.15;
/// Waits in queues are a warning if they take this share of the path, and this long.
const MIN_QUEUED_SHARE: f64 = 0.4;
const MIN_QUEUED: Nanos = Nanos(20_000_000);

pub const RULES: &[Rule] = &[
    Rule::new("path.queued", Severity::ByCost, queued)
        .fires_when(|| {
            format!(
                "Posted work waits to be taken up for {} of the critical path, and for at least {}. The path covers {} of \
                 the range. Chromium's and PyTorch's traces are left to their own rules.",
                percent(MIN_QUEUED_SHARE),
                time(MIN_QUEUED),
                percent(MIN_PATH_SHARE)
            )
        })
        .advising(&["The thread that takes this work up was not busy with recorded work. Check whether it polls, sleeps or lacks a CPU, and whether the work was posted with a delay."])
        .replacing(&["spans.untraced", "threads.waiting"])
        .showing(chart),
    Rule::new("path.bound", Severity::AllClear, bound)
        .yielding()
        .fires_when(|| {
            format!(
                "The critical path follows at least one flow and covers {} of the range, and no rule warns. The finding \
                 names the largest parts of the path.",
                percent(MIN_PATH_SHARE)
            )
        })
        .advising(&["To make the run faster, start with these spans. Once they are shorter, another chain may decide when the run ends."])
        .replacing(&["spans.most_time"])
        .showing(chart),
];

fn walk(context: Context<'_>) -> Option<Arc<Walk>> {
    let is_general = context.producers().iter().all(|producer| producer.is_general());
    queues::flows(context).next().filter(|_| is_general)?;
    Some(Walk::of_linked_spans(context))
        .filter(|walk| walk.links > 0 && context.share(walk.length().0) >= MIN_PATH_SHARE)
}

fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    path::chart(context, &*walk(context)?)
}

fn queued(context: Context<'_>) -> Option<Finding> {
    let walk = walk(context)?;
    let waits =
        || walk.pieces.iter().filter(|piece| matches!(piece.part, Part::Wait(_))).map(|piece| piece.range.length());
    let (waited, longest) = (Nanos(waits().map(|wait| wait.0).sum()), waits().max()?);
    let share = waited.0 as f64 / walk.length().0 as f64;
    let text = format!(
        "Posted work waits to be taken up for {} of the {} critical path ({}), in {}. The longest lasts {}.",
        time(waited),
        time(walk.length()),
        percent(share),
        counted(waits().count() as u64, "wait"),
        time(longest)
    );
    let finding = Finding::new("Work waits in queues.", text, Link::to(SECTION.id, links::WAITS)).warning();
    (share >= MIN_QUEUED_SHARE && waited >= MIN_QUEUED)
        .then(|| finding.costing(context.share(waited.0)).with("waited", waited.0))
}

fn bound(context: Context<'_>) -> Option<Finding> {
    let walk = walk(context)?;
    let (rows, length) = (walk.by_name(context.trace), walk.length());
    let ((name, own), share) = (rows.first()?, |time: i128| time as f64 / length.0 as f64);
    // The rules on spans say more about time that no span covers.
    (*name != Part::Gap.name(context.trace)).then_some(())?;
    let mut text =
        format!("{} is {} of the {} critical path ({}).", quoted(name), sum(*own), time(length), percent(share(*own)));
    if let Some((second, time)) = rows.get(1).filter(|row| share(row.1) >= MIN_SECOND_SHARE) {
        text += &format!(" Next is {}, with {}.", quoted(second), sum(*time));
    }
    text += &format!(
        " The path follows {}, and stays on a thread while that thread is busy with earlier work.",
        counted(walk.links as u64, "link")
    );
    let rest = context.range.length() - length;
    if context.share(rest.0) >= MIN_SECOND_SHARE {
        text += &format!(" Another {} of the range lie before or after the linked spans.", time(rest));
    }
    let finding =
        Finding::new(format!("{} is the largest part of the critical path.", quoted(name)), text, path::link());
    Some(finding.with("name", &**name).with("time", *own).with("length", length.0))
}
