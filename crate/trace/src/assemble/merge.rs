//! Brings fragments into one set of names, labels and tracks, without copying their rows.

use rustc_hash::FxHashMap;

use crate::fragment::TrackRows;
use crate::storage::span_rows::SpanRow;
use crate::{
    BeginOrEnd, Column, Counter, Events, Fragment, InstantEvent, Label, LabelId, NameId, Nanos, Source, SourceId,
    Switch, Trace, Track, TrackId, TrackKey, TrackKind,
};

/// A track's rows from all fragments, still unmerged and unpaired.
#[derive(Default)]
pub struct PendingRows {
    /// Each block is sorted.
    pub spans: Vec<Vec<SpanRow>>,
    pub cpu_times: Column<Nanos>,
    pub edges: Vec<Vec<BeginOrEnd>>,
    pub empty_spans_are_instants: bool,
}

#[derive(Default)]
struct Merger {
    trace: Trace,
    pending: Vec<PendingRows>,
    track_ids: FxHashMap<(SourceId, TrackKey), TrackId>,
    counter_indices: FxHashMap<(TrackId, NameId, NameId), usize>,
}

/// What a fragment's ids are in the trace.
struct IdMap {
    names: Vec<NameId>,
    labels: Vec<LabelId>,
    /// Whether every label keeps its id, as in the first fragment. The spans then need no visit.
    keeps_labels: bool,
}

/// The trace without its spans, and the rows to make them from, by track.
pub fn merge(fragments: Vec<Fragment>) -> (Trace, Vec<PendingRows>) {
    let mut merger = Merger::default();
    for fragment in fragments {
        merger.add(fragment);
    }
    merger.inherit_from_processes();
    (merger.trace, merger.pending)
}

impl Merger {
    fn add(&mut self, fragment: Fragment) {
        let ids = self.intern(&fragment);
        let name = |id: NameId| ids.names[id.index()];
        let group = fragment.source.group;
        self.add_source(fragment.source_id, fragment.source);
        self.trace.problems.merge(fragment.problems);
        self.trace.arguments.merge(fragment.arguments, name);

        for mut run in fragment.gc {
            run.rename(name);
            self.trace.gc.push(run);
        }
        if let Some(mut log) = fragment.mpi {
            log.rename(name);
            self.trace.mpi.push(log);
        }

        let tracks: Vec<_> = fragment.tracks.into_iter().map(|rows| self.add_track(group, rows, &ids)).collect();
        for track in &tracks {
            self.pending[track.index()].empty_spans_are_instants = fragment.empty_spans_are_instants;
        }
        self.trace.instants.extend(fragment.instants.into_rows().map(|instant| InstantEvent {
            track: tracks[instant.track.index()],
            label: ids.labels[instant.label.index()],
            ..instant
        }));
        let events = fragment.events.into_iter().flatten();
        self.trace.events.extend(events.map(|events| Events { name: name(events.name), ..*events }));
        let switches = fragment.switches.into_rows();
        self.trace.switches.extend(switches.map(|it| Switch {
            old: tracks[it.old.index()],
            new: tracks[it.new.index()],
            ..it
        }));
        if let Some(mut log) = fragment.io {
            log.files.iter_mut().for_each(|file| file.name = name(file.name));
            for route in &mut log.routes {
                (route.thread, route.label) = (tracks[route.thread.index()], ids.labels[route.label.index()]);
                route.error = name(route.error);
            }
            self.trace.io.push(log);
        }
        for counter in fragment.counters {
            let track = tracks[counter.track.index()];
            self.add_counter(Counter { track, name: name(counter.name), series: name(counter.series), ..counter });
        }
    }

    fn intern(&mut self, fragment: &Fragment) -> IdMap {
        let names: Vec<_> = fragment.names.iter().map(|text| self.trace.names.intern(text)).collect();
        let rename = |label: &Label| Label { name: names[label.name.index()], category: names[label.category.index()] };
        let labels: Vec<_> =
            fragment.labels.all().iter().map(|label| self.trace.labels.intern(rename(label))).collect();
        let keeps_labels = labels.iter().enumerate().all(|(index, label)| label.index() == index);
        IdMap { names, labels, keeps_labels }
    }

    fn add_source(&mut self, id: SourceId, source: Source) {
        let sources = &mut self.trace.sources;
        if sources.len() <= id.index() {
            sources.resize_with(id.index() + 1, Source::default);
        }
        let known = &mut sources[id.index()];
        if known.format.is_empty() {
            *known = source;
        } else {
            known.events += source.events;
            known.facts.extend(source.facts);
            known.argument_keys.extend(source.argument_keys);
        }
    }

    fn add_track(&mut self, source: SourceId, rows: TrackRows, ids: &IdMap) -> TrackId {
        let name = |id: NameId| ids.names[id.index()];
        let key = TrackKey { pid: name(rows.key.pid), tid: name(rows.key.tid), ..rows.key };
        let id = *self.track_ids.entry((source, key)).or_insert_with(|| {
            self.trace.tracks.push(Track {
                source,
                key,
                name: None,
                process_name: None,
                sort_index: (0, 0),
                is_nested: key.kind == TrackKind::Thread,
                spans: 0..0,
            });
            self.pending.push(PendingRows::default());
            TrackId::new(self.pending.len() - 1)
        });
        let track = &mut self.trace.tracks[id.index()];
        track.name = rows.name.map(name).or(track.name);
        track.process_name = rows.process_name.map(name).or(track.process_name);
        track.sort_index.1 = rows.sort_index.unwrap_or(track.sort_index.1);

        let pending = &mut self.pending[id.index()];
        let earlier_cpu_rows = pending.cpu_times.len() as u32;
        pending.cpu_times.extend(rows.cpu_times.into_rows());
        for mut block in rows.spans.into_sorted_blocks() {
            for row in block.iter_mut().take_while(|_| !ids.keeps_labels || earlier_cpu_rows > 0) {
                row.label = ids.labels[row.label.index()];
                row.cpu_row += if row.cpu_row == 0 { 0 } else { earlier_cpu_rows };
            }
            pending.spans.push(block);
        }
        for mut block in rows.edges.into_blocks() {
            for edge in &mut block {
                (edge.label, edge.lane) = (ids.labels[edge.label.index()], name(edge.lane));
            }
            pending.edges.push(block);
        }
        id
    }

    fn add_counter(&mut self, counter: Counter) {
        let counters = &mut self.trace.counters;
        let index =
            *self.counter_indices.entry((counter.track, counter.name, counter.series)).or_insert(counters.len());
        match counters.get_mut(index) {
            Some(known) => known.samples.extend(counter.samples),
            None => counters.push(counter),
        }
    }

    fn inherit_from_processes(&mut self) {
        for index in 0..self.trace.tracks.len() {
            let Track { source, key, .. } = self.trace.tracks[index];
            let process_key = TrackKey { kind: TrackKind::Process, tid: NameId::default(), ..key };
            if let Some(&process) = self.track_ids.get(&(source, process_key)) {
                let &Track { name, sort_index: (_, process_index), .. } = self.trace.track(process);
                let track = &mut self.trace.tracks[index];
                (track.process_name, track.sort_index.0) = (track.process_name.or(name), process_index);
            }
        }
    }
}
