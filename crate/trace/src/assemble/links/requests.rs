//! Sorts the spans of all files by trace, and adds them to the spans table as requests.

use rustc_hash::FxHashMap;

use super::request_trees::Forest;
use super::{RequestLink, add_track};
use crate::{
    Column, FileOffset, LinkKind, LoggedSpan, Member, Nesting, ProblemKind, Request, SpanId, TimeRange, Trace,
};
use crate::{TraceId, for_each_in_batches};

const DANGLING: ProblemKind =
    ProblemKind::repaired("dangling_link", "Spans refer to other spans that are not in the files. They make no link.");

pub fn add_spans(trace: &mut Trace) -> Vec<RequestLink> {
    let logs = std::mem::take(&mut trace.request_logs);
    let Some(first_source) = logs.first().map(|log| log.source) else { return Vec::new() };
    let (mut spans, mut references) = (Column::<LoggedSpan>::default(), Vec::new());
    for mut log in logs {
        // One request may be spread over the files of several services.
        trace.sources[log.source.index()].group = first_source;
        let earlier_sets = trace.requests.attributes.len() as u32;
        trace.requests.attributes.extend(log.attributes);
        references.extend(log.references);
        if earlier_sets == 0 && spans.is_empty() {
            spans = log.spans;
        } else {
            for LoggedSpan { facts, .. } in log.spans.iter_mut() {
                (facts.attributes, facts.resource) = (facts.attributes + earlier_sets, facts.resource + earlier_sets);
            }
            spans.extend(log.spans.into_rows());
        }
    }
    let mut traces = Traces::default();
    let mut numbers = Vec::with_capacity(spans.len());
    // The spans of a trace mostly come together.
    let mut last = ([0, 0], 0);
    spans.iter().for_each(|span| {
        if span.trace != last.0 || span.trace == [0, 0] {
            last = (span.trace, traces.add(span.trace));
        }
        numbers.push(last.1);
    });
    let mut ends = Ends::default();
    for &(record, trace_id, id) in &references {
        ends.by_record.insert(record, None);
        ends.by_ids.extend(traces.find(trace_id).map(|number| ((number, id), None)));
    }

    let (first_row, mut links, mut forest) = (trace.spans.len(), Vec::with_capacity(spans.len()), Forest::default());
    trace.requests.first_row = first_row;
    let by_trace = by_number(&numbers, traces.ids.len());
    for_each_in_batches(by_trace.chunk_by(|&a, &b| numbers[a as usize] == numbers[b as usize]), |positions| {
        let number = numbers[positions[0] as usize];
        // Traces are numbered by their first spans, so all earlier spans have been moved.
        spans.free_before(positions[0] as usize);
        forest.grow(positions.iter().map(|&position| spans[position as usize]), &mut trace.problems);
        add_forest(trace, &forest, traces.ids[number as usize], &mut links, |span, row| ends.meet(number, span, row));
    });
    add_track(trace, first_source, first_row);
    for (record, trace_id, id) in references {
        // The referring span may have been a duplicate.
        let Some(to) = ends.by_record[&record] else { continue };
        match traces.find(trace_id).and_then(|number| ends.by_ids[&(number, id)]) {
            Some(from) => links.push((LinkKind::Follows, from, to)),
            None => trace.problems.record(&DANGLING, record),
        }
    }
    links
}

fn add_forest(
    trace: &mut Trace,
    forest: &Forest,
    trace_id: TraceId,
    links: &mut Vec<RequestLink>,
    mut meet: impl FnMut(&LoggedSpan, SpanId),
) {
    let first_row = trace.spans.len();
    let row_of = |node: u32| SpanId::new(first_row + forest.nodes[node as usize].place as usize);
    let mut origin = crate::Nanos::ZERO;
    for node in forest.order.iter().map(|&node| &forest.nodes[node as usize]) {
        let LoggedSpan { range, label, file_offset, facts, .. } = node.span;
        let row = trace.spans.push(range, label, Nesting::Outermost, file_offset);
        if node.is_root {
            origin = node.on_path.start;
            trace.requests.all.push(Request { trace: trace_id, rows: row.index()..row.index() });
        }
        trace.requests.all.last_mut().into_iter().for_each(|request| request.rows.end += 1);
        let on_path = TimeRange { start: node.on_path.start - origin, end: node.on_path.end - origin };
        let parent = node.parent.map(row_of);
        trace.requests.members.push(Member { parent: parent.filter(|_| !node.is_root), on_path, facts });
        links.extend(
            parent.map(|parent| (if node.is_child { LinkKind::Child } else { LinkKind::Follows }, parent, row)),
        );
        meet(&node.span, row);
    }
}

/// The positions of `numbers`, in the order of their values and then in their own.
fn by_number(numbers: &[u32], count: usize) -> Vec<u32> {
    let (mut starts, mut positions) = (vec![0; count + 1], vec![0; numbers.len()]);
    numbers.iter().for_each(|&number| starts[number as usize + 1] += 1);
    (1..count).for_each(|number| starts[number] += starts[number - 1]);
    for (position, &number) in numbers.iter().enumerate() {
        positions[starts[number as usize]] = position as u32;
        starts[number as usize] += 1;
    }
    positions
}

/// Numbers the traces. An id without its upper half is the first trace that has its lower half.
#[derive(Default)]
struct Traces {
    ids: Vec<TraceId>,
    by_lower_half: FxHashMap<u64, u32>,
    others: FxHashMap<TraceId, u32>,
}

impl Traces {
    fn find(&self, id: TraceId) -> Option<u32> {
        let first = *self.by_lower_half.get(&id[1])?;
        let known = self.ids[first as usize][0];
        if id[0] == known || id[0] == 0 || known == 0 { Some(first) } else { self.others.get(&id).copied() }
    }

    fn add(&mut self, id: TraceId) -> u32 {
        let next = self.ids.len() as u32;
        // Spans without a trace id have nothing to do with each other.
        let number = self.find(id).filter(|_| id != [0, 0]).unwrap_or_else(|| {
            self.ids.push(id);
            if *self.by_lower_half.entry(id[1]).or_insert(next) != next {
                self.others.insert(id, next);
            }
            next
        });
        self.ids[number as usize][0] |= id[0];
        number
    }
}

/// The rows of the spans that references join.
#[derive(Default)]
struct Ends {
    by_record: FxHashMap<FileOffset, Option<SpanId>>,
    by_ids: FxHashMap<(u32, u64), Option<SpanId>>,
}

impl Ends {
    fn meet(&mut self, trace: u32, span: &LoggedSpan, row: SpanId) {
        if !self.by_record.is_empty() {
            self.by_record.entry(span.file_offset).and_modify(|known| *known = Some(row));
            self.by_ids.entry((trace, span.facts.id)).and_modify(|known| *known = known.or(Some(row)));
        }
    }
}
