//! Calls that a span makes one after another, where one call would do.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Member, NameId, Nanos, Ordered, Request, SpanId, SpanKind, Trace};

pub const MIN_CALLS: usize = 5;
/// Calls below different parents may well come from different code, so it takes more of them.
pub const MIN_SCATTERED_CALLS: usize = 10;

/// The repeated calls of all parents of one name.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub parent: LabelId,
    pub label: LabelId,
    pub subject: NameId,
    pub parents: u64,
    pub calls: u64,
    pub time: i128,
}

/// The span that a call counts for, the name of the call's parent, and the call's own name and subject.
type Call = (SpanId, LabelId, LabelId, NameId);

#[derive(Default)]
pub struct Finder {
    repeats: FxHashMap<(LabelId, LabelId, NameId), Repeat>,
    /// For each span of a request, how many children it has.
    children: Vec<u32>,
    /// Each call with its start and its end on the path, and its recorded length.
    calls: Vec<(Call, Nanos, Nanos, Nanos)>,
}

impl Finder {
    pub fn add(&mut self, trace: &Trace, request: &Request) {
        let (rows, member) = (request.rows.clone(), |row| trace.requests.member(row));
        if rows.len() <= MIN_CALLS {
            return;
        }
        self.children.clear();
        self.children.resize(rows.len(), 0);
        rows.clone()
            .filter_map(|row| member(row).parent)
            .for_each(|parent| self.children[parent.index() - rows.start] += 1);
        self.calls.clear();
        self.calls.extend(trace.spans.rows(rows.clone()).filter_map(|(id, span)| {
            let parent =
                member(id.index()).parent.filter(|it| self.children[it.index() - rows.start] >= MIN_CALLS as u32)?;
            // A call may have a wrapper, whose only child comes right after it.
            let is_wrapper = self.children[id.index() - rows.start] == 1;
            let mut own_and_inner = (id.index()..=id.index() + usize::from(is_wrapper)).map(|row| member(row).facts);
            let client = own_and_inner.find(|facts| facts.kind == SpanKind::Client)?;
            let on_path = member(id.index()).on_path;
            Some(((parent, LabelId::default(), span.label, client.subject), on_path.start, on_path.end, span.duration))
        }));
        if self.add_runs(trace, MIN_CALLS) || rows.len() <= MIN_SCATTERED_CALLS {
            return;
        }
        // The calls of one loop may lie below several spans of one name, as when a loop is inside another.
        self.calls.clear();
        self.calls.extend(trace.spans.rows(rows).filter_map(|(id, span)| {
            let Member { facts, on_path, parent, .. } = member(id.index());
            let call = (request.root(), trace.spans.get((*parent)?).label, span.label, facts.subject);
            (facts.kind == SpanKind::Client && facts.subject != NameId::default()).then_some((
                call,
                on_path.start,
                on_path.end,
                span.duration,
            ))
        }));
        self.add_runs(trace, MIN_SCATTERED_CALLS);
    }

    /// Adds each run of at least so many like calls. Gives whether there is any.
    fn add_runs(&mut self, trace: &Trace, least: usize) -> bool {
        let mut has_any = false;
        self.calls.sort_unstable();
        for calls in self.calls.chunk_by(|a, b| a.0 == b.0) {
            // Calls in parallel are a fan-out.
            if calls.len() >= least && calls.windows(2).all(|pair| pair[0].2 <= pair[1].1) {
                let (parent, _, label, subject) = calls[0].0;
                let parent = trace.spans.get(parent).label;
                let new = Repeat { parent, label, subject, parents: 0, calls: 0, time: 0 };
                let repeat = self.repeats.entry((parent, label, subject)).or_insert(new);
                (repeat.parents, repeat.calls) = (repeat.parents + 1, repeat.calls + calls.len() as u64);
                repeat.time += calls.iter().map(|call| i128::from(call.3.0)).sum::<i128>();
                has_any = true;
            }
        }
        has_any
    }

    pub fn finish(self) -> Vec<Repeat> {
        self.repeats.into_values().ordered_by_key(|it| (-it.time, it.parent, it.label, it.subject)).collect()
    }
}
