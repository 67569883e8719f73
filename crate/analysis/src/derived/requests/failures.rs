//! The calls of a request that fail.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, NameId, Nanos, Request, Span, SpanFacts, SpanId, SpanKind, Trace};

/// The name and the subject of a client span.
pub type Call = (LabelId, NameId);

/// The client spans of a request.
pub fn clients<'a>(
    trace: &'a Trace,
    request: &Request,
) -> impl Iterator<Item = (SpanId, &'a Span, &'a SpanFacts)> + use<'a> {
    let spans = trace.spans.rows(request.rows.clone());
    spans
        .map(|(id, span)| (id, span, &trace.requests.member(id.index()).facts))
        .filter(|it| it.2.kind == SpanKind::Client)
}

/// The failed call that took longest, with its duration.
pub fn longest(trace: &Trace, request: &Request) -> Option<(Call, Nanos)> {
    let failed = clients(trace, request).filter(|it| it.2.is_error);
    failed.map(|(_, span, facts)| ((span.label, facts.subject), span.duration)).max_by_key(|it| it.1)
}

/// The first call that starts after a like call has failed.
pub fn retried(trace: &Trace, request: &Request) -> Option<Call> {
    let mut first_failures = FxHashMap::default();
    clients(trace, request).find_map(|(id, span, facts)| {
        let call = (span.label, facts.subject);
        if facts.is_error {
            first_failures.entry(call).or_insert((id, span.end()));
        }
        first_failures.get(&call).filter(|&&(failed, end)| failed != id && end <= span.start).map(|_| call)
    })
}
