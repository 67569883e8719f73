//! The all-clear, which says where the time goes.

use tracedrop_report::{Finding, Unit, counted};

use super::Program;
use super::program::lasting;
use crate::Context;
use crate::derived::call_sites::Site;
use crate::producers::Activity;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted};

/// With less than this, there is nothing to check.
const MIN_SPANS: u32 = 5;
const MIN_RANGE: f64 = 1e6;
/// A site with this share of the work is named in the title.
const MIN_DOMINANT_SHARE: f64 = 0.6;
/// The second site is named from this share of the work.
const MIN_SECOND_SHARE: f64 = 0.15;

pub const HEALTHY: Rule = Rule::new("spans.healthy", Severity::AllClear, healthy)
    .fires_when(|| {
        format!(
            "No rule warns, and the range has {MIN_SPANS} spans and lasts {}. The trace is of viztracer, go build, \
             CMake or an unknown producer, has no scheduler events, and its spans are neither filtered nor regrouped.",
            lasting(MIN_RANGE)
        )
    })
    .advising(&["To make the run faster, start with the call that takes the most time."]);

/// Whether these rules say where the time goes, be it in a warning or in the all-clear.
pub fn can_judge(program: &Program<'_>) -> bool {
    program.calls.iter().sum::<u32>() >= MIN_SPANS
        && program.context.range.length().0 as f64 >= MIN_RANGE
        && program.hottest().is_some()
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let program = &Program::any(context).filter(can_judge)?;
    let site = program.hottest()?;
    let (share, is_wait) = (program.share_of_work(site.active()), site.time(Activity::Blocked) > site.active() / 2.0);
    let mut text = format!(
        "{} takes the most time: {} of {} in {}, {} of all work.",
        program.subject(site),
        lasting(site.active()),
        if is_wait { "waiting" } else { "self time" },
        counted(site.count as u64, "span"),
        percent(share),
    );
    if let Some(about) = program.about_longest(site).filter(|_| site.count > 1) {
        text += &format!(" The longest is {about}, with {}.", lasting(site.longest.0.0 as f64));
    }
    let second = program.top(&|other: &Site| if std::ptr::eq(other, site) { 0.0 } else { other.active() });
    if let Some(second) = second.filter(|second| program.share_of_work(second.active()) >= MIN_SECOND_SHARE) {
        let caller = second.caller.filter(|_| program.is_library(second) || second.callee == site.callee);
        let caller = caller.map(|caller| format!(" in {}", quoted(program.name(caller)))).unwrap_or_default();
        text += &format!(" Next is {}{caller}, with {}.", program.callee(second), lasting(second.active()));
    }
    let (at_once, is_threaded) = (program.share(program.active()), program.threads.len() > 1);
    if at_once >= 1.5 {
        let what = if is_threaded { "threads are active" } else { "spans are open" };
        text += &format!(
            " The {} overlap: {} {what} at once on average.",
            if is_wait { "waits" } else { "tasks" },
            Unit::Number.format(at_once)
        );
    } else if at_once < 0.5 {
        text = format!("All threads are idle or waiting for {} of {}. {text}", percent(1.0 - at_once), program.whole());
    }
    let is_program = context.producers()[0].records_programs();
    if is_program {
        let threads = if is_threaded { "lock contention, a straggler, " } else { "" };
        text += &format!(
            " Nothing else stands out: there is no sign of {threads}a stall, a warm-up, a slowdown or N+1 calls."
        );
    }
    let title = if !is_program || share >= MIN_DOMINANT_SHARE && !is_wait && (0.5..1.5).contains(&at_once) {
        format!("No fault shows, and {} takes the most time.", program.brief(program.owner(site)))
    } else {
        "The run looks healthy.".to_owned()
    };
    Some(program.finding(site, title, text).with("self", site.active() as i128).with("share", share))
}
