//! Are the threads that .NET keeps for short pieces of work held up? The runtime samples every thread at each tick.

use tracedrop_report::{Chart, Finding, counted};

use super::super::hot_spot::{HotSpot, hot_spots};
use super::super::own_functions_chart;
use super::super::sentences::whole_percent;
use super::{MIN_OTHER_SAMPLES, MOST, figures, on_function};
use crate::Context;
use crate::blocks::samples::{thread_name, weights_by};
use crate::derived::samples::{Activity, Selection};
use crate::producers::sampled::{Origin, State};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

/// A background service may block a thread or two of the pool for good, at little cost.
const MIN_BLOCKED_THREADS: f64 = 3.0;
/// The finalizer thread has no stack, and so no sample, between finalizers.
const MIN_FINALIZER_SHARE: f64 = 0.9;

pub const BLOCKED_POOL: Rule = Rule::new("profile.blocked_pool", Severity::ByCost, blocked_pool)
    .fires_when(|| {
        format!(
            "On average, at least {MIN_BLOCKED_THREADS} threads of .NET's thread pool are blocked in one function, and not on a lock. That is \
             at least {} of the samples of the pool's threads.",
            percent(MOST)
        )
    })
    .advising(&["Use await with the asynchronous form of this call, such as the task itself in place of .Result, or Task.Delay in place of Thread.Sleep. Until then, ThreadPool.SetMinThreads limits the harm."])
    .replacing(&["profile.waiting"])
    .showing(chart)
    .with_figures(figures);

pub const FINALIZERS: Rule = Rule::new("profile.finalizers", Severity::ByCost, finalizers)
    .fires_when(|| {
        format!("The finalizer thread of .NET is in a finalizer in {} of the sampler's ticks.", percent(MOST))
    })
    .advising(&["Dispose of these objects and call GC.SuppressFinalize, and never block in a finalizer."])
    .replacing(&["profile.waiting"])
    .showing(chart)
    .with_figures(figures);

pub const NATIVE: Rule = Rule::new("profile.native_code", Severity::ByCost, native_code)
    .fires_when(|| format!(
        "In {} of the ticks of .NET's sampler, one function is in native code that it calls itself, or in a write to a file. The finding does not warn.",
        percent(MOST)
    ))
    .advising(&["If this is a write, use a buffer and flush it less often. Otherwise record with perf, which samples native code and only running threads."])
    .replacing(&["profile.healthy", "profile.hot_spot"])
    .showing(chart)
    .with_figures(figures);

/// All samples, and the number of ticks.
fn wall(context: Context<'_>) -> Option<(Selection<'_>, i128)> {
    context.trace.sources.iter().all(|source| source.format == "nettrace").then_some(())?;
    let all = Selection::named(context, "wall")?;
    let ticks = weights_by(&all, &|it| thread_name(context, it)).first()?.1;
    (ticks >= MIN_OTHER_SAMPLES.into()).then_some((all, ticks))
}

/// Where the threads are that have the program's code on their stacks, whether they run or not.
fn chart(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let (all, _) = wall(context)?;
    own_functions_chart(&all.only(&|it| all.owner(it).is_some()))
}

/// How many threads run or wait for a lock, on average.
pub fn sampled_cores(context: Context<'_>) -> Option<f64> {
    wall(context).map(|(all, ticks)| ratio(all.busy().weight(), ticks))
}

fn blocked_pool(context: Context<'_>) -> Option<Finding> {
    let (all, ticks) = wall(context)?;
    let pool = all.under(&|name| {
        name.ends_with("WorkerThread.WorkerThreadStart") || name.ends_with("ThreadPoolWorkQueue.Dispatch")
    });
    let at_work = pool.under(&|name| name.ends_with("ThreadPoolWorkQueue.Dispatch"));
    // A consumer of such a collection only waits for work.
    let consumers = all.tree.nodes_under(&|function| all.name(function).contains(".BlockingCollection"));
    let blocked = at_work.only(&|it| {
        matches!(all.tree.nodes[it.node as usize].state, State::Idle | State::Waiting) && !consumers[it.node as usize]
    });
    let spot = hot_spots(&blocked, 1).pop()?;
    let (threads, share) = (ratio(spot.charged, ticks), ratio(spot.charged, pool.weight()));
    (threads >= MIN_BLOCKED_THREADS && share >= MOST).then_some(())?;
    // In a server, the framework may do so much of the work that it is taken for the program.
    let heaviest =
        blocked.stacks.iter().filter(|it| all.owner(it) == Some(spot.function)).max_by_key(|it| it.weight)?;
    let spot = all.tree.own_call(heaviest.node).map_or(spot, |(function, callee)| HotSpot {
        function,
        callee: Some((callee, spot.charged)),
        ..spot
    });
    let (name, callee) = (quoted(all.name(spot.function)), quoted(all.name(spot.callee?.0)));
    let text = format!(
        "On average, {threads:.0} threads of the pool are blocked in {name}, inside {callee}. That is {} of the samples of the \
         pool's {}. The pool adds threads slowly, so other work queues meanwhile.",
        whole_percent(share),
        counted(pool.thread_count() as u64, "thread")
    );
    let finding = on_function(&all, &spot, format!("{name} blocks the thread pool."), text);
    Some(finding.warning().costing(share).with("threads", threads).with("share", share))
}

fn finalizers(context: Context<'_>) -> Option<Finding> {
    let (all, ticks) = wall(context)?;
    let inside = all.under(&|name| name.ends_with(".Finalize"));
    // A method of the program may have the same name, but then its thread also runs other code.
    let tid = inside.stacks.first()?.tag.tid;
    let thread = all.only(&|it| it.tag.tid == tid);
    let share = ratio(inside.weight(), ticks).min(1.0);
    (share >= MOST && inside.thread_count() == 1 && ratio(inside.weight(), thread.weight()) >= MIN_FINALIZER_SHARE)
        .then_some(())?;
    let spot = hot_spots(&inside, 1).pop()?;
    let text = format!(
        "The one thread that runs all finalizers is occupied for {} of the time, mostly in {}. Objects that wait for their \
         finalizer keep their memory.",
        whole_percent(share),
        quoted(all.name(spot.function))
    );
    let finding = on_function(&all, &spot, "The finalizer thread may not keep up.".to_owned(), text);
    Some(finding.warning().costing(share).with("share", share))
}

fn native_code(context: Context<'_>) -> Option<Finding> {
    let (all, ticks) = wall(context)?;
    let (tree, unmarked) = (
        all.tree,
        all.only(&|it| it.activity == Activity::Idle && all.tree.nodes[it.node as usize].state == State::Running),
    );
    let writes = tree.nodes_under(&|function| {
        ["OSFileStreamStrategy.Write", "RandomAccess.WriteAt"].iter().any(|it| all.name(function).contains(it))
    });
    let is_own = |node: u32| tree.function_at(node).is_some_and(|it| tree.functions[it].origin == Origin::Own);
    let inside = unmarked.only(&|it| writes[it.node as usize] || is_own(it.node));
    let spot = hot_spots(&inside, 1).pop()?;
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, ticks).min(1.0));
    let callee = spot.callee.map_or(String::new(), |it| format!(", inside {}", quoted(all.name(it.0))));
    let text = format!(
        "{name} is in native code for {} of the time{callee}. The samples do not show whether it works or waits there.",
        whole_percent(share)
    );
    let finding = on_function(&all, &spot, format!("{name} spends most of the time in native code."), text);
    (share >= MOST).then(|| finding.costing(share).with("share", share))
}
