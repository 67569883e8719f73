//! The all-clear, which says only what the trace allowed to be checked.

use tracedrop_report::{Finding, Link, Unit, counted};
use tracedrop_trace::{CallEnding, CallKind, Label, NameId, Trace};

use super::{SECTION, waits};
use crate::Context;
use crate::derived::{CallTotals, Cause, IoTotals, READ, WRITE, WallClock};
use crate::wording::{percent, time};

/// A wait with this share of the wall clock is the verdict, even if it is no fault.
pub const MAX_WAIT_SHARE: f64 = 0.5;

pub fn all_clear(context: Context<'_>) -> Option<Finding> {
    let (trace, totals, clock, io) =
        (context.trace, CallTotals::of(context), WallClock::of(context), IoTotals::of(context));
    let plain_waits =
        [waits::sleep, waits::timer, waits::stream, waits::unexplained, super::unseen_waits::late_answers];
    if totals.calls == 0 || plain_waits.iter().any(|rule| rule(context).is_some_and(|it| it.weight >= MAX_WAIT_SHARE)) {
        return None;
    }
    let threads = io.threads.iter().filter(|thread| !thread.is_tracer);
    let [read, written] =
        [READ, WRITE].map(|side| Unit::Bytes.format(threads.clone().map(|it| it.flows[side].bytes as f64).sum()));
    let (log, idle) = (&trace.io[clock.log], clock.share(clock.time_of(|cause| cause == Cause::Clients)));
    let length = if log.has_times { format!(" in {}", time(context.range.length())) } else { String::new() };
    let mut text = format!(
        "The trace has {}{length}, which read {read} and write {written}.",
        counted(totals.calls, "system call")
    );
    text += " There is no sign of costly failures, of excessive syncing or of a busy loop.";
    let is_alone = log.lives.iter().filter(|life| life.calls > 0).count() == 1;
    let is_filtered = is_filtered(trace, &clock);
    let has_waits = clock.main.is_some() && log.has_durations && (log.has_times || is_alone) && !is_filtered;
    // The locks of runtimes such as the JVM wait as idle threads do.
    let futex_waits = totals.sums.iter().filter(|it| it.kind == CallKind::Futex && it.ending == CallEnding::Returned);
    let of_others = futex_waits.filter(|it| clock.main.is_some_and(|main| main.thread != it.thread));
    let may_have_locks = clock.share(of_others.map(|it| it.time).sum()) >= waits::MIN_SHARE;
    text += &match clock.main {
        None => " Waits are not judged, because most threads of a whole machine are idle.".to_owned(),
        Some(_) if is_filtered => {
            " Some waits may not show, because strace has left out some kinds of calls.".to_owned()
        }
        Some(_) if !has_waits => " Some waits may not show, because the log lacks times or durations.".to_owned(),
        Some(_) if idle >= MAX_WAIT_SHARE => {
            format!(" The program is a server that waits for clients for {} of the time.", percent(idle))
        }
        Some(_) if may_have_locks => {
            " No timeout, sleep or slow server holds the program up for long. Threads wait on \
            futexes, and the log does not show whether they are idle or queue for a lock of their runtime."
                .to_owned()
        }
        Some(_) => " No timeout, sleep, lock or slow server holds the program up for long.".to_owned(),
    };
    if let Some(status) =
        clock.main.map(|main| &trace.names[main.status]).filter(|it| !matches!(*it, "" | "exited with 0"))
    {
        text += &format!(" The log ends with “{status}”.");
    }
    let title = match (has_waits, is_filtered) {
        (true, _) => "The system calls look healthy.",
        (false, true) => "The recorded calls look healthy, but strace has left out others that may wait.",
        (false, false) => "The counts of system calls look healthy.",
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, "calls.summary"));
    Some(finding.with("calls", totals.calls).with("failed", totals.failed))
}

/// Whether the log shows the program's exit, but neither the call that starts the program nor the call that ends it.
pub fn is_filtered(trace: &Trace, clock: &WallClock) -> bool {
    let is_exit = |label: &Label| trace.names[label.name].starts_with("exit");
    clock.main.is_some_and(|main| main.command == NameId::default() && trace.names[main.status].starts_with("exited"))
        && !trace.labels.all().iter().any(is_exit)
}
