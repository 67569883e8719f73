//! The process tree, context switches and wake-ups in both forms, and Android's markers.

use std::collections::BTreeMap;

use itertools::izip;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, LOST_UNCOUNTED_EVENTS, Nanos, Order, Ordered, ProblemKind, Switch, TrackId, WakeEvent, Wakeup,
};

use super::clocks::{BOOTTIME, Clocks, MONOTONIC, MONOTONIC_RAW};
use super::packet_fields::unknown_field;
use super::packets::DAMAGED;
use crate::formats::linux::kernel::{INTERRUPT_FLAGS, Threads, departure, markers};
use crate::parse::protobuf::Field;

const UNPARSED_EVENTS: ProblemKind =
    ProblemKind::damaged("The tracer could not parse pages of the kernel's events, so counts and totals are too low.");
const UNRELATED_CLOCK: ProblemKind = ProblemKind::repaired(
    "unrelated_clock",
    "Kernel events are on a clock that no snapshot relates to the trace's clock. Their times were taken \
     as written, so kernel events may be shifted against track events.",
);

#[derive(Default)]
pub struct Kernel {
    /// Simultaneous readings of ftrace's clock and of the boot clock, in order.
    readings: Vec<(u64, u64)>,
    threads: Threads,
    /// Each CPU's switches, with whether each is compact. A compact switch does not name its old thread.
    switches: BTreeMap<u16, Vec<(Switch, bool)>>,
    /// The compact wake-ups, each with its CPU and whether it came from an interrupt. They do not name their wakers.
    wakings: Vec<(Wakeup, u16, bool)>,
    process_names: BTreeMap<i64, Vec<u8>>,
}

impl Kernel {
    fn track(&mut self, tid: u64, name: &[u8], fragment: &mut Fragment) -> TrackId {
        let thread = self.threads.with_tid(tid as i64, fragment);
        self.threads.name(thread, name, fragment);
        self.threads[thread].track
    }

    pub fn take_tree(&mut self, tree: Field<'_>, fragment: &mut Fragment) {
        for entry in tree.fields().filter(|entry| matches!(entry.number, 1 | 2)) {
            let thread = self.threads.with_tid(entry.id(1), fragment);
            if entry.number == 1 {
                self.threads.join(thread, entry.id(1), fragment);
                let name =
                    entry.fields().all(3).next().map(|first| first.text().to_vec()).filter(|name| !name.is_empty());
                self.process_names.extend(name.map(|name| (entry.id(1), name)));
            } else {
                self.threads.name(thread, entry.fields().bytes(2), fragment);
                if let Some(pid) = entry.fields().value(3) {
                    self.threads.join(thread, pid as i64, fragment);
                }
            }
        }
    }

    /// The clock to read a bundle's times on, and whether they first go to that clock by [`Kernel::readings`].
    fn clock_of(&mut self, bundle: Field<'_>, kind: u64, clocks: &Clocks) -> Option<(u64, bool)> {
        let stated = match kind {
            0 => return Some((BOOTTIME, false)),
            // Perfetto takes ftrace's `global` clock for the monotonic clock.
            2 => Some(MONOTONIC),
            4 => Some(MONOTONIC_RAW),
            _ => None,
        };
        let reading = bundle.fields().value(6).zip(bundle.fields().value(7));
        self.readings.extend(reading.filter(|now| self.readings.last().is_none_or(|last| last.0 < now.0)));
        if self.readings.is_empty() {
            stated.filter(|&clock| clocks.first_reading(clock).is_some()).map(|clock| (clock, false))
        } else {
            Some((BOOTTIME, true))
        }
    }

    /// Gives how many of its events are not read, or `None` at a time that is out of range.
    pub fn take_bundle(
        &mut self,
        bundle: Field<'_>,
        clocks: &mut Clocks,
        offset: u64,
        fragment: &mut Fragment,
    ) -> Option<u64> {
        let (mut cpu, mut kind, mut unread, mut all) = (0, 0, 0, bundle.fields());
        for field in all.by_ref() {
            match field.number {
                1 => cpu = field.value as u16,
                5 => kind = field.value,
                _ => {}
            }
        }
        if !all.is_whole() {
            fragment.problems.record(&DAMAGED, fragment.file_offset(offset));
        }
        let (clock, has_readings) = self.clock_of(bundle, kind, clocks).unwrap_or_else(|| {
            fragment.problems.record(&UNRELATED_CLOCK, fragment.file_offset(offset));
            (BOOTTIME, false)
        });
        let mut time = |readings: &[(u64, u64)], mut time: u64| {
            if has_readings {
                let (from, to) = readings[readings.partition_point(|&(from, _)| from <= time).saturating_sub(1)];
                time = time.wrapping_sub(from).wrapping_add(to);
            }
            clocks.time(0, Some(clock), time).map(|time| clocks.note(time))
        };
        for (field, number) in bundle.fields().zip(0..) {
            let file_offset = fragment.file_offset(offset + number);
            match field.number {
                2 => {
                    let (mut timestamp, mut tid, mut flags, mut content) = (0, 0, 0, field);
                    field.fields().for_each(|part| match part.number {
                        1 => timestamp = part.value,
                        2 => tid = part.value,
                        5 if part.bytes.is_none() => flags = part.value,
                        _ if part.bytes.is_some() => content = part,
                        _ => {}
                    });
                    fragment.source.events += 1;
                    match content.number {
                        3 => {
                            let thread = self.threads.with_tid(tid as i64, fragment);
                            let (text, time) = (content.fields().bytes(2), time(&self.readings, timestamp)?);
                            markers::record(text, thread, time, file_offset, &mut self.threads, fragment);
                        }
                        4 => self.take_switch(content, cpu, time(&self.readings, timestamp)?, fragment),
                        17 | 20 | 114 | 235 => {
                            let waker = (flags & INTERRUPT_FLAGS == 0).then(|| self.track(tid, &[], fragment));
                            self.take_wakeup(content, waker, time(&self.readings, timestamp)?, fragment);
                        }
                        _ => unread += 1,
                    }
                }
                3 if field.value != 0 => fragment.problems.record(&LOST_UNCOUNTED_EVENTS, file_offset),
                4 => {
                    let (names, mut timestamp): (Vec<_>, _) = (field.fields().all(5).map(Field::text).collect(), 0u64);
                    let [steps, states, tids, priorities, indices] =
                        [1, 2, 3, 4, 6].map(|number| field.fields().values(number));
                    for (step, state, tid, priority, name) in izip!(steps, states, tids, priorities, indices) {
                        timestamp = timestamp.wrapping_add(step);
                        let new = self.track(tid, names.get(name as usize).copied().unwrap_or_default(), fragment);
                        let (time, new_priority, departure) =
                            (time(&self.readings, timestamp)?, priority as i16, departure(state));
                        let switch = Switch { time, old: new, new, cpu, old_priority: 0, new_priority, departure };
                        self.switches.entry(cpu).or_default().push((switch, true));
                        fragment.source.events += 1;
                    }
                    let [steps, tids, indices, flags] = [7, 8, 11, 12].map(|number| field.fields().values(number));
                    timestamp = 0;
                    for (step, tid, name, flags) in izip!(steps, tids, indices, flags.chain(std::iter::repeat(0))) {
                        timestamp = timestamp.wrapping_add(step);
                        let woken = self.track(tid, names.get(name as usize).copied().unwrap_or_default(), fragment);
                        let time = time(&self.readings, timestamp)?;
                        let wakeup = Wakeup { time, waker: None, woken, event: WakeEvent::Waking };
                        self.wakings.push((wakeup, cpu, flags & INTERRUPT_FLAGS != 0));
                        fragment.source.events += 1;
                    }
                }
                8 | 512 => fragment.problems.record(&UNPARSED_EVENTS, file_offset),
                // Fields 9 and 10 say when the bundle before ended, and 11 describes events that are not read.
                1 | 3 | 5..=7 | 9..=11 => {}
                number => unknown_field("FtraceEventBundle", number, file_offset, &mut fragment.problems),
            }
        }
        Some(unread)
    }

    fn take_switch(&mut self, message: Field<'_>, cpu: u16, time: Nanos, fragment: &mut Fragment) {
        let mut parts = [(0, &[][..]); 8];
        for part in message.fields().filter(|part| part.number < 8) {
            parts[part.number as usize] = (part.value, part.text());
        }
        let [old, new] = [(2, 1), (6, 5)].map(|(tid, name)| self.track(parts[tid].0, parts[name].1, fragment));
        let (old_priority, new_priority, departure) = (parts[3].0 as i16, parts[7].0 as i16, departure(parts[4].0));
        let switch = Switch { time, old, new, cpu, old_priority, new_priority, departure };
        self.switches.entry(cpu).or_default().push((switch, false));
    }

    fn take_wakeup(&mut self, message: Field<'_>, waker: Option<TrackId>, time: Nanos, fragment: &mut Fragment) {
        let (event, tid) = match message.number {
            20 => (WakeEvent::Waking, 2),
            17 => (WakeEvent::Wakeup, 2),
            114 => (WakeEvent::NewThread, 2),
            _ => (WakeEvent::NewThread, 1),
        };
        let woken = self.track(message.id(tid) as u64, &[], fragment);
        fragment.wakeups.push(Wakeup { time, waker, woken, event });
        fragment.cover(time);
    }

    /// `described` gives the processes of the threads that track descriptors know.
    pub fn finish(mut self, described: &FxHashMap<i64, i64>, fragment: &mut Fragment) {
        self.switches.values_mut().for_each(|switches| switches.order_by_key(|(switch, _)| switch.time));
        for (wakeup, cpu, is_by_interrupt) in self.wakings {
            let switches = self.switches.get(&cpu).map_or(&[][..], Vec::as_slice);
            // Before a CPU's first switch, nothing says who runs on it.
            if let Some((last, _)) = switches[..switches.partition_point(|it| it.0.time <= wakeup.time)].last() {
                fragment.wakeups.push(Wakeup { waker: Some(last.new).filter(|_| !is_by_interrupt), ..wakeup });
                fragment.cover(wakeup.time);
            }
        }
        for switches in self.switches.into_values() {
            let mut before = None::<Switch>;
            for (switch, is_compact) in switches {
                // Nothing says whom a CPU's first compact switch took the CPU from.
                let (old, old_priority) = match before.replace(switch) {
                    _ if !is_compact => (switch.old, switch.old_priority),
                    Some(before) => (before.new, before.new_priority),
                    None => (fragment.thread_by_text("", ""), 0),
                };
                fragment.switches.push(Switch { old, old_priority, ..switch });
                fragment.cover(switch.time);
            }
        }
        for (&tid, &pid) in described.iter().ordered_by_key(|it| *it.0) {
            if let Some(thread) = self.threads.find(tid).filter(|&thread| self.threads[thread].leader.is_none()) {
                self.threads.join(thread, pid, fragment);
            }
        }
        self.threads.finish(fragment);
        for (pid, name) in self.process_names {
            let (pid, name) = (fragment.names.intern(&pid.to_string()), fragment.names.intern_bytes(&name));
            let process = fragment.process(pid);
            fragment.name_track(process, name);
        }
    }
}
