//! What makes the requests of one endpoint slow, or makes them fail?

mod backlog;
mod calls;
mod cohorts;
mod errors;
mod failing_calls;
mod healthy;
mod periods;
mod queues;
mod rhythm;
mod shared_values;
mod tail;

use tracedrop_report::{Chart, Finding, Link, Unit, grouped};

use super::SECTION;
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::requests::{self, Attribute, Contrast, GROUP, Group, Holder, Key, Study};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{quoted, sum};

/// So many endpoints are judged, as long as each has this share of the time of the first endpoint whose root has a long child.
const MAX_JUDGED: usize = 5;
const MIN_JUDGED_SHARE: f64 = 0.25;
/// A child is long from this share of its request on.
const MIN_CHILD_SHARE: f64 = 0.02;

/// The slow requests make more calls than the others if they make this many times as many.
const MORE_CALLS_FACTOR: f64 = 1.5;

pub const RULES: &[Rule] = &[
    shared_values::SLOW_ATTRIBUTE,
    shared_values::EXTRA_CALL,
    shared_values::LARGE_AMOUNT,
    cohorts::RETRIES,
    cohorts::FAILED_CALLS,
    failing_calls::RULE,
    cohorts::BLOCKED,
    periods::OVERLOAD,
    periods::SLOWDOWN,
    queues::QUEUE,
    backlog::RULE,
    tail::SLOW_TAIL,
    calls::REPEATED_CALLS,
    calls::SLOW_PEER,
    healthy::LARGEST_PART,
    errors::ERRORS,
    tail::START_UP,
    calls::SERIAL_CALLS,
    healthy::HEALTHY,
];

/// A rule whose Summary shows the endpoint that its finding names.
const fn rule(id: &'static str, severity: Severity, check: fn(Context<'_>) -> Option<Finding>) -> Rule {
    Rule::new(id, severity, check)
        .showing(|context, finding| of_finding(context, finding, super::path_chart))
        .with_figures(|context, finding| of_finding(context, finding, |_, group| Some(super::figures_of(group))))
}

/// The endpoint that the user has chosen, or else those that take the most time.
fn judged<'a>(context: Context<'_>, groups: &'a [Group]) -> &'a [Group] {
    let is_chosen = |&position: &usize| context.query.choice(GROUP) == Some(&*groups[position].name);
    // An endpoint that only waits, such as a long poll, must not make the others look small.
    let is_explained = |group: &&Group| {
        let mut spans = context.trace.spans.rows(group.median_request(context.trace).rows.clone());
        let root = spans.next().map_or(0.0, |(_, root)| root.duration.0 as f64);
        spans.any(|(_, span)| span.duration.0 as f64 >= MIN_CHILD_SHARE * root)
    };
    let leader = groups.iter().take(MAX_JUDGED).find(is_explained).or(groups.first());
    let matters = |group: &&Group| leader.is_some_and(|it| group.total as f64 >= MIN_JUDGED_SHARE * it.total as f64);
    match requests::chosen(context, groups).filter(is_chosen) {
        Some(position) => &groups[position..=position],
        None => &groups[..groups.iter().take(MAX_JUDGED).take_while(matters).count()],
    }
}

/// The finding on the first endpoint that has one. A finding on an endpoint with less time costs that much less.
fn of_judged(context: Context<'_>, check: fn(Context<'_>, &Group) -> Option<Finding>) -> Option<Finding> {
    let groups = requests::groups(context);
    let judged = judged(context, &groups);
    judged.iter().enumerate().find_map(|(position, group)| {
        let (mut finding, endpoint) = (check(context, group)?, &*group.name);
        if position > 0 && !finding.text.contains(&quoted(endpoint)) {
            finding.text += &format!(" These are requests of {}.", quoted(endpoint));
        }
        finding.weight *= ratio(group.total, judged[0].total);
        Some(finding.with("endpoint", endpoint))
    })
}

fn of_finding<T>(context: Context<'_>, finding: &Finding, show: fn(Context<'_>, &Group) -> Option<T>) -> Option<T> {
    let is_named = |group: &&Group| finding.figures.get("endpoint") == Some(&(&*group.name).into());
    show(context, requests::groups(context).iter().find(is_named)?)
}

fn link(group: &Group, table: &str) -> Link {
    Link::to(SECTION.id, table).choosing(GROUP, &group.name)
}

fn pair(key: &str, value: &str) -> String {
    quoted(&format!("{key} = {value}"))
}

/// Such as `“cache.hit = false” on “api: lookup”`.
pub fn attribute_words(context: Context<'_>, attribute: Attribute) -> String {
    let [holder, key, value] = attribute.texts(context.trace);
    let place = if matches!(attribute.key.holder, Holder::Service(_)) { "in the service" } else { "on" };
    format!("{} {place} {}", pair(key, value), quoted(holder))
}

/// Such as `“order.items” of 32 or more on “api: checkout”`.
pub fn amount_words(context: Context<'_>, key: Key, least: u32) -> String {
    let [holder, key] = key.texts(context.trace).map(quoted);
    format!("{key} of {} or more on {holder}", grouped(least.into()))
}

/// Such as ` for “/items/N”`, or nothing for a span without a subject.
fn subject_words(context: Context<'_>, subject: tracedrop_trace::NameId) -> String {
    let subject = &context.trace.names[subject];
    if subject.is_empty() { String::new() } else { format!(" for {}", quoted(subject)) }
}

fn has_more_calls(contrast: &Contrast) -> bool {
    contrast.rows.first().is_some_and(|row| row.spans[0] >= MORE_CALLS_FACTOR * row.spans[1])
}

/// The sentence that says where the slow requests spend their extra time.
fn excess_sentence(context: Context<'_>, study: &Study, contrast: &Contrast) -> Option<String> {
    let row = contrast.rows.first()?;
    let calls = match row.spans {
        [_, 0.0] => ", which the others do not call".to_owned(),
        _ if !has_more_calls(contrast) => String::new(),
        [_, ..0.5] => ", which the others seldom call".to_owned(),
        [slow, usual] => format!(", which they call {slow:.1} times against {usual:.1} times"),
    };
    let mut variants = study.variants.all().filter(|it| it.0 == row.label);
    let own =
        if calls.is_empty() && variants.any(|(_, sums)| sums.parents > 0) { ", outside its child spans" } else { "" };
    let name = quoted(context.trace.name_of(row.label));
    Some(format!("On average they spend {} more in {name}{own}{calls}.", sum(row.time())))
}

fn excess_chart(context: Context<'_>, contrast: &Contrast) -> Option<Chart> {
    let rows = contrast.rows.iter().take_while(|row| row.time() > 0);
    let rows: Vec<_> = rows.map(|row| (context.trace.name_of(row.label).to_owned(), row.time() as f64)).collect();
    ranked_bars("What a slow request has more of than a typical one", Unit::Ns, &rows, 1)
}
