//! What each track's uuid stands for.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, NameId, Names, TrackId};

use crate::parse::protobuf::Field;

const THREAD_TIME: u64 = 1;
const MAX_ANCESTORS: usize = 64;

#[derive(Default)]
pub struct Tracks {
    pub by_uuid: FxHashMap<u64, Track>,
    /// Each described thread's id, and its process's.
    pub threads: FxHashMap<i64, i64>,
    /// The uuid that was last asked for, and its thread. A writer's packets come in runs.
    latest: Cell<Option<(u64, TrackId)>>,
}

#[derive(Clone, Copy, Default)]
pub struct Track {
    pub thread: Option<TrackId>,
    pub counter: Option<Counter>,
    pub name: NameId,
    pid: Option<NameId>,
    /// A thread's id, and its name if it has one.
    thread_title: Option<(i64, NameId)>,
    parent: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Counter {
    pub multiplier: f64,
    pub is_incremental: bool,
    pub is_cpu_time: bool,
}

impl Tracks {
    pub fn describe(&mut self, descriptor: Field<'_>, fragment: &mut Fragment) {
        let uuid = descriptor.id(1) as u64;
        let mut track = self.by_uuid.get(&uuid).copied().unwrap_or_default();
        for field in descriptor.fields() {
            match field.number {
                5 => track.parent = Some(field.value),
                2 | 10 | 13 => track.name = fragment.names.intern_bytes(field.text()),
                3 => track.pid = Some(self.process(field, fragment)),
                4 => {
                    (track.thread, track.pid) =
                        (Some(self.thread(field, fragment)), Some(fragment.names.intern(&field.id(1).to_string())));
                    let name = Some(fragment.names.intern_bytes(field.fields().bytes(5)));
                    let name = name.filter(|&name| name != NameId::default()).or(track.thread_title.map(|it| it.1));
                    track.thread_title = Some((field.id(2), name.unwrap_or_default()));
                }
                8 => {
                    let (multiplier, is_incremental) = (field.id(4).max(1) as f64, field.id(5) != 0);
                    track.counter =
                        Some(Counter { multiplier, is_incremental, is_cpu_time: field.id(1) as u64 == THREAD_TIME });
                }
                _ => {}
            }
        }
        self.by_uuid.insert(uuid, track);
        self.latest.take();
    }

    /// The thread that the track stands for, if it is described as one.
    #[inline(always)]
    pub fn thread_of(&self, uuid: u64) -> Option<TrackId> {
        self.latest.get().filter(|latest| latest.0 == uuid).map(|latest| latest.1).or_else(|| self.find_thread(uuid))
    }

    #[inline(never)]
    fn find_thread(&self, uuid: u64) -> Option<TrackId> {
        self.by_uuid.get(&uuid)?.thread.inspect(|&thread| self.latest.set(Some((uuid, thread))))
    }

    /// Gives the pid.
    pub fn process(&mut self, descriptor: Field<'_>, fragment: &mut Fragment) -> NameId {
        let pid = fragment.names.intern(&descriptor.id(1).to_string());
        if let Some(name) =
            descriptor.fields().get(6).or(descriptor.fields().all(2).next()).filter(|name| !name.text().is_empty())
        {
            let (process, name) = (fragment.process(pid), fragment.names.intern_bytes(name.text()));
            fragment.name_track(process, name);
        }
        pid
    }

    pub fn thread(&mut self, descriptor: Field<'_>, fragment: &mut Fragment) -> TrackId {
        let (pid, tid) = (descriptor.id(1), descriptor.id(2));
        let (thread, name) =
            (fragment.thread_by_text(&pid.to_string(), &tid.to_string()), descriptor.fields().bytes(5));
        if !name.is_empty() {
            let name = fragment.names.intern_bytes(name);
            fragment.name_track(thread, name);
        }
        self.threads.insert(tid, pid);
        thread
    }

    fn ancestry(&self, uuid: u64) -> impl Iterator<Item = &Track> {
        std::iter::successors(self.by_uuid.get(&uuid), |track| self.by_uuid.get(&track.parent?)).take(MAX_ANCESTORS)
    }

    /// The pid of the track or of its nearest parent that has one, or else an empty name.
    pub fn pid(&self, uuid: u64) -> NameId {
        self.ancestry(uuid).find_map(|track| track.pid).unwrap_or_default()
    }

    /// What the nearest parent below the process is called, such as `main (101)` for a thread.
    pub fn owner(&self, uuid: u64, names: &Names) -> Option<String> {
        let mut parents = self.ancestry(uuid).skip(1).take_while(|it| it.pid.is_none() || it.thread.is_some());
        parents.find_map(|track| match track.thread_title {
            Some((tid, name)) if name == NameId::default() => Some(format!("thread {tid}")),
            Some((tid, name)) => Some(format!("{} ({tid})", &names[name])),
            None => (track.name != NameId::default()).then(|| names[track.name].to_owned()),
        })
    }
}
