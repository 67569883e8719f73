//! Names the label, the Python function or the operator that is behind some stretches of the steps.

use tracedrop_trace::{Nanos, SpanId};

use crate::Context;
use crate::derived::training::{Phase, Run, Segment, Step};
use crate::producers::pytorch::Meaning;
use crate::stats::Tally;
use crate::wording::quoted;

/// Of more segments, an even sample is examined.
const MAX_SEGMENTS: usize = 500;

/// Some segments of a run in the order of time, each with its position.
pub struct Stretches<'a>(Vec<(usize, &'a Segment)>);

impl<'a> Stretches<'a> {
    pub fn usual(run: &'a Run, phase: Phase) -> Stretches<'a> {
        Stretches::of(run, &mut run.usual_steps(), phase)
    }

    pub fn of(run: &'a Run, steps: &mut dyn Iterator<Item = &Step>, phase: Phase) -> Stretches<'a> {
        Stretches::picked(run, steps, &|segment| segment.phase == phase)
    }

    pub fn picked(
        run: &'a Run,
        steps: &mut dyn Iterator<Item = &Step>,
        is_kept: &dyn Fn(&Segment) -> bool,
    ) -> Stretches<'a> {
        let mut all = Vec::new();
        for step in steps {
            all.extend(step.segments.clone().map(|index| (index, &run.segments[index])).filter(|it| is_kept(it.1)));
        }
        let stride = (all.len() / MAX_SEGMENTS) | 1;
        Stretches(all.into_iter().step_by(stride).collect())
    }

    /// The operator or label that takes the most of their time, with its share.
    pub fn main_span<'t>(&self, context: Context<'t>) -> Option<(&'t str, f64)> {
        let mut names = Tally::default();
        for (_, segment) in &self.0 {
            names.add(segment.span.map_or("", |span| name_of(context, span)), segment.range.length().0);
        }
        names.top().filter(|(name, _)| !name.is_empty())
    }

    /// The operator or label that comes before at least half of their time.
    pub fn predecessor<'t>(&self, context: Context<'t>, run: &Run) -> Option<&'t str> {
        let mut names = Tally::default();
        for &(index, segment) in &self.0 {
            let before = run.segments[..index].last().and_then(|before| before.span);
            names.add(before.map_or("", |span| name_of(context, span)), segment.range.length().0);
        }
        names.top().filter(|&(name, share)| share >= 0.5 && !name.is_empty()).map(|(name, _)| name)
    }
}

pub struct Place<'a> {
    /// A label, or a Python function outside PyTorch.
    pub scope: &'a str,
    /// What the scope calls for that time, if that is one thing.
    pub callee: Option<&'a str>,
}

fn name_of(context: Context<'_>, span: SpanId) -> &str {
    context.trace.name_of(context.trace.spans.get(span).label)
}

/// The innermost span whose name covers at least half of the stretches.
pub fn innermost(context: Context<'_>, run: &Run, stretches: &Stretches<'_>) -> Option<SpanId> {
    let (spans, thread) = (&context.trace.spans, context.trace.track(run.thread));
    // For each label: the time that it covers, its longest part with that part's span, and the end of its last part.
    let mut labels = vec![(Nanos::ZERO, (Nanos::ZERO, 0), Nanos::ZERO); run.meanings.len()];
    let ranges: Vec<_> = stretches.0.iter().map(|(_, segment)| segment.range).collect();
    let (total, mut ahead) = (ranges.iter().map(|range| range.length().0).sum::<i64>(), &ranges[..]);
    // One pass serves all stretches, because a thread whose spans cross cannot be searched by time.
    for (id, span) in spans.around(thread, ranges.first()?.union(*ranges.last()?)) {
        ahead = &ahead[ahead.iter().take_while(|range| range.end < span.start).count()..];
        let near = ahead.iter().take_while(|range| range.start <= span.end());
        for inside in near.filter_map(|range| range.clip(span.range())) {
            let (covered, longest, end) = &mut labels[span.label.index()];
            if inside.start >= *end {
                *covered += inside.length();
                (*longest, *end) = ((inside.length(), id.index()).max(*longest), inside.end);
            }
        }
    }
    let wide = labels.iter().filter(|(covered, ..)| covered.0 > total / 2);
    wide.min_by_key(|(covered, (_, span), _)| (*covered, std::cmp::Reverse(*span)))
        .map(|(_, (_, span), _)| SpanId::new(*span))
}

/// The user's own label or function that covers at least half of the stretches.
pub fn place<'a>(context: Context<'a>, run: &Run, stretches: &Stretches<'_>) -> Option<Place<'a>> {
    let (trace, mut callee) = (context.trace, None);
    for id in trace.spans.ancestry(innermost(context, run, stretches)?) {
        let (label, name) = (trace.spans.get(id).label, name_of(context, id));
        match run.meanings[label.index()] {
            Meaning::UserScope => return Some(Place { scope: name, callee }),
            Meaning::DataLabel if trace.category_of(label) == "user_annotation" => {
                return Some(Place { scope: name, callee });
            }
            Meaning::Step | Meaning::Loader => {}
            _ => callee = Some(name),
        }
    }
    None
}

/// Says where the time of some stretches goes. It is empty if the trace does not tell.
pub fn place_sentence(context: Context<'_>, run: &Run, stretches: &Stretches<'_>) -> String {
    match place(context, run, stretches) {
        Some(Place { scope, callee: Some(callee) }) => {
            format!(" Most of that time is in {}, which calls {}.", quoted(scope), quoted(callee))
        }
        Some(Place { scope, .. }) => format!(" Most of that time is in {}.", quoted(scope)),
        None => String::new(),
    }
}
