//! Joins the chunks of V8's CPU profiles, and adds them to one table of samples.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Fragment, NameId, Names, Nanos, Order, SampleTag, SampledRuntime, TrackId};

use super::problems::CPU_SAMPLES;
use crate::formats::profiles::builder::ProfileBuilder;
use crate::formats::profiles::v8::recording::Recording;
use crate::formats::profiles::v8::weights;
use crate::parse::json::Value;
use crate::parse::json::walk::Walker;

/// The process and the profile's id, which each process counts by itself.
pub type Key = (NameId, NameId);

#[derive(Default)]
pub struct ScriptSamples {
    profiles: Vec<Profile>,
    indices: FxHashMap<Key, usize>,
}

#[derive(Default)]
struct Profile {
    recording: Recording,
    /// The sampled thread, and the time from which the deltas count. The chunks come from another thread.
    start: Option<(TrackId, Nanos)>,
    /// The time of each chunk, and where its samples are.
    chunks: Vec<(Nanos, Range<usize>)>,
}

impl ScriptSamples {
    /// Takes a `Profile` event. Its own time is on the clock of the spans, while its `startTime` need not be.
    pub fn start(&mut self, key: Key, thread: TrackId, time: Nanos, arguments: Value<'_>, names: &mut Names) {
        let profile = self.profile(key);
        profile.start.get_or_insert((thread, time));
        profile.read(time, arguments, names);
    }

    /// Takes a `ProfileChunk` event.
    pub fn add_chunk(&mut self, key: Key, time: Nanos, arguments: Value<'_>, names: &mut Names) {
        self.profile(key).read(time, arguments, names);
    }

    /// Takes a `CpuProfile` event, which holds a whole profile.
    #[cold]
    pub fn add_whole(&mut self, thread: TrackId, arguments: Value<'_>, names: &mut Names) {
        let mut recording = Recording::default();
        Walker::default().push(arguments.bytes, &mut recording, names);
        recording.modernize();
        let start = recording.start.map(|time| (thread, time));
        self.profiles.push(Profile { recording, start, chunks: Vec::new() });
    }

    fn profile(&mut self, key: Key) -> &mut Profile {
        let index = *self.indices.entry(key).or_insert_with(|| {
            self.profiles.push(Profile::default());
            self.profiles.len() - 1
        });
        &mut self.profiles[index]
    }

    pub fn finish(mut self, fragment: &mut Fragment) {
        self.profiles.retain(|profile| !profile.recording.samples.is_empty());
        // A thread may be profiled for several clients at once. Only one counts, or the time would count twice.
        let mut best_ranks = FxHashMap::default();
        for profile in &self.profiles {
            let rank = profile.rank(&fragment.names);
            let best = best_ranks.entry(profile.start.map(|start| start.0)).or_insert(rank);
            *best = rank.min(*best);
        }
        let mut table = ProfileBuilder::new(SampledRuntime::JavaScript);
        for mut profile in self.profiles {
            let Some((thread, start)) = profile.start else {
                fragment.problems.record(&CPU_SAMPLES, None);
                continue;
            };
            if profile.rank(&fragment.names) == best_ranks[&Some(thread)] {
                profile.order_chunks();
                let (key, name) = fragment.key_and_name(thread);
                let tag =
                    SampleTag { pid: key.pid, tid: key.tid, thread: name.unwrap_or_default(), ..SampleTag::default() };
                weights::add_timed(&profile.recording, start, table.tag(tag), &mut table, fragment);
            }
        }
        table.finish(fragment);
    }
}

impl Profile {
    fn read(&mut self, time: Nanos, arguments: Value<'_>, names: &mut Names) {
        let (recording, first) = (&mut self.recording, self.chunks.last().map_or(0, |chunk| chunk.1.end));
        Walker::default().push(arguments.bytes, recording, names);
        recording.end_chunk();
        self.chunks.push((time, first..recording.samples.len()));
    }

    fn rank(&self, names: &Names) -> usize {
        match &names[self.recording.source] {
            "" | "Internal" => 0,
            "Inspector" => 1,
            _ => 2,
        }
    }

    /// The deltas run on from one chunk to the next in time, which need not be the next in the file.
    fn order_chunks(&mut self) {
        self.chunks.retain(|chunk| !chunk.1.is_empty());
        if !self.chunks.is_sorted_by_key(|chunk| chunk.0) {
            self.chunks.order_by_key(|chunk| (chunk.0, chunk.1.start));
            let Recording { samples, deltas, lines, .. } = &mut self.recording;
            let order = || self.chunks.iter().flat_map(|chunk| chunk.1.clone());
            *deltas = order().map(|index| deltas[index]).collect();
            for column in [samples, lines] {
                *column = order().map(|index| column[index]).collect();
            }
        }
    }
}
