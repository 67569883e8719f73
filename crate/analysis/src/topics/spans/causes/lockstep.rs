//! Do workers that move in step wait for each other?

use itertools::Itertools;
use tracedrop_report::{Finding, counted};
use tracedrop_trace::Ordered;

use super::pools::thread_label;
use super::program::lasting;
use super::{MIN_DELAY, Program};
use crate::Context;
use crate::derived::call_sites::{Site, ThreadTime};
use crate::producers::{Activity, has_word};
use crate::rule::{Rule, Severity};
use crate::stats::median_of_floats;
use crate::wording::percent;

const MIN_SHARE: f64 = 0.3;
/// With two processes, either may be the one that is late.
const MIN_PROCESSES: usize = 3;
const MAX_PROCESSES: usize = 256;
const MAX_SITES: usize = 16;

pub const BARRIER: Rule = Rule::new("threads.barrier", Severity::ByCost, barrier)
    .fires_when(|| {
        format!(
            "Several threads wait in a call whose name has the word barrier, on average for {} and for {} of the range.",
            lasting(MIN_DELAY),
            percent(MIN_SHARE)
        )
    })
    .advising(&["Give the threads equal work in each round, or let them meet less often. The timeline shows which thread is late in each round."])
    .replacing(&["threads.waiting"]);

pub const LATE_PROCESS: Rule = Rule::new("threads.late_process", Severity::ByCost, late_process)
    .fires_when(|| {
        format!(
            "From {MIN_PROCESSES} to {MAX_PROCESSES} Python processes run the same outermost function. One spends {} of the \
             range and {} more at one call site than each of the others. The others spend most of that time as self time \
             of a function that the late process runs too, as they do in a call of mpi4py, which viztracer does not record.",
            percent(MIN_SHARE),
            lasting(MIN_DELAY)
        )
    })
    .advising(&["Spread this process's extra work over all processes. If its work is the same as theirs, check whether its node is slower or shared."])
    .replacing(&["spans.uneven", "spans.long_step", "spans.untraced"]);

fn barrier(context: Context<'_>) -> Option<Finding> {
    let program = &Program::of(context)?;
    let is_barrier = |site: &Site| site.threads > 1 && has_word(program.name(site.callee), "barrier");
    let site = program.top(&|site| if is_barrier(site) { site.time(Activity::Idle) } else { 0.0 })?;
    let each = site.time(Activity::Idle) / site.threads as f64;
    let text = format!(
        "{} wait in {} for an average of {}, {} of {}.{}",
        counted(site.threads as u64, "thread"),
        program.subject(site),
        lasting(each),
        percent(program.share(each)),
        program.whole(),
        program.mostly("their active time")
    );
    let finding = program.finding(site, "The threads wait for each other at a barrier.".to_owned(), text);
    (each >= MIN_DELAY && program.share(each) >= MIN_SHARE).then(|| finding.warning().costing(program.share(each)))
}

fn late_process(context: Context<'_>) -> Option<Finding> {
    let program = Program::of(context).filter(|program| program.functions.is_python)?;
    let process =
        |thread: &&ThreadTime| (context.trace.track(thread.id).source, context.trace.track(thread.id).key.pid);
    let threads = program.threads.iter().ordered_by(|a, b| b.active.total_cmp(&a.active));
    let entry = threads.clone().next()?.entry?;
    let mains = threads.filter(|it| it.entry == Some(entry)).unique_by(process).collect_vec();
    // The waits would show as active time, so all processes would be about equally active.
    let is_hidden = mains.last()?.active >= (1.0 - MIN_SHARE) * mains[0].active;
    (is_hidden && (MIN_PROCESSES..=MAX_PROCESSES).contains(&mains.len())).then_some(())?;
    let parts: Vec<_> = mains.iter().map(|it| program.during(context.range, Some(it.id))).collect::<Option<_>>()?;
    let times =
        |site: &Site| parts.iter().map(|it| it.find(site.caller, site.callee).map_or(0.0, Site::active)).collect_vec();
    let large = program.all().iter().filter(|site| program.share(site.active()) >= MIN_SHARE);
    let large = large.take(MAX_SITES).map(|site| (site, times(site))).collect_vec();
    let leads = large.iter().filter_map(|(site, times)| {
        let [late, next] = (0..times.len()).ordered_by(|&a, &b| times[b].total_cmp(&times[a])).next_array()?;
        Some((times[late] - times[next], late, *site, times))
    });
    let (lead, late, site, own) = leads.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (lead >= MIN_DELAY && program.share(lead) >= MIN_SHARE).then_some(())?;
    let of_others = |times: &[f64]| median_of_floats(&[&times[..late], &times[late + 1..]].concat());
    let (wait, _) = large.iter().find(|(wait, times)| {
        program.functions.all[wait.callee].is_interpreted
            && !program.is_library(wait)
            && parts[late].find(wait.caller, wait.callee).is_some()
            && of_others(times) - times[late] >= lead / 2.0
    })?;
    let label = thread_label(context, mains[late].id, mains[usize::from(late == 0)].id);
    let text = format!(
        "{label} spends {} in {} against a median of {} for {}. Those spend the difference as self time of {}, so they \
         probably wait there in a call that is not recorded, such as one of MPI.",
        lasting(own[late]),
        parts[late].subject(parts[late].find(site.caller, site.callee)?),
        lasting(of_others(own)),
        counted(mains.len() as u64 - 1, "peer"),
        program.callee(wait)
    );
    let finding = program.finding(site, format!("{label} seems to hold the other processes up."), text);
    Some(finding.warning().costing(program.share(lead)).with("delay", lead as i128))
}
