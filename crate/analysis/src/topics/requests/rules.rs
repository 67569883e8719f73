//! What makes the requests of one endpoint slow, or makes them fail?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, Unit, counted, grouped};
use tracedrop_trace::SpanKind;

use super::tables::{self, ERRORS, PATH, REPEATS, SLOW};
use super::{SECTION, of_chosen, path_of};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::requests::{self, GROUP, Group, MIN_CALLS, MIN_REQUESTS, Peer, Repeat, Share, Study};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum};

/// The slow requests are a problem if they take this many times as long as the typical ones.
const MIN_TAIL_FACTOR: f64 = 1.5;
/// Fewer slow requests may be noise.
const MIN_SLOW: usize = 3;
/// One name must explain this share of the difference.
const MIN_EXPLAINED: f64 = 0.5;
/// Without an attribute to show for it, a tail of this factor is only the spread of a busy machine.
const MIN_UNEXPLAINED_FACTOR: f64 = 3.0;
const MIN_REPEATED_SHARE: f64 = 0.15;
const MIN_PEER_REQUESTS: usize = 5;
const MIN_PEER_PATH_SHARE: f64 = 0.3;
const MIN_PEER_SHARE: f64 = 0.8;
const MIN_PEER_FACTOR: f64 = 2.0;
/// A failure matters however seldom it happens, so it costs at least this much.
const COST_OF_FAILURES: f64 = 0.05;
/// The second part of a path is named from this share on.
const MIN_SECOND_SHARE: f64 = 0.15;
/// So many endpoints are judged, as long as each has this share of the leading endpoint's total time.
const MAX_JUDGED: usize = 5;
const MIN_JUDGED_SHARE: f64 = 0.25;

const START_HERE: &str =
    "To make these requests faster, start with this span. Spans that are off the path do not delay a request.";

pub const RULES: &[Rule] = &[
    Rule::new("requests.slow_tail", Severity::ByCost, |context| of_judged(context, slow_tail))
        .fires_when(|| {
            format!(
                "An endpoint has at least {MIN_REQUESTS} requests, and its slowest twentieth holds at least {MIN_SLOW}. \
                 One span name explains {} of their excess over the middle half. Most of the slow requests take \
                 {MIN_TAIL_FACTOR} times as long and have an attribute or more calls to show for it, or they take \
                 {MIN_UNEXPLAINED_FACTOR} times as long.",
                percent(MIN_EXPLAINED)
            )
        })
        .advising(&["Open one of the slowest requests, and compare this span with the same span of the median request."])
        .showing(|context, finding| of_finding(context, finding, excess_chart)),
    Rule::new("requests.repeated_calls", Severity::ByCost, |context| of_judged(context, repeated_calls))
        .fires_when(|| {
            format!(
                "A span makes at least {MIN_CALLS} like calls one after another, and such calls take {} of the endpoint's \
                 time. Calls in parallel do not count, and neither do calls that are mostly off the critical path.",
                percent(MIN_REPEATED_SHARE)
            )
        })
        .advising(&["Ask for all the items in one call, such as one query with a join. If that is impossible, make the calls in parallel."])
        .showing(chart),
    Rule::new("requests.slow_peer", Severity::ByCost, |context| of_judged(context, slow_peer))
        .fires_when(|| {
            format!(
                "In at least {MIN_PEER_REQUESTS} requests, the spans of one name take {} of the critical path and come \
                 several times per request. Those with one value of an attribute, of their own or of the client span that called them, are at most half of these spans, have \
                 {} of their time on the path, and take {MIN_PEER_FACTOR} times as long as the others.",
                percent(MIN_PEER_PATH_SHARE),
                percent(MIN_PEER_SHARE)
            )
        })
        .advising(&["Find out why this one is slower than its peers. Making the others faster would gain next to nothing."])
        .replacing(&["requests.largest_part"])
        .showing(chart),
    Rule::new("requests.largest_part", Severity::ByCost, |context| of_judged(context, larger_than_repeats))
        .fires_when(|| "Repeated calls get a warning, but another span takes more of the critical path than they do.".to_owned())
        .advising(&[START_HERE])
        .showing(chart),
    Rule::new("requests.errors", Severity::ByCost, errors)
        .fires_when(|| "The root span of a request has an error. The finding names the span at which most such errors begin.".to_owned())
        .advising(&["Open one of these requests, and read the status message and the attributes of the span at which its error begins."]),
    Rule::new("requests.healthy", Severity::AllClear, |context| of_chosen(context, |group| healthy(context, group)))
        .fires_when(|| format!("No other rule warns. The finding names the largest parts of the leading endpoint's critical path. The other rules judge up to {MAX_JUDGED} endpoints, each with at least {} of that endpoint's total time.", percent(MIN_JUDGED_SHARE)))
        .advising(&[START_HERE]),
];

/// The endpoint that the user has chosen, or else those that take the most time.
fn judged<'a>(context: Context<'_>, groups: &'a [Group]) -> &'a [Group] {
    let is_chosen =
        |&position: &usize| context.query.choice(GROUP) == Some(context.trace.name_of(groups[position].label));
    let matters = |group: &&Group| group.total as f64 >= MIN_JUDGED_SHARE * groups[0].total as f64;
    match requests::chosen(context, groups).filter(is_chosen) {
        Some(position) => &groups[position..=position],
        None => &groups[..groups.iter().take(MAX_JUDGED).take_while(matters).count()],
    }
}

/// The finding on the first endpoint that has one.
fn of_judged(context: Context<'_>, check: fn(Context<'_>, &Group) -> Option<Finding>) -> Option<Finding> {
    judged(context, &requests::groups(context)).iter().enumerate().find_map(|(position, group)| {
        let (mut finding, endpoint) = (check(context, group)?, context.trace.name_of(group.label));
        if position > 0 && !finding.text.contains(&quoted(endpoint)) {
            finding.text += &format!(" These are requests of {}.", quoted(endpoint));
        }
        Some(finding.with("endpoint", endpoint))
    })
}

fn of_finding(
    context: Context<'_>,
    finding: &Finding,
    draw: fn(Context<'_>, &Group) -> Option<Chart>,
) -> Option<Chart> {
    let is_named = |group: &&Group| finding.figures.get("endpoint") == Some(&context.trace.name_of(group.label).into());
    draw(context, requests::groups(context).iter().find(is_named)?)
}

fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    of_finding(context, finding, super::path_chart)
}

fn link(context: Context<'_>, group: &Group, table: &str) -> Link {
    Link::to(SECTION.id, table).choosing(GROUP, context.trace.name_of(group.label))
}

fn excess_chart(context: Context<'_>, group: &Group) -> Option<Chart> {
    let study = group.study(context);
    let excesses = study
        .path
        .iter()
        .map(|(label, share)| (*label, group.tail_times(share)))
        .map(|(label, [slow, typical])| (slow - typical, label));
    let rows = excesses
        .filter(|it| it.0 > 0)
        .k_largest(8)
        .map(|(excess, label)| (context.trace.name_of(label).to_owned(), excess as f64));
    ranked_bars("What a slow request has more of than a typical one", Unit::Ns, &rows.collect_vec(), 1)
}

fn slow_tail(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, sets) = (context.trace, group.slow_and_typical().map(|set| set.len()));
    let [slow, typical] = group.tail_means(trace);
    // One stall would drive the mean of so few requests.
    let middle = group.requests.get(group.requests.len() - sets[0] + sets[0].saturating_sub(1) / 2)?;
    let factor = requests::length(trace, &trace.requests.all[*middle]).0.min(slow as i64) as f64 / typical as f64;
    (sets[0] >= MIN_SLOW && factor >= MIN_TAIL_FACTOR).then_some(())?;
    let study = group.study(context);
    let excess_of = |share: &Share| group.tail_times(share)[0] - group.tail_times(share)[1];
    let (label, share) = study.path.iter().max_by_key(|(_, share)| excess_of(share))?;
    let (name, excess) = (trace.name_of(*label), excess_of(share));
    let spans = [0, 1].map(|set| share.spans[set + 1] as f64 / sets[set] as f64);
    let has_more_calls = spans[0] >= MIN_TAIL_FACTOR * spans[1];
    let mut text = format!(
        "The {} slowest of these {} of {} take {} on average, against a typical {}. They spend {} more in {}",
        grouped(sets[0] as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(trace.name_of(group.label)),
        sum(slow),
        sum(typical),
        sum(excess),
        quoted(name),
    );
    text += &match spans {
        [_, 0.0] => ", which typical requests do not call.".to_owned(),
        [slow, typical] if has_more_calls => {
            format!(
                ", which they call {} times against a typical {}.",
                Unit::Number.format(slow),
                Unit::Number.format(typical)
            )
        }
        _ => ".".to_owned(),
    };
    if let Some(it) = study.separators.first() {
        text += &format!(
            " {} of them have {} on {}, against {} of the {} typical ones.",
            if it.requests[0] == sets[0] { "All".to_owned() } else { grouped(it.requests[0] as i64) },
            quoted(&format!("{} = {}", &trace.names[it.key], &trace.names[it.value])),
            quoted(trace.name_of(it.label)),
            if it.requests[1] == 0 { "none".to_owned() } else { grouped(it.requests[1] as i64) },
            grouped(sets[1] as i64)
        );
    }
    let is_explained = excess as f64 >= MIN_EXPLAINED * (slow - typical) as f64;
    let has_cause = has_more_calls || !study.separators.is_empty() || factor >= MIN_UNEXPLAINED_FACTOR;
    let finding =
        Finding::new(format!("The slow requests wait for {}.", quoted(name)), text, link(context, group, SLOW));
    let finding = finding.warning().costing(1.0 - 1.0 / factor).with("span", name).with("excess", excess);
    (is_explained && has_cause).then(|| finding.with("slow", slow).with("typical", typical))
}

/// The repeated calls that take most time, if they matter.
fn costly_repeat(context: Context<'_>, group: &Group, study: &Study) -> Option<Repeat> {
    let repeat = *study.repeats.first().filter(|it| it.time as f64 >= MIN_REPEATED_SHARE * group.total as f64)?;
    // The median request shows whether the calls are waited for.
    let (trace, request) = (context.trace, &context.trace.requests.all[group.requests[group.requests.len() / 2]]);
    let path = crate::derived::paths::Walk::of_span(context, request.root());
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
    let text = format!(
        "{} calls {} about {} times, one after another. That takes {} of a mean request of {} ({}), and suggests an N+1 pattern.{}",
        quoted(parent),
        quoted(name),
        grouped((repeat.calls as f64 / repeat.parents as f64).round() as i64),
        sum(group.mean(repeat.time)),
        sum(group.mean(group.total)),
        percent(share),
        subject.unwrap_or_default()
    );
    let finding =
        Finding::new(format!("{} repeats one call many times.", quoted(parent)), text, link(context, group, REPEATS));
    Some(finding.warning().costing(share).with("name", name).with("calls", repeat.calls).with("time", repeat.time))
}

fn slow_peer(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, study, count) = (context.trace, group.study(context), group.requests.len());
    let (label, share) = study.path.first().filter(|_| count >= MIN_PEER_REQUESTS)?;
    let means = |it: &Peer| [it.own, it.others].map(|sums| sums.duration as f64 / sums.spans.max(1) as f64);
    let is_slow = |it: &Peer| {
        let is_minority = 2 * it.own.spans >= count as u64 && it.others.spans >= it.own.spans;
        is_minority
            && it.own.on_path as f64 >= MIN_PEER_SHARE * share.time[0] as f64
            && means(it)[0] >= MIN_PEER_FACTOR * means(it)[1]
    };
    let peers = study.variants.peers(trace, *label).into_iter().filter(is_slow);
    let peer = peers.min_by_key(|it| (-it.own.on_path, it.own.spans, &trace.names[it.key], &trace.names[it.value]))?;
    let (name, attribute) =
        (trace.name_of(*label), quoted(&format!("{} = {}", &trace.names[peer.key], &trace.names[peer.value])));
    let cost = peer.own.on_path as f64 / group.total as f64;
    let text = format!(
        "With {attribute}, {} takes {} on average, against {} with the other values. That is {} of the critical path of a mean \
         request of {} ({}).",
        quoted(name),
        sum(means(&peer)[0] as i128),
        sum(means(&peer)[1] as i128),
        sum(group.mean(peer.own.on_path)),
        sum(group.mean(group.total)),
        percent(cost)
    );
    let finding =
        Finding::new(format!("The requests wait for {attribute}."), text, link(context, group, PATH)).warning();
    (cost >= MIN_PEER_PATH_SHARE)
        .then(|| finding.costing(cost).with("name", name).with("value", &trace.names[peer.value]))
}

/// The largest parts of the path, in a plain finding.
fn largest_part(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, study, rows) = (context.trace, group.study(context), path_of(context, group));
    let ((name, own), count) = (rows.first()?, group.requests.len());
    let (share, (label, _)) = (*own as f64 / group.total as f64, study.path.first()?);
    let root = quoted(trace.name_of(group.label));
    let whole = match count {
        1 => format!("The request {root} takes {}.", sum(group.total)),
        _ => format!(
            "A request of {root} takes {} on average, in these {}.",
            sum(group.mean(group.total)),
            grouped(count as i64)
        ),
    };
    let part = |time: i128| format!("{} ({})", sum(group.mean(time)), percent(time as f64 / group.total as f64));
    let mut text = format!("{whole} {} is {} of its critical path.", quoted(name), part(*own));
    let (kind, subject, sums, has_others) = study.variants.main(*label)?;
    let subject = Some(&trace.names[subject])
        .filter(|it| !it.is_empty())
        .map(|it| format!(" for {}", quoted(it)))
        .unwrap_or_default();
    if has_others {
        let kind = SpanKind::NAMED[kind as usize].1;
        text += &format!(" Of that, {} is in {kind} spans{subject}.", sum(group.mean(sums.on_path)));
    } else if !subject.is_empty() {
        text += &format!(" It asks{subject}.");
    }
    text += match kind {
        SpanKind::Client if 2 * sums.parents > sums.spans => {
            " That time passes between the client's span and the server's, as on the network or in a queue."
        }
        SpanKind::Client => " That is the whole remote call, since no span of its server is in the trace.",
        _ if 2 * sums.parents > sums.spans => " That is the span's own time, which none of its children covers.",
        _ => "",
    };
    for (position, (name, time)) in
        rows[1..].iter().take(2).take_while(|row| row.1 as f64 >= MIN_SECOND_SHARE * group.total as f64).enumerate()
    {
        text += &format!(" {} {}, with {}.", ["Next is", "Then comes"][position], quoted(name), part(*time));
    }
    let title =
        format!("{} is the largest part of the {}.", quoted(name), if count == 1 { "request" } else { "requests" });
    Some(Finding::new(title, text, link(context, group, PATH)).costing(share).with("name", &**name).with("time", *own))
}

fn larger_than_repeats(context: Context<'_>, group: &Group) -> Option<Finding> {
    let study = group.study(context);
    let (repeat, (label, largest)) = (costly_repeat(context, group, study)?, study.path.first()?);
    largest_part(context, group)
        .filter(|_| *label != repeat.label && largest.time[0] > repeat.time)
        .map(Finding::warning)
}

fn errors(context: Context<'_>) -> Option<Finding> {
    let (trace, groups) = (context.trace, requests::groups(context));
    let group = groups.iter().rev().max_by_key(|group| group.failed).filter(|group| group.failed > 0)?;
    let origin = *tables::origins(context, &mut group.requests.iter().copied()).first()?;
    let (name, share) = (trace.name_of(origin.label), group.failed as f64 / group.requests.len() as f64);
    let text = format!(
        "{} of these {} of {} failed. In the failed requests, {} at {}.{}",
        grouped(group.failed as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(trace.name_of(group.label)),
        if origin.fatal == 1 {
            "1 error begins".to_owned()
        } else {
            format!("{} errors begin", grouped(origin.fatal as i64))
        },
        quoted(name),
        match (tables::message(context, &origin), origin.kind) {
            (Some(message), _) => format!(" One of them says {}.", quoted(message)),
            (None, SpanKind::Client) =>
                " That is a client's span, which suggests a timeout, a refusal or a server that is not traced."
                    .to_owned(),
            (None, _) => String::new(),
        }
    );
    let finding = Finding::new(format!("Requests fail in {}.", quoted(name)), text, link(context, group, ERRORS));
    Some(finding.warning().costing(COST_OF_FAILURES + share).with("span", name).with("failed", group.failed))
}

fn healthy(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, mut finding) = (context.trace, largest_part(context, group)?);
    if let Some(origin) = tables::origins(context, &mut group.requests.iter().copied()).first() {
        let errors = if origin.count == 1 {
            "An error begins".to_owned()
        } else {
            format!("{} errors begin", grouped(origin.count as i64))
        };
        finding.text += &format!(" {errors} at {}, but no request failed.", quoted(trace.name_of(origin.label)));
    }
    if trace.problems.count("skewed_span") > 0 {
        finding.text += " The clocks of some services disagree, which the path corrects.";
    }
    let study = group.study(context);
    finding.text += &match study.repeats.first() {
        Some(repeat) => format!(
            " {} calls {} one after another, for {} per request.",
            quoted(trace.name_of(repeat.parent)),
            quoted(trace.name_of(repeat.label)),
            sum(group.mean(repeat.time))
        ),
        None => " No span repeats a call many times.".to_owned(),
    };
    finding.text += match group.slow_and_typical()[0].len() {
        MIN_SLOW.. => " There is no sign of one cause behind the slowest requests.",
        _ if group.requests.len() == 1 => "",
        _ => " These are too few requests to judge the slowest ones.",
    };
    let groups = requests::groups(context);
    if let unjudged @ 1.. = groups.len() - judged(context, &groups).len() {
        finding.text += &format!(" The rules pass over {}.", counted(unjudged as u64, "other endpoint"));
    }
    Some(finding)
}
