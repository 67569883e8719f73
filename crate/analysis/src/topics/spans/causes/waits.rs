//! Does one wait explain the wall clock?

use tracedrop_report::{Finding, counted};

use super::program::lasting;
use super::repeats::MAX_MEAN;
use super::{ALONE, Program};
use crate::Context;
use crate::derived::call_sites::Site;
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::wording::percent;

const MIN_SHARE: f64 = 0.4;
const MIN_TOTAL: f64 = 250e6;
/// Other loops that sleep may keep a pace.
const POLLING: &str = "wait await poll until ready retry retries backoff";

pub const WAITING: Rule = Rule::new("threads.waiting", Severity::ByCost, waiting)
    .fires_when(|| {
        format!(
            "The waits at one call site take {} and {} of the range, while no other thread is active. The waits last \
             {} on average, or they are sleeps in a function whose name speaks of polling or retrying. A span of an \
             unknown producer is a wait if its name has a word such as wait, sleep or barrier.",
            lasting(MIN_TOTAL),
            percent(MIN_SHARE),
            lasting(MAX_MEAN)
        )
    })
    .advising(&[
        "Find out what this call waits for. Shorten the sleep or the timeout, wait for an event instead of polling, \
         or do other work meanwhile.",
    ])
    .replacing(&["threads.off_cpu", "threads.low_parallelism", "spans.start_up", "spans.slowdown"]);

/// The time for which a site waits, per thread that waits there.
fn waited(site: &Site) -> f64 {
    site.time(Activity::Blocked)
        + (site.time(Activity::Idle) + site.time(Activity::Lock) - site.loop_idle) / site.threads.max(1) as f64
}

fn waiting(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let is_alone = |site: &Site| {
        let others = program.at_once_during(
            context,
            if site.sample.is_empty() { std::slice::from_ref(&site.longest.1) } else { &site.sample },
        );
        others + 1.0 - site.active() / site.total < ALONE
    };
    let is_polling = |site: &Site| {
        let mut names =
            program.callers(site).into_iter().take(2).chain([site.callee]).map(|function| program.name(function));
        has_word(program.name(site.callee), "sleep backoff") && names.any(|name| has_word(name, POLLING))
    };
    let is_cause = |site: &&Site| {
        waited(site) >= MIN_TOTAL
            && program.share(waited(site)) >= MIN_SHARE
            && !(program.is_library(site) && site.caller.is_none())
            && !has_word(program.name(site.callee), "idle park")
            && (site.mean() >= MAX_MEAN || is_polling(site))
            && is_alone(site)
    };
    // A thread that joins a sleeping thread is not the cause.
    let causes = program.large(MIN_SHARE).into_iter().filter(is_cause);
    let site = causes.max_by(|a, b| {
        (a.active(), waited(a)).partial_cmp(&(b.active(), waited(b))).unwrap_or(std::cmp::Ordering::Equal)
    })?;
    let (time, share) = (site.own() - site.time(Activity::Work), program.share(waited(site)).min(1.0));
    let waits = match site.count {
        1 => format!("One wait of {}", lasting(time)),
        count => format!(
            "The sum of {} is {}, and the longest lasts {}. Each",
            counted(count as u64, "wait"),
            lasting(time),
            lasting(site.longest.0.0 as f64)
        ),
    };
    let text = format!(
        "All threads are idle or waiting for {} of {}. {waits} is in {}.",
        percent(share),
        program.whole(),
        program.place(site)
    );
    let title = format!("The program waits in {}.", program.brief(program.owner(site)));
    Some(program.finding(site, title, text).warning().costing(share).with("waited", time as i128).with("share", share))
}
