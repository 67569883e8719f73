//! Do the slow requests share a failed call or a span that blocks them? The finding on any cohort is worded here.

use tracedrop_report::{Chart, Finding, counted, grouped};

use super::super::latency_chart;
use super::super::tables::COHORT;
use super::{excess_chart, excess_sentence, link, of_finding, of_judged, rhythm, rule, subject_words};
use crate::Context;
use crate::derived::requests::blockers::MIN_BLOCKERS;
use crate::derived::requests::cohorts::Feature;
use crate::derived::requests::{Group, MIN_REQUESTS, Side};
use crate::rule::{Rule, Severity};
use crate::stats::Quantiles;
use crate::wording::{percent, quoted, time};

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
            percent(Quantiles::MIN_REGULAR_SHARE)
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
    let (median, is_timeout) = (times.median, times.are_regular() && times.median > usual);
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
