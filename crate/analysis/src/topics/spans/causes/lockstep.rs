//! Do workers that move in step wait for each other?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Unit, counted};
use tracedrop_trace::{Nanos, Ordered, SpanId, TimeRange};

use super::pools::thread_label;
use super::program::lasting;
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::call_sites::{Site, ThreadTime};
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::stats::median_of_floats;
use crate::topics::spans::by_caller::activity_chart;
use crate::wording::{percent, process_name};

const MIN_SHARE: f64 = 0.3;
/// With two processes, either may be the one that is late.
const MIN_PROCESSES: usize = 3;
const MAX_PROCESSES: usize = 256;
const MAX_SITES: usize = 16;
const MAX_END_GAP: f64 = 0.05;
/// A barrier that is passed less often is a gate at the start or at the end.
const MIN_ROUNDS: usize = 3;
/// So many calls of a barrier are checked for a twin that ends with them.
const MAX_TRIED: usize = 16;
const MIN_SLACK: Nanos = Nanos(1_000_000);

pub const BARRIER: Rule = Rule::new("threads.barrier", Severity::ByCost, barrier)
    .fires_when(|| {
        format!(
            "Several threads wait in a call whose name has the word barrier, on average for {} and for {} of the range. \
             Each waits there {MIN_ROUNDS} times, and their waits end together.",
            lasting(MIN_DELAY),
            percent(MIN_SHARE)
        )
    })
    .advising(&["Give the threads equal work in each round, or let them meet less often. The timeline shows which thread is late in each round."])
    .replacing(&["threads.waiting"])
    .showing(activity_chart);

pub const LATE_PROCESS: Rule = Rule::new("threads.late_process", Severity::ByCost, late_process)
    .fires_when(|| {
        format!(
            "From {MIN_PROCESSES} to {MAX_PROCESSES} Python processes run the same outermost function, and end together. At a \
             call site that they all have, one spends {} of the range and {} more than the median of the others. The \
             others spend half of that time as self time of a function that the late process runs too, as they do in a \
             call of mpi4py, which viztracer does not record.",
            percent(MIN_SHARE),
            lasting(MIN_DELAY)
        )
    })
    .advising(&["Spread this process's extra work over all processes. If its work is the same as theirs, check whether its node is slower or shared."])
    .replacing(&["spans.uneven", "spans.long_step", "spans.untraced"])
    .showing(process_chart);

fn barrier(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let is_barrier = |site: &Site| site.threads > 1 && has_word(program.name(site.callee), "barrier");
    let site = program.top(&|site| if is_barrier(site) { site.time(Activity::Idle) } else { 0.0 })?;
    let from_all_callers = || program.all().iter().filter(|it| it.callee == site.callee);
    let each = from_all_callers().map(|it| it.time(Activity::Idle)).sum::<f64>() / site.threads as f64;
    let rounds = from_all_callers().map(|it| it.count).sum::<usize>() / site.threads;
    (each >= MIN_DELAY && program.share(each) >= MIN_SHARE && rounds >= MIN_ROUNDS && end_together(program, site))
        .then_some(())?;
    let text = format!(
        "{} wait in {} for an average of {}, {} of {}.{}",
        counted(site.threads as u64, "thread"),
        program.callee(site),
        lasting(each),
        percent(program.share(each)),
        program.whole(),
        program.mostly("their active time")
    );
    let finding = program.finding(site, "The threads wait for each other at a barrier.".to_owned(), text);
    Some(finding.warning().costing(program.share(each)))
}

/// A barrier lets its threads go at once, which tells it from work that has the same word in its name.
fn end_together(program: &Program<'_>, site: &Site) -> bool {
    let trace = program.context.trace;
    let has_twin = |&&id: &&SpanId| {
        let call = trace.spans.get(id);
        let slack = Nanos(call.duration.0 / 20).max(MIN_SLACK);
        let near = TimeRange { start: call.end() - slack, end: call.end() + slack };
        let mut others = program.threads.iter().flat_map(|it| trace.spans.around(trace.track(it.id), near));
        others.any(|(other, span)| other != id && span.label == call.label && near.contains(span.end()))
    };
    let tried = site.sample.iter().step_by(site.sample.len() / MAX_TRIED + 1);
    2 * tried.clone().filter(has_twin).count() > tried.count()
}

/// The main thread of each process that runs the same outermost function as the most active thread.
fn main_threads<'a>(program: &'a Program<'_>) -> Vec<&'a ThreadTime> {
    let track = |thread: &ThreadTime| program.context.trace.track(thread.id);
    let threads = program.threads.iter().ordered_by(|a, b| b.active.total_cmp(&a.active));
    let entry = threads.clone().next().and_then(|it| it.entry);
    let alike = threads.filter(|it| entry.is_some() && it.entry == entry);
    alike.unique_by(|it| (track(it).source, track(it).key.pid)).take(MAX_PROCESSES + 1).collect()
}

fn late_process(context: Context<'_>) -> Option<Finding> {
    let program = Program::of(context).filter(|program| program.functions.is_python)?;
    let mains = main_threads(&program);
    // Processes that wait for each other end together.
    let (first, last) = mains.iter().map(|it| it.extent.end).minmax().into_option()?;
    (program.share((last - first).0 as f64) <= MAX_END_GAP && (MIN_PROCESSES..=MAX_PROCESSES).contains(&mains.len()))
        .then_some(())?;
    let parts: Vec<_> = mains.iter().map(|it| program.during(context.range, Some(it.id))).collect::<Option<_>>()?;
    let times =
        |site: &Site| parts.iter().map(|it| it.find(site.caller, site.callee).map_or(0.0, Site::active)).collect_vec();
    let large = program.all().iter().filter(|site| program.share(site.active()) >= MIN_SHARE);
    let large = large.take(MAX_SITES).map(|site| (site, times(site))).collect_vec();
    let of_others = |times: &[f64], late: usize| median_of_floats(&[&times[..late], &times[late + 1..]].concat());
    // A site that only one process has may be where a master waits for its workers.
    let shared = large.iter().filter(|(_, times)| times.iter().all(|&it| it > 0.0));
    let leads = shared.filter_map(|(site, times)| {
        let late = times.iter().position_max_by(|a, b| a.total_cmp(b))?;
        Some((times[late] - of_others(times, late), late, *site, times))
    });
    let (lead, late, site, own) = leads.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (lead >= MIN_DELAY && program.share(lead) >= MIN_SHARE).then_some(())?;
    let (wait, _) = large.iter().find(|(wait, times)| {
        program.functions.all[wait.callee].is_interpreted
            && !program.is_library(wait)
            && parts[late].find(wait.caller, wait.callee).is_some()
            && of_others(times, late) - times[late] >= lead / 2.0
    })?;
    let label = thread_label(context, mains[late].id, mains[usize::from(late == 0)].id);
    let text = format!(
        "{label} spends {} in {} against a median of {} for {}. Those spend the difference as self time of {}, so they \
         probably wait there in a call that is not recorded, such as one of MPI.",
        lasting(own[late]),
        parts[late].subject(parts[late].find(site.caller, site.callee)?),
        lasting(of_others(own, late)),
        counted(mains.len() as u64 - 1, "peer"),
        program.callee(wait)
    );
    let finding = program.finding(site, format!("{label} seems to hold the other processes up."), text);
    Some(finding.warning().costing(program.share(lead)).with("delay", lead as i128))
}

/// Each process's time at the site of a finding.
fn process_chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (program, trace) = (Program::of(context)?, context.trace);
    let site = program.site_of(finding)?;
    let row = |thread: &ThreadTime| {
        let time = program.during(context.range, Some(thread.id))?.find(site.caller, site.callee)?.active();
        Some((process_name(trace, trace.track(thread.id)), time))
    };
    let rows = main_threads(&program).into_iter().filter_map(row).ordered_by(|a, b| b.1.total_cmp(&a.1));
    ranked_bars(&format!("Time in {} by process", program.brief(program.owner(site))), Unit::Ns, &rows.collect_vec(), 1)
}
