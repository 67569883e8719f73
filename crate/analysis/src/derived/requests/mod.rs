//! The requests of distributed traces, grouped by the names of their roots.

mod repeats;
mod tail;
mod variants;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tracedrop_report::{Choice, Control, grouped};
use tracedrop_trace::{LabelId, Nanos, Ordered, Request, SpanId, SpanKind, Trace};

use super::Context;
use super::paths::{Graph, Walk};
use crate::stats::Quantiles;
pub use repeats::{MIN_CALLS, Repeat};
pub use tail::{MIN_REQUESTS, Separator};
pub use variants::{Peer, Variants};

/// The control that chooses a group by its name.
pub const GROUP: &str = "requests.group";
const MAX_CHOICES: usize = 200;

/// The requests whose roots have one name, and start in the range.
pub struct Group {
    pub label: LabelId,
    /// The position of each request, the shortest first.
    pub requests: Vec<usize>,
    pub total: i128,
    pub quantiles: Quantiles,
    pub failed: usize,
    study: OnceLock<Study>,
}

/// What the spans of one name add to the paths of a group.
#[derive(Clone, Copy, Default)]
pub struct Share {
    /// In all requests, in the slow ones, and in the typical ones.
    pub time: [i128; 3],
    /// The spans of this name, on the path or not, in the same three sets of requests.
    pub spans: [u64; 3],
}

/// What the requests of one group have in common.
pub struct Study {
    /// The largest first.
    pub path: Vec<(LabelId, Share)>,
    /// The most time first.
    pub repeats: Vec<Repeat>,
    pub separators: Vec<Separator>,
    pub variants: Variants,
}

pub fn length(trace: &Trace, request: &Request) -> Nanos {
    trace.spans.get(request.root()).duration
}

/// The most total time first.
pub fn groups(context: Context<'_>) -> Arc<Vec<Group>> {
    context.cached(
        |cache| &cache.request_groups,
        || {
            let (trace, mut by_label) = (context.trace, FxHashMap::<LabelId, Vec<usize>>::default());
            for (position, request) in trace.requests.all.iter().enumerate() {
                let root = trace.spans.get(request.root());
                if context.range.contains(root.start) {
                    by_label.entry(root.label).or_default().push(position);
                }
            }
            let groups = by_label.into_iter().filter_map(|(label, requests)| Group::new(trace, label, requests));
            groups.ordered_by_key(|group| (-group.total, trace.name_of(group.label))).collect()
        },
    )
}

/// The position of the group that the user has chosen, or else of the one with the most total time.
pub fn chosen(context: Context<'_>, groups: &[Group]) -> Option<usize> {
    let is_chosen = |group: &Group| Some(context.trace.name_of(group.label)) == context.query.choice(GROUP);
    groups.iter().position(is_chosen).or((!groups.is_empty()).then_some(0))
}

pub fn control(context: Context<'_>, groups: &[Group]) -> Control {
    let offered = groups.iter().enumerate().filter(|it| it.0 < MAX_CHOICES || Some(it.0) == chosen(context, groups));
    let choice = |(_, group): (usize, &Group)| {
        let name = context.trace.name_of(group.label);
        Choice { hint: grouped(group.requests.len() as i64), ..Choice::new(name, name) }
    };
    Control::one(GROUP, "Endpoint", offered.map(choice).collect(), context.query)
}

impl Group {
    fn new(trace: &Trace, label: LabelId, requests: Vec<usize>) -> Option<Group> {
        let all = &trace.requests.all;
        let failed = requests.iter().filter(|&&it| trace.requests.member(all[it].rows.start).facts.is_error).count();
        // The roots lie far apart in the spans table, so each is read once and not in every comparison.
        let keyed =
            requests.into_iter().map(|it| (length(trace, &all[it]), trace.spans.file_offset(all[it].root()), it));
        let (mut lengths, requests): (Vec<_>, _) = keyed.ordered_by_key(|&it| it).map(|it| (it.0, it.2)).unzip();
        let total = lengths.iter().map(|length| i128::from(length.0)).sum();
        Some(Group { label, requests, total, quantiles: Quantiles::of(&mut lengths)?, failed, study: OnceLock::new() })
    }

    pub fn study(&self, context: Context<'_>) -> &Study {
        self.study.get_or_init(|| Study::new(context.trace, self))
    }

    pub fn mean(&self, time: i128) -> i128 {
        time / self.requests.len() as i128
    }
}

impl Study {
    fn new(trace: &Trace, group: &Group) -> Study {
        let (mut shares, mut repeats) = (FxHashMap::<LabelId, Share>::default(), repeats::Finder::default());
        let (mut graph, mut walk, sets) = (Graph::default(), Walk::default(), group.slow_and_typical());
        let (mut variants, mut on_path, mut callers) = (Variants::default(), Vec::new(), Vec::new());
        // The order of the table is kinder to the processor's caches than the order of lengths.
        for (rank, &position) in group.requests.iter().enumerate().ordered_by_key(|it| *it.1) {
            let request = &trace.requests.all[position];
            let counts = [true, sets[0].contains(&rank), sets[1].contains(&rank)].map(u64::from);
            walk.request(trace, request.rows.clone(), request.root(), &mut graph);
            callers.clear();
            on_path.clear();
            on_path.resize(request.rows.len(), 0);
            walk.pieces
                .iter()
                .for_each(|piece| on_path[piece.lane as usize - request.rows.start] += piece.range.length().0);
            for ((id, span), &time) in trace.spans.rows(request.rows.clone()).zip(&on_path) {
                let share = shares.entry(span.label).or_default();
                for (set, count) in counts.into_iter().enumerate() {
                    share.spans[set] += count;
                    share.time[set] += i128::from(time * count as i64);
                }
                let member = trace.requests.member(id.index());
                let caller =
                    member.parent.and_then(|parent| *callers.get(parent.index().checked_sub(request.rows.start)?)?);
                callers.push((member.facts.kind == SpanKind::Client).then_some(member.facts.attributes).or(caller));
                let sums = variants.of(span.label, &member.facts, caller);
                (sums.spans, sums.parents) =
                    (sums.spans + 1, sums.parents + u64::from(first_child(trace, request, id).is_some()));
                (sums.duration, sums.on_path) =
                    (sums.duration + i128::from(span.duration.0), sums.on_path + i128::from(time));
            }
            repeats.add(trace, request);
        }
        let path =
            shares.into_iter().ordered_by_key(|(label, share)| (-share.time[0], trace.name_of(*label))).collect();
        Study { path, repeats: repeats.finish(), separators: tail::separators(trace, group), variants }
    }
}

/// A span's first child comes right after it.
fn first_child(trace: &Trace, request: &Request, span: SpanId) -> Option<usize> {
    Some(span.index() + 1).filter(|&row| row < request.rows.end && trace.requests.member(row).parent == Some(span))
}

/// The spans at which an error begins, which are those that have one while none of their children has.
pub fn error_origins<'a>(trace: &'a Trace, request: &Request) -> impl Iterator<Item = SpanId> + use<'a> {
    let errors = request.rows.clone().filter(move |&row| trace.requests.member(row).facts.is_error);
    let passed_on: rustc_hash::FxHashSet<_> =
        errors.clone().filter_map(|row| trace.requests.member(row).parent).collect();
    errors.map(SpanId::new).filter(move |span| !passed_on.contains(span))
}
