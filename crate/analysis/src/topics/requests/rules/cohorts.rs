//! Do the slow requests have one thing in common: a failed call, or the time at which they came?

use tracedrop_report::{Chart, Finding, Unit, counted, grouped};
use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::super::latency_chart;
use super::super::tables::COHORT;
use super::{excess_chart, excess_sentence, link, of_finding, of_judged, rhythm, rule, subject_words};
use crate::Context;
use crate::derived::requests::blockers::MIN_BLOCKERS;
use crate::derived::requests::cohorts::{Feature, MIN_PASSING_FACTOR};
use crate::derived::requests::{Group, MIN_REQUESTS, Side};
use crate::rule::{Rule, Severity};
use crate::stats::Quantiles;
use crate::wording::{percent, quoted, time, times_alike};

/// Traffic peaks if requests arrive this many times as often.
const MIN_PEAK_FACTOR: f64 = 2.0;

/// A peak is no peak if more than this share of the other stretches of as many requests are hardly longer.
const MAX_DENSE_SHARE: f64 = 0.1;
const AS_DENSE_FACTOR: f64 = 1.2;

/// Failed calls end on a timeout if their first quartile is at least this share of their third quartile.
const MIN_TIMEOUT_LIKENESS: f64 = 0.9;

pub const RETRIES: Rule = rule("requests.retries", Severity::ByCost, |context| of_judged(context, retries))
    .fires_when(|| "The requests in which a call fails and is made again form a cohort, as `requests.slow_attribute` defines it.".to_owned())
    .advising(&["Find out why the call fails. Time that its caller spends outside the calls is probably the pause between attempts, which you can shorten."])
    .showing(cohort_chart);

const FAILURE_ADVICE: [&str; 2] = [
    "Open one of these requests, and find out why the call fails and what its caller does instead.",
    "Find out why the call hangs. A shorter timeout would also end the wait sooner, but would make more calls fail.",
];

pub const FAILED_CALLS: Rule = rule("requests.failed_calls", Severity::ByCost, |context| of_judged(context, failed_calls))
    .fires_when(|| {
        format!(
            "The requests in which a call fails form a cohort, as `requests.slow_attribute` defines it. The finding speaks of a \
             timeout if the first quartile of the failed calls' durations is {} of the third quartile, and those calls \
             outlast the median of the other requests.",
            percent(MIN_TIMEOUT_LIKENESS)
        )
    })
    .advising(&FAILURE_ADVICE)
    .showing(cohort_chart);

pub const BLOCKED: Rule = rule("requests.blocked", Severity::ByCost, |context| of_judged(context, blocked))
    .fires_when(|| {
        format!(
            "Another endpoint has spans without children that usually outlast this endpoint's median request. The requests \
             that come during at least {MIN_BLOCKERS} such spans of one name form a cohort, as `requests.slow_attribute` \
             defines it."
        )
    })
    .advising(&["Look for what this span holds that the other requests need, such as an event loop, a lock or a connection. Move its work to a worker, or split it into short steps."])
    .showing(|context, finding| of_finding(context, finding, latency_chart));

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

pub(super) fn cohort_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    of_finding(context, finding, |context, group| excess_chart(context, &group.study(context).cohort.as_ref()?.1))
}

pub(super) fn feature<'a>(context: Context<'_>, group: &'a Group) -> Option<&'a Feature> {
    (group.requests.len() >= MIN_REQUESTS).then(|| group.study(context))?.cohort.as_ref().map(|it| &it.0.feature)
}

/// `title` takes the quoted name of the span with the most excess. `members` says what the members do.
pub(super) fn finding(
    context: Context<'_>,
    group: &Group,
    title: &dyn Fn(String) -> String,
    members: &str,
) -> Option<Finding> {
    let (cohort, contrast) = group.study(context).cohort.as_ref()?;
    let (row, [slow, usual]) = (contrast.rows.first()?, cohort.medians);
    let text = format!(
        "{} of these {} of {} {members}. Their median is {}, against {} for {} others. {}",
        grouped(contrast.requests[0] as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(&group.name),
        time(slow),
        time(usual),
        grouped(contrast.requests[1] as i64),
        excess_sentence(context, group.study(context), contrast)?
    );
    let span = context.trace.name_of(row.label);
    let finding =
        Finding::new(title(quoted(span)), text, link(group, COHORT)).warning().costing(1.0 - 1.0 / cohort.factor());
    let finding = finding.with("requests", contrast.requests[0]).with("slow", slow.0).with("typical", usual.0);
    let is_member = |rank: usize| cohort.sides[rank] == Some(Side::Slow);
    Some(rhythm::added_to(finding.with("span", span).with("excess", row.time()), context.trace, group, &is_member))
}

fn retries(context: Context<'_>, group: &Group) -> Option<Finding> {
    let &Feature::Retry((label, subject)) = feature(context, group)? else { return None };
    let call = context.trace.name_of(label);
    let members =
        format!("repeat a call that has failed, most often {}{}", quoted(call), subject_words(context, subject));
    Some(finding(context, group, &|_| "Retries make requests slow.".to_owned(), &members)?.with("call", call))
}

fn failed_calls(context: Context<'_>, group: &Group) -> Option<Finding> {
    let &Feature::Failure((label, subject), times) = feature(context, group)? else { return None };
    let (call, usual) = (context.trace.name_of(label), group.study(context).cohort.as_ref()?.0.medians[1]);
    let Quantiles { q1, median, q3, .. } = times;
    let is_timeout = q1.0 as f64 >= MIN_TIMEOUT_LIKENESS * q3.0 as f64 && median > usual;
    let title =
        if is_timeout { "Requests wait for a call that times out." } else { "Requests are slow when a call fails." };
    let members = format!("have a call that fails, most often {}{}", quoted(call), subject_words(context, subject));
    let mut finding = finding(context, group, &|_| title.to_owned(), &members)?;
    if is_timeout {
        finding.text += &format!(" The call usually fails after {}, which suggests a timeout.", time(median));
        finding = finding.with("timeout", median.0);
    }
    Some(finding.advising(FAILURE_ADVICE[usize::from(is_timeout)]).with("call", call))
}

fn blocked(context: Context<'_>, group: &Group) -> Option<Finding> {
    let &Feature::Blocker(label, duration) = feature(context, group)? else { return None };
    let blocker = context.trace.name_of(label);
    let title = |_| format!("Requests stall while {} runs.", quoted(blocker));
    let members =
        format!("are under way while another endpoint runs that span, which usually takes {}", time(duration));
    Some(finding(context, group, &title, &members)?.with("blocker", blocker))
}

/// How many requests of all endpoints start per second in the periods and outside them, if they peak in the periods.
fn peak_rates(context: Context<'_>, periods: &[TimeRange]) -> Option<[f64; 2]> {
    let starts = context.trace.requests.all.iter().map(|it| context.trace.spans.get(it.root()).start);
    let starts = starts.filter(|&start| context.range.contains(start));
    let is_inside =
        |&start: &_| periods.get(periods.partition_point(|it| it.end < start)).is_some_and(|it| it.start <= start);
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
    let is_outside = |it: &TimeRange| {
        periods.get(periods.partition_point(|period| period.end < it.start)).is_none_or(|period| it.end < period.start)
    };
    let windows = starts.windows(count).map(|it| TimeRange { start: it[0], end: it[count - 1] }).filter(is_outside);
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
    let is_step = *is_lasting && periods.len() == 1;
    let title = |span| {
        format!("{span} {}.", if is_step { "became slower during the recording" } else { "is slow for a while" })
    };
    let finding = finding(context, group, &title, &period_words(periods, *is_lasting)?)?;
    peak_rates(context, periods).is_none().then(|| finding.with("start", periods[0].start.0))
}
