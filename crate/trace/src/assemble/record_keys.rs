//! Gives each record of a file a key, by which the same record is found in another file.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{Counter, Fragment, LabelId, Names, Nanos, TimeRange, TrackId};

/// The hashes of a file's labels and threads. A part of a log may not show a thread's process, so they leave that out.
struct Subjects {
    labels: Vec<u64>,
    threads: Vec<u64>,
}

/// What the key of a row holds beside its times, if the row's table is not known here.
const UNNAMED: [u64; 2] = [0; 2];

impl Subjects {
    fn of(Fragment { names, labels, tracks, .. }: &Fragment) -> Subjects {
        let labels = labels.all().iter().map(|label| FxBuildHasher.hash_one(&names[label.name])).collect();
        Subjects { labels, threads: tracks.iter().map(|track| FxBuildHasher.hash_one(&names[track.key.tid])).collect() }
    }

    fn get(&self, track: TrackId, label: LabelId) -> [u64; 2] {
        [self.threads[track.index()], self.labels[label.index()]]
    }
}

/// Gives the subject of each value of a counter. Beside samples the value is left out, since a JVM's last load is
/// replaced in a later dump, which knows the time after it.
fn subjects_of(counter: &Counter, names: &Names, has_samples: bool) -> impl Fn(f64) -> [u64; 2] + use<> {
    let name = FxBuildHasher.hash_one([counter.name, counter.series].map(|it| &names[it]));
    move |value| [name, if has_samples { 0 } else { value.to_bits() }]
}

fn key(range: TimeRange, subject: [u64; 2]) -> u64 {
    FxBuildHasher.hash_one((range.start, range.end, subject))
}

/// Visits each record with its start, its key, and whether it would tell a copy from another run.
#[inline(never)]
pub fn visit(fragment: &Fragment, visit: &mut dyn FnMut(Nanos, u64, bool)) {
    // Several files may hold the spans of one request, and assembling counts those once.
    if !fragment.request_logs.is_empty() {
        return;
    }
    let subjects = Subjects::of(fragment);
    // Two runs of one program may well agree in whole milliseconds.
    let mut add = |range: TimeRange, subject: [u64; 2], is_telling: bool| {
        visit(range.start, key(range, subject), is_telling && range.start.0 % 1_000_000 != 0);
    };
    for (index, rows) in fragment.tracks.iter().enumerate() {
        let subject = |label| subjects.get(TrackId::new(index), label);
        rows.spans.iter().for_each(|row| add(row.range(), subject(row.label), true));
        rows.edges.iter().for_each(|edge| add(TimeRange::at(edge.time), subject(edge.label), true));
    }
    fragment.instants.iter().for_each(|it| add(TimeRange::at(it.time), subjects.get(it.track, it.label), true));
    for counter in &fragment.counters {
        let subject = subjects_of(counter, &fragment.names, !fragment.samples.is_empty());
        counter.samples.iter().for_each(|&(time, value)| add(TimeRange::at(time), subject(value), true));
    }
    fragment.flow_events.iter().for_each(|event| add(TimeRange::at(event.time), UNNAMED, false));
    // A profiler may count whole periods from zero, as all its profiles do.
    let is_on_a_clock = fragment.extent().is_some_and(|extent| extent.start.as_seconds() >= 1.0);
    let is_telling = is_on_a_clock && (fragment.source.has_unique_thread_ids || !fragment.samples.is_empty());
    fragment.table_times().for_each(|range| add(range, UNNAMED, is_telling));
}

/// Whether [`remove`] can take out all that a record counts towards. The readers of kernel, .NET and MPI traces also
/// keep sums and states.
pub fn can_remove_from(fragment: &Fragment) -> bool {
    fragment.io.is_empty() && fragment.events.is_empty() && fragment.switches.is_empty() && fragment.mpi.is_empty()
}

/// Removes the records with these keys. A track keeps its records unless its process is one of `pids`, or is not known.
#[cold]
pub fn remove(fragment: &mut Fragment, keys: &FxHashSet<u64>, pids: &FxHashSet<String>) {
    let (subjects, Fragment { names, tracks, instants, counters, flow_events, samples, .. }) =
        (Subjects::of(fragment), fragment);
    let is_foreign = |pid: &str| !pid.is_empty() && !pids.contains(pid);
    let are_foreign: Vec<_> = tracks.iter().map(|track| is_foreign(&names[track.key.pid])).collect();
    let keeps = |track: TrackId, range, subject| are_foreign[track.index()] || !keys.contains(&key(range, subject));
    let keeps_named = |track, range, label| keeps(track, range, subjects.get(track, label));
    for (index, rows) in tracks.iter_mut().enumerate() {
        let (track, edges) = (TrackId::new(index), std::mem::take(&mut rows.edges));
        rows.spans.retain(|row| keeps_named(track, row.range(), row.label));
        rows.edges.append(edges, &mut |edge| keeps_named(track, TimeRange::at(edge.time), edge.label).then_some(edge));
    }
    instants.retain_mut(|it| keeps_named(it.track, TimeRange::at(it.time), it.label));
    counters.retain_mut(|counter| {
        let subject = subjects_of(counter, names, !samples.is_empty());
        counter.samples.retain(|&(time, value)| keeps(counter.track, TimeRange::at(time), subject(value)));
        !counter.samples.is_empty()
    });
    let keeps_time = |time| !keys.contains(&key(TimeRange::at(time), UNNAMED));
    flow_events.retain_mut(|event| keeps_time(event.time));
    samples.iter_mut().for_each(|table| table.retain_timed(&mut |sample| keeps_time(sample.time)));
}
