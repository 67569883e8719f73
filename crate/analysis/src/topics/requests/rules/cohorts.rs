//! Do the slow requests have one thing in common: an attribute, a failed call, or the time at which they came?

use tracedrop_report::{Chart, Finding, Unit, counted, grouped};
use tracedrop_trace::{Nanos, TimeRange};

use super::super::latency_chart;
use super::super::tables::COHORT;
use super::{attribute_words, excess_chart, excess_sentence, link, of_finding, of_judged, pair, rule, subject_words};
use crate::Context;
use crate::derived::requests::blockers::MIN_BLOCKERS;
use crate::derived::requests::cohorts::{
    Feature, MIN_DOMINANCE, MIN_EXCESS_SHARE, MIN_FACTOR, MIN_MEMBERS, MIN_PASSING_FACTOR,
};
use crate::derived::requests::{Group, Holder, MIN_REQUESTS, Side};
use crate::rule::{Rule, Severity};
use crate::stats::{Quantiles, step_up};
use crate::wording::{percent, quoted, time, times_alike};

/// Traffic peaks if requests arrive this many times as often.
const MIN_PEAK_FACTOR: f64 = 2.0;

/// Failed calls end on a timeout if their first quartile is at least this share of their third quartile.
const MIN_TIMEOUT_LIKENESS: f64 = 0.9;

/// Zipkin has no resources, so its exporters copy these attributes to each span.
const RESOURCE_KEYS: [&str; 6] = ["service.", "host.", "k8s.", "container.", "process.", "cloud."];

const ADVICE: [&str; 2] = [
    "Open one of these requests beside the median request, and find out what this value makes the span do.",
    "Take the instances with this value out of service or roll them back, and see whether the slow requests go. Then compare their configuration and their hosts with the others.",
];

pub const SLOW_ATTRIBUTE: Rule = rule("requests.slow_attribute", Severity::ByCost, |context| of_judged(context, slow_attribute))
    .fires_when(|| {
        format!(
            "The requests with one value of an attribute form a cohort. The attribute is on a span, or on the resource of a \
             service. Those requests are compared with the requests that have another value, and are at most twice as many. \
             A cohort needs an endpoint with {MIN_REQUESTS} requests, and {MIN_MEMBERS} requests on each side. Its median is \
             {MIN_FACTOR} times that of the others, its request is the slower one in {} of all pairs, and its excess is {} of \
             the endpoint's time. At most half of its requests fail. An endpoint has only the cohort that explains most.",
            percent(MIN_DOMINANCE),
            percent(MIN_EXCESS_SHARE)
        )
    })
    .advising(&ADVICE)
    .showing(cohort_chart);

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
    .fires_when(|| format!("As for `requests.slowdown`, but requests of all endpoints arrive {MIN_PEAK_FACTOR} times as often in the slow periods as outside them."))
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

fn cohort_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    of_finding(context, finding, |context, group| excess_chart(context, &group.study(context).cohort.as_ref()?.1))
}

fn feature<'a>(context: Context<'_>, group: &'a Group) -> Option<&'a Feature> {
    (group.requests.len() >= MIN_REQUESTS).then(|| group.study(context))?.cohort.as_ref().map(|it| &it.0.feature)
}

/// `title` takes the quoted name of the span with the most excess. `members` says what the members do.
fn finding(context: Context<'_>, group: &Group, title: &dyn Fn(String) -> String, members: &str) -> Option<Finding> {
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
        excess_sentence(context, contrast)?
    );
    let span = context.trace.name_of(row.label);
    let finding =
        Finding::new(title(quoted(span)), text, link(group, COHORT)).warning().costing(1.0 - 1.0 / cohort.factor());
    let finding = finding.with("requests", contrast.requests[0]).with("slow", slow.0).with("typical", usual.0);
    Some(finding.with("span", span).with("excess", row.time()))
}

/// When the cohort's members become more frequent, and their share before and after.
fn rise(context: Context<'_>, group: &Group) -> Option<(Nanos, [f64; 2])> {
    let sides = &group.study(context).cohort.as_ref()?.0.sides;
    let members = group.starts(context.trace).into_iter().map(|(start, rank)| (start, sides[rank] == Some(Side::Slow)));
    let (starts, is_member): (Vec<_>, Vec<_>) = members.unzip();
    let step = step_up(&is_member)?;
    let share = |part: &[bool]| part.iter().filter(|&&it| it).count() as f64 / part.len() as f64;
    Some((starts[step], <[_; 2]>::from(is_member.split_at(step)).map(share)))
}

fn slow_attribute(context: Context<'_>, group: &Group) -> Option<Finding> {
    let &Feature::Attribute(attribute) = feature(context, group)? else { return None };
    let [_, key, value] = attribute.texts(context.trace);
    let is_of_service =
        matches!(attribute.key.holder, Holder::Service(_)) || RESOURCE_KEYS.iter().any(|it| key.starts_with(it));
    let title = |span| format!("Requests with {} wait for {span}.", pair(key, value));
    let mut finding = finding(context, group, &title, &format!("have {}", attribute_words(context, attribute)))?;
    if let Some((start, shares)) = rise(context, group) {
        let [before, after] = shares.map(percent);
        finding.text += &format!(" Their share of the requests rises from {before} to {after} at {}.", time(start));
        finding = finding.with("start", start.0);
    }
    Some(finding.advising(ADVICE[usize::from(is_of_service)]).with("key", key).with("value", value))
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
    let members = format!("come while another endpoint runs that span, which usually takes {}", time(duration));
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
    let rates =
        [gaps_inside as f64 / seconds_inside, (starts.count() - 1 - gaps_inside) as f64 / (seconds - seconds_inside)];
    (rates[0].is_finite() && rates[0] >= MIN_PEAK_FACTOR * rates[1]).then_some(rates)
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
