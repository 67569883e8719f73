//! Does a pool of Python take longer to hand its tasks out than the tasks take?

use tracedrop_report::{Finding, counted};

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
const MIN_SHARE: f64 = 0.3;

/// A worker of `concurrent.futures` or of `multiprocessing.Pool` makes one of these calls per message.
const HAND_OVERS: [&str; 2] = ["_WorkItem.run (", "SimpleQueue.get (queues.py"];
const POOL_CALLS: [&str; 2] = ["Pool.", "Executor."];

pub const RULE: Rule = Rule::new("threads.tiny_tasks", Severity::ByCost, tiny_tasks)
    .fires_when(|| {
        format!(
            "A pool of Python runs one function at least {MIN_TASKS} times, for a mean of at most {}, and hands most of these \
             tasks over one by one. The program spends {} of the range in the pool's methods.",
            lasting(MAX_TASK),
            percent(MIN_SHARE)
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
    let is_pool = |site: &&Site| {
        program.is_library(site) && POOL_CALLS.iter().any(|part| program.name(site.callee).contains(part))
    };
    let in_pool: f64 = program.all().iter().filter(is_pool).map(|it| it.time(Activity::Idle) + it.active()).sum();
    let share = program.share(in_pool).min(1.0);
    (2 * hand_overs as usize >= task.count && share >= MIN_SHARE).then_some(())?;
    let text = format!(
        "{} of {} take {} in all, while the program spends {} in the pool's methods. The tracer adds to that time.",
        counted(task.count as u64, "task"),
        program.callee(task),
        lasting(task.total),
        lasting(in_pool)
    );
    Some(program.finding(task, "The pool's tasks are too small.".to_owned(), text).warning().costing(share))
}
