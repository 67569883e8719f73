//! The findings on what holds the wall clock.

use tracedrop_report::{Finding, Link, counted};
use tracedrop_trace::{CallEnding, CallKind, NameId, Nanos, ThreadLife};

use super::healthy::MAX_WAIT_SHARE;
use super::storms::TRACED_CALL_SECONDS;
use super::tables::WALL_CLOCK;
use super::{SECTION, place, program};
use crate::Context;
use crate::derived::{Cause, ClockPart, WallClock, lacks_futexes};
use crate::producers::{is_build_tool, is_launcher};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum, time};

/// A cause must hold this share of the wall clock.
pub const MIN_SHARE: f64 = 0.25;
/// A busy machine can stall any call for less time than this.
pub const MIN_SECONDS: f64 = 0.25;
/// Work, unlike a wait, must take this long. So must a wait in a log without times, where its share is not known.
pub const MIN_WORK_SECONDS: f64 = 1.0;
/// A server or a stream is slow if the average wait for it lasts this long.
pub const MIN_ANSWER_SECONDS: f64 = 0.01;
/// Calls on files are slow if the average call lasts this long.
pub const MIN_SLOW_CALL_SECONDS: f64 = 0.05;
pub const MIN_CHILD_SHARE: f64 = 0.5;
pub const MIN_CHILD_SECONDS: f64 = 0.5;
/// A part that is this many times shorter than the longest part would only blur the count and the average.
const MAX_PART_RATIO: i128 = 100;

/// The delay of the answers is stated if it is this many times the average call, as with a timer or several connections.
const MIN_ANSWER_TO_CALL: f64 = 1.5;
/// An average misleads if one answer has more than this share of the delays of all answers.
const MIN_STALL_SHARE: f64 = 0.8;
/// A wait for a server that lasts this long on average may be a wait for work.
const MIN_LONG_POLL_SECONDS: f64 = 0.5;

pub const IF_NOT_IDLE: &str =
    "If the program should be busy, find the wait with strace -k. Otherwise record it while it works.";

/// Whether one wait fills the range, as when the user has chosen a part of a longer wait.
pub fn fills_range(context: Context<'_>, count: u64, share: f64) -> bool {
    !context.is_whole() && count == 1 && share >= 0.9
}

/// The parts of the wall clock that have one cause and one subject.
struct Hold<'a> {
    context: Context<'a>,
    main: ThreadLife,
    top: ClockPart,
    time: i128,
    count: u64,
    share: f64,
    log: usize,
    /// Whether the parts have several kinds of calls.
    is_mixed: bool,
}

impl<'a> Hold<'a> {
    /// `is_alike` says whether a part has the subject of the cause's longest part.
    fn find(context: Context<'a>, cause: Cause, is_alike: &dyn Fn(&ClockPart, &ClockPart) -> bool) -> Option<Hold<'a>> {
        let clock = WallClock::of(context);
        let parts = clock.parts.iter().filter(|part| part.cause == cause);
        let top = *parts.clone().next()?;
        let mut parts = parts.filter(|part| part.time * MAX_PART_RATIO >= top.time && is_alike(&top, part));
        let (time, count) = parts.clone().fold((0, 0), |sums, it| (sums.0 + it.time, sums.1 + it.count));
        let is_mixed = parts.any(|part| part.call() != top.call());
        let hold =
            Hold { context, main: clock.main?, top, time, count, share: clock.share(time), log: clock.log, is_mixed };
        let least = if context.trace.io[clock.log].has_times { MIN_SECONDS } else { MIN_WORK_SECONDS };
        (hold.share >= MIN_SHARE && (hold.seconds() >= least || fills_range(context, hold.count, hold.share)))
            .then_some(hold)
    }

    /// Prefers the cause's main target. If no one target holds enough, all targets count together.
    fn of(context: Context<'a>, cause: Cause) -> Option<Hold<'a>> {
        Hold::find(context, cause, &|top, part| top.target() == part.target())
            .or_else(|| Hold::find(context, cause, &|_, _| true))
    }

    fn seconds(&self) -> f64 {
        self.time as f64 / 1e9
    }

    fn mean_seconds(&self) -> f64 {
        self.seconds() / self.count.max(1) as f64
    }

    fn call(&self) -> &str {
        &self.context.trace.names[self.top.call()]
    }

    fn calls(&self) -> String {
        if self.is_mixed && self.count > self.top.count {
            format!("{} such as {}", counted(self.count, "call"), self.call())
        } else {
            counted(self.count, &format!("{} call", self.call()))
        }
    }

    fn place(&self, preposition: &str) -> String {
        place(self.context.trace, preposition, self.top.target())
    }

    fn calls_and_longest_place(&self) -> String {
        let place = self.place("on");
        format!("{}{}{place}", self.calls(), if place.is_empty() { "" } else { ", longest" })
    }

    /// A program that the tracer attached to, or that a signal stopped, may be a daemon with nothing to do.
    fn may_be_daemon(&self) -> bool {
        self.main.command == NameId::default() || self.context.trace.names[self.main.status].starts_with("killed")
    }

    /// Warns, unless the program may be a daemon with nothing to do, or other threads may work unseen.
    fn warning_unless_idle(&self, mut finding: Finding) -> Finding {
        if self.top.cause.is_aimless() && lacks_futexes(self.context.trace, &self.context.trace.io[self.log]) {
            finding.text +=
                " strace has left out the futex calls, so the log does not show whether other threads work meanwhile.";
            return finding;
        }
        if !self.may_be_daemon() {
            return finding.warning();
        }
        finding.text += " A server that has nothing to do looks the same.";
        finding.advising(IF_NOT_IDLE)
    }

    /// `claim` is a sentence without its end, which gets the time and the share.
    fn finding(&self, title: impl Into<String>, claim: String) -> Finding {
        let (trace, log) = (self.context.trace, &self.context.trace.io[self.log]);
        let whole = if log.has_times { "the wall clock" } else { "the time in waits" };
        let mut text = format!("{claim}. That takes {}, {} of {whole}.", sum(self.time), percent(self.share));
        let command = &trace.names[self.top.command];
        if self.top.cause != Cause::Child && self.top.command != self.main.command {
            text += &format!(" The wait is in the child process {}.", quoted(command));
        }
        if self.top.calls.is_some_and(|calls| calls.ending == CallEnding::Unfinished) {
            text += " The call never returns.";
        }
        if !log.has_durations {
            text += " The log has no durations, so each call is taken to last until its thread's next line.";
        }
        let finding = Finding::new(title, text, Link::to(SECTION.id, WALL_CLOCK)).costing(self.share);
        let finding = finding.with("time", self.time).with("share", self.share).with("count", self.count);
        finding.with("call", self.call()).with("target", &trace.names[self.top.target()]).with("command", command)
    }
}

pub fn timeout(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::of(context, Cause::Timeout)?;
    let verb = if hold.count == 1 { "times" } else { "time" };
    let claim = format!("{} {verb} out while waiting for an answer{}", hold.calls(), hold.place("from"));
    Some(hold.finding(format!("Requests{} time out.", hold.place("to")), claim).warning())
}

pub const PEER_ADVICE: [&str; 2] = [
    "Find out why the server takes so long. On this side, batch the requests, cache the answers, or send several requests at once.",
    "Each answer is quick, so make fewer round trips: batch the requests, cache the answers, or send several requests at once.",
];

pub fn peer(context: Context<'_>) -> Option<Finding> {
    let all = Hold::find(context, Cause::Peer, &|_, _| true)?;
    // One of several servers is singled out only if it holds most of their time.
    let clock = WallClock::of(context);
    let of_main = clock.parts.iter().filter(|it| it.cause == Cause::Peer && it.target() == all.top.target());
    let (waited, count) = of_main.fold((0, 0), |sums, it| (sums.0 + it.time, sums.1 + it.count));
    let is_one = 2 * waited > all.time;
    let hold = if is_one && waited < all.time {
        Hold { time: waited, count, share: all.share * ratio(waited, all.time), ..all }
    } else {
        all
    };
    let (place, mean) = (hold.place("at"), sum(hold.time / i128::from(hold.count.max(1))));
    let (answers, delay, longest) = answers(&hold, is_one);
    let is_slow = hold.mean_seconds().max(delay.as_seconds()) >= MIN_ANSWER_SECONDS;
    let title = match (is_slow, is_one) {
        (true, true) => format!("The server{place} is slow to answer."),
        (true, false) => "Several servers are slow to answer.".to_owned(),
        (false, true) => format!("Round trips to the server{place} add up."),
        (false, false) => "Round trips to several servers add up.".to_owned(),
    };
    let whom = if is_one { format!("the server{place}") } else { format!("several servers, such as the one{place},") };
    let claim = format!("The program waits for {whom} in {}", hold.calls());
    let is_one_stall = hold.count > 1
        && answers > 1
        && ratio(longest.0.into(), i128::from(delay.0) * i128::from(answers)) > MIN_STALL_SHARE;
    let mut finding = if is_one_stall && 2 * i128::from(longest.0) > hold.time {
        let claim = format!("{claim}, of which one answer alone takes {}", time(longest));
        hold.finding(format!("One answer of the server{place} is slow."), claim).with("longest", longest.0)
    } else if delay.as_seconds() > hold.mean_seconds() * MIN_ANSWER_TO_CALL {
        let mut finding = hold.finding(title, claim).with("answers", answers).with("delay", delay.0);
        finding.text += &format!(
            " It waits for {}, which on average come {} after their requests.",
            counted(answers, "answer"),
            time(delay)
        );
        finding
    } else {
        hold.finding(title, format!("{claim}, for an average of {mean}"))
    };
    let is_receiving = hold.top.calls.is_some_and(|it| matches!(it.kind, CallKind::Read | CallKind::Poll));
    if is_receiving && context.trace.io[hold.log].has_times && 2 * i128::from(delay.0) * i128::from(answers) < hold.time
    {
        finding.text +=
            " Most of these waits follow no request. If the server pushes messages, they are only idle time.";
    } else if hold.mean_seconds().max(delay.as_seconds()) >= MIN_LONG_POLL_SECONDS {
        finding.text +=
            " If the program asks the server to wait for new work, as in a long poll, this is only idle time.";
    }
    Some(finding.warning_if(is_slow).advising(PEER_ADVICE[usize::from(!is_slow)]))
}

/// How many answers the program waits for from the hold's main server or from all servers, and their mean and longest delays.
fn answers(hold: &Hold<'_>, is_of_one: bool) -> (u64, Nanos, Nanos) {
    let log = &hold.context.trace.io[hold.log];
    let answers = log.answers.iter().filter(|it| !log.has_times || hold.context.range.contains(it.time));
    let answers = answers.filter(|it| !is_of_one || it.server == hold.top.target());
    let (mut count, mut delays, mut longest) = (0, 0, Nanos::ZERO);
    for delay in answers.filter_map(|it| it.delay) {
        (count, delays, longest) = (count + 1, delays + i128::from(delay.0), longest.max(delay));
    }
    (count, Nanos((delays / i128::from(count.max(1))) as i64), longest)
}

pub fn retry(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::of(context, Cause::Retry)?;
    let calls = hold.top.calls?;
    let error = &context.trace.names[calls.error];
    // A connection that does not block reports its failure through getsockopt.
    let call = if hold.call() == "getsockopt" { "connect" } else { hold.call() };
    let subject = if calls.kind == CallKind::Lock {
        "for the lock on"
    } else if call == "connect" {
        "to"
    } else {
        "on"
    };
    let claim = format!(
        "The program sleeps {} before it retries {call}{}, which fails with {error}",
        counted(hold.count, "time"),
        hold.place(subject)
    );
    Some(
        hold.finding("The program sleeps between retries of a call that keeps failing.", claim)
            .warning()
            .with("error", error),
    )
}

pub fn sleep(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::find(context, Cause::Sleep, &|_, _| true)?;
    let claim = format!("The program sleeps in {}, while no other thread is seen to work", hold.calls());
    Some(hold.warning_unless_idle(hold.finding("Sleeps hold the program up.", claim)))
}

pub fn timer(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::find(context, Cause::Timer, &|_, _| true)?;
    let claim = format!(
        "The program waits in {}{} until the timeout expires, so it either sleeps on a timer or waits for something that does not come",
        hold.calls(),
        hold.place("on")
    );
    Some(hold.warning_unless_idle(hold.finding("The program waits for timeouts to expire.", claim)))
}

pub fn child(context: Context<'_>) -> Option<Finding> {
    let trace = context.trace;
    let hold =
        Hold::find(context, Cause::Child, &|top, part| program(trace, top.command) == program(trace, part.command))?;
    let (name, parent) = (program(trace, hold.top.command), program(trace, hold.main.command));
    let children = trace.io[hold.log].lives.iter().filter(|life| life.process == life.thread && life.parent.is_some());
    let runs = children.clone().filter(|life| life.calls > 0 && program(trace, life.command) == name).count();
    let claim = match (name, runs) {
        ("", _) => format!(
            "The program waits in {} for a child process whose calls are missing, as they are without strace -f",
            hold.calls()
        ),
        (_, 0 | 1) => format!("The program waits for its child process {}", quoted(&trace.names[hold.top.command])),
        _ => format!(
            "The program waits for {runs} child processes that run {name}, such as {}",
            quoted(&trace.names[hold.top.command])
        ),
    };
    let title = format!("The program waits for {}.", if name.is_empty() { "a child process" } else { name });
    let is_only_child = children.filter(|life| life.parent == Some(hold.main.thread)).count() == 1;
    let is_expected = is_build_tool(parent) || name == parent || (is_launcher(parent) && is_only_child);
    let is_long = hold.share >= MIN_CHILD_SHARE && hold.seconds() >= MIN_CHILD_SECONDS;
    Some(hold.finding(title, claim).warning_if(is_long && !is_expected))
}

pub fn stream(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::of(context, Cause::Stream).filter(|hold| hold.mean_seconds() >= MIN_ANSWER_SECONDS)?;
    let (title, verb) = match hold.top.calls?.kind {
        CallKind::Write => ("A slow reader holds the program up.", "take"),
        _ => ("The program waits for its input.", "send"),
    };
    let claim =
        format!("The program blocks in {}{}, waiting for the other end to {verb} data", hold.calls(), hold.place("on"));
    Some(hold.warning_unless_idle(hold.finding(title, claim)))
}

pub fn slow_call(context: Context<'_>) -> Option<Finding> {
    let is_slow = |hold: &Hold<'_>| hold.seconds() >= MIN_WORK_SECONDS && hold.mean_seconds() >= MIN_SLOW_CALL_SECONDS;
    let of = |cause| Hold::find(context, cause, &|top, part| top.call() == part.call()).filter(is_slow);
    let hold = of(Cause::Sync).or_else(|| of(Cause::SlowCall))?;
    let claim = format!("The program blocks in {}", hold.calls_and_longest_place());
    Some(hold.finding(format!("Slow {} calls hold the program up.", hold.call()), claim).warning())
}

pub fn file_transfers(context: Context<'_>) -> Option<Finding> {
    let hold = Hold::find(context, Cause::SlowCall, &|top, part| top.call() == part.call())?;
    let verb = match hold.top.calls?.kind {
        CallKind::Read => "reading",
        CallKind::Write => "writing",
        _ => return None,
    };
    let claim = format!("The program is in {}", hold.calls_and_longest_place());
    let is_large = hold.share >= MAX_WAIT_SHARE && hold.seconds() >= MIN_WORK_SECONDS;
    (is_large && hold.mean_seconds() >= TRACED_CALL_SECONDS)
        .then(|| hold.finding(format!("The time goes to {verb} files."), claim))
}

pub fn unexplained(context: Context<'_>) -> Option<Finding> {
    // A signal may interrupt a poll, which then names no descriptor.
    let hold = Hold::find(context, Cause::Unexplained, &|top, part| top.call() == part.call())
        .or_else(|| Hold::find(context, Cause::Unexplained, &|_, _| true))?;
    let claim =
        format!("The program waits in {}{}, for something that the log does not show", hold.calls(), hold.place("on"));
    Some(hold.finding(format!("The program waits in {}.", hold.call()), claim))
}
