//! Finds a client that does not use its connections again.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallKind, NameId, Ordered};

use super::super::events;
use super::{place, storms};
use crate::Context;
use crate::derived::CallTotals;
use crate::rule::{Rule, Severity};
use crate::wording::sum;

const MIN_CONNECTIONS: u64 = 100;
/// A handshake of TLS or of a database takes a few answers before the first request.
const MAX_ANSWERS_PER_CONNECTION: u64 = 4;
/// A connection takes calls such as socket, setsockopt, connect, poll, getsockopt and close.
const CALLS_PER_CONNECTION: u64 = 6;

pub const RULE: Rule = Rule::new("calls.reconnects", Severity::ByCost, reconnects)
    .fires_when(|| {
        format!(
            "The program opens at least {MIN_CONNECTIONS} TCP connections to one server, and reads at most \
             {MAX_ANSWERS_PER_CONNECTION} answers per connection. The finding does not warn."
        )
    })
    .advising(&["Keep connections open and use them again, as with HTTP keep-alive or a connection pool. That matters most over TLS or a real network."])
    .replacing(&["io.top_writer", "io.top_reader"]);

fn reconnects(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let answers = trace
        .io
        .iter()
        .flat_map(|log| log.answers.iter().filter(|it| !log.has_times || context.range.contains(it.time)));
    let answers: Vec<_> = answers.map(|it| (it.server, it.is_first)).ordered_by_key(|it| it.0).collect();
    let of_server = |all: &[(NameId, bool)]| (all.iter().filter(|it| it.1).count() as u64, all.len() as u64, all[0].0);
    let servers = answers.chunk_by(|a, b| a.0 == b.0).map(of_server);
    let (count, answers, server) =
        servers.filter(|it| it.0 >= MIN_CONNECTIONS && it.1 <= MAX_ANSWERS_PER_CONNECTION * it.0).max()?;
    let mut text = format!(
        "The program opens {}{}, and reads only {} on them, counting those of any handshakes.",
        counted(count, "connection"),
        place(trace, "to", server),
        counted(answers, "answer")
    );
    let totals = CallTotals::of(context);
    let waits = totals.sums.iter().filter(|it| (it.kind, it.target) == (CallKind::Connect, server));
    let waited: i128 = waits.map(|it| it.time).sum();
    if waited > 0 {
        text += &format!(" Connecting takes at least {}.", sum(waited));
    }
    let title = "The program keeps opening new connections.";
    let cost = storms::cost(context, count * CALLS_PER_CONNECTION) + context.share(waited);
    let finding = Finding::new(title, text, Link::to_section(events::SECTION.id)).costing(cost);
    Some(finding.with("count", count).with("target", &trace.names[server]))
}
