//! Names the label, the Python function or the operator that is behind some stretches of the steps.

use tracedrop_trace::{Nanos, SpanId};

use crate::Context;
use crate::derived::training::{Phase, Run, Segment, Step};
use crate::producers::pytorch::Meaning;
use crate::stats::{Tally, ratio};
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

/// For each label: the share of the stretches that it covers, and its span that covers most.
fn coverage(context: Context<'_>, run: &Run, stretches: &Stretches<'_>) -> Option<Vec<(f64, SpanId)>> {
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
    let share = |covered: Nanos| ratio(covered.0.into(), total.into());
    Some(labels.into_iter().map(|(covered, (_, span), _)| (share(covered), SpanId::new(span))).collect())
}

fn narrowest(labels: impl Iterator<Item = (f64, SpanId)>) -> Option<SpanId> {
    labels.min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(&a.1))).map(|(_, span)| span)
}

/// The innermost span whose name covers at least half of the stretches.
pub fn innermost(context: Context<'_>, run: &Run, stretches: &Stretches<'_>) -> Option<SpanId> {
    narrowest(coverage(context, run, stretches)?.into_iter().filter(|&(share, _)| share > 0.5))
}

/// The user's own label or function that covers at least half of the stretches.
pub fn place<'a>(context: Context<'a>, run: &Run, stretches: &Stretches<'_>) -> Option<Place<'a>> {
    place_around(context, run, innermost(context, run, stretches)?)
}

fn place_around<'a>(context: Context<'a>, run: &Run, span: SpanId) -> Option<Place<'a>> {
    let (trace, mut callee) = (context.trace, None);
    for id in trace.spans.ancestry(span) {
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
    sentence("that time", place(context, run, stretches))
}

/// Says where a rank spends more of a phase than a peer does. Each comes with the steps to compare.
pub fn excess_sentence(context: Context<'_>, phase: Phase, sides: [(&Run, Vec<&Step>); 2]) -> String {
    let [(late, own), (usual, peer)] = sides.each_ref().map(|(run, steps)| {
        let mean = steps.iter().map(|step| step.time(phase).0 as f64).sum::<f64>() / steps.len().max(1) as f64;
        (mean, coverage(context, run, &Stretches::of(run, &mut steps.iter().copied(), phase)).unwrap_or_default())
    });
    let excess = |label: usize| late * own[label].0 - peer.get(label).map_or(0.0, |it| usual * it.0);
    let wide = (0..own.len()).filter(|&label| late > usual && excess(label) > (late - usual) / 2.0);
    let span = narrowest(wide.map(|label| own[label]));
    sentence("the extra time", span.and_then(|span| place_around(context, sides[0].0, span)))
}

fn sentence(subject: &str, place: Option<Place<'_>>) -> String {
    let Some(Place { scope, callee }) = place else { return String::new() };
    let callee = callee.map(|callee| format!(", which calls {}", quoted(callee))).unwrap_or_default();
    format!(" Most of {subject} is in {}{callee}.", quoted(scope))
}
