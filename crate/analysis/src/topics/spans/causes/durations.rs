//! Do some calls take longer than the other calls from the same place?

use itertools::Itertools;
use tracedrop_report::{Finding, grouped};
use tracedrop_trace::{Nanos, SpanId};

use super::program::{calls, lasting};
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::derived::call_sites::{Site, by_start, median_duration};
use crate::producers::Activity;
use crate::rule::{Rule, Severity};
use crate::topics::spans::by_caller::duration_chart;
use crate::wording::percent;

const MIN_CALLS: usize = 5;
/// A slow call takes this many times the median. On several threads, and for the first call, the second ratio is enough.
const MIN_RATIO: f64 = 10.0;
const MIN_RATIO_IN_POOL: f64 = 4.0;
/// The longest call takes this many times as long as any call that is not slow.
const MIN_LEAD: f64 = 2.0;
/// A call that is much shorter than the longest is slow for some other reason, and is not counted in the finding.
const MIN_SHARE_OF_LONGEST: f64 = 0.02;
/// At most one in this many calls is slow. With more, the calls are of two kinds.
const CALLS_PER_SLOW_CALL: usize = 5;
/// The excess over the usual duration takes this share of the range.
const MIN_SHARE: f64 = 0.25;
/// Where the other threads go on working, the excess takes this share of the active time.
const MIN_TAIL_SHARE: f64 = 0.4;
/// Calls that are too brief for a warning are mentioned from this share of the range.
const MIN_SHARE_OF_BRIEF_CALLS: f64 = 0.5;

pub const UNEVEN: Rule = Rule::new("spans.uneven", Severity::ByCost, |context| slow_calls(context, false))
    .fires_when(|| {
        format!(
            "Of {MIN_CALLS} or more calls from one caller, at most one in {CALLS_PER_SLOW_CALL} takes {MIN_RATIO} \
             times the median, or {MIN_RATIO_IN_POOL} times on several threads. The longest takes {MIN_LEAD} times as \
             long as any call that is not slow. Their excess is {} of the range while the other threads are idle, or \
             {} of the active time. The finding warns if a call takes {}. Otherwise it is plain, and needs {} of the \
             range.",
            percent(MIN_SHARE),
            percent(MIN_TAIL_SHARE),
            lasting(MIN_DELAY),
            percent(MIN_SHARE_OF_BRIEF_CALLS)
        )
    })
    .advising(&[
        "Open the longest call, and compare its arguments and its children with those of a usual call.",
        "Split the longest task into smaller tasks, or start it first. Open the task to see what sets it apart.",
    ])
    .replacing(&[
        "threads.straggler",
        "threads.low_parallelism",
        "threads.waiting",
        "spans.untraced",
        "spans.many_calls",
        "spans.start_up",
        "spans.most_time",
    ])
    .showing(duration_chart);

pub const WARM_UP: Rule = Rule::new("spans.warm_up", Severity::ByCost, |context| slow_calls(context, true))
    .fires_when(|| {
        format!("The condition of `spans.uneven` holds with a ratio of {MIN_RATIO_IN_POOL}, and the slow calls are the first calls.")
    })
    .advising(&[
        "Do this work before the first call is needed, or cache its result between runs. Leave the first call out \
         when you measure the steady state.",
    ])
    .replacing(&["spans.uneven", "threads.straggler", "threads.low_parallelism", "threads.waiting", "spans.untraced", "spans.many_calls", "spans.start_up"])
    .showing(duration_chart);

struct SlowCalls<'a> {
    site: &'a Site,
    slow: Vec<SpanId>,
    median: f64,
    share: f64,
    is_straggler: bool,
}

/// The sites whose calls can be compared. Waits for other threads vary with what those threads do.
pub fn candidates<'a>(program: &'a Program<'_>, min_calls: usize) -> Vec<&'a Site> {
    let is_comparable = |site: &&Site| {
        site.sample.len() >= min_calls
            && site.time(Activity::Idle) + site.time(Activity::Lock) < site.total / 2.0
            && !program.is_import(site)
    };
    program.large(MIN_SHARE).into_iter().filter(is_comparable).collect()
}

fn slow_calls_of<'a>(program: &Program<'_>, site: &'a Site, are_first: bool) -> Option<SlowCalls<'a>> {
    let (context, spans) = (program.context, &program.context.trace.spans);
    let (median, duration) = (median_duration(context, &site.sample), |id: &SpanId| spans.get(*id).duration.0 as f64);
    let ratio = if site.threads > 1 || are_first { MIN_RATIO_IN_POOL } else { MIN_RATIO };
    let mut slow = site.long.iter().copied().filter(|id| duration(id) >= ratio * median).collect_vec();
    if are_first {
        let usual = site.sample.iter().filter(|id| duration(id) < ratio * median);
        let first_usual = usual.map(|&id| spans.get(id).start).min()?;
        let all: f64 = slow.iter().map(duration).sum();
        slow.retain(|&id| spans.get(id).start < first_usual);
        // One of a pool's first tasks is a straggler, unless each thread starts slowly.
        if slow.len() < site.threads || slow.iter().map(duration).sum::<f64>() < 0.7 * all {
            return None;
        }
    }
    let (total, excess) = (slow.iter().map(duration).sum::<f64>(), slow.iter().map(|id| duration(id) - median).sum());
    let (mut until, mut wall) = (Nanos::ZERO, 0.0);
    for span in by_start(context, &slow).into_iter().map(|id| spans.get(id)) {
        (wall, until) = (wall + (span.end().max(until) - span.start.max(until)).0 as f64, until.max(span.end()));
    }
    // The calls delay the program only as far as the other threads have nothing to do meanwhile.
    let (slow_at_once, at_once) = (total / wall.max(1.0), program.at_once_during(context, &slow));
    let working = (at_once - slow_at_once).max(0.0);
    let idle = if site.threads == 1 {
        1.0 / (1.0 + working)
    } else {
        1.0 - working / (site.threads as f64 - slow_at_once).max(1.0)
    };
    let delay = program.share(excess / slow_at_once.max(1.0) * idle);
    let is_tail = total >= MIN_RATIO * median * slow.len() as f64 && program.share_of_work(excess) >= MIN_TAIL_SHARE;
    let share = if is_tail { delay.max(program.share_of_work(excess)) } else { delay };
    let is_straggler = !are_first && slow.len() < site.threads && idle >= 0.5;
    // Among calls of very unequal length, the longest is no exception.
    let usual = site.sample.iter().map(duration).filter(|&time| time < ratio * median).fold(0.0, f64::max);
    let stands_apart = slow.iter().any(|id| duration(id) >= MIN_LEAD * usual);
    let are_few = slow.len() * CALLS_PER_SLOW_CALL <= site.count && site.count > site.threads;
    (are_few && stands_apart && share >= MIN_SHARE).then_some(SlowCalls { site, slow, median, share, is_straggler })
}

fn slow_calls(context: Context<'_>, are_first: bool) -> Option<Finding> {
    let program = &Program::of(context)?;
    let found = candidates(program, MIN_CALLS).into_iter().filter_map(|site| slow_calls_of(program, site, are_first));
    // The same delay shows at each level of the stack. The outermost level is the task that the user knows.
    let SlowCalls { site, mut slow, median, share, is_straggler } =
        found.reduce(|outer, inner| if inner.share > 1.2 * outer.share { inner } else { outer })?;
    let spans = &context.trace.spans;
    let longest = slow.iter().copied().max_by_key(|&id| spans.get(id).duration)?;
    let duration = |&id: &SpanId| spans.get(id).duration.0 as f64;
    let max = duration(&longest);
    slow.retain(|id| duration(id) >= MIN_SHARE_OF_LONGEST * max);
    let total = slow.iter().map(duration).sum();
    if max < MIN_DELAY && share < MIN_SHARE_OF_BRIEF_CALLS {
        return None;
    }
    let (name, brief) = (program.callee(site), program.brief(program.owner(site)));
    let about = program.about_longest(site).map(|about| format!(", {about},")).unwrap_or_default();
    let of_whole = format!("{} of {}", percent(program.share(max)), program.whole());
    let mut text = match (slow.len(), are_first) {
        (1, true) => {
            format!("The first {name} call took {}, {of_whole}, which suggests a one-off warm-up.", lasting(max))
        }
        (1, false) => format!("One {name} call{about} took {}, {of_whole}.", lasting(max)),
        (count, true) => format!(
            "The first {count} {name} calls took up to {} each, which suggests a one-off warm-up.",
            lasting(max)
        ),
        (count, false) => format!(
            "{} slow {name} calls took {} together, a long tail. The longest{about} took {}.",
            grouped(count as i64),
            lasting(total),
            lasting(max)
        ),
    };
    text += &format!(" The median of its {} is {}.", calls(site.count), lasting(median));
    if is_straggler {
        text += " The other threads run out of work and wait for this straggler.";
    }
    let inside = program.inside(longest);
    if let Some(inside) = inside.filter(|inside| inside.hottest().is_some_and(|hottest| hottest.callee != site.callee))
    {
        text += &inside.mostly(if slow.len() == 1 { "that call" } else { "the longest call" });
    } else if program.is_library(site) {
        text += &format!(" The calls are those of {}.", program.place(site));
    }
    let title = match slow.len() {
        _ if are_first => format!("{brief} is slow only at first."),
        _ if is_straggler => format!("A straggler in {brief} holds the other threads up."),
        1 => format!("One call of {brief} is far slower than the others."),
        _ => format!("A few calls of {brief} are far slower than the others."),
    };
    let finding = Finding { link: program.link_to(longest), ..program.finding(site, title, text) };
    let finding = if are_first { finding } else { finding.advising(UNEVEN.advice[usize::from(is_straggler)]) };
    let finding = finding.warning_if(max >= MIN_DELAY).costing(share).with("slow", slow.len());
    Some(finding.with("max", max as i128).with("median", median as i128))
}
