//! Keeps a log's events until its end, since the definitions and communicators that explain them may come last.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Column, FileOffset, Fragment, Message, MpiLog, Nanos, ProblemKind, TimeRange, TrackId};

use super::rank_files::Waiting;
use super::states::{self, Definition, Event};
use crate::parse::id_map::IdMap;

/// What a rank's own file has in place of a peer's communicator, which is then the sender's.
const NO_COMMUNICATOR: i32 = -999_999_999;

const UNKNOWN_COMMUNICATOR: ProblemKind = ProblemKind::repaired(
    "unknown_communicator",
    "Ranks are in a communicator that the log does not describe. They were taken for world ranks.",
);

/// What every record starts with.
#[derive(Clone, Copy)]
pub struct Head {
    pub seconds: f64,
    pub member: Member,
    pub thread: i32,
}

/// A rank within a communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Member {
    pub communicator: i32,
    pub rank: i32,
}

/// `Unused` is a constant, a source location, an applied clock shift, or a collective, which has its own state.
pub enum Record<'a> {
    State { start: i32, stop: i32, name: &'a [u8] },
    Solo { id: i32, name: &'a [u8] },
    Event { id: i32 },
    Send { peer: Member, bytes: i32 },
    Receive,
    Communicator { member: Member, world_rank: i32, uuid: String },

    Unused,
}

#[derive(Default)]
pub struct Recorder {
    pub ranks: i64,
    /// Whether the header says that the file is one rank's own.
    pub is_unmerged: bool,
    /// Where the recorder goes at the end of its file, if that file may be one of several.
    waiting: Option<Waiting>,
    definitions: Vec<Definition>,
    /// The least and the greatest rank that logged anything in the world communicator.
    writers: Option<(i32, i32)>,
    /// Each rank numbers communicators in its own way, and only their uuids hold for the job.
    communicators: FxHashMap<String, i32>,
    world_ranks: FxHashMap<Member, i32>,
    /// Each member's thread that logged something, with the offset of its first record.
    loggers: Vec<(Member, i32, FileOffset)>,
    /// By rank, for the first threads in the world communicator. These log nearly everything.
    main_logger_ids: IdMap<u32>,
    logger_ids: FxHashMap<(Member, i32), u32>,
    events: Column<Event>,
    sends: Column<Send>,
    receives: u64,
    extent: Option<TimeRange>,
}

struct Send {
    time: Nanos,
    logger: u32,
    peer: Member,
    bytes: i32,
}

impl Recorder {
    pub fn new(waiting: Option<Waiting>) -> Recorder {
        Recorder { waiting, ..Recorder::default() }
    }

    /// `None` if the record's time is no time.
    #[inline]
    pub fn add(&mut self, head: Head, record: Record<'_>, file_offset: FileOffset) -> Option<()> {
        let time = Nanos::from_seconds(head.seconds)?;
        self.extent = Some(self.extent.map_or(TimeRange::at(time), |known| known.union(TimeRange::at(time))));
        if let Member { communicator: 0, rank } = head.member {
            self.writers = Some(self.writers.map_or((rank, rank), |(least, most)| (least.min(rank), most.max(rank))));
        }
        let definition =
            |name, start, stop| Definition { name: String::from_utf8_lossy(name).into_owned(), start, stop };
        match record {
            Record::Event { id } => {
                let logger = self.logger(head.member, head.thread, file_offset);
                self.events.push(Event { seconds: head.seconds, file_offset, logger, id });
            }
            Record::Send { mut peer, bytes } => {
                if peer.communicator == NO_COMMUNICATOR {
                    peer.communicator = head.member.communicator;
                }
                let logger = self.logger(head.member, head.thread, file_offset);
                self.sends.push(Send { time, logger, peer, bytes });
            }
            Record::State { start, stop, name } => self.definitions.push(definition(name, start, Some(stop))),
            Record::Solo { id, name } => self.definitions.push(definition(name, id, None)),
            Record::Communicator { member, world_rank, uuid } => {
                self.world_ranks.insert(member, world_rank);
                if !uuid.is_empty() {
                    self.communicators.insert(uuid, member.communicator);
                }
            }
            Record::Receive => self.receives += 1,
            Record::Unused => {}
        }
        Some(())
    }

    #[inline(always)]
    fn logger(&mut self, member: Member, thread: i32, file_offset: FileOffset) -> u32 {
        let add = || {
            self.loggers.push((member, thread, file_offset));
            self.loggers.len() as u32 - 1
        };
        match (member.communicator, thread) {
            (0, 0) => self.main_logger_ids.get_or_insert_with(member.rank as u64, add),
            _ => *self.logger_ids.entry((member, thread)).or_insert_with(add),
        }
    }

    fn world_rank(&self, member: Member, file_offset: Option<FileOffset>, fragment: &mut Fragment) -> i32 {
        // Negative ranks stand for no process or for any.
        if member.communicator == 0 || member.rank < 0 {
            return member.rank;
        }
        self.world_ranks.get(&member).copied().unwrap_or_else(|| {
            fragment.problems.record(&UNKNOWN_COMMUNICATOR, file_offset);
            member.rank
        })
    }

    /// The rank that wrote the log, if only one did.
    pub fn only_rank(&self) -> Option<i32> {
        self.writers.filter(|(least, most)| least == most).map(|(rank, _)| rank)
    }

    /// The uuid of the world communicator, which all ranks of a job share.
    pub fn job(&self) -> Option<String> {
        self.communicators.iter().filter(|&(_, &id)| id == 0).map(|(uuid, _)| uuid).min().cloned()
    }

    /// Adds the log of another rank. The ids below `free_id` are not in use for communicators.
    pub fn absorb(&mut self, other: Recorder, free_id: &mut i32) {
        let mut new_id = || {
            *free_id = free_id.saturating_sub(1);
            *free_id
        };
        let mut ids = FxHashMap::from_iter([(0, 0)]);
        for (uuid, id) in other.communicators.into_iter().filter(|&(_, id)| id != 0) {
            ids.insert(id, *self.communicators.entry(uuid).or_insert_with(&mut new_id));
        }
        // A communicator without a uuid can only be matched by its id.
        let in_job = |member: Member| Member {
            communicator: *ids.get(&member.communicator).unwrap_or(&member.communicator),
            ..member
        };
        self.world_ranks.extend(other.world_ranks.into_iter().map(|(member, rank)| (in_job(member), rank)));
        let loggers =
            other.loggers.iter().map(|&(member, thread, file_offset)| self.logger(in_job(member), thread, file_offset));
        let loggers = loggers.collect_vec();
        self.events.extend(other.events.into_rows().map(|it| Event { logger: loggers[it.logger as usize], ..it }));
        let sends = other.sends.into_rows();
        self.sends.extend(sends.map(|it| Send { logger: loggers[it.logger as usize], peer: in_job(it.peer), ..it }));
        self.definitions.extend(other.definitions);
        self.receives += other.receives;
        self.extent = self.extent.into_iter().chain(other.extent).reduce(TimeRange::union);
    }

    pub fn end_file(mut self, fragment: &mut Fragment) {
        fragment.source.extent = self.extent;
        fragment.source.facts.push(("mpe.version".to_owned(), super::VERSION.to_owned()));
        match self.waiting.take() {
            Some(waiting) => waiting.borrow_mut().push((fragment.source_id, self)),
            None => self.finish(fragment),
        }
    }

    /// Records the whole job.
    pub fn finish(mut self, fragment: &mut Fragment) {
        let track = |&(member, thread, file_offset): &(Member, i32, FileOffset)| {
            let rank = self.world_rank(member, Some(file_offset), fragment);
            (rank, rank_track(rank, thread, fragment))
        };
        let loggers: Vec<_> = self.loggers.iter().map(track).collect();
        let mut log =
            MpiLog { source: fragment.source_id, ranks: self.ranks, receives: self.receives, ..MpiLog::default() };
        for Send { time, logger, peer, bytes } in std::mem::take(&mut self.sends).into_rows() {
            let (sender, receiver) = (loggers[logger as usize].0, self.world_rank(peer, None, fragment));
            log.messages.push(Message { time, sender, receiver, bytes: bytes.max(0).into() });
        }
        states::pair(&self.definitions, self.events, &loggers, &mut log, fragment);
        fragment.mpi.push(log);
    }
}

fn rank_track(rank: i32, thread: i32, fragment: &mut Fragment) -> TrackId {
    let (pid, name) = (fragment.names.intern(&rank.to_string()), fragment.names.intern(&format!("Rank {rank}")));
    let (process, track) = (fragment.process(pid), fragment.thread_by_text(&rank.to_string(), &thread.to_string()));
    let thread_name = if thread == 0 { name } else { fragment.names.intern(&format!("Rank {rank}, thread {thread}")) };
    fragment.name_track(process, name);
    fragment.order_track(process, rank.into());
    fragment.name_track(track, thread_name);
    track
}
