//! The all-clear, which says only what the trace allowed to be checked.

use tracedrop_report::{Finding, Link, Unit, counted};
use tracedrop_trace::{CallEnding, CallKind, NameId, ThreadLife};

use super::{SECTION, storms, waits};
use crate::Context;
use crate::derived::{CallTotals, Cause, IoTotals, READ, WRITE, WallClock, has_call, lacks_futexes};
use crate::wording::{percent, quoted, time};

/// A wait with this share of the wall clock is the verdict, even if it is no fault.
pub const MAX_WAIT_SHARE: f64 = 0.5;
/// A log that attaches to a program may lack any kind of call by chance, unless it has this many calls.
const MIN_CALLS_WITHOUT_CLOSE: u64 = 50;

pub fn all_clear(context: Context<'_>) -> Option<Finding> {
    let (trace, totals, clock, io) =
        (context.trace, CallTotals::of(context), WallClock::of(context), IoTotals::of(context));
    let plain_waits = [
        waits::sleep,
        waits::timer,
        waits::stream,
        waits::unexplained,
        waits::file_transfers,
        super::unseen_waits::late_answers,
    ];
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
    let [calls, bytes] =
        threads.flat_map(|it| it.flows).fold([0, 0], |sums, it| [sums[0] + it.calls, sums[1] + it.bytes]);
    // Without descriptors, tiny transfers cannot be told from requests and their answers.
    if clock.main.is_none()
        && calls >= storms::MIN_CALLS.max(totals.calls / 2)
        && bytes <= calls * storms::MAX_TINY_BYTES
    {
        let mean = Unit::Bytes.format((bytes as f64 / calls as f64).round());
        text += &format!(" Its reads and writes move only {mean} on average, so a buffer may help.");
    }
    text += " There is no sign of costly failures, of excessive syncing or of a busy loop.";
    let is_alone = log.lives.iter().filter(|life| life.calls > 0).count() == 1;
    let is_filtered = is_filtered(context, &clock);
    let has_waits = clock.main.is_some() && log.has_durations && (log.has_times || is_alone) && !is_filtered;
    // The locks of runtimes such as the JVM wait as idle threads do.
    let futex_waits = totals.sums.iter().filter(|it| it.kind == CallKind::Futex && it.ending == CallEnding::Returned);
    let of_others = futex_waits.filter(|it| clock.main.is_some_and(|main| main.thread != it.thread));
    let may_have_locks = clock.share(of_others.map(|it| it.time).sum()) >= waits::MIN_SHARE;
    let waiting = if log.has_times { clock.share(clock.time_of(|cause| !cause.is_work())) } else { 0.0 };
    let outside = share_outside_calls(context, &clock, totals.calls);
    text += &match clock.main {
        None => " Waits are not judged, because the kernel's events do not tell an idle thread from one that is held up. A log of \
            strace -f does."
            .to_owned(),
        Some(_) if is_filtered => {
            " Some waits may not show, because strace has left out some kinds of calls.".to_owned()
        }
        Some(_) if !has_waits => " Some waits may not show, because the log lacks times or durations.".to_owned(),
        Some(_) if idle >= MAX_WAIT_SHARE => {
            format!(" The program is a server that waits for clients for {} of the time.", percent(idle))
        }
        Some(_) if waiting >= MAX_WAIT_SHARE && context.range.length().as_seconds() < 2.0 * waits::MIN_SECONDS => {
            format!(" Waits hold {} of the time, but they are too short to judge.", percent(waiting))
        }
        Some(_) if waiting - idle >= MAX_WAIT_SHARE => {
            format!(" Waits hold {} of the time, but no one cause holds most of that.", percent(waiting - idle))
        }
        Some(_) if outside.is_some() => " No recorded wait holds the program up for long.".to_owned(),
        Some(_) if may_have_locks => {
            " No timeout, sleep or slow server holds the program up for long. Threads wait on \
            futexes, and the log does not show whether they are idle or queue for a lock of their runtime."
                .to_owned()
        }
        Some(_) => " No timeout, sleep, lock or slow server holds the program up for long.".to_owned(),
    };
    text.extend(outside.map(|share| format!(" At least {} of the time passes between the recorded calls. A CPU profile shows that time, unless it goes to calls that strace -e has left out.", percent(share))));
    let architecture = trace.io.iter().find_map(|log| log.architecture);
    text.extend(
        architecture.map(|name| format!(" The calls are recorded by number, and are read as those of {name}.")),
    );
    if trace.io.iter().filter(|log| log.main_thread.is_some()).count() > 1 {
        text += &format!(
            " Only the waits of {} are judged, so open each log by itself.",
            quoted(&trace.sources[log.source.index()].name)
        );
    }
    if let Some(status) =
        clock.main.map(|main| &trace.names[main.status]).filter(|it| !matches!(*it, "" | ThreadLife::SUCCESS))
    {
        text += &format!(" The log ends with “{status}”.");
    }
    let title = match (has_waits, is_filtered) {
        (true, _) if outside.is_some() => "The system calls look healthy, and most of the time passes outside them.",
        (true, _) => "The system calls look healthy.",
        (false, true) => "The recorded calls look healthy, but strace has left out others that may wait.",
        (false, false) => "The counts of system calls look healthy.",
    };
    let finding = Finding::new(title, text, Link::to(SECTION.id, "calls.summary"));
    Some(finding.with("calls", totals.calls).with("failed", totals.failed))
}

/// The share of the wall clock in which the program runs, beyond what its calls can cost, if that is most of it.
fn share_outside_calls(context: Context<'_>, clock: &WallClock, calls: u64) -> Option<f64> {
    let log = &context.trace.io[clock.log];
    let seconds =
        clock.time_of(|cause| cause == Cause::Running) as f64 / 1e9 - calls as f64 * storms::TRACED_CALL_SECONDS;
    let share = clock.share((seconds * 1e9) as i128);
    (log.has_times && log.has_durations && seconds >= waits::MIN_WORK_SECONDS && share >= MAX_WAIT_SHARE)
        .then_some(share)
}

/// Whether the log lacks calls that the program must have made.
pub fn is_filtered(context: Context<'_>, clock: &WallClock) -> bool {
    let (trace, Some(main)) = (context.trace, clock.main) else { return false };
    let has = |starts: &[&str]| has_call(trace, starts);
    // Without -f, a thread that is not traced may end the program, which leaves a call unfinished. And every program maps memory as it starts.
    let is_ended_by_other =
        || trace.io[clock.log].cases.iter().any(|it| (it.thread, it.ending) == (main.thread, CallEnding::Unfinished));
    let lacks_start = if main.command == NameId::default() { !is_ended_by_other() } else { !has(&["mmap", "brk"]) };
    (trace.names[main.status].starts_with("exited") && lacks_start && !has(&["exit"]))
        || lacks_futexes(trace, &trace.io[clock.log])
        || (main.calls >= MIN_CALLS_WITHOUT_CLOSE
            && has(&["open", "socket", "accept"])
            && !has(&["close", "read", "write"]))
}
