//! Pairing and nesting, against models that search where the real code keeps stacks.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tracedrop_trace::{
    BeginOrEnd, BeginOrEndKind, Fragment, NameId, Nanos, Nesting, SourceId, SpanId, Trace, assemble,
};

fn count_of(trace: &Trace, kind: &str) -> u64 {
    trace.problems.ranked().iter().filter(|problem| problem.kind.id == kind).map(|problem| problem.count).sum()
}

/// Where in the file a span stands, which these tests make its position in their list.
fn position(trace: &Trace, span: SpanId) -> usize {
    trace.spans.file_offset(span).offset() as usize
}

#[test]
fn spans_are_ordered_across_blocks_and_files() {
    const SPANS: i64 = 10_007;
    let fragment = |source| {
        let mut fragment = Fragment::new(SourceId::new(source), "test");
        let (thread, label) = (fragment.thread_by_text("1", "1"), fragment.label(&format!("of {source}"), ""));
        for at in 0..SPANS {
            let start = Nanos(1000 * (source as i64 + 1) + at * 7919 % SPANS);
            fragment.span(thread, label, start, Nanos(1), None, fragment.file_offset(at as u64));
        }
        fragment
    };
    let trace = assemble(vec![fragment(0), fragment(1)]);
    assert_eq!(trace.tracks.len(), 2);
    for (track, name) in trace.tracks.iter().zip(["of 0", "of 1"]) {
        let found = trace.spans.on(track).map(|(_, span)| (span.start.0, trace.name_of(span.label)));
        assert!(found.eq((0..SPANS).map(|start| (start, name))));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_end_closes_the_begin_that_its_kind_asks_for(
        edges in vec((
            select(vec![BeginOrEndKind::Begin, BeginOrEndKind::Begin, BeginOrEndKind::Begin, BeginOrEndKind::End, BeginOrEndKind::EndOfName, BeginOrEndKind::EndOfNameOrAny]),
            select(vec!["a", "b", "c"]),
        ), 1..30),
    ) {
        let mut fragment = Fragment::new(SourceId::new(0), "test");
        let thread = fragment.thread_by_text("1", "1");
        let (mut open, mut expected, mut unmatched, mut misnamed) = (Vec::<usize>::new(), Vec::new(), 0, 0);
        for (at, &(kind, name)) in edges.iter().enumerate() {
            let (label, file_offset, time) = (fragment.label(name, ""), fragment.file_offset(at as u64), at as i64);
            let (lane, cpu_clock) = (NameId::default(), (3 * time).into());
            fragment.edge(thread, BeginOrEnd { kind, lane, label, time: Nanos(10 * time), cpu_clock, file_offset, has_arguments: false });

            let (of_name, innermost) = (open.iter().rposition(|&begin| edges[begin].1 == name), open.len().checked_sub(1));
            let closed = match kind {
                BeginOrEndKind::Begin => { open.push(at); continue }
                BeginOrEndKind::End => innermost,
                BeginOrEndKind::EndOfName => of_name,
                BeginOrEndKind::EndOfNameOrAny => of_name.or_else(|| innermost.inspect(|_| misnamed += 1)),
            };
            match closed.map(|closed| open.remove(closed)) {
                Some(begin) => expected.push((begin, Nanos(10 * (at - begin) as i64), Some(Nanos(3 * (at - begin) as i64)))),
                None => unmatched += 1,
            }
        }
        expected.sort();

        let trace = assemble(vec![fragment]);
        let found = trace.spans.on(&trace.tracks[0]).map(|(id, span)| (position(&trace, id), span.duration, trace.spans.cpu_time(id)));
        prop_assert_eq!(found.collect::<Vec<_>>(), expected);
        prop_assert_eq!(trace.unfinished.iter().map(|it| it.file_offset.offset() as usize).collect::<Vec<_>>(), open);
        prop_assert_eq!((count_of(&trace, "unmatched_end"), count_of(&trace, "end_name_mismatch")), (unmatched, misnamed));
    }

    #[test]
    fn a_parent_is_the_innermost_span_that_is_open_at_the_start(
        spans in vec((0..20i64, 0..12i64), 1..14), empty_spans_are_instants: bool,
    ) {
        let mut fragment = Fragment::new(SourceId::new(0), "test");
        fragment.empty_spans_are_instants = empty_spans_are_instants;
        let (thread, label) = (fragment.thread_by_text("1", "1"), fragment.label("a", ""));
        for (at, &(start, length)) in spans.iter().enumerate() {
            fragment.span(thread, label, Nanos(start), Nanos(length), None, fragment.file_offset(at as u64));
        }
        let trace = assemble(vec![fragment]);

        let end = |at: usize| spans[at].0 + spans[at].1;
        let mut order: Vec<_> = (0..spans.len()).filter(|&at| spans[at].1 > 0 || !empty_spans_are_instants).collect();
        order.sort_by_key(|&at| (spans[at].0, -spans[at].1));
        let mut expected = Vec::<(usize, Nesting)>::new();
        for at in order {
            let holder = expected.iter().rposition(|&(other, nesting)| nesting != Nesting::Overlapping && end(other) > spans[at].0);
            expected.push((at, match holder {
                None => Nesting::Outermost,
                Some(holder) if end(at) <= end(expected[holder].0) => Nesting::Inside(SpanId::new(holder)),
                Some(_) => Nesting::Overlapping,
            }));
        }
        let found = trace.spans.on(&trace.tracks[0]).map(|(id, span)| (position(&trace, id), span.nesting()));
        prop_assert_eq!(&found.collect::<Vec<_>>(), &expected);
        let crossing = expected.iter().filter(|(_, nesting)| *nesting == Nesting::Overlapping).count() as u64;
        prop_assert_eq!((count_of(&trace, "overlapping"), trace.instants.len()), (crossing, spans.len() - expected.len()));
        let first_start = spans.iter().map(|span| span.0).min().unwrap();
        prop_assert_eq!(trace.duration.0, (0..spans.len()).map(end).max().unwrap() - first_start);
    }
}
