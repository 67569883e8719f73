//! What the log of an MPI job holds beside its spans. A rank's tracks have the rank as their process id.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Column, Export, NameId, Nanos, SOURCE_COLUMNS, SourceId, TimeRange, Track, columns, values};

/// One job. Ranks are those of the world communicator.
#[derive(Debug, Default)]
pub struct MpiLog {
    /// The file.
    pub source: SourceId,
    /// How many ranks the job has.
    pub ranks: i64,
    /// The names of the states that the log defines, used or not.
    pub states: Vec<NameId>,
    /// Every stop of a state, with a start or without, in file order.
    pub stops: Column<Stop>,
    /// The sends.
    pub messages: Column<Message>,
    /// How many receives were logged.
    pub receives: u64,
    /// Event ids that no definition names, each with its count, in order.
    pub undefined: Vec<(i32, u64)>,
}

/// The end of a state.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    /// The time in seconds, unrounded, since the output of time-counts must be matched to the last digit.
    pub seconds: f64,
    /// The rank on which the state ended.
    pub rank: i32,
    /// The name of the state.
    pub state: NameId,
}

/// A send.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// When it was logged.
    pub time: Nanos,
    /// The rank that sent it.
    pub sender: i32,
    /// The rank that it was sent to.
    pub receiver: i32,
    /// The size of the message.
    pub bytes: i64,
}

impl TableEntry for MpiLog {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        let stopped = self.stops.iter_mut().map(|stop| &mut stop.state);
        self.states.iter_mut().chain(stopped).for_each(|name| *name = ids.name(*name));
    }

    fn shift_times(&mut self, by: Nanos) {
        self.messages.iter_mut().for_each(|message| message.time += by);
    }

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.messages.iter().map(|message| TimeRange::at(message.time))
    }

    fn extent(&self) -> Option<TimeRange> {
        None
    }

    fn retain_usual_times(&mut self, filter: &mut StrayFilter) -> bool {
        self.messages.retain_mut(|message| filter.keeps_record(TimeRange::at(message.time), None));
        true
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "messages",
    columns: [SOURCE_COLUMNS, columns!(sender: Int, receiver: Int, time_ns: Int, bytes: Int)],
    write_rows: |trace, out| {
        trace.mpi.iter().try_for_each(|log| {
            let leading = trace.source_values(log.source);
            log.messages
                .iter()
                .try_for_each(|it| out.row(&leading, &values![it.sender, it.receiver, it.time, it.bytes]))
        })
    },
}];
