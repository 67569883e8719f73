//! Are the calls of a request repeated, uneven, or made one after another?

use itertools::Itertools;
use tracedrop_report::{Finding, Link, counted, grouped, shortened};
use tracedrop_trace::{Nanos, Order, SpanId, SpanKind};

use super::super::tables::{PATH, REPEATS};
use super::super::{of_chosen, waterfall};
use super::{link, of_finding, of_judged, pair, rule};
use crate::Context;
use crate::derived::paths::Walk;
use crate::derived::requests::{
    GROUP, Group, MIN_CALLS, MIN_REQUESTS, MIN_SCATTERED_CALLS, Peer, Repeat, Study, length,
};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

const MIN_REPEATED_SHARE: f64 = 0.15;
const MIN_PEER_REQUESTS: usize = 5;
const MIN_PEER_PATH_SHARE: f64 = 0.3;
const MIN_PEER_SHARE: f64 = 0.8;
const MIN_PEER_FACTOR: f64 = 2.0;
const MAX_STATEMENT_LENGTH: usize = 200;
const MIN_SERIAL_CALLS: usize = 3;
/// The calls other than the longest must take this share of the request.
const MIN_SERIAL_SHARE: f64 = 0.5;

pub const REPEATED_CALLS: Rule = rule("requests.repeated_calls", Severity::ByCost, |context| of_judged(context, repeated_calls))
        .fires_when(|| {
            format!(
                "A span makes at least {MIN_CALLS} like calls one after another, and such calls take {} of the endpoint's \
                 time. Calls below different parents of one name count for the request's root if there are {MIN_SCATTERED_CALLS} of them. Calls in \
                 parallel do not count, and neither do calls that are mostly off the critical path.",
                percent(MIN_REPEATED_SHARE)
            )
        })
        .advising(&["Ask for all the items in one call, such as one query with a join. If that is impossible, make the calls in parallel."]);

const PEER_ADVICE: [&str; 2] = [
    "Find out why this one is slower than its peers. Making the others faster would gain next to nothing.",
    "Ask the database for this statement's plan, as with EXPLAIN, and look for a scan or a sort that an index would avoid.",
];

pub const SLOW_PEER: Rule = rule("requests.slow_peer", Severity::ByCost, |context| of_judged(context, slow_peer))
        .fires_when(|| {
            format!(
                "In at least {MIN_PEER_REQUESTS} requests, the spans of one name take {} of the critical path and come \
                 several times per request. Those with one value of an attribute, of their own or of the client span that called them, are at most half of these spans, have \
                 {} of their time on the path, and take {MIN_PEER_FACTOR} times as long as the others.",
                percent(MIN_PEER_PATH_SHARE),
                percent(MIN_PEER_SHARE)
            )
        })
        .advising(&PEER_ADVICE)
        .replacing(&["requests.largest_part"]);

pub const SERIAL_CALLS: Rule = rule("requests.serial_calls", Severity::AllClear, |context| of_chosen(context, |group| serial_calls(context, group)))
    .yielding()
    .fires_when(|| {
        format!(
            "No rule warns, and the leading endpoint has {MIN_REQUESTS} requests. In its median request, one span makes at least \
             {MIN_SERIAL_CALLS} calls, of which no two overlap. The calls other than the longest take {} of the request.",
            percent(MIN_SERIAL_SHARE)
        )
    })
    .advising(&["If a call does not need the result of the call before it, make the two in parallel. The trace does not show which calls depend on each other."])
    .showing(|context, finding| {
        of_finding(context, finding, |context, group| Some(waterfall::chart(context, group.requests[group.requests.len() / 2])))
    });

/// The repeated calls that take most time, if they matter.
pub fn costly_repeat(context: Context<'_>, group: &Group, study: &Study) -> Option<Repeat> {
    let repeat = *study.repeats.first().filter(|it| it.time as f64 >= MIN_REPEATED_SHARE * group.total as f64)?;
    // The median request shows whether the calls are waited for.
    let (trace, request) = (context.trace, group.median_request(context.trace));
    let path = Walk::of_span(context, request.root());
    let calls = trace
        .spans
        .rows(request.rows.clone())
        .filter(|(_, span)| span.label == repeat.label)
        .map(|(id, _)| id.index())
        .collect_vec();
    let on_path = |row: &usize| {
        let (own, start) = (trace.requests.member(*row).on_path, trace.spans.get(request.root()).start);
        let position = path.pieces.partition_point(|piece| piece.range.start > own.start + start);
        path.pieces.get(position).is_some_and(|piece| piece.range.start == own.start + start)
    };
    (2 * calls.iter().copied().filter(on_path).count() >= calls.len()).then_some(repeat)
}

fn repeated_calls(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, repeat) = (context.trace, costly_repeat(context, group, group.study(context))?);
    let (parent, name, share) =
        (trace.name_of(repeat.parent), trace.name_of(repeat.label), repeat.time as f64 / group.total as f64);
    let subject = Some(&trace.names[repeat.subject])
        .filter(|it| !it.is_empty())
        .map(|it| format!(" Each asks for {}.", quoted(it)));
    let mut text = format!(
        "{} calls {} about {} times, one after another. That takes {} of a mean request of {} ({}), and suggests an N+1 pattern.{}",
        quoted(parent),
        quoted(name),
        grouped((repeat.calls as f64 / repeat.parents as f64).round() as i64),
        sum(group.mean(repeat.time)),
        sum(group.mean(group.total)),
        percent(share),
        subject.unwrap_or_default()
    );
    let of_parent = group.study(context).repeats.iter().filter(|it| it.parent == repeat.parent);
    if let others @ 1.. = of_parent.clone().count() - 1 {
        let all = percent(of_parent.map(|it| it.time).sum::<i128>() as f64 / group.total as f64);
        text += &format!(" It also repeats {}, and all of these take {all}.", counted(others as u64, "other call"));
    }
    let finding = Finding::new(format!("{} repeats one call many times.", quoted(parent)), text, link(group, REPEATS));
    Some(finding.warning().costing(share).with("name", name).with("calls", repeat.calls).with("time", repeat.time))
}

fn slow_peer(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, study, count) = (context.trace, group.study(context), group.requests.len());
    let (label, on_path) = study.path.first().filter(|_| count >= MIN_PEER_REQUESTS)?;
    let means = |it: &Peer| [it.own, it.others].map(|sums| sums.duration as f64 / sums.spans.max(1) as f64);
    let is_slow = |it: &Peer| {
        let is_minority = 2 * it.own.spans >= count as u64 && it.others.spans >= it.own.spans;
        is_minority
            && it.own.on_path as f64 >= MIN_PEER_SHARE * *on_path as f64
            && means(it)[0] >= MIN_PEER_FACTOR * means(it)[1]
    };
    let peers = study.variants.peers(trace, *label).into_iter().filter(is_slow);
    let peer = peers.min_by_key(|it| (-it.own.on_path, it.own.spans, &trace.names[it.key], &trace.names[it.value]))?;
    let (name, key, value) = (trace.name_of(*label), &trace.names[peer.key], &trace.names[peer.value]);
    let is_statement = tracedrop_trace::SpanFacts::STATEMENT_KEYS.contains(&key);
    let [title, condition, others] = if is_statement {
        let statement = format!("the statement “{}”", shortened(value, MAX_STATEMENT_LENGTH));
        [format!("One statement of {} is slow.", quoted(name)), statement, "other statements".to_owned()]
    } else {
        [format!("The requests wait for {}.", pair(key, value)), pair(key, value), "the other values".to_owned()]
    };
    let cost = peer.own.on_path as f64 / group.total as f64;
    let text = format!(
        "With {condition}, {} takes {} on average, against {} with {others}. That is {} of the critical path of a mean \
         request of {} ({}).",
        quoted(name),
        sum(means(&peer)[0] as i128),
        sum(means(&peer)[1] as i128),
        sum(group.mean(peer.own.on_path)),
        sum(group.mean(group.total)),
        percent(cost)
    );
    let finding = Finding::new(title, text, link(group, PATH)).advising(PEER_ADVICE[usize::from(is_statement)]);
    (cost >= MIN_PEER_PATH_SHARE).then(|| finding.warning().costing(cost).with("name", name).with("value", value))
}

fn serial_calls(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, request) = (context.trace, group.median_request(context.trace));
    let members = request.rows.clone().map(|row| trace.requests.member(row));
    let clients = members.filter(|it| it.facts.kind == SpanKind::Client && group.requests.len() >= MIN_REQUESTS);
    let by_caller = clients.filter_map(|it| Some((it.parent?, it.on_path))).into_group_map();
    // Each caller, with the number of its calls, their time, and the longest.
    let serial = by_caller.into_iter().filter_map(|(caller, mut calls): (SpanId, _)| {
        calls.order_by_key(|call| call.start);
        let is_serial = calls.len() >= MIN_SERIAL_CALLS && calls.is_sorted_by(|a, b| a.end <= b.start);
        let lengths = calls.iter().map(|call| call.length());
        is_serial.then_some((caller, calls.len(), Nanos(lengths.clone().map(|it| it.0).sum()), lengths.max()?))
    });
    let (caller, count, total, longest) =
        serial.max_by_key(|&(caller, _, total, longest)| (total - longest, caller))?;
    let (name, whole) = (trace.name_of(trace.spans.get(caller).label), length(trace, request));
    let text = format!(
        "The median request of {} takes {}. {} of that are {count} calls that {} makes without any overlap, and the longest \
         of them takes {}. No attribute, period or span sets the slow requests apart.",
        quoted(&group.name),
        time(whole),
        time(total),
        quoted(name),
        time(longest)
    );
    let evidence =
        Link::to_section(waterfall::SECTION.id).choosing(GROUP, &group.name).choosing(waterfall::REQUEST, "median");
    let finding = Finding::new(format!("{} makes its calls one after another.", quoted(name)), text, evidence);
    ((total - longest).0 as f64 >= MIN_SERIAL_SHARE * whole.0 as f64)
        .then(|| finding.with("endpoint", &*group.name).with("name", name).with("calls", count).with("time", total.0))
}
