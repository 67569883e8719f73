//! What an importer records: rows in file order, with begins and ends unpaired and names in a table of its own.

use rustc_hash::FxHashMap;

use crate::storage::sort::sort_nearly_sorted;
use crate::storage::span_rows::{SpanRow, SpanRows, cpu_row};
use crate::tables::edges::Edges;
use crate::tables::with_tables;
use crate::{
    Arguments, BeginOrEnd, Column, Counter, CounterId, Events, FileOffset, FlowEvent, InstantEvent, Label, LabelId,
    Labels, NameId, Names, Nanos, Problems, Source, SourceId, TimeRange, TrackId, TrackKey, TrackKind,
};

macro_rules! define_fragment {
    ($($(#[$doc:meta])* $table:ident: $entry:ident in $in_fragment:ident => $in_trace:ident,)*) => {
        /// The rows of one file. Times are as the file writes them, within [`Nanos::LIMIT`].
        #[derive(Debug, Default)]
        pub struct Fragment {
            /// The id of the file, which no other fragment has.
            pub source_id: SourceId,
            /// The file.
            pub source: Source,
            /// The strings that this fragment's rows refer to.
            pub names: Names,
            /// The labels that this fragment's rows refer to.
            pub labels: Labels,
            /// The arguments that were asked for.
            pub arguments: Arguments,
            /// What was skipped, repaired or left unread.
            pub problems: Problems,
            $($(#[$doc])* pub $table: $in_fragment<crate::$entry>,)*
            /// Set by formats in which a span of no length means an instant.
            pub empty_spans_are_instants: bool,
            pub(crate) tracks: Vec<TrackRows>,
            /// For each name, by its id, the index of its entry in `events`.
            event_indices: Vec<Option<u32>>,
            track_ids: FxHashMap<TrackKey, TrackId>,
            counter_ids: FxHashMap<(TrackId, NameId, NameId), CounterId>,
        }
    };
}
with_tables!(define_fragment);

#[derive(Debug)]
pub(crate) struct TrackRows {
    pub key: TrackKey,
    pub name: Option<NameId>,
    pub process_name: Option<NameId>,
    pub sort_index: Option<i64>,
    pub spans: SpanRows,
    pub cpu_times: Column<Nanos>,
    pub edges: Edges,
}

impl TrackRows {
    fn add(tracks: &mut Vec<TrackRows>, key: TrackKey) -> TrackId {
        let (spans, cpu_times, edges) = Default::default();
        tracks.push(TrackRows { key, name: None, process_name: None, sort_index: None, spans, cpu_times, edges });
        TrackId::new(tracks.len() - 1)
    }
}

impl Fragment {
    /// An empty fragment of a file in `format`.
    pub fn new(source_id: SourceId, format: &'static str) -> Fragment {
        Fragment { source_id, source: Source { format, group: source_id, ..Source::default() }, ..Fragment::default() }
    }

    /// The position `offset` bytes into this fragment's file.
    #[inline]
    pub fn file_offset(&self, offset: u64) -> FileOffset {
        FileOffset::new(self.source_id, offset)
    }

    /// The label with this name and category.
    pub fn label(&mut self, name: &str, category: &str) -> LabelId {
        let label = Label { name: self.names.intern(name), category: self.names.intern(category) };
        self.labels.intern(label)
    }

    /// The track of a thread.
    #[inline]
    pub fn thread(&mut self, pid: NameId, tid: NameId) -> TrackId {
        self.track(TrackKey { kind: TrackKind::Thread, pid, tid })
    }

    /// The track of a thread whose ids are not interned yet.
    pub fn thread_by_text(&mut self, pid: &str, tid: &str) -> TrackId {
        let (pid, tid) = (self.names.intern(pid), self.names.intern(tid));
        self.thread(pid, tid)
    }

    /// The track of a process.
    pub fn process(&mut self, pid: NameId) -> TrackId {
        self.track(TrackKey { kind: TrackKind::Process, pid, tid: NameId::default() })
    }

    /// The track of the spans that are on no thread.
    pub fn async_track(&mut self) -> TrackId {
        self.track(TrackKey { kind: TrackKind::Async, pid: NameId::default(), tid: NameId::default() })
    }

    /// A thread whose ids are known only later, if ever.
    pub fn anonymous_thread(&mut self) -> TrackId {
        let key = TrackKey { kind: TrackKind::Thread, pid: NameId::default(), tid: NameId::default() };
        TrackRows::add(&mut self.tracks, key)
    }

    /// Gives an [anonymous](Fragment::anonymous_thread) thread its ids. An id that is not known is empty.
    pub fn identify_thread(&mut self, thread: TrackId, pid: NameId, tid: NameId) {
        self.tracks[thread.index()].key = TrackKey { kind: TrackKind::Thread, pid, tid };
    }

    /// A track's ids, and its name so far.
    pub fn key_and_name(&self, track: TrackId) -> (TrackKey, Option<NameId>) {
        (self.tracks[track.index()].key, self.tracks[track.index()].name)
    }

    #[inline]
    fn track(&mut self, key: TrackKey) -> TrackId {
        *self.track_ids.entry(key).or_insert_with(|| TrackRows::add(&mut self.tracks, key))
    }

    /// Widens the file's [extent](Source::extent) to include `time`.
    #[inline]
    pub fn cover(&mut self, time: Nanos) {
        let point = TimeRange::at(time);
        self.source.extent = Some(self.source.extent.map_or(point, |known| known.union(point)));
    }

    /// The times of all rows, for telling which times are stray.
    pub(crate) fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        let spans = self.tracks.iter().flat_map(|track| track.spans.iter()).map(SpanRow::range);
        spans.chain(self.edge_times()).chain(self.table_times())
    }

    /// The earliest and the latest time. It visits no span, no edge, and no row that the file's own extent covers.
    pub(crate) fn extent(&self) -> Option<TimeRange> {
        let spans = self.tracks.iter().flat_map(|track| [track.spans.extent(), track.edges.extent]).flatten();
        spans.chain(self.table_extents()).chain(self.source.extent).reduce(TimeRange::union)
    }

    pub(crate) fn edge_times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        self.tracks.iter().flat_map(|track| track.edges.iter()).map(|edge| TimeRange::at(edge.time))
    }

    /// Counts an event, in a format whose events are listed by name.
    #[inline(always)]
    pub fn event(&mut self, name: NameId, time: Option<Nanos>) {
        let events = match self.event_indices.get(name.index()) {
            Some(&Some(index)) => &mut self.events[index as usize],
            _ => self.add_events(name),
        };
        let Some(time) = time else { return events.untimed += 1 };
        events.times.push(time);
        self.cover(time);
    }

    #[cold]
    fn add_events(&mut self, name: NameId) -> &mut Events {
        let index = self.events.len();
        self.event_indices.resize(self.event_indices.len().max(name.index() + 1), None);
        self.event_indices[name.index()] = Some(index as u32);
        self.events.push(Events { source: self.source_id, name, ..Events::default() });
        &mut self.events[index]
    }

    /// Names a thread or a process. The last name holds.
    pub fn name_track(&mut self, track: TrackId, name: NameId) {
        self.tracks[track.index()].name = Some(name);
    }

    /// Names a thread's process for that thread alone, since the process's id may be reused.
    pub fn name_process_of(&mut self, thread: TrackId, name: NameId) {
        self.tracks[thread.index()].process_name = Some(name);
    }

    /// Says where a thread or a process should be listed.
    pub fn order_track(&mut self, track: TrackId, sort_index: i64) {
        self.tracks[track.index()].sort_index = Some(sort_index);
    }

    /// Records a whole span. Its duration is not negative, and its end is within [`Nanos::LIMIT`].
    #[inline(always)]
    pub fn span(
        &mut self,
        track: TrackId,
        label: LabelId,
        start: Nanos,
        duration: Nanos,
        cpu: Option<Nanos>,
        file_offset: FileOffset,
    ) {
        let rows = &mut self.tracks[track.index()];
        let cpu_row = cpu_row(&mut rows.cpu_times, cpu);
        rows.spans.push(SpanRow { start, end: start + duration, file_offset, label, cpu_row });
    }

    /// Records a span that is known never to end.
    pub fn unfinished(&mut self, track: TrackId, label: LabelId, start: Nanos, file_offset: FileOffset) {
        self.tracks[track.index()].spans.push(SpanRow {
            start,
            end: SpanRow::UNFINISHED,
            file_offset,
            label,
            cpu_row: 0,
        });
    }

    /// Records a begin or an end.
    #[inline]
    pub fn edge(&mut self, track: TrackId, edge: BeginOrEnd) {
        self.tracks[track.index()].edges.push(edge);
    }

    /// Records a flow event. Each block is sorted as soon as it is full, while other cores are still busy with the file.
    #[inline]
    pub fn flow_event(&mut self, event: FlowEvent) {
        if self.flow_events.is_at_block_end() {
            sort_nearly_sorted(self.flow_events.last_block_mut(), FlowEvent::order);
        }
        self.flow_events.push(event);
    }

    /// Records an instant.
    pub fn instant(&mut self, track: TrackId, label: LabelId, time: Nanos, file_offset: FileOffset) {
        self.instants.push(InstantEvent { time, track, label, file_offset });
    }

    /// Records a finite value of a counter series.
    pub fn counter_value(&mut self, track: TrackId, name: NameId, series: NameId, time: Nanos, value: f64) {
        let id = *self.counter_ids.entry((track, name, series)).or_insert_with(|| {
            self.counters.push(Counter { track, name, series, samples: Vec::new() });
            CounterId::new(self.counters.len() - 1)
        });
        self.counters[id.index()].samples.push((time, value));
    }
}
