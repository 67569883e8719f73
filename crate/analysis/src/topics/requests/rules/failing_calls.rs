//! Does a call fail in most requests, although the requests succeed? Then no other requests are left to compare with.

use rustc_hash::FxHashMap;
use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::{Nanos, Request, Span, SpanFacts, Trace};

use super::super::tables::ERRORS;
use super::{link, of_judged, rule, subject_words};
use crate::Context;
use crate::derived::requests::failures::{self, Call};
use crate::derived::requests::{Group, has_failed};
use crate::rule::{Rule, Severity};
use crate::stats::Quantiles;
use crate::wording::{percent, quoted, sum, time};

const MIN_REQUESTS: usize = 5;
const MIN_SHARE: f64 = 0.5;
/// The caller gets no answer, however quickly the call fails.
const LEAST_COST: f64 = 0.05;

const ADVICE: [&str; 2] = [
    "Open one of these requests, and find out why the call fails and what its caller does instead.",
    "Find out why the call takes so long. The span of its server, if that is traced, goes on after the timeout.",
];

pub const RULE: Rule = rule("requests.failing_call", Severity::ByCost, |context| of_judged(context, failing_call))
    .fires_when(|| {
        format!(
            "One call fails in at least {MIN_REQUESTS} requests that succeed, and in {} of the endpoint's requests. Answers such \
             as HTTP's 404 and gRPC's NOT_FOUND are left out.",
            percent(MIN_SHARE)
        )
    })
    .advising(&ADVICE);

/// These are gRPC's INVALID_ARGUMENT, NOT_FOUND, ALREADY_EXISTS, FAILED_PRECONDITION and OUT_OF_RANGE.
const GRPC_ANSWERS: [&str; 5] = ["3", "5", "6", "9", "11"];

/// A client marks any status from 400 on as an error, although most of those are ordinary answers.
fn is_answer(trace: &Trace, facts: &SpanFacts) -> bool {
    trace.requests.attributes[facts.attributes as usize].iter().any(|&(key, value)| {
        let (key, status) = (&trace.names[key], value.text().map_or("", |text| &trace.names[text]));
        let is_http_answer = status.len() == 3 && status.starts_with('4') && !matches!(status, "408" | "429");
        key.ends_with("status_code") && (is_http_answer || (key.contains("grpc") && GRPC_ANSWERS.contains(&status)))
    })
}

/// How one call fails in one request.
struct Failure {
    /// That of the first failed attempt.
    duration: Nanos,
    /// The time from the start of each failed attempt to the start of the next attempt, or else to its own end.
    lost: i128,
    is_retried: bool,
}

/// The request's first call that fails.
fn first_failure(trace: &Trace, request: &Request) -> Option<(Call, Failure)> {
    let has_failed = |facts: &SpanFacts| facts.is_error && !is_answer(trace, facts);
    let mut calls = failures::clients(trace, request).skip_while(|it| !has_failed(it.2)).peekable();
    let &(_, first, facts) = calls.peek()?;
    let call = (first.label, facts.subject);
    let mut failure = Failure { duration: first.duration, lost: 0, is_retried: false };
    let is_alike = |it: &(_, &Span, &SpanFacts)| (it.1.label, it.2.subject) == call;
    while let Some((_, attempt, _)) = calls.find(|it| is_alike(it) && has_failed(it.2)) {
        // A like call after other calls is a new call, and the time between them is not lost.
        let retry = calls.peek().filter(|it| is_alike(it)).map(|it| it.1.start).filter(|&start| start >= attempt.end());
        failure.lost += i128::from((retry.unwrap_or(attempt.end()) - attempt.start).0);
        failure.is_retried |= retry.is_some();
    }
    Some((call, failure))
}

fn failing_call(context: Context<'_>, group: &Group) -> Option<Finding> {
    let (trace, mut calls) = (context.trace, FxHashMap::<Call, Vec<_>>::default());
    // The rules on cohorts say more, since they compare with the requests in which nothing fails.
    if matches!(super::cohorts::feature(context, group), Some(feature) if feature.is_failure()) {
        return None;
    }
    for (_, request) in group.in_table_order(trace).filter(|(_, request)| !has_failed(trace, request)) {
        if let Some((call, failure)) = first_failure(trace, request) {
            calls.entry(call).or_default().push(failure);
        }
    }
    let ((label, subject), failed) = calls.into_iter().max_by_key(|(call, failed)| (failed.len(), *call))?;
    if failed.len() < MIN_REQUESTS || (failed.len() as f64) < MIN_SHARE * group.requests.len() as f64 {
        return None;
    }
    let lost: i128 = failed.iter().map(|it| it.lost).sum();
    // Calls that fail in parallel cannot take more than the whole request.
    let lost = lost.min(group.total);
    let (share, retried) = (lost as f64 / group.total.max(1) as f64, failed.iter().filter(|it| it.is_retried).count());
    let durations = Quantiles::of(&mut failed.iter().map(|it| it.duration).collect::<Vec<_>>())?;
    let is_timeout = durations.are_regular() && 2 * durations.median.0 >= group.quantiles.median.0;
    let call = trace.name_of(label);
    let mut text = format!(
        "In {} of these {} of {}, the call {}{} fails, although the request succeeds.",
        grouped(failed.len() as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(&group.name),
        quoted(call),
        subject_words(context, subject)
    );
    let (title, what) = if 2 * retried > failed.len() {
        ("Most requests retry a call that fails.", "The failed attempts and the pauses after them take")
    } else if is_timeout {
        text += &format!(" The call usually fails after {}, which suggests a timeout.", time(durations.median));
        ("Most requests wait for a call that times out.", "The failed call takes")
    } else {
        ("A call fails in most requests.", "The failed call takes")
    };
    let (mean, whole) = (sum(group.mean(lost)), sum(group.mean(group.total)));
    text += &format!(" {what} {mean} of a mean request of {whole} ({}).", percent(share));
    let finding = Finding::new(title, text, link(group, ERRORS)).warning().costing(share.max(LEAST_COST));
    Some(
        finding
            .advising(ADVICE[usize::from(is_timeout)])
            .with("call", call)
            .with("requests", failed.len())
            .with("time", lost),
    )
}
