//! The samples of counter tracks. They wait for the end of the file, which settles what each track is called.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_trace::{FileOffset, Fragment, NameId, Nanos, ProblemKind};

use super::events::NO_TRACK;
use super::sequence::Sequence;
use super::tracks::Tracks;
use crate::parse::protobuf::Field;

const NOT_A_NUMBER: ProblemKind =
    ProblemKind::unread("unread_samples", "Counter values are infinite or not a number, and were left out.");
const NO_COUNTER: ProblemKind = ProblemKind::skipped(
    "Events carry more counter values than they name counter tracks. The surplus values were skipped.",
);

#[derive(Default)]
pub struct Counters {
    /// The samples of each track uuid.
    samples: BTreeMap<u64, Vec<(Nanos, f64)>>,
    early: Vec<EarlySample>,
}

/// A sample whose track is not described yet, so that it may turn out to be a step.
struct EarlySample {
    uuid: u64,
    time: Nanos,
    value: f64,
    sum: f64,
    file_offset: FileOffset,
}

/// The event that carries some samples.
pub struct Carrier<'a> {
    pub time: Option<Nanos>,
    pub file_offset: FileOffset,
    pub tracks: &'a Tracks,
    pub sequence: &'a mut Sequence,
}

impl Carrier<'_> {
    #[inline]
    fn running_sum(&mut self, uuid: u64, step: f64) -> f64 {
        *self.sequence.sums.entry(uuid).and_modify(|sum| *sum += step).or_insert(step)
    }
}

impl Counters {
    /// Takes one value. A thread's CPU clock that `is_extra` belongs to the event, and is given back.
    #[inline]
    pub fn take(
        &mut self,
        (uuid, value): (u64, f64),
        is_extra: bool,
        carrier: &mut Carrier<'_>,
        fragment: &mut Fragment,
    ) -> Option<Nanos> {
        let Some(counter) = carrier.tracks.by_uuid.get(&uuid).and_then(|track| track.counter) else {
            let sum = carrier.running_sum(uuid, value);
            self.early.push(EarlySample { uuid, time: carrier.time?, value, sum, file_offset: carrier.file_offset });
            return None;
        };
        let value = counter.multiplier * if counter.is_incremental { carrier.running_sum(uuid, value) } else { value };
        if is_extra && counter.is_cpu_time {
            return Nanos::checked(value as i64);
        }
        self.keep(uuid, carrier.time?, value, carrier.file_offset, fragment);
        None
    }

    /// Takes the values that are attached to an event, and gives its thread's CPU clock if that is among them.
    #[inline(never)]
    pub fn take_extras(
        &mut self,
        event: Field<'_>,
        carrier: &mut Carrier<'_>,
        fragment: &mut Fragment,
    ) -> Option<Nanos> {
        let mut integers = event.fields().values(12).map(|value| value as i64 as f64);
        let mut doubles = event.fields().all(46).flat_map(Field::doubles);
        let lists: [(&mut dyn Iterator<Item = f64>, u64); 2] = [(&mut integers, 31), (&mut doubles, 45)];
        let mut cpu_clock = None;
        for (list, (values, tracks_field)) in lists.into_iter().enumerate() {
            let mut own_tracks = event.fields().values(tracks_field).peekable();
            let has_own_tracks = own_tracks.peek().is_some();
            for (index, value) in values.enumerate() {
                let default_track = carrier.sequence.extra_counters[list].get(index).copied();
                match if has_own_tracks { own_tracks.next() } else { default_track } {
                    Some(uuid) => cpu_clock = self.take((uuid, value), true, carrier, fragment).or(cpu_clock),
                    None => fragment.problems.record(&NO_COUNTER, carrier.file_offset),
                }
            }
        }
        cpu_clock
    }

    fn keep(&mut self, uuid: u64, time: Nanos, value: f64, file_offset: FileOffset, fragment: &mut Fragment) {
        if value.is_finite() {
            self.samples.entry(uuid).or_default().push((time, value));
        } else {
            fragment.problems.record(&NOT_A_NUMBER, file_offset);
        }
    }

    pub fn finish(mut self, tracks: &Tracks, fragment: &mut Fragment) {
        for EarlySample { uuid, time, value, sum, file_offset } in std::mem::take(&mut self.early) {
            let track = tracks.by_uuid.get(&uuid);
            if track.is_none() && uuid != 0 {
                fragment.problems.record(&NO_TRACK, file_offset);
            }
            let counter = track.and_then(|track| track.counter);
            let value = counter.map_or(value, |it| it.multiplier * if it.is_incremental { sum } else { value });
            self.keep(uuid, time, value, file_offset, fragment);
        }
        let identify = |&uuid: &u64| {
            let name = tracks.by_uuid.get(&uuid).map(|track| track.name).filter(|&name| name != NameId::default());
            let name = name.unwrap_or_else(|| fragment.names.intern(&format!("Counter {uuid}")));
            (tracks.pid(uuid), name, tracks.owner(uuid, &fragment.names))
        };
        let identities: Vec<_> = self.samples.keys().map(identify).collect();
        let by_name = identities.iter().counts_by(|&(pid, name, _)| (pid, name));
        let by_owner = identities.iter().counts();
        for (identity @ &(pid, name, ref owner), (uuid, samples)) in identities.iter().zip(self.samples) {
            // A track is its uuid, so tracks of one name are separate series.
            let series = match owner {
                _ if by_name[&(pid, name)] == 1 => name,
                Some(owner) if by_owner[identity] == 1 => fragment.names.intern(owner),
                _ => fragment.names.intern(&format!("track {uuid}")),
            };
            let process = fragment.process(pid);
            samples.into_iter().for_each(|(time, value)| fragment.counter_value(process, name, series, time, value));
        }
    }
}
