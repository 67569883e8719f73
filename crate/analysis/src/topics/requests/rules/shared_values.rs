//! Do the slow requests share the value of an attribute?

use tracedrop_report::{Finding, grouped};
use tracedrop_trace::{LabelId, NameId, Nanos, SpanFacts};

use super::cohorts::{cohort_chart, feature, finding};
use super::{amount_words, attribute_words, of_judged, pair, rule, subject_words};
use crate::Context;
use crate::derived::requests::cohorts::{
    Feature, MIN_AMOUNT_FACTOR, MIN_DOMINANCE, MIN_EXCESS_SHARE, MIN_FACTOR, MIN_MEMBERS,
};
use crate::derived::requests::{Group, Holder, MIN_REQUESTS, Side};
use crate::rule::{Rule, Severity};
use crate::stats::step_up;
use crate::wording::{percent, quoted, time};

/// These keys only say where a call goes.
const ADDRESS_KEYS: [&str; 9] =
    ["server.", "net.peer.", "network.peer.", "peer.", "url.", "http.url", "http.host", "http.target", "rpc."];

/// Zipkin has no resources, so its exporters copy these attributes to each span.
const RESOURCE_KEYS: [&str; 6] = ["service.", "host.", "k8s.", "container.", "process.", "cloud."];

const ADVICE: [&str; 2] = [
    "Find out what this value makes the span do. The slowest request and the median request show the difference.",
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

pub const EXTRA_CALL: Rule = rule("requests.extra_call", Severity::ByCost, |context| of_judged(context, extra_call))
    .fires_when(|| "As for `requests.slow_attribute`, but the attribute is the address of a call that the other requests never make.".to_owned())
    .advising(&["Find out why only these requests make this call. If the call fills a cache or renews a token, make it in the background before the old value expires, and let concurrent requests share one call."])
    .showing(cohort_chart);

pub const LARGE_AMOUNT: Rule = rule("requests.large_amount", Severity::ByCost, |context| of_judged(context, large_amount))
    .fires_when(|| {
        format!(
            "The requests in which a numeric attribute of a span reaches some power of two form a cohort, as \
             `requests.slow_attribute` defines it. Their median is {MIN_AMOUNT_FACTOR} times that of the others. Ids, ports, \
             codes and times do not count."
        )
    })
    .advising(&["Check whether this span's time grows faster than the amount does, as with a loop inside a loop. If it does not, limit the amount per request, or split the work into pages."])
    .showing(cohort_chart);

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
    if only_their_call(context, group).is_some() {
        return None;
    }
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

/// The name and the subject of a call that only the cohort makes, if the cohort's attribute is just that call's address.
fn only_their_call(context: Context<'_>, group: &Group) -> Option<(LabelId, NameId)> {
    let &Feature::Attribute(attribute) = feature(context, group)? else { return None };
    let (study, [_, key, _]) = (group.study(context), attribute.texts(context.trace));
    let row = study.cohort.as_ref()?.1.rows.first()?;
    let is_address = ADDRESS_KEYS.iter().chain(&SpanFacts::STATEMENT_KEYS).any(|it| key.starts_with(it));
    let is_extra = row.spans[0] >= 1.0 && row.spans[1] == 0.0;
    if !(is_address && is_extra && study.variants.is_of_calls(context.trace, attribute)) {
        return None;
    }
    study.variants.main(row.label).map(|(_, subject, ..)| (row.label, subject))
}

fn extra_call(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (label, subject) = only_their_call(context, group)?;
    let call = quoted(context.trace.name_of(label)) + &subject_words(context, subject);
    let finding = finding(context, group, &|_| format!("Requests are slow when they call {call}."), "make that call")?;
    Some(finding.with("subject", &context.trace.names[subject]))
}

fn large_amount(context: Context<'_>, group: &Group) -> Option<Finding> {
    let &Feature::Amount(key, least) = feature(context, group)? else { return None };
    let name = &context.trace.names[key.name];
    let title = |span| format!("Requests with {} of {} or more wait for {span}.", quoted(name), grouped(least.into()));
    let finding = finding(context, group, &title, &format!("have {}", amount_words(context, key, least)))?;
    Some(finding.with("key", name).with("least", least))
}
