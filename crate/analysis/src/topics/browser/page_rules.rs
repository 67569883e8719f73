//! Why does a page not respond?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Nanos;

use super::blocks::{ACTIVITIES, activity_chart};
use super::long_tasks::{
    self, Cause, MIN_ACTIVITY_SHARE, MIN_FORCED_SHARE, RENDERING, Tasks, code, lasts, link, short, within,
};
use super::{page_load, request_chains, slow_frames, vitals};
use crate::Context;
use crate::derived::main_threads::{LONG, MIN_THRASHING_LAYOUTS, MainThreads, Runtime};
use crate::producers::chromium;
use crate::producers::chromium::Activity;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, sum, time};

/// Thrashing is a problem once its layouts take this much CPU time.
const MIN_FORCED_TIME: Nanos = Nanos(30_000_000);
/// Collections that are each short are a problem from this share of the range and this time on.
const MIN_GC_SHARE: f64 = 0.15;
const MIN_GC_TIME: Nanos = Nanos(200_000_000);

const MAIN_THREAD: &str = "the main thread";
const RENDERING_ADVICE: &[&str] = &[
    "Lay out fewer elements at once: show only the visible rows of long lists, or set content-visibility: auto on what is off screen.",
    "Change classes on the smallest subtree that needs them, and simplify the selectors. DevTools' selector statistics show which are slow.",
    "Paint less: animate only transform and opacity, and avoid large shadows and filters.",
    "Insert less markup at once, and add the rest in later tasks.",
];
pub const GC_ADVICE: &[&str] = &[
    "Allocate fewer short-lived objects in this code, and reuse arrays and buffers. An allocation profile shows where they are made.",
];

pub const RULES: &[Rule] = &[
    Rule::new("browser.forced_layout", Severity::ByCost, forced_layout)
        .fires_when(|| {
            format!(
                "Tasks each force at least {MIN_THRASHING_LAYOUTS} layouts or style recalculations from a script, and \
                 spend {} of their time in them. The forced work takes {} of CPU time in all.",
                percent(MIN_FORCED_SHARE),
                time(MIN_FORCED_TIME)
            )
        })
        .advising(&["Read all sizes and positions first, and change styles afterwards, so that one layout serves the whole loop."])
        .replacing(&["browser.slow_frames"]),
    Rule::new("browser.long_tasks", Severity::ByCost, script)
        .fires_when(|| format!("{} No other cause explains them.", long_tasks::condition()))
        .advising(&["Split the work into parts of under 50 ms and yield between them, or move it to a Web Worker."])
        .replacing(&["browser.slow_frames"]),
    Rule::new("browser.rendering", Severity::ByCost, rendering)
        .fires_when(|| with_cause("style, layout, paint and parsing"))
        .advising(RENDERING_ADVICE)
        .replacing(&["browser.slow_frames"]),
    Rule::new("browser.sync_request", Severity::ByCost, sync_request)
        .fires_when(|| with_cause("synchronous requests"))
        .advising(&["Replace the synchronous XMLHttpRequest with fetch, and await the answer."]),
    Rule::new("browser.gc", Severity::ByCost, |context| gc(context, Runtime::Page))
        .fires_when(gc_condition)
        .advising(GC_ADVICE)
        .showing(|context, _| activity_chart(context, Runtime::Page)),
    slow_frames::RULE,
    page_load::SLOW_SERVER,
    page_load::BLOCKING,
    page_load::LATE_CONTENT,
    request_chains::RULE,
    vitals::LAYOUT_SHIFT,
    vitals::SLOW_LOAD,
    vitals::SLOW_INTERACTION,
    Rule::new("browser.healthy", Severity::AllClear, healthy)
        .fires_when(|| "A page's main thread runs tasks in the range, and no other rule warns.".to_owned()),
];

fn with_cause(activities: &str) -> String {
    format!(
        "{} Such a task spends {} of its time in {activities}.",
        long_tasks::condition(),
        percent(MIN_ACTIVITY_SHARE)
    )
}

pub fn gc_condition() -> String {
    let (share, least) = (percent(MIN_GC_SHARE), time(MIN_GC_TIME));
    format!(
        "{} The rule also fires if all collections take {share} of the range and {least}.",
        with_cause("garbage collection")
    )
}

fn forced_layout(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    let tasks = Tasks::picked(context, &threads, &|task| Cause::of(task) == Cause::Thrashing).among_long(&threads);
    let cpu: f64 = tasks.all.iter().map(|task| task.times.of(&[Activity::ForcedLayout]) as f64 * task.cpu_share).sum();
    (cpu >= MIN_FORCED_TIME.0 as f64).then_some(())?;
    let (forcer, (handler, task)) = (tasks.forcer(), tasks.main_handler());
    let count: usize = tasks.all.iter().map(|task| task.forced_layouts).sum();
    let forced = tasks.times().of(&[Activity::ForcedLayout]);
    let other_handler = handler.filter(|&handler| forcer.is_some_and(|forcer| short(forcer) != short(handler)));
    let caller = match (other_handler, task.trigger(context.trace)) {
        (Some(handler), Some(trigger)) => format!(" The handler is {}, run by {trigger}.", code(handler)),
        (Some(handler), None) => format!(" The handler is {}.", code(handler)),
        (None, Some(trigger)) => format!(" The script is run by {trigger}."),
        (None, None) => String::new(),
    };
    let text = format!(
        "{} forces {} (reflows), which take {}.{caller} {}",
        forcer.or(handler).map_or_else(|| "A script".to_owned(), code),
        counted(count as u64, "synchronous style and layout update"),
        sum(forced),
        tasks.blocking_sentence(
            if lasts(tasks.all[tasks.all.len() - 1], LONG) { "long task" } else { "task" },
            MAIN_THREAD
        )
    );
    let title = format!("Layout thrashing{} blocks the main thread.", within(forcer.or(handler)));
    let finding = tasks.warning(context, Runtime::Page, title, text);
    Some(finding.with("forced_layouts", count).with("forced", forced).with("function", forcer))
}

fn script(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    let tasks = Tasks::blocked_by(context, &threads, Cause::Script)?;
    let share = tasks.times().of(&[Activity::Script]) as f64 / tasks.total() as f64;
    let script =
        if share > 0.0 { format!(" JavaScript takes {} of that time.", percent(share)) } else { String::new() };
    let (blocking, origin) = (tasks.blocking_sentence("long task", MAIN_THREAD), tasks.origin_sentences());
    let text = format!("{blocking}{script}{origin}{}", starved_sentence(context, &threads).unwrap_or_default());
    let function = tasks.hot_function().map(|(code, _)| code);
    let place = within(function.or(tasks.main_handler().0));
    let title = match tasks.all.len() {
        1 => format!("A long task{place} blocks the main thread."),
        _ => format!("Long tasks{place} block the main thread."),
    };
    Some(tasks.warning(context, Runtime::Page, title, text).with("function", function))
}

fn rendering(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    let tasks = Tasks::blocked_by(context, &threads, Cause::Rendering)?;
    let times = tasks.times();
    let activity = *RENDERING.iter().max_by_key(|&&activity| times.of(&[activity]))?;
    let (name, advice) = match activity {
        Activity::Style => ("Style recalculation", 1),
        Activity::Paint => ("Painting", 2),
        Activity::Parsing => ("Parsing HTML and CSS", 3),
        _ => (ACTIVITIES[activity as usize].0, 0),
    };
    let origin = match tasks.forcer().filter(|_| activity == Activity::ForcedLayout) {
        Some(forcer) => format!(" {} forces it.", code(forcer)),
        None => {
            tasks.main_handler().0.map(|it| format!(" The script in these tasks is {}.", code(it))).unwrap_or_default()
        }
    };
    let own = times.of(&[activity]);
    let text = format!(
        "{} {name} takes {} of that time.{origin}",
        tasks.blocking_sentence("long task", MAIN_THREAD),
        sum(own)
    );
    let finding = tasks.warning(context, Runtime::Page, format!("{name} blocks the main thread."), text);
    Some(finding.advising(RENDERING_ADVICE[advice]).with("activity", ACTIVITIES[activity as usize].0).with("time", own))
}

fn sync_request(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    let tasks = Tasks::blocked_by(context, &threads, Cause::SyncCall)?;
    let waited = tasks.times().of(&[Activity::SyncCall]);
    let text = format!(
        "{} Waiting for synchronous requests takes {} of that time.{}",
        tasks.blocking_sentence("long task", MAIN_THREAD),
        sum(waited),
        tasks.origin_sentences()
    );
    let title = format!("A synchronous request{} blocks the main thread.", within(tasks.main_handler().0));
    Some(tasks.warning(context, Runtime::Page, title, text).with("time", waited))
}

pub fn gc(context: Context<'_>, runtime: Runtime) -> Option<Finding> {
    let threads = MainThreads::of(context, runtime);
    let total = threads.times.of(&[Activity::Gc]);
    let thread = if runtime == Runtime::Page { MAIN_THREAD } else { "the event loop" };
    let (title, share) = (format!("Garbage collection blocks {thread}."), context.share(total));
    let text =
        format!("Garbage collection stops {thread} for {}, which is {} of the range.", sum(total), percent(share));
    let finding = if let Some(tasks) = Tasks::blocked_by(context, &threads, Cause::Gc) {
        let (blocking, own) = (tasks.blocking_sentence("long task", thread), tasks.times().of(&[Activity::Gc]));
        let text = format!("{text} {blocking} Collections take {} of that time.{}", sum(own), tasks.origin_sentences());
        tasks.warning(context, runtime, title, text)
    } else {
        (share >= MIN_GC_SHARE && total >= MIN_GC_TIME.0.into()).then_some(())?;
        Finding::new(title, text, link(runtime, "activities")).warning().costing(share)
    };
    Some(finding.with("time", total))
}

/// The waits of fewer tasks have no median to speak of.
const MIN_POSTED_TASKS: usize = 20;

fn healthy(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Page);
    (threads.count > 0).then_some(())?;
    let long = Tasks::long(context, &threads);
    let starved = starved_sentence(context, &threads);
    let mut text = format!(
        "The main thread runs {} in {}. {}",
        counted(threads.count as u64, "task"),
        sum(threads.times.sum()),
        few_long_tasks(&long, "No task works for")
    );
    if !long.all.is_empty() {
        text += &long.origin_sentences();
    }
    text.extend(page_load::slow_request_sentence(context));
    text += starved.as_deref().unwrap_or_default();
    if threads.times.of(RENDERING) > 0 {
        text += " There is no sign of layout thrashing.";
    }
    if let Some(queue) = crate::derived::queues::queues(context).first().filter(|queue| queue.count >= MIN_POSTED_TASKS)
    {
        // Without this category, a flow follows the life of an object, and its wait is no queue.
        text.extend(context.trace.names.find("toplevel.flow").map(|_| format!(" {}", queue.sentences(context))));
    }
    let is_task = |name: &str| name.ends_with("RunTask") || chromium::activity(name) == Some(Activity::Script);
    let has_tasks = context.trace.labels.all().iter().any(|label| is_task(&context.trace.names[label.name]));
    if !has_tasks {
        text += " The trace has neither tasks nor scripts. The categories toplevel and devtools.timeline record them.";
    }
    let title = match (long.all.len(), starved) {
        _ if !has_tasks => "The trace does not show whether the main thread is blocked.",
        (1.., _) => "The main thread is seldom blocked.",
        (0, Some(_)) => "The page's own work does not block the main thread.",
        (0, None) => "The main thread stays responsive.",
    };
    let finding = Finding::new(title, text, link(Runtime::Page, "totals"));
    Some(finding.with("tasks", threads.count).with("long_tasks", long.all.len()))
}

/// The sentence on the tasks that are long only because they wait for a CPU, after a space.
fn starved_sentence(context: Context<'_>, threads: &MainThreads) -> Option<String> {
    let starved = Tasks::picked(context, threads, &|task| task.length() >= LONG && !lasts(task, LONG));
    let (count, longest) = (counted(starved.all.len() as u64, "shorter task"), time(starved.all.first()?.length()));
    Some(format!(" Time off the CPU stretches {count} to as much as {longest}, which suggests a busy machine."))
}

/// The sentence of an all-clear about the long tasks that were too few for a warning.
pub fn few_long_tasks(long: &Tasks<'_>, denial: &str) -> String {
    match long.all.first() {
        None => format!("{denial} {} or more.", time(LONG)),
        Some(longest) => format!(
            "Work runs for {} or more without a break only {}, and for {} at most.",
            time(LONG),
            counted(long.all.len() as u64, "time"),
            time(longest.length())
        ),
    }
}
