//! Do threads or goroutines pile up in one place?

use tracedrop_report::Finding;
use tracedrop_trace::MeasureKind;

use super::super::hot_spot::{HotSpot, hot_spots};
use super::super::sentences::whole;
use super::{MOST, chart, of_kind, on_function};
use crate::Context;
use crate::blocks::samples::noun;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

pub const MIN_STUCK_THREADS: i128 = 100;
/// A function of a library needs this many times as many threads.
const LIBRARY_PILE_FACTOR: i128 = 10;
/// A leaked connection leaves several threads behind, such as a reader and a writer.
const MAX_STUCK_PLACES: usize = 4;
/// Twice what Go's HTTP client keeps open by default.
const MAX_IDLE_CONNECTIONS: i128 = 200;
const MIN_NAMED_THREADS: i128 = 20;

pub const RULE: Rule = Rule::new("profile.stuck_threads", Severity::ByCost, stuck_threads)
        .fires_when(|| format!(
            "The profile lists threads or goroutines. It is a warning if up to {MAX_STUCK_PLACES} functions have {MIN_STUCK_THREADS} of them each, and together {} of all. \
             A thread without any of the program's functions counts for its first function, which needs {LIBRARY_PILE_FACTOR} times as many threads. \
             That factor does not apply if Go's HTTP client has over {} open connections.",
            percent(MOST), MAX_IDLE_CONNECTIONS
        ))
        .advising(&["Take another profile later. If the number grows, give these waits a timeout or a context that ends them."])
        .showing(chart);

fn stuck_threads(context: Context<'_>) -> Option<Finding> {
    let all = of_kind(context, &[MeasureKind::Threads])?;
    let spots = hot_spots(&all, MAX_STUCK_PLACES);
    let is_client = |it: &&HotSpot| all.name(it.function).ends_with("persistConn).readLoop");
    let is_sender = |it: &&HotSpot| it.callee.is_some_and(|it| all.name(it.0).starts_with("runtime.chansend"));
    let has_clients = spots.iter().filter(is_client).any(|it| it.charged > MAX_IDLE_CONNECTIONS);
    // A server has a thread or two for each open connection.
    let is_pile = |it: &&HotSpot| {
        it.charged
            >= MIN_STUCK_THREADS * if all.tree.is_own(it.function) || has_clients { 1 } else { LIBRARY_PILE_FACTOR }
    };
    let piles = spots.iter().filter(is_pile);
    let of_client = piles.clone().find(is_client);
    // Idle workers wait to receive, but nothing healthy waits to send for long.
    let spot = of_client.or(piles.clone().find(is_sender)).or(piles.clone().next()).or(spots.first())?;
    let (name, share, threads) =
        (quoted(all.name(spot.function)), ratio(spot.charged, all.weight()), noun(context, all.measure));
    let place = match spot.callee.map(|(callee, _)| all.name(callee)) {
        Some(callee) if callee.starts_with("runtime.chanrecv") => ", blocked on a channel receive".to_owned(),
        Some(callee) if callee.starts_with("runtime.chansend") => ", blocked on a channel send".to_owned(),
        callee => callee.map_or(String::new(), |callee| format!(", inside {}", quoted(callee))),
    };
    let is_many = ratio(piles.clone().map(|it| it.charged).sum(), all.weight()) >= MOST;
    let mut text = format!("{} of {} are in {name}{place}.", all.format(spot.charged), whole(&all, ""));
    for other in piles.filter(|it| it.function != spot.function) {
        text += &format!(" Another {} are in {}.", all.format(other.charged), quoted(all.name(other.function)));
    }
    let title = if is_many {
        text += match of_client.is_some() {
            true => {
                " Each readLoop is an open connection of an HTTP client. Unless so many requests are under way, the bodies of responses are not closed."
            }
            false if place.contains("receive") => {
                " So many in one place suggest a leak, unless they are a pool of idle workers."
            }
            false => " So many in one place suggest a leak.",
        };
        format!("Many {threads} are stuck in {name}.")
    } else if spot.charged >= MIN_STUCK_THREADS || (share >= MOST && spot.charged >= MIN_NAMED_THREADS) {
        format!("The largest group of {threads} is in {name}.")
    } else {
        format!("No pile of {threads} has built up.")
    };
    let cost = if spot.charged >= MIN_STUCK_THREADS { share } else { 0.0 };
    Some(on_function(&all, spot, title, text).with("share", share).costing(cost).warning_if(is_many))
}
