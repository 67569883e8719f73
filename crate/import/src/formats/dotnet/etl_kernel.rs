//! An ETL's kernel records: processes, threads and context switches. Ids are reused, so each is looked up at a time.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Column, Departure, Fragment, JoinLog, Nanos, Order, Ordered, ProblemKind, Switch, TrackId, reused_id,
};

use super::events::Processes;
use crate::parse::binary::Bytes;

const PROCESS: u8 = 3;
const THREAD: u8 = 5;
const READY: u8 = 1;

const PACKED_SWITCHES: ProblemKind = ProblemKind::unread(
    "packed_switches",
    "Context switches come in packed batches, which could not be read. PerfView records them one by one.",
);

/// What an id stood for from a time on. One that is known only from its end holds if nothing else does.
#[derive(Default)]
struct IdUsers<T>(FxHashMap<u32, Vec<(Nanos, T)>>);

impl<T> IdUsers<T> {
    fn add(&mut self, id: u32, opcode: u8, time: Nanos, value: T) {
        let since = match opcode {
            1 => time,
            3 => Nanos(-1),
            _ => Nanos(-2),
        };
        self.0.entry(id).or_default().push((since, value));
    }

    fn sort(&mut self) {
        for users in self.0.values_mut() {
            users.order_by_key(|&(since, _)| since);
            // Each user is listed again when it ends or the trace does, and only a start makes a new user.
            let listings = users.partition_point(|&(since, _)| since < Nanos::ZERO);
            let ran_at_first = users[..listings].last().is_some_and(|&(since, _)| since == Nanos(-1));
            users.drain(..if ran_at_first || listings == users.len() { listings - 1 } else { listings });
        }
    }

    /// Which of the id's users had it at that time, counted from 0, and what is known of that user.
    fn at(&mut self, id: u32, time: Nanos) -> Option<(usize, &mut T)> {
        let users = self.0.get_mut(&id)?;
        let index = users.partition_point(|&(since, _)| since <= time).saturating_sub(1);
        Some((index, &mut users[index].1))
    }
}

#[derive(Default)]
pub struct Kernel {
    processes: IdUsers<String>,
    /// Each thread's process, and its track once it has one.
    threads: IdUsers<(Option<u32>, Option<TrackId>)>,
    thread_names: FxHashMap<(u32, u32), String>,
    /// Each switch has the ids of its old and new thread, until the threads have tracks.
    switches: Column<(Switch, [u32; 2])>,
    has_packed_switches: bool,
}

impl Kernel {
    /// `None` for a record that is too short. Kinds that are not read here are still counted by name.
    #[inline]
    pub fn add(
        &mut self,
        kind: [u8; 2],
        version: u16,
        mut payload: Bytes<'_>,
        pointer: usize,
        time: Nanos,
        cpu: u16,
    ) -> Option<()> {
        match kind {
            [THREAD, 36] => {
                let (new, old, [new_priority, old_priority, .., state]) =
                    (payload.u32()?, payload.u32()?, payload.array::<7>()?);
                let (old_priority, new_priority) = (old_priority as i8 as i16, new_priority as i8 as i16);
                let unknown = TrackId::default();
                let switch = Switch {
                    time,
                    old: unknown,
                    new: unknown,
                    cpu,
                    old_priority,
                    new_priority,
                    departure: if state == READY { Departure::Preempted } else { Departure::Asleep },
                };
                self.switches.push((switch, [old, new]));
            }
            [THREAD, 37] => self.has_packed_switches = true,
            [THREAD, opcode @ 1..=4] => self.threads.add(payload.at(4).u32()?, opcode, time, (payload.u32(), None)),
            [THREAD, 72] => drop(self.thread_names.insert((payload.u32()?, payload.u32()?), payload.wide_text()?)),
            [PROCESS, opcode @ 1..=4] => {
                let user = payload.at(2 * pointer + if version >= 4 { 20 } else { 16 });
                let user_bytes = if user.at(0).u32()? == 0 {
                    4
                } else {
                    2 * pointer + 8 + 4 * usize::from(user.at(2 * pointer + 1).u8()?)
                };
                let name = user.at(user_bytes).0.split(|&byte| byte == 0).next()?;
                self.processes.add(payload.at(pointer).u32()?, opcode, time, Bytes(name).text());
            }
            _ => {}
        }
        Some(())
    }

    #[inline]
    fn track(&mut self, tid: u32, time: Nanos, fragment: &mut Fragment) -> TrackId {
        let pid = match self.threads.at(tid, time) {
            Some((_, &mut (_, Some(track)))) => return track,
            Some((_, &mut (pid, None))) => pid,
            None => (self.threads.add(tid, 3, time, (None, None)), None).1,
        };
        let pid = if tid == 0 { Some(0) } else { pid };
        let process = pid.and_then(|pid| self.processes.at(pid, time));
        let pid_text = pid.map(|pid| reused_id(pid, process.as_ref().map_or(1, |&(user, _)| user as u32 + 1)));
        let track = fragment.thread_by_text(&pid_text.unwrap_or_default(), &tid.to_string());
        if let Some(name) =
            pid.and_then(|pid| self.thread_names.get(&(pid, tid))).map(|name| fragment.names.intern(name))
        {
            fragment.name_track(track, name);
        }
        let process = process.map(|(_, name)| name.as_str()).or((tid == 0).then_some("Idle"));
        if let Some(name) = process.map(|name| fragment.names.intern(name)) {
            fragment.name_process_of(track, name);
        }
        if let Some((_, (_, known))) = self.threads.at(tid, time) {
            *known = Some(track);
        }
        track
    }

    pub fn finish(mut self, runtimes: &mut Processes, fragment: &mut Fragment) {
        self.processes.sort();
        self.threads.sort();
        for (switch, ids) in std::mem::take(&mut self.switches).into_rows() {
            let [old, new] = ids.map(|tid| self.track(tid, switch.time, fragment));
            fragment.switches.push(Switch { old, new, ..switch });
        }
        for (key, runtime) in runtimes {
            runtime.starts = key.pid.and_then(|pid| self.processes.0.get(&(pid as u32))).cloned().unwrap_or_default();
        }
        // The runtime's events may be in another part of the recording.
        for (pid, users) in self.processes.0.into_iter().ordered_by_key(|it| it.0) {
            for (user, (since, name)) in users.iter().enumerate() {
                let (id, name) = (reused_id(pid, user as u32 + 1), fragment.names.intern(name));
                let pid = fragment.names.intern(&id);
                let process = fragment.process(pid);
                fragment.name_track(process, name);
                if user > 0 {
                    fragment.source.facts.push((format!("{}{id}", JoinLog::PROCESS_START_FACT), since.0.to_string()));
                }
            }
        }
        if self.has_packed_switches {
            fragment.problems.record(&PACKED_SWITCHES, None);
        }
    }
}
