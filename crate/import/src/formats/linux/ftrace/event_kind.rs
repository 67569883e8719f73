//! What each kind of event means for threads, calls and CPUs.

use tracedrop_trace::{Fragment, NameId, WakeEvent};

use super::line::{Event, Form};
use crate::formats::linux::kernel::{Call, Recorder};

#[derive(Clone, Copy)]
pub enum Meaning {
    /// The event is only counted under its name.
    None,
    Switch,
    /// How long a thread has run since it was last accounted for.
    Runtime,
    Wakeup(WakeEvent),
    Entry(Call),
    /// The entry of `exit` or `exit_group`.
    LastEntry(Call),
    Exit(Call),
    NumberedEntry,
    NumberedExit,
    Marker,
    NewTask,
    Fork,
    ThreadExit,
}

pub struct EventKind {
    /// The name to count the events under.
    pub name: NameId,
    pub meaning: Meaning,
    /// The fields of the first event of this kind, which show what a whole event looks like.
    pub first_fields: Box<[u8]>,
}

impl EventKind {
    pub fn of(event: &Event<'_>, fragment: &mut Fragment) -> EventKind {
        let printed = String::from_utf8_lossy(event.name);
        let name = match (event.form, printed.strip_prefix("sys_")) {
            (Form::Entry, Some(call)) => format!("sys_enter_{call}"),
            (Form::Exit, Some(call)) => format!("sys_exit_{call}"),
            _ => printed.into_owned(),
        };
        let meaning = match (name.as_str(), name.strip_prefix("sys_enter_"), name.strip_prefix("sys_exit_")) {
            ("sched_switch", ..) => Meaning::Switch,
            ("sched_stat_runtime", ..) => Meaning::Runtime,
            ("sched_waking", ..) => Meaning::Wakeup(WakeEvent::Waking),
            ("sched_wakeup", ..) => Meaning::Wakeup(WakeEvent::Wakeup),
            ("sched_wakeup_new", ..) => Meaning::Wakeup(WakeEvent::NewThread),
            ("sys_enter", ..) => Meaning::NumberedEntry,
            ("sys_exit", ..) => Meaning::NumberedExit,
            // A kernel that hides its symbols prints `0` for the function that wrote a marker.
            ("tracing_mark_write" | "print" | "0", ..) => Meaning::Marker,
            ("task_newtask", ..) => Meaning::NewTask,
            ("sched_process_fork", ..) => Meaning::Fork,
            ("sched_process_exit", ..) => Meaning::ThreadExit,
            (_, Some(call @ ("exit" | "exit_group")), _) => Meaning::LastEntry(Recorder::call(call, fragment)),
            (_, Some(call), _) => Meaning::Entry(Recorder::call(call, fragment)),
            (_, _, Some(call)) => Meaning::Exit(Recorder::call(call, fragment)),
            _ => Meaning::None,
        };
        EventKind { name: fragment.names.intern(&name), meaning, first_fields: event.fields.into() }
    }
}

impl Meaning {
    /// Whether the thread's program causes the event, which a program cannot do after its exit.
    #[inline]
    pub fn is_by_program(self) -> bool {
        use Meaning::*;
        matches!(self, Entry(_) | LastEntry(_) | Exit(_) | NumberedEntry | NumberedExit | Marker)
    }
}
