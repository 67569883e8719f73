//! Does Python's event loop get to overlap its tasks?

use tracedrop_report::{Finding, counted};

use super::program::{calls, lasting};
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::derived::call_sites::Site;
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::wording::percent;

const MIN_BLOCKED_SHARE: f64 = 0.3;
const MIN_IDLE_SHARE: f64 = 0.5;
const MIN_RESUMPTIONS: usize = 20;
/// `asyncio.run` makes this many tasks itself: one for the program and two to shut down.
const OWN_TASKS: u32 = 3;

pub const BLOCKED: Rule = Rule::new("spans.blocked_loop", Severity::ByCost, blocked)
    .fires_when(|| {
        format!(
            "Call sites under asyncio's event loop block for {} of the range, as a mean over the loops. Work counts too if the program has \
             several tasks and the calls last {} on average.",
            percent(MIN_BLOCKED_SHARE),
            lasting(MIN_DELAY)
        )
    })
    .advising(&["Await an asynchronous version of this call, or move the call to a thread with asyncio.to_thread."])
    .replacing(&["threads.waiting", "spans.many_calls", "spans.uneven", "spans.start_up"]);

pub const SERIAL_AWAITS: Rule = Rule::new("spans.serial_awaits", Severity::ByCost, serial_awaits)
    .fires_when(|| {
        format!(
            "The event loop of asyncio is idle for {} of the range, the program makes no task of its own, and a \
             coroutine that another awaits starts or resumes {MIN_RESUMPTIONS} times.",
            percent(MIN_IDLE_SHARE)
        )
    })
    .advising(&["If the calls do not depend on each other, start them together with asyncio.gather or a TaskGroup."]);

fn tasks(program: &Program<'_>) -> u32 {
    let counts = program.functions.all.iter().zip(&program.calls);
    counts.filter(|(function, _)| function.name.contains("create_task (base_events.py")).map(|it| it.1).sum()
}

/// The tasks that run in a range were mostly made before it.
fn tasks_in_trace(context: Context<'_>) -> usize {
    let trace = context.trace;
    let creates = |name: &str| name.contains("create_task (") && name.contains("base_events.py");
    let creates: Vec<_> = trace.labels.all().iter().map(|label| creates(&trace.names[label.name])).collect();
    let spans = trace.spans.rows(0..if creates.contains(&true) { trace.spans.len() } else { 0 });
    spans.filter(|(_, span)| creates[span.label.index()]).take(OWN_TASKS as usize + 1).count()
}

fn blocked(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context).filter(|program| program.functions.is_python)?;
    let has_tasks = tasks(program) > OWN_TASKS || (!context.is_whole() && tasks_in_trace(context) > OWN_TASKS as usize);
    let in_all_loops = |site: &Site| match site.is_in_loop {
        true if has_tasks && site.mean() >= MIN_DELAY => site.own(),
        true => site.time(Activity::Blocked),
        false => 0.0,
    };
    // Each process or thread has a loop of its own.
    let loops =
        program.all().iter().filter(|site| in_all_loops(site) >= MIN_DELAY).map(|site| site.threads.max(1)).max()?;
    let time = |site: &Site| Some(in_all_loops(site) / loops as f64).filter(|&it| it >= MIN_DELAY).unwrap_or(0.0);
    let all: f64 = program.all().iter().map(time).sum();
    let site = program.top(&time).filter(|_| program.share(all) >= MIN_BLOCKED_SHARE)?;
    let share = program.share(time(site)).min(1.0);
    let mut text = format!(
        "{} blocks the event loop for {} in {}, {} of {}. No other task can run meanwhile.",
        program.subject(site),
        lasting(time(site)),
        calls(site.count / loops),
        percent(share),
        program.whole()
    );
    if let Some(next) = program.top(&|other| if std::ptr::eq(other, site) { 0.0 } else { time(other) }) {
        let next = program.brief(program.owner(next));
        text += &format!(" With other calls, such as those in {next}, the loop is blocked for {}.", lasting(all));
    }
    if loops > 1 {
        text += &format!(" These figures are the means of {loops} loops.");
    }
    let title = format!("{} blocks the event loop.", program.brief(program.owner(site)));
    Some(
        program
            .finding(site, title, text)
            .warning()
            .costing(program.share(all).min(1.0))
            .with("blocked", time(site) as i128),
    )
}

fn serial_awaits(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let idle = program.top(&|site| site.loop_idle)?.loop_idle;
    // A coroutine that awaits the library gets a span each time that it resumes.
    let is_awaiting = |site: &Site| {
        site.is_in_loop
            && program.is_library(site)
            && has_word(
                program.name(site.callee),
                "sleep read readline readexactly recv drain request get post open fetch execute",
            )
            && program.name(site.callee).ends_with(')')
    };
    let awaiting = program.top(&|site| if is_awaiting(site) { site.count as f64 } else { 0.0 })?;
    let site = program.above(awaiting).filter(|site| site.is_in_loop && site.count >= MIN_RESUMPTIONS)?;
    let looper = site.caller.filter(|_| program.above(site).is_some_and(|above| above.is_in_loop))?;
    let share = program.share(idle);
    let text = format!(
        "The program has one task, so it awaits its calls one at a time. The event loop waits for {}, {} of {}, \
         while {} starts or resumes {}.",
        lasting(idle),
        percent(share),
        program.whole(),
        program.subject(site),
        counted(site.count as u64, "time"),
    );
    let finding = program.finding(site, format!("{} awaits its calls one at a time.", program.brief(looper)), text);
    let is_serial = share >= MIN_IDLE_SHARE && (1..=OWN_TASKS).contains(&tasks(program));
    is_serial.then(|| finding.warning().costing(share).with("idle", idle as i128))
}
