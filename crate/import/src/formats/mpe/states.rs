//! Gives a job's events their meanings, and pairs the starts and stops of states.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Column, FileOffset, Fragment, LabelId, MpiLog, Nanos, Problem, ProblemKind, Stop, TrackId, UNMATCHED_END,
};

use crate::parse::id_map::IdMap;

const NO_DEFINITIONS: ProblemKind = ProblemKind::lost(
    "undefined_event",
    "undefined events",
    "The log defines no states, so none of its events can be timed. Rank 0 writes the definitions, and writes \
     those of MPI's calls only as the job ends. Open the files of all ranks together, or open the whole merged log. The \
     log of a job that was killed may have no definitions at all.",
);
const UNDEFINED: ProblemKind =
    ProblemKind::unread("undefined_event", "Events have ids that the log does not define, so they belong to no state.");
const BACKWARDS: ProblemKind = ProblemKind::repaired(
    "negative_duration",
    "States stop before they start, since the clock was set back. Each was given no length.",
);

pub struct Definition {
    pub name: String,
    pub start: i32,
    /// `None` for a solo event.
    pub stop: Option<i32>,
}

#[derive(Clone, Copy)]
enum Meaning {
    /// Both ends of a state have the number of its start, which counts the distinct starts.
    Start(LabelId, u32),
    Stop(LabelId, u32),
    Solo(LabelId),
}

pub struct Event {
    pub seconds: f64,
    pub file_offset: FileOffset,
    pub logger: u32,
    pub id: i32,
}

type Start = (Nanos, FileOffset, LabelId);

/// A stack of starts per track and state.
#[derive(Default)]
struct OpenStates {
    start_count: u64,
    positions: IdMap<u32>,
    stacks: Vec<(TrackId, Vec<Start>)>,
}

impl OpenStates {
    #[inline(always)]
    fn stack(&mut self, track: TrackId, number: u32) -> &mut Vec<Start> {
        let position =
            self.positions.get_or_insert_with(track.index() as u64 * self.start_count + u64::from(number), || {
                self.stacks.push((track, Vec::new()));
                self.stacks.len() as u32 - 1
            });
        &mut self.stacks[position as usize].1
    }
}

/// States pair in file order and by their ids, where the shared step would go by time and by name.
pub fn pair(
    definitions: &[Definition],
    events: Column<Event>,
    loggers: &[(i32, TrackId)],
    log: &mut MpiLog,
    fragment: &mut Fragment,
) {
    let (mut meanings, mut states, mut starts) = (IdMap::<Meaning>::default(), Vec::new(), FxHashMap::default());
    for &Definition { ref name, start, stop } in definitions {
        let label = fragment.label(name, "");
        if let Some(stop) = stop {
            let next = starts.len() as u32;
            let number = *starts.entry(start).or_insert(next);
            meanings.insert(start as u64, Meaning::Start(label, number));
            meanings.insert(stop as u64, Meaning::Stop(label, number));
            states.push(fragment.labels[label].name);
        } else {
            meanings.insert(start as u64, Meaning::Solo(label));
        }
    }
    log.states = states.into_iter().unique().collect();
    let mut open = OpenStates { start_count: starts.len() as u64, ..OpenStates::default() };
    let (mut undefined, mut first_undefined) = (BTreeMap::<i32, u64>::new(), None);
    events.into_rows().for_each(|Event { seconds, file_offset, logger, id }| {
        let ((rank, track), time) = (loggers[logger as usize], Nanos::from_seconds(seconds).unwrap_or_default());
        match meanings.get(id as u64) {
            Some(Meaning::Start(label, number)) => open.stack(track, number).push((time, file_offset, label)),
            Some(Meaning::Stop(label, number)) => {
                log.stops.push(Stop { seconds, rank, state: fragment.labels[label].name });
                let Some((start, start_offset, _)) = open.stack(track, number).pop() else {
                    return fragment.problems.record(&UNMATCHED_END, file_offset);
                };
                if time < start {
                    fragment.problems.record(&BACKWARDS, file_offset);
                }
                fragment.span(track, label, start, time.max(start) - start, None, start_offset);
            }
            Some(Meaning::Solo(label)) => fragment.instant(track, label, time, file_offset),
            None => {
                *undefined.entry(id).or_default() += 1;
                first_undefined.get_or_insert(file_offset);
            }
        }
    });
    for (track, starts) in open.stacks {
        for (start, file_offset, label) in starts {
            fragment.unfinished(track, label, start, file_offset);
        }
    }
    if !undefined.is_empty() {
        let more = if undefined.len() > 10 { ", …" } else { "" };
        let detail = format!("The ids are {}{more}.", undefined.keys().take(10).join(", "));
        let kind = if definitions.is_empty() { NO_DEFINITIONS } else { UNDEFINED };
        fragment.problems.add(Problem { kind, count: undefined.values().sum(), first: first_undefined, detail });
    }
    log.undefined = undefined.into_iter().collect();
}
