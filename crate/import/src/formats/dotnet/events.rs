//! The payloads of GC events. Later versions only append, so fields are read by offset.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Column, Nanos};

use crate::parse::binary::Bytes;

pub const RUNTIME_PROVIDER: &str = "Microsoft-Windows-DotNETRuntime";
pub const PRIVATE_PROVIDER: &str = "Microsoft-Windows-DotNETRuntimePrivate";

pub const JOIN: u16 = 203;
const JOIN_BYTES: usize = 18;

/// The id of a GC event, as the public provider numbers it.
pub fn gc_event_id(provider: &str, id: u32) -> Option<u16> {
    match (provider, id) {
        (RUNTIME_PROVIDER, 1..=4 | 8 | 9 | 39 | 202 | 203 | 205) => Some(id as u16),
        (PRIVATE_PROVIDER, 5) => Some(205),
        (PRIVATE_PROVIDER, 6) => Some(JOIN),
        _ => None,
    }
}

/// `SizeAdaptation` says that the number of heaps adapts, which only server GC does.
#[derive(Clone, Copy)]
pub enum Event {
    Start { number: u32, generation: u8, reason: u16, is_background: bool },
    End { number: u32 },
    SuspendBegin { is_for_a_gc: bool },
    SuspendEnd,
    RestartEnd,
    HeapSize(HeapSize),
    History { heaps: u32, is_concurrent: bool },
    Mark { heap: u16, kind: u16 },

    SizeAdaptation,
}

/// The bytes in the whole heap, in gen2 and in the large-object heap.
#[derive(Clone, Copy)]
pub struct HeapSize {
    pub total: i64,
    pub old: i64,
    pub large: i64,
}

#[derive(Clone, Copy)]
pub struct Join {
    pub time: Nanos,
    pub heap: u16,
    pub stage: u16,
    pub step: JoinStep,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JoinStep {
    Wait,
    /// The last to arrive, or the first at a reverse join.
    Lead,
    Restart,
    Leave,
}

#[derive(Default)]
pub struct Process {
    pub name: String,
    /// Each event has its time and its thread.
    pub events: Vec<(Nanos, u64, Event)>,
    /// The join events of each thread.
    pub joins: FxHashMap<u64, Column<Join>>,
    /// When each process with this id started and what it was called, in order, where the kernel says so.
    pub starts: Vec<(Nanos, String)>,
}

/// What tells processes apart at one time.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessKey {
    pub pid: Option<u64>,
    /// The container in which the id holds, where that is recorded.
    pub namespace: Option<u64>,
}

impl ProcessKey {
    pub fn of(pid: u64) -> ProcessKey {
        ProcessKey { pid: Some(pid), namespace: None }
    }
}

pub type Processes = BTreeMap<ProcessKey, Process>;

impl Process {
    /// `None` for an event that is too short.
    #[inline(always)]
    pub fn add(&mut self, id: u16, payload: Bytes<'_>, time: Nanos, thread: u64) -> Option<()> {
        if id != JOIN {
            return self.add_other(id, payload, time, thread);
        }
        let payload: &[u8; JOIN_BYTES] = payload.0.first_chunk()?;
        let word = |offset| Bytes(payload).at(offset).u32();
        let step = match (word(4)?, word(8)?) {
            (1, _) => JoinStep::Leave,
            (_, 1) => JoinStep::Wait,
            (_, 2) => JoinStep::Restart,
            _ => JoinStep::Lead,
        };
        let join = Join { time, heap: word(0)? as u16, stage: word(14)? as u16, step };
        // In WebAssembly the map's `entry` is copied through the stack, which takes longer than the look-up.
        match self.joins.get_mut(&thread) {
            Some(joins) => joins.push(join),
            None => self.add_thread(thread).push(join),
        }
        Some(())
    }

    #[cold]
    fn add_thread(&mut self, thread: u64) -> &mut Column<Join> {
        self.joins.entry(thread).or_default()
    }

    #[inline(never)]
    fn add_other(&mut self, id: u16, payload: Bytes<'_>, time: Nanos, thread: u64) -> Option<()> {
        let word = |offset| payload.at(offset).u32();
        let event = match id {
            1 => Event::Start {
                number: word(0)?,
                generation: word(4)? as u8,
                reason: word(8)? as u16,
                is_background: word(12)? == 1,
            },
            2 => Event::End { number: word(0)? },
            9 => match word(0)? {
                reason @ (1 | 6) => Event::SuspendBegin { is_for_a_gc: reason == 1 },
                // The runtime also suspends for debuggers, profilers and its own shutdown.
                _ => return Some(()),
            },
            8 => Event::SuspendEnd,
            3 => Event::RestartEnd,
            4 => {
                let sizes = [0, 16, 32, 48, 94].map(|offset| payload.at(offset).u64().unwrap_or(0).min(1 << 56) as i64);
                payload
                    .at(48)
                    .u64()
                    .map(|_| Event::HeapSize(HeapSize { total: sizes.iter().sum(), old: sizes[2], large: sizes[3] }))?
            }
            205 => Event::History { heaps: word(8)?, is_concurrent: word(24)? & 1 != 0 },
            202 => Event::Mark { heap: word(0)? as u16, kind: word(6)? as u16 },
            _ if { payload }.wide_text()?.starts_with("SizeAdaptation") => Event::SizeAdaptation,
            // The other dynamic events describe committed memory, which no table shows.
            _ => return Some(()),
        };
        self.events.push((time, thread, event));
        Some(())
    }
}
