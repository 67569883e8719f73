//! Threads by id, with the last name and process that the trace gives each. A reused id is a new thread.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, NameId, Nanos, TrackId, reused_id};

use super::descriptors::TableId;
use super::futile_calls::FutileCalls;
use super::notable::Note;
use super::own_rows::OwnRows;
use super::recorder::OpenCall;
use crate::parse::id_map::IdMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(u32);

impl ThreadId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub struct Thread {
    pub track: TrackId,
    pub tid: Option<i64>,
    /// How many threads have had this id, this thread included.
    user: u32,
    /// When the thread exited or began to exit. The kernel may still run the thread for a moment.
    pub exit: Option<Nanos>,
    /// Whether a clone has returned the thread's id.
    pub is_cloned: bool,
    pub name: Option<NameId>,
    /// The thread whose id is that of the process.
    pub leader: Option<ThreadId>,
    pub table: Option<TableId>,
    pub open: Option<OpenCall>,
    /// The argument of the last call that may limit the call's result, where a reader needs that limit.
    pub count_argument: Option<i64>,
    pub parent: Option<ThreadId>,
    /// Whether the thread was created within its parent's process.
    pub is_thread: bool,
    pub last_child: Option<ThreadId>,
    /// When the thread was created, if that is within the trace.
    pub birth: Option<Nanos>,
    /// When a wait returned the thread's id.
    pub reaped: Option<Nanos>,
    pub command: NameId,
    pub status: NameId,
    pub calls: u64,
    /// A call that is taken to last until the thread's next line.
    pub open_ended: Option<Note>,
    /// The row of a poll that found a descriptor ready, until the thread reads.
    pub ready_poll: Option<usize>,
    /// The server that the thread has sent to since the thread last read from that server.
    pub asked: Option<NameId>,
    /// The rows of the polls that expired while a server owed an answer, and whether each names its descriptor.
    pub expired_polls: Vec<(usize, bool)>,
    /// The rows of an event loop's polls that waited while some request was open.
    pub ticks: Vec<usize>,
    pub futile_calls: FutileCalls,
    /// Whether the thread has just found that its child still runs.
    pub checks_child: bool,
    /// The thread's routes and cases in the log.
    pub routes: OwnRows,
    pub cases: OwnRows,
}

impl Thread {
    /// Frees what only further calls of the thread would need.
    pub fn end_calls(&mut self) {
        (self.routes, self.cases) = Default::default();
    }

    fn id_text(&self) -> String {
        self.tid.map_or_else(|| reused_id("", self.user), |tid| reused_id(tid, self.user))
    }
}

#[derive(Default)]
pub struct Threads {
    #[expect(clippy::vec_box, reason = "a build has 100,000 threads, and a growing list would copy all of them")]
    all: Vec<Box<Thread>>,
    by_tid: IdMap<ThreadId>,
    process_tracks: FxHashMap<(i64, u32), TrackId>,
}

impl Threads {
    #[inline]
    pub fn find(&self, tid: i64) -> Option<ThreadId> {
        self.by_tid.get(tid as u64)
    }

    #[inline(always)]
    pub fn with_tid(&mut self, tid: i64, fragment: &mut Fragment) -> ThreadId {
        self.find(tid).unwrap_or_else(|| self.create(tid, fragment))
    }

    /// The thread of an event that no thread causes after its exit, such as a system call.
    #[inline(always)]
    pub fn living(&mut self, tid: i64, fragment: &mut Fragment) -> ThreadId {
        self.find(tid).filter(|&thread| self[thread].exit.is_none()).unwrap_or_else(|| self.create(tid, fragment))
    }

    /// The thread that a context switch gives a CPU to. An exiting thread may run again, but keeps its name.
    #[inline]
    pub fn switched_in(&mut self, tid: i64, name: &[u8], fragment: &mut Fragment) -> ThreadId {
        let mut thread = self.with_tid(tid, fragment);
        if self[thread].exit.is_some() && self[thread].name.is_some_and(|known| !fragment.names.is(known, name)) {
            thread = self.create(tid, fragment);
        }
        self.name(thread, name, fragment);
        thread
    }

    /// A new thread, which takes the id over from any earlier thread.
    #[cold]
    pub fn create(&mut self, tid: i64, fragment: &mut Fragment) -> ThreadId {
        let thread = self.add(fragment);
        self.identify(thread, tid);
        thread
    }

    /// The id that the next thread gets. Ids rise in the order in which threads are first seen.
    #[inline]
    pub fn next_id(&self) -> ThreadId {
        ThreadId(self.all.len() as u32)
    }

    /// A thread whose id is not known yet.
    #[cold]
    pub fn add(&mut self, fragment: &mut Fragment) -> ThreadId {
        let track = fragment.anonymous_thread();
        self.all.push(Box::new(Thread { track, user: 1, ..Thread::default() }));
        ThreadId(self.all.len() as u32 - 1)
    }

    /// A thread without an id, which comes after another such thread.
    pub fn add_after(&mut self, earlier: Option<ThreadId>, fragment: &mut Fragment) -> ThreadId {
        let thread = self.add(fragment);
        self[thread].user += earlier.map_or(0, |earlier| self[earlier].user);
        thread
    }

    pub fn identify(&mut self, thread: ThreadId, tid: i64) {
        self[thread].user = self.find(tid).map_or(1, |earlier| self[earlier].user + 1);
        self[thread].tid = Some(tid);
        self.by_tid.insert(tid as u64, thread);
    }

    #[inline]
    pub fn name(&mut self, thread: ThreadId, name: &[u8], fragment: &mut Fragment) {
        let known = &mut self[thread].name;
        if !name.is_empty() && known.is_none_or(|known| !fragment.names.is(known, name)) {
            *known = Some(fragment.names.intern_bytes(name));
        }
    }

    /// Says which process a thread is in.
    #[inline]
    pub fn join(&mut self, thread: ThreadId, pid: i64, fragment: &mut Fragment) {
        if self[thread].leader.is_none_or(|leader| self[leader].tid != Some(pid)) {
            self[thread].leader = Some(self.with_tid(pid, fragment));
        }
    }

    /// The track of the process that has this id now.
    pub fn process_track(&mut self, pid: i64, fragment: &mut Fragment) -> TrackId {
        let user = self.find(pid).map_or(1, |leader| self[leader].user);
        *self.process_tracks.entry((pid, user)).or_insert_with(|| {
            let pid = fragment.names.intern(&reused_id(pid, user));
            fragment.process(pid)
        })
    }

    pub fn ids(&self) -> impl Iterator<Item = ThreadId> + use<> {
        (0..self.all.len() as u32).map(ThreadId)
    }

    pub fn adopt(&mut self, parent: ThreadId, child: ThreadId, time: Nanos, is_thread: bool) {
        self[parent].last_child = Some(child);
        let child = &mut self[child];
        (child.parent, child.birth, child.is_thread) = (Some(parent), Some(time), is_thread);
    }

    /// Gives each track its ids and names.
    pub fn finish(&self, fragment: &mut Fragment) {
        for thread in &self.all {
            let leader = thread.leader.map(|leader| &self[leader]);
            let pid = fragment.names.intern(&leader.map(Thread::id_text).unwrap_or_default());
            let tid = fragment.names.intern(&thread.id_text());
            fragment.identify_thread(thread.track, pid, tid);
            let idle = (thread.tid == Some(0)).then(|| fragment.names.intern("idle"));
            if let Some(name) = idle.or(thread.name) {
                fragment.name_track(thread.track, name);
            }
            if let Some(name) = leader.and_then(|leader| idle.or(leader.name)) {
                let process = fragment.process(pid);
                fragment.name_track(process, name);
            }
        }
    }
}

impl Index<ThreadId> for Threads {
    type Output = Thread;

    #[inline]
    fn index(&self, id: ThreadId) -> &Thread {
        &self.all[id.0 as usize]
    }
}

impl IndexMut<ThreadId> for Threads {
    #[inline]
    fn index_mut(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.all[id.0 as usize]
    }
}
