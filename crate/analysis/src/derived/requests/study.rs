//! All that the rules and the tables know about one endpoint.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Ordered, SpanKind, Trace};

use super::Group;
use super::attributes::Shapes;
use super::cohorts::{self, Cohort};
use super::contrast::{self, Contrast};
use super::repeats::{self, Repeat};
use super::tail::{self, MIN_REQUESTS, Separator};
use super::variants::Variants;
use crate::derived::paths::{self, ByName, Part};

pub struct Study {
    /// The time of each name on the paths of all requests, the largest first.
    pub path: Vec<(LabelId, i128)>,
    /// The most time first.
    pub repeats: Vec<Repeat>,
    pub variants: Variants,
    /// The slowest twentieth against the middle half.
    pub tail: Contrast,
    pub separators: Vec<Separator>,
    /// The cohort, and its members against the others.
    pub cohort: Option<(Cohort, Contrast)>,
    /// The ranks of the first requests, if they are slow.
    pub start_up: Vec<usize>,
}

impl Study {
    pub(super) fn new(trace: &Trace, group: &Group) -> Study {
        let shapes = (group.requests.len() >= MIN_REQUESTS).then(|| Shapes::new(trace, group));
        let separators = shapes.as_ref().map_or(Vec::new(), |shapes| tail::separators(trace, group, shapes));
        let (cohort, start_up) = shapes.map(|shapes| cohorts::find(trace, group, &shapes)).unwrap_or_default();

        let (mut variants, mut repeats, mut callers) = (Variants::default(), repeats::Finder::default(), Vec::new());
        let (mut of_tail, mut of_cohort) = (contrast::Sums::default(), contrast::Sums::default());
        group.for_each_path(trace, &mut |path| {
            let rows = &path.request.rows;
            callers.clear();
            for (id, span, time) in path.spans() {
                let member = trace.requests.member(id.index());
                let caller = member.parent.and_then(|parent| *callers.get(parent.index().checked_sub(rows.start)?)?);
                callers.push((member.facts.kind == SpanKind::Client).then_some(member.facts.attributes).or(caller));
                // A span's first child comes right after it.
                let is_parent = id.index() + 1 < rows.end && trace.requests.member(id.index() + 1).parent == Some(id);
                let sums = variants.of(span.label, &member.facts, caller);
                (sums.spans, sums.parents) = (sums.spans + 1, sums.parents + u64::from(is_parent));
                (sums.duration, sums.on_path) =
                    (sums.duration + i128::from(span.duration.0), sums.on_path + i128::from(time));
            }
            of_tail.add(group.side_in_tail(path.rank), path);
            of_cohort.add(cohort.as_ref().and_then(|cohort| cohort.sides[path.rank]), path);
            repeats.add(trace, path.request);
        });

        let mut path = FxHashMap::<LabelId, i128>::default();
        variants.all().for_each(|(label, sums)| *path.entry(label).or_default() += sums.on_path);
        Study {
            path: path.into_iter().ordered_by_key(|&(label, time)| (-time, trace.name_of(label))).collect(),
            repeats: repeats.finish(),
            variants,
            tail: of_tail.finish(trace),
            separators,
            cohort: cohort.map(|cohort| (cohort, of_cohort.finish(trace))),
            start_up,
        }
    }

    pub fn path_by_name(&self, trace: &Trace) -> ByName {
        paths::by_name(trace, self.path.iter().map(|&(label, time)| (Part::Span(label), time)))
    }
}
