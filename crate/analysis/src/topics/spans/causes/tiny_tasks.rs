//! Does a pool of Python take longer to hand its tasks out than the tasks take?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::TimeRange;

use super::Program;
use super::program::lasting;
use crate::Context;
use crate::derived::call_sites::Site;
use crate::producers::Activity;
use crate::rule::{Rule, Severity};
use crate::wording::percent;

const MIN_TASKS: usize = 1000;
/// Handing a task to a worker takes tens of microseconds.
const MAX_TASK: f64 = 20e3;
/// Tasks that come more seldom than this wait for their input, and not for the pool.
const MAX_PERIOD: f64 = 1e6;
const MIN_SHARE: f64 = 0.3;
const MAX_OWN_SHARE: f64 = 0.3;

/// A worker of `concurrent.futures` or of `multiprocessing.Pool` makes one of these calls per message.
const HAND_OVERS: [&str; 3] = ["_WorkItem.run (", "_sendback_result (", "SimpleQueue.get (queues.py"];

pub const RULE: Rule = Rule::new("threads.tiny_tasks", Severity::ByCost, tiny_tasks)
    .fires_when(|| {
        format!(
            "A pool of Python runs one function at least {MIN_TASKS} times, for a mean of at most {}, and hands most of these \
             tasks over one by one. From the first task to the last, {} of the range passes, and at most {} per task. The \
             program's own code and its sleeps and reads take under {} of that time.",
            lasting(MAX_TASK),
            percent(MIN_SHARE),
            lasting(MAX_PERIOD),
            percent(MAX_OWN_SHARE)
        )
    })
    .advising(&["Give each task many items, as chunksize does for a pool of processes, or run so little work without a pool."])
    .replacing(&["threads.waiting", "threads.gil", "spans.many_calls", "spans.library_call"]);

fn tiny_tasks(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context).filter(|program| program.functions.is_python)?;
    let is_task = |site: &Site| {
        site.caller.is_none()
            && site.count >= MIN_TASKS
            && !program.is_library(site)
            && !program.name(site.callee).starts_with('<')
    };
    let task = program.top(&|site| if is_task(site) { site.total } else { 0.0 }).filter(|it| it.mean() <= MAX_TASK)?;
    let counts = program.functions.all.iter().zip(&program.calls);
    let hand_overs: u32 =
        counts.filter(|it| HAND_OVERS.iter().any(|start| it.0.name.starts_with(start))).map(|it| it.1).sum();
    let phase = task.sample.iter().map(|&it| context.trace.spans.get(it).range()).reduce(TimeRange::union)?;
    let (length, share) = (phase.length().0 as f64, program.share(phase.length().0 as f64).min(1.0));
    (2 * hand_overs as usize >= task.count && share >= MIN_SHARE && length <= MAX_PERIOD * task.count as f64)
        .then_some(())?;
    let during = program.during(phase, None)?;
    let own = |site: &Site| {
        if during.is_library(site) { site.caller.map_or(0.0, |_| site.time(Activity::Blocked)) } else { site.active() }
    };
    (during.all().iter().map(own).sum::<f64>() < MAX_OWN_SHARE * length).then_some(())?;
    let text = format!(
        "{} of {} take {} in all, but the pool needs {} to run them. The tracer adds to that time.",
        counted(task.count as u64, "task"),
        program.callee(task),
        lasting(task.total),
        lasting(length)
    );
    Some(program.finding(task, "The pool's tasks are too small.".to_owned(), text).warning().costing(share))
}
