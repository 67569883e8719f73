//! What blocks Node's event loop?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::Nanos;

use super::blocks::activity_chart;
use super::long_tasks::{self, Cause, Tasks, link};
use super::page_rules::{GC_ADVICE, few_long_tasks, gc, gc_condition};
use crate::Context;
use crate::derived::NAMES;
use crate::derived::main_threads::{LONG, MainThreads, Runtime};
use crate::producers::chromium::Activity;
use crate::producers::node;
use crate::rule::{Rule, Severity};
use crate::wording::{percent, quoted, sum, time};

/// Synchronous calls that are each short are a problem from this time and these shares on.
const MIN_SYNC_TIME: Nanos = Nanos(100_000_000);
const MIN_SYNC_SHARE_OF_RANGE: f64 = 0.1;
const MIN_SYNC_SHARE_OF_WORK: f64 = 0.4;
/// Node records no CPU time for callbacks, so long turns that are a smaller share of the work may be chance.
const MIN_LONG_SHARE_OF_WORK: f64 = 0.25;
/// Nothing waits for the loop during start-up, so only a turn of this length is a problem there.
const MIN_START_UP: Nanos = Nanos(1_000_000_000);

/// A loop that works for this share of the range is not called responsive.
const MIN_BUSY_SHARE: f64 = 0.75;

const EVENT_LOOP: &str = "the event loop";

pub const RULES: &[Rule] = &[
    Rule::new("node.sync_fs", Severity::ByCost, sync_fs)
        .fires_when(|| {
            format!(
                "After start-up, synchronous file calls take {}, {} of the range and {} of the main thread's work. \
                 The rule also fires if such calls are the cause of long turns of the event loop.",
                time(MIN_SYNC_TIME),
                percent(MIN_SYNC_SHARE_OF_RANGE),
                percent(MIN_SYNC_SHARE_OF_WORK)
            )
        })
        .advising(&["Use fs.promises or streams in place of the Sync functions, or read the file once at start-up. node --trace-sync-io prints the stack of each such call."]),
    Rule::new("node.sync_cpu", Severity::ByCost, sync_cpu)
        .fires_when(|| {
            format!(
                "Turns of 10 ms or more start a key derivation, a key generation or zlib work whose callback never \
                 runs. These turns take {} and {} of the main thread's work.",
                time(MIN_SYNC_TIME),
                percent(MIN_SYNC_SHARE_OF_WORK)
            )
        })
        .advising(&["Call the asynchronous form of the function, which runs in the thread pool."])
        .replacing(&["node.long_callbacks"]),
    Rule::new("node.long_callbacks", Severity::ByCost, long_callbacks)
        .fires_when(|| {
            format!(
                "{} A task is a turn of the event loop after start-up, with its microtasks. The long turns take {} of \
                 the main thread's work. The rule also fires for a turn of {} during start-up.",
                long_tasks::condition(),
                percent(MIN_LONG_SHARE_OF_WORK),
                time(MIN_START_UP)
            )
        })
        .advising(&["Find the function with node --cpu-prof. Split its work with setImmediate, or move it to a worker thread."]),
    super::thread_pool::RULE,
    Rule::new("node.gc", Severity::ByCost, |context| gc(context, Runtime::Node))
        .fires_when(gc_condition)
        .advising(GC_ADVICE)
        .showing(|context, _| activity_chart(context, Runtime::Node)),
    Rule::new("node.healthy", Severity::AllClear, healthy)
        .fires_when(|| "The trace records Node's callbacks or timers, and no other rule warns.".to_owned()),
];

/// The time of the turns after start-up.
fn work(threads: &MainThreads) -> f64 {
    (threads.times.sum() - threads.start_up.sum()) as f64
}

fn sync_fs(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Node);
    let total = threads.times.of(&[Activity::SyncCall]);
    let late = total - threads.start_up.of(&[Activity::SyncCall]);
    let is_costly = |time: i128, least: Nanos| time >= least.0.into() && context.share(time) >= MIN_SYNC_SHARE_OF_RANGE;
    let tasks = Tasks::blocked_by(context, &threads, Cause::SyncCall);
    let is_steady = is_costly(late, MIN_SYNC_TIME) && late as f64 >= MIN_SYNC_SHARE_OF_WORK * work(&threads);
    (tasks.is_some() || is_steady || is_costly(total - late, MIN_START_UP)).then_some(())?;

    let rows = NAMES.sums(context);
    let calls = rows.iter().filter(|(_, group, _)| node::activity(&group.name) == Some(Activity::SyncCall));
    let (_, group, stats) = calls.max_by_key(|(.., stats)| stats.total)?;
    let mut text = format!(
        "Synchronous file calls block the event loop for {}, which is {} of the range. {} takes the most: {} in {}.",
        sum(total),
        percent(context.share(total)),
        quoted(&group.name),
        sum(stats.total),
        counted(stats.count as u64, "call")
    );
    if let Some(tasks) = tasks {
        text += &format!(" The longest turn takes {}.{}", time(tasks.all[0].length()), tasks.origin_sentences());
    }
    let finding = Finding::new("Synchronous file calls block the event loop.", text, link(Runtime::Node, "activities"));
    Some(finding.warning().costing(context.share(total)).with("time", total).with("name", &*group.name))
}

fn sync_cpu(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Node);
    let tasks = Tasks::picked(context, &threads, &|task| task.sync_function.is_some() && !task.is_start_up);
    let (function, total) = (tasks.all.first()?.sync_function?, tasks.total());
    (total >= MIN_SYNC_TIME.0.into() && total as f64 >= MIN_SYNC_SHARE_OF_WORK * work(&threads)).then_some(())?;
    let text = format!(
        "{}{} The work that starts there never calls back, which suggests a synchronous call of {function}.",
        tasks.blocking_sentence("callback", EVENT_LOOP),
        tasks.origin_sentences()
    );
    let title = format!("A synchronous call of {function} blocks the event loop.");
    Some(tasks.warning(context, Runtime::Node, title, text).with("function", function))
}

fn long_callbacks(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Node);
    let is_usual = |tasks: &Tasks<'_>| tasks.total() as f64 >= MIN_LONG_SHARE_OF_WORK * work(&threads);
    let tasks = Tasks::blocked_by(context, &threads, Cause::Script).filter(is_usual).unwrap_or_else(|| {
        Tasks::picked(context, &threads, &|task| task.length() >= MIN_START_UP && Cause::of(task) == Cause::Script)
    });
    let title = match tasks.all.len() {
        0 => return None,
        1 => "A long callback blocks the event loop.",
        _ => "Long callbacks block the event loop.",
    };
    let start_up =
        if tasks.all[0].is_start_up { " That is during start-up, before the loop serves any event." } else { "" };
    let mut text =
        format!("{}{start_up}{}", tasks.blocking_sentence("long callback", EVENT_LOOP), tasks.origin_sentences());
    if may_miss_handlers(context) && !tasks.all[0].is_start_up {
        text += " Without the category node.http, the length of a request handler may be only its CPU time.";
    }
    Some(tasks.warning(context, Runtime::Node, title.to_owned(), text))
}

/// Node records no callback around a request handler, and only the category node.http shows when the handler starts.
fn may_miss_handlers(context: Context<'_>) -> bool {
    let has = |name| context.trace.names.find(name).is_some();
    has("HTTPINCOMINGMESSAGE") && !has("http.server.request")
}

fn healthy(context: Context<'_>) -> Option<Finding> {
    let threads = MainThreads::of(context, Runtime::Node);
    (threads.has_callbacks && threads.count > 0).then_some(())?;
    let long = Tasks::long(context, &threads);
    let mut text = format!(
        "The recorded work of the main thread takes {} of {}. {}",
        sum(threads.times.sum()),
        time(context.range.length()),
        few_long_tasks(&long, "After start-up, no recorded callback holds the event loop for")
    );
    if threads.start_up.sum() >= LONG.0.into() {
        text += &format!(" Start-up accounts for {} of the work.", sum(threads.start_up.sum()));
    }
    let title = if work(&threads) >= MIN_BUSY_SHARE * context.range.length().max(MIN_START_UP).0 as f64 {
        let source = if context.trace.samples.is_empty() { "node --cpu-prof" } else { "the profile" };
        text += &format!(" Events may queue behind each other, and {source} shows what keeps the loop busy.");
        "The event loop is nearly always busy."
    } else if may_miss_handlers(context) {
        text += " A request handler that blocks without working, as in execSync, may not show without the category node.http.";
        "No recorded callback blocks the event loop."
    } else {
        "The event loop stays responsive."
    };
    let finding = Finding::new(title, text, link(Runtime::Node, "totals"));
    Some(finding.with("tasks", threads.count).with("long_tasks", long.all.len()))
}
