//! Are the requests slow only in some periods, and does the traffic peak then?

use tracedrop_report::{Finding, Unit};
use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::super::latency_chart;
use super::cohorts::{feature, finding};
use super::{of_finding, of_judged, rule};
use crate::Context;
use crate::derived::requests::Group;
use crate::derived::requests::cohorts::{Feature, MIN_PASSING_FACTOR};
use crate::rule::{Rule, Severity};
use crate::wording::{time, times_alike};

/// Traffic peaks if requests arrive this many times as often.
const MIN_PEAK_FACTOR: f64 = 2.0;

/// A peak is no peak if more than this share of the other stretches of as many requests are hardly longer.
const MAX_DENSE_SHARE: f64 = 0.1;
const AS_DENSE_FACTOR: f64 = 1.2;

pub const OVERLOAD: Rule = rule("requests.overload", Severity::ByCost, |context| of_judged(context, overload))
    .fires_when(|| format!("As for `requests.slowdown`, but requests of all endpoints arrive {MIN_PEAK_FACTOR} times as often in the slow periods as outside them. Bursts that are as dense at other times are no peak."))
    .advising(&["Look for a limit at this span, such as a pool of connections or of threads, a lock, or a busy CPU. Raise that limit, or smooth the traffic."])
    .showing(|context, finding| of_finding(context, finding, latency_chart));

pub const SLOWDOWN: Rule = rule("requests.slowdown", Severity::ByCost, |context| of_judged(context, slowdown))
    .fires_when(|| {
        format!(
            "Slow requests come one after another more than chance explains, and the requests of these periods form a cohort, \
             as `requests.slow_attribute` defines it. If the last period ends before the recording does, their median is \
             {MIN_PASSING_FACTOR} times that of the others."
        )
    })
    .advising(&["Find out what changed for this span at that time, such as a deployment, a setting, the data or a neighbour on its host."])
    .showing(|context, finding| of_finding(context, finding, latency_chart));

fn touches(periods: &[TimeRange], range: TimeRange) -> bool {
    periods.get(periods.partition_point(|it| it.end < range.start)).is_some_and(|it| it.start <= range.end)
}

/// How many requests of all endpoints start per second in the periods and outside them, if they peak in the periods.
fn peak_rates(context: Context<'_>, periods: &[TimeRange]) -> Option<[f64; 2]> {
    let starts = context.trace.requests.all.iter().map(|it| context.trace.spans.get(it.root()).start);
    let starts = starts.filter(|&start| context.range.contains(start));
    let is_inside = |&start: &_| touches(periods, TimeRange::at(start));
    // A period starts and ends with a request, so it has one request more than it has gaps.
    let gaps_inside = starts.clone().filter(is_inside).count() - periods.len();
    let seconds_inside: f64 = periods.iter().map(|it| it.length().as_seconds()).sum();
    let seconds = starts.clone().map(TimeRange::at).reduce(TimeRange::union)?.length().as_seconds();
    let rates = [
        gaps_inside as f64 / seconds_inside,
        (starts.clone().count() - 1 - gaps_inside) as f64 / (seconds - seconds_inside),
    ];
    let is_peak = rates[0].is_finite() && rates[0] >= MIN_PEAK_FACTOR * rates[1];
    (is_peak && !is_usual_burst(starts.ordered_by(Ord::cmp).collect(), periods)).then_some(rates)
}

/// Whether requests often come as densely outside the periods as in the longest period, as they do in regular bursts.
fn is_usual_burst(starts: Vec<Nanos>, periods: &[TimeRange]) -> bool {
    let Some(longest) = periods.iter().max_by_key(|it| it.length()) else { return false };
    let count = starts.iter().filter(|&&start| longest.start <= start && start <= longest.end).count();
    let windows = starts
        .windows(count)
        .map(|it| TimeRange { start: it[0], end: it[count - 1] })
        .filter(|&it| !touches(periods, it));
    let as_dense = windows.clone().filter(|it| it.length().0 as f64 <= AS_DENSE_FACTOR * longest.length().0 as f64);
    as_dense.count() as f64 > MAX_DENSE_SHARE * windows.count() as f64
}

fn period_words(periods: &[TimeRange], is_lasting: bool) -> Option<String> {
    let longest = periods.iter().max_by_key(|it| it.length())?;
    let [start, end] = times_alike([longest.start, longest.end]);
    Some(match periods.len() {
        1 if is_lasting => format!("start at {} or later", time(longest.start)),
        1 => format!("start between {start} and {end}"),
        count => format!("start in {count} periods, of which the longest is from {start} to {end}"),
    })
}

fn overload(context: Context<'_>, group: &Group) -> Option<Finding> {
    let Feature::Periods { periods, is_lasting } = feature(context, group)? else { return None };
    let [peak, usual] = peak_rates(context, periods)?.map(|rate| Unit::Number.format(rate));
    let title = |span| format!("Requests wait for {span} when traffic peaks.");
    let mut finding = finding(context, group, &title, &period_words(periods, *is_lasting)?)?;
    finding.text += &format!(" In that time {peak} requests arrive per second, against {usual} at other times.");
    Some(finding.with("start", periods[0].start.0))
}

fn slowdown(context: Context<'_>, group: &Group) -> Option<Finding> {
    let Feature::Periods { periods, is_lasting } = feature(context, group)? else { return None };
    if peak_rates(context, periods).is_some() {
        return None;
    }
    let is_step = *is_lasting && periods.len() == 1;
    let title = |span| {
        format!("{span} {}.", if is_step { "became slower during the recording" } else { "is slow for a while" })
    };
    let finding = finding(context, group, &title, &period_words(periods, *is_lasting)?)?;
    Some(finding.with("start", periods[0].start.0))
}
