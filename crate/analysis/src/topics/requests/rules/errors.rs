//! Where do the errors of failed requests begin?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::SpanKind;

use super::super::tables;
use super::{link, rule, subject_words};
use crate::Context;
use crate::derived::requests;
use crate::rule::{Rule, Severity};
use crate::wording::quoted;

/// A failure matters however seldom it happens, so it costs at least this much.
const COST_OF_FAILURES: f64 = 0.05;

pub const ERRORS: Rule = rule("requests.errors", Severity::ByCost, errors)
        .fires_when(|| "The root span of a request has an error. The finding names the span at which most such errors begin.".to_owned())
        .advising(&["Open one of these requests, and read the status message and the attributes of the span at which its error begins."]);

fn errors(context: Context<'_>) -> Option<Finding> {
    let (trace, groups) = (context.trace, requests::groups(context));
    let group = groups.iter().rev().max_by_key(|group| group.failed).filter(|group| group.failed > 0)?;
    let origin = *tables::origins(context, &mut group.requests.iter().copied()).first()?;
    let (name, share) = (trace.name_of(origin.label), group.failed as f64 / group.requests.len() as f64);
    let subject = subject_words(context, trace.requests.member(origin.span.index()).facts.subject);
    let text = format!(
        "{} of these {} of {} failed. In the failed requests, {} at {}{}.{}",
        grouped(group.failed as i64),
        counted(group.requests.len() as u64, "request"),
        quoted(&group.name),
        if origin.fatal == 1 {
            "1 error begins".to_owned()
        } else {
            format!("{} errors begin", grouped(origin.fatal as i64))
        },
        quoted(name),
        if subject.is_empty() { subject } else { format!(", such as the span{subject}") },
        match (tables::message(context, &origin), origin.kind) {
            (Some(message), _) => format!(" One of them says {}.", quoted(message)),
            (None, SpanKind::Client) =>
                " That is a client's span, which suggests a timeout, a refusal or a server that is not traced."
                    .to_owned(),
            (None, _) => String::new(),
        }
    );
    let finding = Finding::new(format!("Requests fail in {}.", quoted(name)), text, link(group, tables::ERRORS));
    Some(
        finding
            .warning()
            .costing(COST_OF_FAILURES + share)
            .with("span", name)
            .with("failed", group.failed)
            .with("endpoint", &*group.name),
    )
}
