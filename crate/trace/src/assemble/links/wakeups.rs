//! Follows each thread's state through switches and wake-ups, and links each woken thread to its waker.

use itertools::{EitherOrBoth, Itertools};

use crate::{
    Anchor, Departure, LinkKind, Nanos, ProblemKind, RunState, SpanLink, Switch, Trace, WakeEvent, Wakeup,
    for_each_in_batches,
};

const UNSURE_WAKERS: ProblemKind = ProblemKind::repaired(
    "unsure_wakers",
    "The trace has sched_wakeup but no sched_waking. That event may name a thread that only happened to run, so the \
     wakers are uncertain. The waits for a CPU are right.",
);

#[inline(never)]
pub fn resolve(trace: &mut Trace) {
    let mut wakeups: Vec<_> = std::mem::take(&mut trace.wakeups).into_rows().collect();
    if wakeups.is_empty() || trace.switches.is_empty() {
        return;
    }
    let source = |wakeup: &Wakeup| trace.track(wakeup.woken).source.index();
    let mut has_waking = vec![false; trace.sources.len()];
    wakeups.iter().for_each(|wakeup| has_waking[source(wakeup)] |= wakeup.event == WakeEvent::Waking);
    wakeups.retain(|wakeup| wakeup.event != WakeEvent::Wakeup || !has_waking[source(wakeup)]);
    if wakeups.iter().any(|wakeup| wakeup.event == WakeEvent::Wakeup) {
        trace.problems.record(&UNSURE_WAKERS, None);
    }
    // Each CPU's events are in order already, which a stable sort makes use of.
    wakeups.sort_by_key(|wakeup| wakeup.time);
    let mut switches: Vec<_> = trace.switches.iter().collect();
    switches.sort_by_key(|switch| switch.time);

    let is_thread: Vec<_> = trace.tracks.iter().map(|track| !matches!(&trace.names[track.key.tid], "" | "0")).collect();
    let mut states = States(vec![Vec::new(); trace.tracks.len()]);
    let events = wakeups.into_iter().merge_join_by(switches, |wakeup, switch| wakeup.time.cmp(&switch.time));
    for_each_in_batches(events, |event| {
        let (wakeup, switch) = event.left_and_right();
        // At equal times, a thread must go to sleep before it can be woken, and be woken before it can run.
        let sleeps_first = matches!(event, EitherOrBoth::Both(wakeup, switch) if wakeup.woken == switch.old);
        switch.filter(|_| sleeps_first).into_iter().for_each(|switch| states.switch(switch, &is_thread));
        if let Some(wakeup) = wakeup.filter(|it| is_thread[it.woken.index()] && states.wake(it)) {
            let waker = wakeup.waker.filter(|waker| is_thread[waker.index()]);
            let end = |thread| (Anchor::Thread(thread), wakeup.time);
            trace.links.extend(waker.map(|waker| SpanLink::new(LinkKind::Wake, end(waker), end(wakeup.woken))));
            trace.wakeups.push(Wakeup { waker, ..wakeup });
        }
        switch.filter(|_| !sleeps_first).into_iter().for_each(|switch| states.switch(switch, &is_thread));
    });
    trace.run_states = states.0;
}

struct States(Vec<Vec<(Nanos, RunState)>>);

impl States {
    /// Whether the thread was not running or runnable already.
    fn wake(&mut self, &Wakeup { woken, time, event, .. }: &Wakeup) -> bool {
        let states = &mut self.0[woken.index()];
        // Only a thread that sleeps is woken, so it has run unseen since it was last woken.
        if let Some(last) = states.last_mut().filter(|last| last.1 == RunState::Woken && event == WakeEvent::Waking) {
            last.1 = RunState::Unknown;
        }
        let is_waiting =
            states.last().is_none_or(|last| matches!(last.1, RunState::Blocked | RunState::Asleep | RunState::Unknown));
        states.extend(is_waiting.then_some((time, RunState::Woken)));
        is_waiting
    }

    fn switch(&mut self, switch: &Switch, is_thread: &[bool]) {
        if is_thread[switch.old.index()] {
            let states = &mut self.0[switch.old.index()];
            if let Some(last) = states.last_mut().filter(|last| !matches!(last.1, RunState::Running(_))) {
                last.1 = RunState::Unknown;
            }
            let state = match switch.departure {
                Departure::Preempted => RunState::Preempted,
                Departure::Blocked => RunState::Blocked,
                Departure::Asleep => RunState::Asleep,
                Departure::Unseen => RunState::Unknown,
            };
            states.push((switch.time, state));
        }
        if is_thread[switch.new.index()] {
            self.0[switch.new.index()].push((switch.time, RunState::Running(switch.cpu)));
        }
    }
}
