//! What do the slowest requests of an endpoint wait for?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::Nanos;

use super::super::tables::SLOW;
use super::{
    attribute_words, excess_chart, excess_sentence, has_more_calls, link, of_finding, of_judged, rhythm, rule,
};
use crate::Context;
use crate::derived::requests::cohorts::MAX_START_UP_SHARE;
use crate::derived::requests::{Group, MIN_REQUESTS, Side, Study};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// The slow requests are a problem if they take this many times as long as the typical ones.
const MIN_TAIL_FACTOR: f64 = 1.5;
/// The slowest requests of a healthy service also tend to be those with more calls, so such calls must add more.
const MIN_CALLS_FACTOR: f64 = 2.0;
/// One request in this many is early enough to meet a cold service.
const EARLY_PART: usize = 10;
/// Beside a cold start, only later requests of this length count. A busy CPU can delay any request by less.
const MIN_LATER_LENGTH: Nanos = Nanos(20_000_000);
/// Fewer slow requests may be noise.
pub const MIN_SLOW: usize = 3;
/// One name must explain this share of the difference.
const MIN_EXPLAINED: f64 = 0.5;
/// Without an attribute to show for it, a tail of this factor is only the spread of a busy machine.
pub const MIN_UNEXPLAINED_FACTOR: f64 = 3.0;

pub const SLOW_TAIL: Rule = rule("requests.slow_tail", Severity::ByCost, |context| of_judged(context, slow_tail))
    .fires_when(|| {
        format!(
            "An endpoint has at least {MIN_REQUESTS} requests, and its slowest twentieth holds at least {MIN_SLOW}. \
                 One span name explains {} of their excess over the middle half. That span alone makes the slow requests \
                 {MIN_TAIL_FACTOR} times as long if they share an attribute, or {MIN_CALLS_FACTOR} times as long if they make \
                 more calls. Otherwise most of them take {MIN_UNEXPLAINED_FACTOR} times as long. The rule is silent if half of the excess is in the first \
                 tenth of the requests and few later ones are slow, or if most of the slow requests belong to a cohort that another rule names.",
            percent(MIN_EXPLAINED)
        )
    })
    .advising(&["Open one of the slowest requests, and compare this span with the same span of the median request."])
    .showing(|context, finding| {
        of_finding(context, finding, |context, group| excess_chart(context, &group.study(context).tail))
    });

pub const START_UP: Rule = rule("requests.start_up", Severity::AllClear, |context| of_judged(context, start_up))
    .yielding()
    .fires_when(|| {
        format!(
            "No rule warns, and the first requests of an endpoint are slow. They are at most {} of its requests, and the \
             slowest request is among them. It takes {MIN_UNEXPLAINED_FACTOR} times as long as the median request.",
            percent(MAX_START_UP_SHARE)
        )
    })
    .advising(&["If these requests matter, warm the service up before it takes traffic. To judge the others alone, choose a range that starts later."])
    .showing(|context, finding| of_finding(context, finding, super::super::latency_chart));

/// Whether the start-up or the cohort already accounts for most of the slowest requests.
fn is_accounted_for(context: Context<'_>, group: &Group, study: &Study) -> bool {
    let [slow, _] = group.slow_and_typical();
    // Pools and caches fill during the first requests, though not in each of them.
    let excess = |rank: usize| i128::from((group.lengths[rank] - group.quantiles.median).0);
    let by_start = group.starts(context.trace);
    let (early, later) = by_start.split_at(by_start.len() / EARLY_PART);
    let of_early: i128 = early.iter().map(|it| it.1).filter(|rank| slow.contains(rank)).map(excess).sum();
    let least = (MIN_UNEXPLAINED_FACTOR * group.quantiles.median.0 as f64).max(MIN_LATER_LENGTH.0 as f64);
    let slow_later = later.iter().filter(|it| slow.contains(&it.1) && group.lengths[it.1].0 as f64 >= least).count();
    if 2 * of_early >= slow.clone().map(excess).sum() && slow_later < MIN_SLOW {
        return true;
    }
    let in_cohort =
        study.cohort.as_ref().map_or(0, |it| slow.clone().filter(|&rank| it.0.sides[rank] == Some(Side::Slow)).count());
    2 * in_cohort.max(study.start_up.iter().filter(|rank| slow.contains(rank)).count()) > slow.len()
}

fn slow_tail(context: Context<'_>, group: &Group) -> Option<Finding> {
    let study = (group.slow_and_typical()[0].len() >= MIN_SLOW).then(|| group.study(context))?;
    let (tail, row) = (&study.tail, study.tail.rows.first()?);
    let ([count, typical_count], [slow, typical]) = (tail.requests, tail.mean_lengths);
    // One stall would drive the mean of so few requests.
    let middle = group.lengths[group.lengths.len() - count + (count - 1) / 2];
    let factor = middle.0.min(slow as i64) as f64 / typical as f64;
    let mut text = format!(
        "The {} slowest of these {} of {} take {} on average, against a typical {}. {}",
        grouped(count as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(&group.name),
        sum(slow),
        sum(typical),
        excess_sentence(context, study, tail)?,
    );
    if let Some(it) = study.separators.first() {
        text += &format!(
            " {} of them have {}, against {} of the {} typical ones.",
            if it.requests.slow == count { "All".to_owned() } else { grouped(it.requests.slow as i64) },
            attribute_words(context, it.attribute),
            if it.requests.typical == 0 { "none".to_owned() } else { grouped(it.requests.typical as i64) },
            grouped(typical_count as i64)
        );
    }
    let is_explained = row.time() as f64 >= MIN_EXPLAINED * (slow - typical) as f64;
    let span_factor = (typical + row.time()) as f64 / typical as f64;
    let has_cause = (!study.separators.is_empty() && span_factor >= MIN_TAIL_FACTOR)
        || (has_more_calls(tail) && span_factor >= MIN_CALLS_FACTOR)
        || factor >= MIN_UNEXPLAINED_FACTOR;
    let name = context.trace.name_of(row.label);
    let finding = Finding::new(format!("The slow requests wait for {}.", quoted(name)), text, link(group, SLOW));
    let finding = finding.warning().costing(1.0 - 1.0 / factor).with("span", name).with("excess", row.time());
    (factor >= MIN_TAIL_FACTOR && is_explained && has_cause && !is_accounted_for(context, group, study)).then(|| {
        let is_slow = |rank| rank >= group.lengths.len() - count;
        rhythm::added_to(finding.with("slow", slow).with("typical", typical), context.trace, group, &is_slow)
    })
}

fn start_up(context: Context<'_>, group: &Group) -> Option<Finding> {
    let ranks = &group.study(context).start_up;
    let (slowest, median) = (group.lengths[*ranks.iter().max()?], group.quantiles.median);
    let text = format!(
        "The first {} of these {} of {} take up to {}, against a median of {}. That is usual while a service starts. \
         No rule finds a cause of slowness in the later requests.",
        grouped(ranks.len() as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(&group.name),
        time(slowest),
        time(median)
    );
    let finding = Finding::new("Only the first requests are slow.", text, link(group, super::super::tables::SLOWEST));
    (slowest == group.quantiles.max && slowest.0 as f64 >= MIN_UNEXPLAINED_FACTOR * median.0 as f64)
        .then(|| finding.with("requests", ranks.len()).with("slowest", slowest.0))
}
