//! The all-clear, which says where the time goes.

use tracedrop_report::{Finding, Unit, counted};

use super::gaps::longest_gap;
use super::program::lasting;
use super::{ALONE, MIN_OVERLAP, Program, locks, long_step};
use crate::Context;
use crate::blocks::links;
use crate::derived::call_sites::Site;
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, time};

/// With less than this, there is nothing to check.
const MIN_SPANS: u32 = 5;
const MIN_RANGE: f64 = 1e6;
/// A site with this share of the range is named in the title.
const MIN_DOMINANT_SHARE: f64 = 0.6;
/// The second site is named from this share of the work.
const MIN_SECOND_SHARE: f64 = 0.15;
/// Shorter imports are not named as the largest cost.
const MIN_IMPORTS: f64 = 250e6;
const MIN_REPEATS: usize = 20;
/// A pool whose threads each wait this often has tasks in a queue.
const MIN_PER_THREAD: usize = 10;
const MIN_IDLE_SHARE: f64 = 0.4;
/// During a sleep in the background, so many threads are active on average. The sleeping thread is one of them.
const MIN_BESIDE_SLEEP: f64 = 1.8;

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
        // With `python -m`, the whole program may lie inside one library call, which says nothing.
        && program.hottest().is_some_and(|site| !program.name(site.callee).contains("runpy"))
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let program = &Program::any(context).filter(can_judge)?;
    // The trace may be unable to show whether the threads take turns.
    if locks::gil(context).is_some() {
        return None;
    }
    let work = program.all().iter().map(|site| site.time(Activity::Work)).sum();
    let weight = |site: &Site| {
        // Every Python program imports, so brief imports say little about it.
        let is_brief_import = program.is_import(site) && site.active() < MIN_IMPORTS;
        if is_brief_import || is_background_sleep(program, site, work) { f64::MIN_POSITIVE } else { site.active() }
    };
    let site = program.top(&weight)?;
    let (share, is_wait) = (program.share_of_work(site.active()), site.time(Activity::Blocked) > site.active() / 2.0);
    let mut text = idle_time(program).unwrap_or_default() + &most_time(program, site, is_wait);
    let second = program.top(&|other: &Site| if std::ptr::eq(other, site) { 0.0 } else { weight(other) });
    if let Some(second) = second.filter(|second| program.share_of_work(weight(second)) >= MIN_SECOND_SHARE) {
        let caller = second
            .caller
            .filter(|_| program.is_library(second) || program.calls[second.callee] as usize > second.count);
        let caller = caller.map(|caller| format!(" in {}", quoted(program.name(caller)))).unwrap_or_default();
        text += &format!(" Next is {}{caller}, with {}.", program.callee(second), lasting(second.active()));
    }
    let (at_once, is_threaded) = (program.share(program.active()), program.threads.len() > 1);
    if at_once >= MIN_OVERLAP {
        let (tasks, what) = (
            if is_wait { "waits" } else { "tasks" },
            if is_threaded { "threads are active" } else { "spans are open" },
        );
        text += &format!(" The {tasks} overlap: {} {what} at once on average.", Unit::Number.format(at_once));
    }
    let is_dominant = program.share(site.active()) >= MIN_DOMINANT_SHARE && at_once < MIN_OVERLAP;
    let is_repeated = is_dominant && site.count >= MIN_REPEATS;
    if is_wait && is_threaded && at_once >= MIN_OVERLAP && site.count >= MIN_REPEATS.max(MIN_PER_THREAD * site.threads)
    {
        text += " If these waits do not depend on each other, more threads would overlap more of them.";
    }
    if is_repeated && is_wait && at_once < ALONE {
        text += " The waits come one at a time.";
    }
    text += &checked(context, is_threaded, is_repeated);
    let title = if is_dominant {
        let owner = if program.is_import(site) { program.callee(site) } else { program.brief(program.owner(site)) };
        format!(
            "{owner} {} most of the time, and nothing else stands out.",
            if is_wait { "waits for" } else { "takes" }
        )
    } else {
        "The run looks healthy.".to_owned()
    };
    let mut finding = program.finding(site, title, text).with("self", site.active() as i128).with("share", share);
    // The detail of a name says more than its row does, and has the same figures if the name has one site.
    let has_one_site = program.calls[site.callee] as usize == site.count && site.own() == site.active();
    if has_one_site && !program.functions.is_python && program.about_longest(site).is_none() {
        finding.link = program.link_to(site.longest.1).choosing(links::SPAN, "");
    }
    Some(finding)
}

/// A thread that sleeps while another works, as a heartbeat does, holds nothing up. `work` is that of all sites.
fn is_background_sleep(program: &Program<'_>, site: &Site, work: f64) -> bool {
    let sleep = site.time(Activity::Blocked);
    (site.threads == 1 && sleep > site.active() / 2.0 && work > sleep / 2.0)
        && has_word(program.name(site.callee), "sleep")
        && program.at_once_during(program.context, &site.sample) >= MIN_BESIDE_SLEEP
}

/// What the rules have checked. The trace cannot tell whether many calls that take most of the time are all needed.
fn checked(context: Context<'_>, is_threaded: bool, is_repeated: bool) -> String {
    if Program::of(context).is_none() {
        let (time, share) = (lasting(long_step::MIN_TIME), percent(long_step::MIN_SHARE));
        return format!(
            " Nothing else stands out: linking aside, no single step takes both {time} and {share} of the time."
        );
    }
    format!(
        " Nothing else stands out: there is no sign of {}{}a long stall, a costly warm-up or a slowdown.",
        if is_threaded { "lock contention, a straggler, " } else { "" },
        if is_repeated { "" } else { "costly N+1 calls, " },
    )
}

/// A sentence on the time in which no thread is active, if that is most of the time.
fn idle_time(program: &Program<'_>) -> Option<String> {
    let idle =
        program.at_once.iter().map(|threads| (1.0 - threads).max(0.0)).sum::<f64>() / program.at_once.len() as f64;
    if idle < MIN_IDLE_SHARE {
        return None;
    }
    let wait = program.top(&|site| site.own() - site.active()).filter(|site| program.share(site.own()) >= idle / 2.0);
    let reason = match wait {
        Some(site) if site.loop_idle > site.own() / 2.0 => {
            let is_coroutine = |site: &Site| site.is_in_loop && !program.is_library(site);
            let busiest = program.top(&|site| if is_coroutine(site) { site.count as f64 } else { 0.0 });
            let such_as = busiest.map(|site| format!(", such as {}", program.callee(site))).unwrap_or_default();
            format!("The event loop waits for its tasks{such_as}. ")
        }
        Some(site) => format!("Most of the waiting is in {}. ", program.place(site)),
        None => match longest_gap(program) {
            Some(gap) => {
                format!("The longest gap that no span covers lasts {}{}. ", time(gap.range.length()), gap.place)
            }
            None => String::new(),
        },
    };
    Some(format!("All threads are idle or waiting for {} of {}. {reason}", percent(idle), program.whole()))
}

fn most_time(program: &Program<'_>, site: &Site, is_wait: bool) -> String {
    let exception = match program.hottest().filter(|other| other.active() > site.active()) {
        Some(other) if program.is_import(other) => ", not counting imports",
        Some(_) => ", not counting a sleep in the background",
        None => "",
    };
    let mut text = format!(
        "{} takes the most time{exception}: {}{} in {}, {} of {}.",
        program.callee(site),
        lasting(site.active()),
        // The time of a call into a library includes that library's inner calls.
        if is_wait {
            " of waiting"
        } else if program.is_library(site) {
            " of active time"
        } else {
            " of self time"
        },
        counted(site.spans() as u64, "span"),
        percent(program.share_of_work(site.active())),
        program.context.analyzer.options.whole(),
    );
    if site.has_callees && !program.functions.is_python {
        text += " No child span covers that time.";
    }
    if let Some(origin) = program.origin(site) {
        let has_other_callers = program.calls[site.callee] as usize > site.count;
        text +=
            &format!(" {} {origin}.", if has_other_callers { "That counts only the spans that are" } else { "It is" });
    }
    if let Some(about) = program.about_longest(site) {
        text += &match site.count {
            1 => format!(" That span is {about}."),
            _ => format!(" The longest is {about}, with {}.", lasting(site.longest.0.0 as f64)),
        };
    }
    text
}
