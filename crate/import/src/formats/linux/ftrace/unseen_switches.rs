//! Restores the context switches that a trace lacks, where other events show when they happened.
//!
//! A switch is an event of the thread that leaves, so it is missing whenever that thread's events are not recorded.

use tracedrop_trace::{Departure, Fragment, Nanos, ProblemKind, Switch, TrackId};

use crate::parse::id_map::IdMap;

const RESTORED: ProblemKind = ProblemKind::repaired(
    "restored_switches",
    "The trace lacks context switches that its other events show, such as sched_stat_runtime. These switches count for \
     running times, but not as events.",
);

#[derive(Clone, Copy)]
struct Cpu {
    running: TrackId,
    /// The last time at which that thread was seen to run.
    seen: Nanos,
    /// The first event of the idle thread since then.
    idle_since: Option<Nanos>,
}

#[derive(Default)]
pub struct UnseenSwitches(IdMap<Cpu, 1024>);

impl UnseenSwitches {
    /// Records a switch of the trace. `is_from_idle` says that the idle thread leaves.
    #[inline]
    pub fn add_switch(&mut self, switch: Switch, is_from_idle: bool, fragment: &mut Fragment) {
        // perf also gives the id 0 to threads outside its container, so the idle thread's events need this proof.
        if let Some(cpu) = self.0.get(switch.cpu.into()).filter(|cpu| is_from_idle && cpu.running != switch.old)
            && let Some(time) = cpu.idle_since.filter(|time| (cpu.seen..=switch.time).contains(time))
        {
            restore(cpu.running, switch.cpu, switch.old, time, fragment);
        }
        let cpu = Cpu { running: switch.new, seen: switch.time, idle_since: None };
        self.0.insert(switch.cpu.into(), cpu);
        fragment.switches.push(switch);
    }

    /// Notes an event of the idle thread.
    pub fn see_idle(&mut self, number: u16, time: Nanos) {
        if let Some(cpu) = self.0.get(number.into()).filter(|cpu| cpu.idle_since.is_none()) {
            self.0.insert(number.into(), Cpu { idle_since: Some(time), ..cpu });
        }
    }

    /// Notes that a thread has had a CPU for `runtime` until `time`.
    pub fn see_run(&mut self, number: u16, thread: TrackId, runtime: Nanos, time: Nanos, fragment: &mut Fragment) {
        let Some(cpu) = self.0.get(number.into()).filter(|cpu| cpu.seen <= time) else { return };
        if cpu.running != thread {
            restore(cpu.running, number, thread, (time - runtime).max(cpu.seen), fragment);
        }
        self.0.insert(number.into(), Cpu { running: thread, seen: time, idle_since: None });
    }
}

#[cold]
fn restore(old: TrackId, cpu: u16, new: TrackId, time: Nanos, fragment: &mut Fragment) {
    fragment.switches.push(Switch {
        time,
        old,
        new,
        cpu,
        old_priority: 0,
        new_priority: 0,
        departure: Departure::Unseen,
    });
    fragment.problems.record(&RESTORED, None);
}
