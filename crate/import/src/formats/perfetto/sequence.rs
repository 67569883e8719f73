//! What one writer's packets leave out, because its earlier ones have said it.

use rustc_hash::FxHashMap;
use tracedrop_trace::{NameId, Names, TrackId};

use super::call_stacks::{self, Interned};
use super::samples::Timebase;
use crate::parse::id_map::IdMap;
use crate::parse::protobuf::{Field, fields};

/// Writers count their interned names from 1.
pub type InternedNames = IdMap<NameId, 16>;

#[derive(Default)]
pub struct Sequence {
    /// The sequence's position among the file's sequences.
    pub number: usize,
    pub has_packets: bool,
    /// Whether its state was cleared, and nothing lost since.
    pub is_valid: bool,
    pub clock: Option<u64>,
    pub track: Option<u64>,
    /// The tracks of the integers, and of the doubles, that events carry without naming tracks.
    pub extra_counters: [Vec<u64>; 2],
    pub categories: InternedNames,
    pub event_names: InternedNames,
    /// By the field of `InternedData` and the id: the whole entry.
    pub annotation_texts: FxHashMap<(u64, u64), Box<[u8]>>,
    /// The values of incremental counters, by their tracks.
    pub sums: FxHashMap<u64, f64>,
    /// In the old form, its thread and its running time in microseconds.
    pub thread: Option<TrackId>,
    pub microseconds: Option<i64>,
    pub call_stacks: Interned,
    pub timebase: Option<Timebase>,
    /// The pid and the tid of the thread that it last described.
    pub sampled_thread: [i32; 2],
}

pub const ANNOTATION_NAMES: u64 = 3;
pub const SOURCE_LOCATIONS: u64 = 4;
pub const ANNOTATION_VALUES: u64 = 29;

impl Sequence {
    pub fn new(number: usize) -> Sequence {
        Sequence { number, ..Sequence::default() }
    }

    pub fn clear(&mut self) {
        let Sequence { thread, sampled_thread, .. } = *self;
        *self = Sequence { is_valid: true, thread, sampled_thread, ..Sequence::new(self.number) };
    }

    pub fn set_defaults(&mut self, defaults: Field<'_>, names: &mut Names) {
        self.timebase = Timebase::of(defaults, names);
        let of_events = || fields(defaults.fields().bytes(11));
        (self.clock, self.track) = (defaults.fields().value(58), of_events().value(11));
        self.extra_counters = [31, 45].map(|number| of_events().values(number).collect());
    }

    pub fn set_thread(&mut self, thread: TrackId, microseconds: Option<u64>) {
        (self.thread, self.microseconds) = (Some(thread), Some(microseconds.unwrap_or(0) as i64));
    }

    /// Gives whether the data holds parts of call stacks, which are left to [`call_stacks::CallStacks`].
    pub fn intern(&mut self, data: Field<'_>, names: &mut Names) -> bool {
        let mut has_stacks = false;
        for entry in data.fields() {
            let id = || entry.fields().value(1).unwrap_or(0);
            match entry.number {
                1 => self.categories.insert(id(), names.intern_bytes(entry.fields().bytes(2))),
                2 => self.event_names.insert(id(), names.intern_bytes(entry.fields().bytes(2))),
                ANNOTATION_NAMES | SOURCE_LOCATIONS | ANNOTATION_VALUES => {
                    drop(self.annotation_texts.insert((entry.number, id()), entry.text().into()))
                }
                number => has_stacks |= call_stacks::is_part(number),
            }
        }
        has_stacks
    }
}
