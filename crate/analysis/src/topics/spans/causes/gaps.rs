//! Is there time that no span explains?

use tracedrop_report::Finding;
use tracedrop_trace::{Nanos, Span, SpanId, TimeRange, Track};

use super::program::{calls, lasting};
use super::{ALONE, MIN_DELAY, Program};
use crate::Context;
use crate::blocks::samples;
use crate::derived::call_sites::Site;
use crate::producers::Activity;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::topics::spans::timeline;
use crate::wording::{percent, quoted, time};

/// One gap takes this share of the range.
const MIN_GAP_SHARE: f64 = 0.3;
/// The self time of a span with children takes this share of the active time.
const MIN_SELF_SHARE: f64 = 0.6;

const RECORD_MORE: &str = "Add spans to the code that runs at this point, or record it with a sampling profiler or with strace. \
                           If the program only waits for input here, choose a range without the gap.";
const SPEED_UP: &str = "Make the sampled function do less work, or call it less often.";

pub const UNTRACED: Rule = Rule::new("spans.untraced", Severity::ByCost, untraced)
    .fires_when(|| {
        format!(
            "For an unbroken {} of the range and at least {}, no thread is in a span, or the only active thread is \
             between two children of a span. Half of that share is enough between unlike spans, if half of the range \
             has no span. The rule also fires if the self time of an inner span with children takes {} of the active \
             time. Self time does not count in Python, where each call has a span.",
            percent(MIN_GAP_SHARE),
            lasting(MIN_DELAY),
            percent(MIN_SELF_SHARE)
        )
    })
    .advising(&[RECORD_MORE, SPEED_UP]);

fn untraced(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    between_spans(program).or_else(|| inside_span(program))
}

/// Such as ` between “a” and “b”`.
fn neighbours(context: Context<'_>, before: Option<&Span>, after: Option<&Span>) -> String {
    let name = |span: Option<&Span>| span.map(|span| quoted(context.trace.name_of(span.label)));
    match (name(before), name(after)) {
        (Some(before), Some(after)) => format!(" between {before} and {after}"),
        (Some(before), None) => format!(" after {before}"),
        (None, Some(after)) => format!(" before {after}"),
        (None, None) => String::new(),
    }
}

/// The children of `parent` that start last before a moment and first after it.
fn around<'a>(context: Context<'a>, thread: &Track, parent: Option<SpanId>, moment: Nanos) -> [Option<&'a Span>; 2] {
    let spans = &context.trace.spans;
    let next = spans.first_from(thread.spans.clone(), moment);
    [next.wrapping_sub(1), next].map(|row| {
        let mut ancestry = spans.ancestry(SpanId::new(Some(row).filter(|row| thread.spans.contains(row))?));
        ancestry.find(|&id| spans.get(id).parent() == parent).map(|id| spans.get(id))
    })
}

pub struct Gap {
    pub range: TimeRange,
    /// Words for the spans on both sides.
    pub place: String,
    is_between_namesakes: bool,
}

/// The longest stretch in which no thread is in a span, if it fills a bucket.
pub fn longest_gap(program: &Program<'_>) -> Option<Gap> {
    let context = program.context;
    let runs = program.at_once.chunk_by(|a, b| (*a == 0.0) == (*b == 0.0));
    let runs = runs.scan(0, |end, run| {
        *end += run.len();
        Some((run, *end - run.len() / 2 - 1))
    });
    let (_, middle) = runs.filter(|(run, _)| run[0] == 0.0).max_by_key(|(run, _)| run.len())?;
    let (moment, mut before, mut after) = (program.buckets.range(middle).start, None::<&Span>, None::<&Span>);
    // An async span may still be open.
    let covers = |span: &Span| span.range().contains(moment);
    for track in context.trace.tracks.iter().filter(|track| !track.spans.is_empty()) {
        if context.trace.spans.around(track, TimeRange::at(moment)).any(|(_, span)| covers(span)) {
            return None;
        }
        let [last, next] = around(context, track, None, moment);
        before = before.into_iter().chain(last).filter(|span| span.end() < moment).max_by_key(|span| span.end());
        after = after.into_iter().chain(next).filter(|span| span.start > moment).min_by_key(|span| span.start);
    }
    let range = context.range.clip(TimeRange { start: before?.end(), end: after?.start })?;
    let is_between_namesakes = program.functions.of(before?) == program.functions.of(after?);
    // A span that never ended may cover the gap, unless it is the call with which viztracer stopped itself.
    let is_tracer = |label| context.trace.name_of(label) == "sys.setprofile";
    let is_known = context.trace.unfinished.iter().all(|begin| begin.time > moment || is_tracer(begin.label));
    is_known.then(|| Gap { range, place: neighbours(context, before, after), is_between_namesakes })
}

fn between_spans(program: &Program<'_>) -> Option<Finding> {
    let Gap { range, place, is_between_namesakes } = longest_gap(program)?;
    let share = program.context.share(range.length().0);
    let empty = program.at_once.iter().filter(|&&threads| threads == 0.0).count() as f64 / program.at_once.len() as f64;
    // A program that is often idle between two jobs of one kind only waits for its input.
    let is_often_idle = is_between_namesakes && empty - share > (1.0 - share) / 2.0;
    let is_large = share >= MIN_GAP_SHARE || (!is_between_namesakes && share >= MIN_GAP_SHARE / 2.0 && empty >= 0.5);
    if is_often_idle || !is_large || (range.length().0 as f64) < MIN_DELAY || program.context.trace.spans.len() < 3 {
        return None;
    }
    let text = format!(
        "No span covers a gap of {}{place}, which is {} of {}. The gap starts at {}.",
        time(range.length()),
        percent(share),
        program.whole(),
        time(range.start)
    );
    let finding = Finding::new("No span explains much of the time.", text, timeline::link()).warning().costing(share);
    Some(finding.with("gap", range.length().0).with("start", range.start.0))
}

/// The quoted function that has most of a thread's samples in a gap, with its share.
fn sampled_function(context: Context<'_>, thread: &Track, gap: TimeRange) -> Option<(String, f64)> {
    let all = samples::on_thread(context, thread, gap)?;
    let (function, weight) = all.busy().main_owner()?;
    (2 * weight > all.weight()).then(|| (quoted(all.name(function)), ratio(weight, all.weight())))
}

fn inside_span(program: &Program<'_>) -> Option<Finding> {
    let context = program.context;
    let is_wrapper = |site: &Site| site.has_callees && program.calls[site.callee] as usize <= 2 * site.count;
    let site = program.top(&|site| if is_wrapper(site) { site.time(Activity::Work) } else { 0.0 })?;
    let ((gap, span), own) = (site.longest_stretch, site.time(Activity::Work));
    let [before, after] = around(context, context.trace.track_of(span), Some(span), gap.start + Nanos(1));
    let is_alone = program.at_once[program.buckets.index(gap.start + Nanos(gap.length().0 / 2))] < ALONE;
    let is_one_gap = context.share(gap.length().0) >= MIN_GAP_SHARE && is_alone;
    // Between the turns of a thread's main loop, the thread is idle.
    let is_repeated = site.count > site.threads && program.share_of_work(own) >= MIN_SELF_SHARE;
    if program.functions.is_python || own < MIN_DELAY || !(is_one_gap || is_repeated) || before.or(after).is_none() {
        return None;
    }
    let share = program.share_of_work(own);
    let mut text = format!(
        "No child span covers {} of the {} in {} of {}. The longest gap lasts {} and lies{}.",
        lasting(own),
        lasting(site.total),
        calls(site.count),
        program.callee(site),
        time(gap.length()),
        neighbours(context, before, after),
    );
    let (title, advice) = match sampled_function(context, context.trace.track_of(span), gap) {
        Some((name, share)) => {
            text += &format!(" {name} has {} of the samples in that gap.", percent(share));
            (format!("{name} runs between the spans of {}.", program.brief(site.callee)), SPEED_UP)
        }
        None => (format!("No span explains much of the time in {}.", program.brief(site.callee)), RECORD_MORE),
    };
    Some(
        program
            .finding(site, title, text)
            .advising(advice)
            .warning()
            .costing(share)
            .with("self", own as i128)
            .with("gap", gap.length().0),
    )
}
