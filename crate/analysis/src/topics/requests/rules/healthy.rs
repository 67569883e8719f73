//! Where does the time of a request go, if nothing stands out?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::{Nanos, Request, SpanKind, Trace};

use super::super::of_chosen;
use super::super::tables::{self, PATH};
use super::calls::costly_repeat;
use super::tail::{MIN_SLOW, MIN_UNEXPLAINED_FACTOR};
use super::{MAX_JUDGED, MIN_CHILD_SHARE, MIN_JUDGED_SHARE, judged, link, of_judged, rule, subject_words};
use crate::Context;
use crate::derived::requests::{self, Group};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum};

/// The second part of a path is named from this share on.
const MIN_SECOND_SHARE: f64 = 0.15;
/// Clock skew is mentioned if it moves a span by this share of the request.
const MIN_SKEW_SHARE: f64 = 0.1;

const START_HERE: &str =
    "To make these requests faster, start with this span. Spans that are off the path do not delay a request.";

const ADD_SPANS: &str = "To see where this time goes, add spans for the calls that these requests make, or record a CPU profile of the service.";

pub const LARGEST_PART: Rule =
    rule("requests.largest_part", Severity::ByCost, |context| of_judged(context, larger_than_repeats))
        .fires_when(|| {
            "Repeated calls get a warning, but another span takes more of the critical path than they do.".to_owned()
        })
        .advising(&[START_HERE, ADD_SPANS]);

pub const HEALTHY: Rule = rule("requests.healthy", Severity::AllClear, |context| of_chosen(context, |group| healthy(context, group)))
        .fires_when(|| format!("No other rule warns. The finding names the largest parts of the leading endpoint's critical path. The other rules judge up to {MAX_JUDGED} endpoints, each with at least {} of the total time of the first endpoint in whose median request a span below the root takes {}.", percent(MIN_JUDGED_SHARE), percent(MIN_CHILD_SHARE)))
        .advising(&[START_HERE, ADD_SPANS]);

/// The largest parts of the path, in a plain finding.
fn largest_part(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (study, rows) = (group.study(context), group.study(context).path_by_name(context.trace));
    let ((name, own), count) = (rows.first()?, group.requests.len());
    let (share, (label, _)) = (*own as f64 / group.total as f64, study.path.first()?);
    let root = quoted(&group.name);
    let whole = match count {
        1 => format!("The request {root} takes {}.", sum(group.total)),
        _ => format!(
            "The {} requests of {root} take {} on average.",
            grouped(count as i64),
            sum(group.mean(group.total))
        ),
    };
    let part = |time: i128| format!("{} ({})", sum(group.mean(time)), percent(time as f64 / group.total as f64));
    let finding = |title, text| {
        Finding::new(title, text, link(group, PATH)).costing(share).with("name", &**name).with("time", *own)
    };
    if study.variants.all().all(|(_, sums)| sums.parents == 0) {
        return Some(
            finding(format!("{root} takes the most time."), format!("{whole} There are no spans below the root."))
                .advising(ADD_SPANS),
        );
    }
    let mut text = format!("{whole} {} is {} of the critical path.", quoted(name), part(*own));
    let (kind, subject, sums, has_others) = study.variants.main(*label)?;
    let subject = subject_words(context, subject);
    if has_others {
        let kind = SpanKind::NAMED[kind as usize].1;
        text += &format!(" Of that, {} is in {kind} spans{subject}.", sum(group.mean(sums.on_path)));
    } else if kind == SpanKind::Client && !subject.is_empty() {
        text += &format!(" It asks{subject}.");
    }
    let partly = format!(
        " Only {} of these {} have a span of what they call, as under sampling, so this time may be the callee's.",
        grouped(sums.parents as i64),
        counted(sums.spans, "call")
    );
    text += match kind {
        SpanKind::Client if 2 * sums.parents > sums.spans => {
            " That time passes between the client's span and the server's, as on the network or in a queue."
        }
        SpanKind::Client if sums.parents > 0 => &partly,
        SpanKind::Client => " That is the whole call, since the trace has no span of what it calls.",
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
    let is_untraced = kind != SpanKind::Client && 2 * sums.parents > sums.spans && share >= 0.5;
    Some(finding(title, text).advising(if is_untraced { ADD_SPANS } else { START_HERE }))
}

fn larger_than_repeats(context: Context<'_>, group: &Group) -> Option<Finding> {
    let study = group.study(context);
    let (repeat, (label, largest)) = (costly_repeat(context, group, study)?, study.path.first()?);
    largest_part(context, group).filter(|_| *label != repeat.label && *largest > repeat.time).map(Finding::warning)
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
    if trace.problems.count("skewed_span") > 0 && has_skew(trace, group.median_request(trace)) {
        finding.text += " The clocks of some services seem to disagree, which the path corrects.";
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
    let is_usual = |it: &Nanos| (it.0 as f64) < MIN_UNEXPLAINED_FACTOR * group.quantiles.median.0 as f64;
    let outliers = group.lengths.len() - group.lengths.partition_point(is_usual);
    let unexplained = format!(
        " {outliers} of the requests take at least {MIN_UNEXPLAINED_FACTOR} times as long as the median, and no rule finds the cause."
    );
    finding.text += match group.slow_and_typical()[0].len() {
        MIN_SLOW.. if outliers >= MIN_SLOW => &unexplained,
        MIN_SLOW.. => " No attribute, period or span sets the slow requests apart.",
        _ if group.requests.len() == 1 => "",
        _ => " These are too few requests to judge the slowest ones.",
    };
    let groups = requests::groups(context);
    if let unjudged @ 1.. = groups.len() - judged(context, &groups).len() {
        finding.text += &format!(" The rules pass over {}.", counted(unjudged as u64, "other endpoint"));
    }
    Some(finding)
}

/// Whether the path moves some span by much. On a busy machine, a server's span often ends just after its client's.
fn has_skew(trace: &Trace, request: &Request) -> bool {
    let root = trace.spans.get(request.root());
    trace.spans.rows(request.rows.clone()).any(|(id, span)| {
        let moved = root.start + trace.requests.member(id.index()).on_path.start - span.start;
        moved.0.abs() as f64 >= MIN_SKEW_SHARE * root.duration.0 as f64
    })
}
