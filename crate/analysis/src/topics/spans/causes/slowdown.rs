//! Do the calls from one place get slower and slower?

use tracedrop_report::Finding;

use super::durations::candidates;
use super::program::{calls, lasting};
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::derived::call_sites::{Site, by_start, median_duration};
use crate::rule::{Rule, Severity};
use crate::topics::spans::by_caller::duration_chart;
use crate::wording::percent;

/// The growth takes this share of the active time.
const MIN_SHARE: f64 = 0.25;
const MIN_GROWING_CALLS: usize = 12;
/// The median of the last quarter of the calls against that of the first, and of each quarter against the one before.
const MIN_GROWTH: f64 = 2.5;
const MIN_STEP: f64 = 1.15;
/// This share of the calls in the second half are slower than their counterparts in the first half.
const MIN_RISEN_SHARE: f64 = 0.85;

pub const SLOWDOWN: Rule = Rule::new("spans.slowdown", Severity::ByCost, slowdown)
    .fires_when(|| {
        format!(
            "Of {MIN_GROWING_CALLS} or more calls from one caller, each quarter has {MIN_STEP} times the median of \
             the quarter before, and the last has {MIN_GROWTH} times that of the first. Of the calls in the second \
             half, {} are slower than their counterparts in the first half. The growth takes {} of the active time, \
             and the calls take {}.",
            percent(MIN_RISEN_SHARE),
            percent(MIN_SHARE),
            lasting(MIN_DELAY / 2.0)
        )
    })
    .advising(&[
        "Look for a list, a string or a table that grows, and that each call searches or copies. Index it, or limit \
         its size.",
    ])
    .replacing(&["spans.uneven", "spans.many_calls", "spans.library_call", "spans.untraced"])
    .showing(duration_chart);

fn slowdown(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let growth = |site: &Site| {
        let calls = by_start(context, &site.sample);
        let medians =
            [0, 1, 2, 3].map(|at| median_duration(context, &calls[at * calls.len() / 4..(at + 1) * calls.len() / 4]));
        let excess = (medians.iter().sum::<f64>() / 4.0 - medians[0]) * site.count as f64;
        let grows =
            medians.windows(2).all(|pair| pair[1] >= MIN_STEP * pair[0]) && medians[3] >= MIN_GROWTH * medians[0];
        // The medians of a few calls can rise by chance.
        let duration = |call| context.trace.spans.get(call).duration;
        let risen =
            calls.iter().zip(&calls[calls.len() / 2..]).filter(|&(&early, &late)| duration(late) > duration(early));
        let is_steady = risen.count() as f64 >= MIN_RISEN_SHARE * calls.len().div_ceil(2) as f64;
        (grows && is_steady && site.total >= MIN_DELAY / 2.0 && program.share_of_work(excess) >= MIN_SHARE)
            .then_some((medians[0], medians[3], excess))
    };
    let found = candidates(program, MIN_GROWING_CALLS).into_iter().filter_map(|site| Some((site, growth(site)?)));
    // The innermost function that grows is the one to change.
    let (site, (first, last, excess)) =
        found.reduce(|outer, inner| if inner.1.2 >= 0.7 * outer.1.2 { inner } else { outer })?;
    let share = program.share_of_work(excess);
    let text = format!(
        "{} gets slower and slower. The median grows from {} in the first quarter of its {} to {} in the last \
         quarter. The growth takes about {} of the active time, and suggests quadratic work.",
        program.subject(site),
        lasting(first),
        calls(site.count),
        lasting(last),
        percent(share),
    );
    let finding =
        program.finding(site, format!("{} gets slower and slower.", program.brief(program.owner(site))), text);
    let link = if program.is_library(site) || program.about_longest(site).is_some() {
        finding.link.clone()
    } else {
        program.link_to(site.longest.1)
    };
    let finding = Finding { link, ..finding }.warning().costing(share);
    Some(finding.with("first", first as i128).with("last", last as i128))
}
