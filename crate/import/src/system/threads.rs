//! Threads by id, with the last name and process that the trace gives each.

use std::ops::{Index, IndexMut};

use tracedrop_trace::{Fragment, NameId, TrackId};

use super::descriptors::TableId;
use super::recorder::OpenCall;
use crate::id_map::IdMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(u32);

pub struct Thread {
    pub track: TrackId,
    pub tid: Option<i64>,
    pub name: Option<NameId>,
    /// The thread whose id is that of the process.
    pub leader: Option<ThreadId>,
    pub table: Option<TableId>,
    pub open: Option<OpenCall>,
}

#[derive(Default)]
pub struct Threads {
    all: Vec<Thread>,
    by_tid: IdMap<ThreadId>,
}

impl Threads {
    #[inline]
    pub fn find(&self, tid: i64) -> Option<ThreadId> {
        self.by_tid.get(tid as u64)
    }

    #[inline(always)]
    pub fn with_tid(&mut self, tid: i64, fragment: &mut Fragment) -> ThreadId {
        self.find(tid).unwrap_or_else(|| {
            let thread = self.add(fragment);
            self.identify(thread, tid);
            thread
        })
    }

    /// A thread whose id is not known yet.
    #[cold]
    pub fn add(&mut self, fragment: &mut Fragment) -> ThreadId {
        let track = fragment.anonymous_thread();
        self.all.push(Thread { track, tid: None, name: None, leader: None, table: None, open: None });
        ThreadId(self.all.len() as u32 - 1)
    }

    pub fn identify(&mut self, thread: ThreadId, tid: i64) {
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

    pub fn iter(&self) -> impl Iterator<Item = &Thread> {
        self.all.iter()
    }

    /// Gives each track its ids and names.
    pub fn finish(&self, fragment: &mut Fragment) {
        for thread in &self.all {
            let leader = thread.leader.map(|leader| &self[leader]);
            let mut text = |id: Option<i64>| fragment.names.intern(&id.map(|id| id.to_string()).unwrap_or_default());
            let (pid, tid) = (text(leader.and_then(|leader| leader.tid)), text(thread.tid));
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
