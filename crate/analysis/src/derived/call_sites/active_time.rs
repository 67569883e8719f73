//! How long each thread was active, with a pass over only those threads on which that can differ from busy time.

use rustc_hash::FxHashMap;
use tracedrop_trace::{TrackId, TrackKind};

use super::{CallSites, Functions, functions, joins, sweep, track_kind};
use crate::Context;
use crate::derived::BusyTime;
use crate::producers::Activity;

/// In nanoseconds. `None` where active time is not known, or adds up to the busy time.
pub fn active_times(context: Context<'_>) -> Option<FxHashMap<TrackId, i128>> {
    let functions = functions(context).filter(|_| track_kind(context) == TrackKind::Thread)?;
    let (busy, mut times) = (BusyTime::of(context), FxHashMap::default());
    let sites = if has_no_waits(context, functions) {
        // Only the main thread can wait without a span that says so.
        let main = joins::main_thread(context.trace)?;
        times.extend(busy.threads.iter().filter(|it| it.id != main).map(|it| (it.id, i128::from(it.time.0))));
        sweep::run(context, functions, TrackKind::Thread, Some(main))?.into()
    } else {
        CallSites::of(context)?
    };
    times.extend(sites.threads.iter().map(|thread| (thread.id, thread.active as i128)));
    (times.values().sum::<i128>() != busy.total()).then_some(times)
}

/// Whether every span counts both as busy and as active.
fn has_no_waits(context: Context<'_>, functions: &Functions) -> bool {
    !functions.is_python
        && functions.all.iter().all(|function| matches!(function.activity, Activity::Work | Activity::Blocked))
        && context.grouping().groups.iter().all(|group| group.role.is_busy())
        && context.trace.problems.count("overlapping") == 0
}
