//! Brings fragments into one set of names, labels and tracks, without copying their rows.

use std::mem::take;

use rustc_hash::FxHashMap;

use crate::fragment::TrackRows;
use crate::schema::IdMap;
use crate::storage::span_rows::SpanRow;
use crate::tables::edges::Edges;
use crate::{BeginOrEnd, Column, Fragment, Label, NameId, Nanos, SourceId, Trace, Track, TrackId, TrackKey, TrackKind};

/// A track's rows from all fragments, still unmerged and unpaired.
#[derive(Default)]
pub struct PendingRows {
    /// Each block is sorted.
    pub spans: Vec<Vec<SpanRow>>,
    pub cpu_times: Column<Nanos>,
    pub edges: Edges,
    pub empty_spans_are_instants: bool,
}

#[derive(Default)]
struct Merger {
    trace: Trace,
    pending: Vec<PendingRows>,
    track_ids: FxHashMap<(SourceId, TrackKey), TrackId>,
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
    #[inline(never)]
    fn add(&mut self, mut fragment: Fragment) {
        let names: Vec<_> = fragment.names.iter().map(|text| self.trace.names.intern(text)).collect();
        let remap = |label: &Label| Label { name: names[label.name.index()], category: names[label.category.index()] };
        let labels: Vec<_> = fragment.labels.all().iter().map(|label| self.trace.labels.intern(remap(label))).collect();
        let is_identity = names.iter().map(|id| id.index()).eq(0..names.len())
            && labels.iter().map(|id| id.index()).eq(0..labels.len());
        let mut ids = IdMap { names, labels, tracks: Vec::new(), is_identity };
        for rows in take(&mut fragment.tracks) {
            let track = self.add_track(fragment.source.group, rows, &ids);
            self.pending[track.index()].empty_spans_are_instants = fragment.empty_spans_are_instants;
            ids.tracks.push(track);
        }
        ids.is_identity &= ids.tracks.iter().map(|id| id.index()).eq(0..ids.tracks.len());
        assert_eq!(fragment.source_id.index(), self.trace.sources.len(), "fragments come in the order of their ids");
        self.trace.sources.push(take(&mut fragment.source));
        self.trace.problems.merge(take(&mut fragment.problems));
        self.trace.arguments.merge(take(&mut fragment.arguments), &ids);
        fragment.move_tables_into(&mut self.trace, &ids);
    }

    /// The files of one group, such as a rotated set, add their rows to the same tracks.
    #[inline(never)]
    fn add_track(&mut self, source: SourceId, rows: TrackRows, ids: &IdMap) -> TrackId {
        let name = |id: NameId| ids.name(id);
        let key = TrackKey { pid: name(rows.key.pid), tid: name(rows.key.tid), ..rows.key };
        let id = *self.track_ids.entry((source, key)).or_insert_with(|| {
            self.trace.tracks.push(Track {
                source,
                key,
                name: None,
                process_name: None,
                sort_index: (0, 0),
                is_nested: key.kind == TrackKind::Thread,
                is_gc_pauses: false,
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
            for row in block.iter_mut().take_while(|_| !ids.is_identity || earlier_cpu_rows > 0) {
                row.label = ids.label(row.label);
                row.cpu_row += if row.cpu_row == 0 { 0 } else { earlier_cpu_rows };
            }
            pending.spans.push(block);
        }
        if ids.is_identity && pending.edges.extent.is_none() {
            pending.edges = rows.edges;
        } else {
            let remapped =
                |edge: BeginOrEnd| BeginOrEnd { label: ids.label(edge.label), lane: name(edge.lane), ..edge };
            pending.edges.append(rows.edges, &mut |edge| Some(remapped(edge)));
        }
        id
    }

    #[inline(never)]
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
