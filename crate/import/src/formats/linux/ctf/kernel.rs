//! What the events of LTTng's kernel tracer, and of perf, mean for threads and their calls.

use std::net::{IpAddr, SocketAddr};

use rustc_hash::FxHashMap;
use tracedrop_trace::{CallKind, Fragment, NameId, Nanos, Switch, WakeEvent, Wakeup};

use super::decoder::Decoder;
use super::wanted_fields::Field;
use crate::formats::linux::kernel::{
    Arguments, CLOSE_ON_EXEC, Call, Effect, INTERRUPT_FLAGS, NumberedCalls, Outcome, Recorder, TableId, ThreadId,
    departure,
};

const TO_RECORD: &str = "lttng create; lttng enable-event -k --syscall --all; \
    lttng enable-event -k 'sched_switch,sched_waking,sched_process_fork,lttng_statedump_*'; lttng add-context -k -t tid; lttng start";

#[derive(Clone, Copy, Default)]
pub enum Meaning {
    #[default]
    None,
    Switch,
    Wakeup(WakeEvent),
    Entry(Call),
    Exit(Option<Call>),
    NumberedEntry,
    NumberedExit,
    Fork,
    ThreadExit,
    ThreadState,
    DescriptorState,
}

impl Meaning {
    pub fn of(name: &str, has_old_names: bool, fragment: &mut Fragment) -> Meaning {
        let name = name.strip_prefix("compat_").unwrap_or(name);
        let after = |starts: &[&str]| starts.iter().find_map(|start| name.strip_prefix(start));
        let entry = after(&["syscall_entry_", "syscalls:sys_enter_"]).or(after(&["sys_"]).filter(|_| has_old_names));
        match (name, entry, after(&["syscall_exit_", "syscalls:sys_exit_"])) {
            (_, Some(call), _) => Meaning::Entry(Recorder::call(call, fragment)),
            (_, _, Some(call)) => Meaning::Exit(Some(Recorder::call(call, fragment))),
            ("exit_syscall", ..) => Meaning::Exit(None),
            ("raw_syscalls:sys_enter", ..) => Meaning::NumberedEntry,
            ("raw_syscalls:sys_exit", ..) => Meaning::NumberedExit,
            ("sched_switch" | "sched:sched_switch", ..) => Meaning::Switch,
            ("sched_waking" | "sched:sched_waking", ..) => Meaning::Wakeup(WakeEvent::Waking),
            ("sched_wakeup" | "sched:sched_wakeup", ..) => Meaning::Wakeup(WakeEvent::Wakeup),
            ("sched_wakeup_new" | "sched:sched_wakeup_new", ..) => Meaning::Wakeup(WakeEvent::NewThread),
            ("sched_process_fork", ..) => Meaning::Fork,
            ("sched_process_exit", ..) => Meaning::ThreadExit,
            ("lttng_statedump_process_state", ..) => Meaning::ThreadState,
            ("lttng_statedump_file_descriptor", ..) => Meaning::DescriptorState,
            _ => Meaning::None,
        }
    }

    /// What the payload's field of this name is kept as.
    pub fn wants(self, name: &str) -> Option<Field> {
        use Meaning::*;
        Some(match (self, name) {
            (Entry(Call { effect: Effect::None | Effect::Sync, kind: CallKind::Sync | CallKind::Lock, .. }), "fd") => {
                Field::Descriptor
            }
            (Entry(Call { effect: Effect::None | Effect::Sync, .. }), _) => return Option::None,
            (Entry(_) | DescriptorState, "fd" | "fd_in" | "in_fd" | "fildes" | "oldfd") => Field::Descriptor,
            (Entry(_), "fd_out" | "out_fd" | "max_fd") => Field::SecondDescriptor,
            (Entry(Call { effect: Effect::Read | Effect::Write | Effect::Copy, .. }), _) => return Option::None,
            (Entry(_) | DescriptorState, "flags" | "clone_flags" | "type" | "arg") => Field::Flags,
            (Entry(_), "cmd") => Field::Command,
            (Entry(_) | DescriptorState, "filename" | "pathname") => Field::Path,
            (Entry(_) | Exit(_), "v4addr") => Field::Address,
            (Entry(_) | Exit(_), "v6addr") => Field::LongAddress,
            (Entry(_) | Exit(_), "dport" | "sport") => Field::Port,
            (Exit(_), "fildes" | "socket") => Field::Descriptor,
            (Exit(_) | NumberedExit, "ret") => Field::Result,
            (NumberedEntry | NumberedExit, "id") => Field::Number,
            (Switch, "prev_tid" | "prev_pid") | (Fork, "parent_tid") => Field::OldTid,
            (Switch, "next_tid" | "next_pid") | (Fork, "child_tid") | (ThreadState | ThreadExit, "tid") => {
                Field::NewTid
            }
            (Wakeup(_), "tid" | "pid") => Field::NewTid,
            (Wakeup(_), "common_flags") => Field::Flags,
            (Switch, "prev_comm") => Field::OldName,
            (Switch, "next_comm") | (Fork, "child_comm") | (ThreadState, "name") => Field::NewName,
            (Switch, "prev_prio") => Field::OldPriority,
            (Switch, "next_prio") => Field::NewPriority,
            (Switch, "prev_state") => Field::OldState,
            (Fork, "parent_pid") => Field::OldPid,
            (Fork, "child_pid") | (ThreadState | DescriptorState, "pid") => Field::NewPid,
            (ThreadState | DescriptorState, "file_table_address") => Field::Table,
            _ => return Option::None,
        })
    }
}

pub struct Kernel {
    recorder: Recorder,
    numbered: NumberedCalls,
    /// The thread on each CPU.
    running: FxHashMap<u16, ThreadId>,
    /// The tables of the state dump, by their addresses.
    tables: FxHashMap<u64, TableId>,
    /// A thread's id in its namespace does not match those of switches, so it serves only where there are none.
    trusts_virtual_tid: bool,
}

impl Kernel {
    pub fn new(has_switches: bool) -> Kernel {
        let (numbered, running, tables) = Default::default();
        Kernel { recorder: Recorder::new(TO_RECORD), numbered, running, tables, trusts_virtual_tid: !has_switches }
    }

    #[inline]
    pub fn take(&mut self, meaning: Meaning, event: &Decoder, time: Option<Nanos>, fragment: &mut Fragment) {
        if matches!(meaning, Meaning::None) {
            return;
        }
        self.recorder.log.has_times &= time.is_some();
        let (time, thread) = (time.unwrap_or_default(), self.current(event, fragment));
        let number = |field| event.number(field).unwrap_or(0) as i64;
        let position = fragment.file_offset(fragment.source.events);
        match (meaning, thread) {
            (Meaning::Entry(call), Some(thread)) => {
                let descriptors =
                    [Field::Descriptor, Field::SecondDescriptor].map(|it| event.number(it).map(|it| it as i32));
                let mut arguments = Arguments { descriptors, ..Arguments::default() };
                if !call.effect.moves_bytes() && call.effect != Effect::None {
                    (arguments.flags, arguments.command) = (event.number(Field::Flags), number(Field::Command) as u64);
                    arguments.text = match call.effect {
                        Effect::OpenOther => fragment.labels[call.label].name,
                        Effect::Connect => address(event, fragment),
                        _ => fragment.names.intern_bytes(event.text(Field::Path)),
                    };
                }
                self.recorder.enter(thread, call, time, arguments, position);
            }
            (Meaning::Exit(call), Some(thread)) => {
                let pair =
                    event.number(Field::Descriptor).map(|end| [end as i32, number(Field::SecondDescriptor) as i32]);
                let (result, address) = (number(Field::Result), address(event, fragment));
                let outcome = Outcome { result, pair, address, ..Outcome::default() };
                self.recorder.exit(thread, call, time, &outcome, fragment);
            }
            (Meaning::Entry(call) | Meaning::Exit(Some(call)), None) => {
                self.recorder.log.unattributed_events += u64::from(call.effect.moves_bytes());
            }
            (Meaning::NumberedEntry, Some(thread)) => {
                self.numbered.enter(thread, number(Field::Number) as i32, time, false, position);
            }
            (Meaning::NumberedExit, Some(thread)) => {
                self.numbered.exit(thread, number(Field::Number) as i32, time, number(Field::Result))
            }
            (Meaning::Switch, _) => drop(self.switch(event, time, fragment)),
            (Meaning::Wakeup(kind), _) => {
                let waker = thread.filter(|_| event.number(Field::Flags).is_none_or(|it| it & INTERRUPT_FLAGS == 0));
                if let Some(woken) = self.thread(event, Field::NewTid, fragment).filter(|_| self.recorder.log.has_times)
                {
                    let track = |thread| self.recorder.threads[thread].track;
                    fragment.wakeups.push(Wakeup { time, waker: waker.map(track), woken: track(woken), event: kind });
                }
            }
            (Meaning::Fork, _) => drop(self.fork(event, time, fragment)),
            (Meaning::ThreadExit, _) => {
                if let Some(thread) = self.thread(event, Field::NewTid, fragment) {
                    self.recorder.threads[thread].exit = Some(time);
                }
            }
            (Meaning::ThreadState, _) => drop(self.thread_state(event, fragment)),
            (Meaning::DescriptorState, _) => drop(self.descriptor_state(event, fragment)),
            _ => {}
        }
    }

    #[inline]
    fn current(&mut self, event: &Decoder, fragment: &mut Fragment) -> Option<ThreadId> {
        let threads = &mut self.recorder.threads;
        let thread =
            match event.number(Field::Tid).or(event.number(Field::VirtualTid).filter(|_| self.trusts_virtual_tid)) {
                Some(tid) => threads.with_tid(tid as i64, fragment),
                None => *self.running.get(&(event.number(Field::Cpu).unwrap_or(0) as u16))?,
            };
        threads.name(thread, event.text(Field::ProcessName), fragment);
        if let Some(pid) = event.number(Field::Pid) {
            threads.join(thread, pid as i64, fragment);
        }
        Some(thread)
    }

    fn thread(&mut self, event: &Decoder, tid: Field, fragment: &mut Fragment) -> Option<ThreadId> {
        Some(self.recorder.threads.with_tid(event.number(tid)? as i64, fragment))
    }

    fn switch(&mut self, event: &Decoder, time: Nanos, fragment: &mut Fragment) -> Option<()> {
        let (old, new_tid) = (self.thread(event, Field::OldTid, fragment)?, event.number(Field::NewTid)? as i64);
        let (threads, number) = (&mut self.recorder.threads, |field| event.number(field).unwrap_or(0));
        threads.name(old, event.text(Field::OldName), fragment);
        let new = threads.switched_in(new_tid, event.text(Field::NewName), fragment);
        let cpu = number(Field::Cpu) as u16;
        self.running.insert(cpu, new);
        let [old_priority, new_priority] = [Field::OldPriority, Field::NewPriority].map(|field| number(field) as i16);
        let (old, new, departure) = (threads[old].track, threads[new].track, departure(number(Field::OldState)));
        let switch = Switch { time, old, new, cpu, old_priority, new_priority, departure };
        self.recorder.log.has_times.then(|| fragment.switches.push(switch))
    }

    fn fork(&mut self, event: &Decoder, time: Nanos, fragment: &mut Fragment) -> Option<()> {
        let parent = self.thread(event, Field::OldTid, fragment)?;
        // The child is a new thread, even if an earlier thread had its id.
        let child = self.recorder.threads.create(event.number(Field::NewTid)? as i64, fragment);
        let pids = event.number(Field::OldPid).zip(event.number(Field::NewPid));
        self.recorder.threads.name(child, event.text(Field::NewName), fragment);
        self.recorder.fork(parent, child, time, pids.is_some_and(|(old, new)| old == new));
        pids.map(|(old, new)| {
            self.recorder.threads.join(parent, old as i64, fragment);
            self.recorder.threads.join(child, new as i64, fragment);
        })
    }

    /// Up to LTTng 2.11 the dump has a table for each process, and from 2.12 one for each address.
    fn dumped_table(&mut self, event: &Decoder, fragment: &mut Fragment) -> Option<TableId> {
        Some(match event.number(Field::Table) {
            Some(address) => *self.tables.entry(address).or_insert_with(|| self.recorder.descriptors.new_table(None)),
            None => self.thread(event, Field::NewPid, fragment).map(|leader| self.recorder.table(leader))?,
        })
    }

    fn thread_state(&mut self, event: &Decoder, fragment: &mut Fragment) -> Option<()> {
        let (thread, table) = (self.thread(event, Field::NewTid, fragment)?, self.dumped_table(event, fragment));
        let threads = &mut self.recorder.threads;
        if threads[thread].name.is_none() {
            threads.name(thread, event.text(Field::NewName), fragment);
        }
        threads[thread].table = table.or(threads[thread].table);
        event.number(Field::NewPid).map(|pid| threads.join(thread, pid as i64, fragment))
    }

    fn descriptor_state(&mut self, event: &Decoder, fragment: &mut Fragment) -> Option<()> {
        let (table, name) = (self.dumped_table(event, fragment)?, fragment.names.intern_bytes(event.text(Field::Path)));
        let (descriptors, flags) = (&mut self.recorder.descriptors, event.number(Field::Flags).unwrap_or(0));
        let file = descriptors.named(name, &mut fragment.names);
        descriptors.bind(table, event.number(Field::Descriptor)? as i32, file, flags & CLOSE_ON_EXEC != 0);
        Some(())
    }

    pub fn finish(mut self, architecture: Option<&str>, fragment: &mut Fragment) {
        self.numbered.replay(architecture, &mut self.recorder, fragment);
        self.recorder.finish(fragment);
    }
}

#[inline]
fn address(event: &Decoder, fragment: &mut Fragment) -> NameId {
    let Some(port) = event.number(Field::Port) else { return NameId::default() };
    let short = <[u8; 4]>::try_from(event.bytes(Field::Address)).map(IpAddr::from);
    let host = short.or(<[u8; 16]>::try_from(event.bytes(Field::LongAddress)).map(IpAddr::from));
    host.map_or(NameId::default(), |host| fragment.names.intern(&SocketAddr::new(host, port as u16).to_string()))
}
