//! Tells a trace of chosen processes from a trace of a whole machine.
//!
//! With a filter on processes, ftrace records a switch only if a chosen thread is on one of its sides. Any other thread
//! shows just beside those threads, so its runs and its waits are not known.

use rustc_hash::FxHashMap;
use tracedrop_trace::Trace;

use crate::producers::is_kernel_thread;

/// A thread is suspect if the switch before or after it is missing at one in this many of its switches.
const SUSPECT_DIVISOR: u64 = 10;
/// Lost events make a few chosen threads suspect, so one switch between two suspects is allowed per this many gaps.
const GAPS_PER_EXCEPTION: u64 = 10;
const MIN_GAPS: u64 = 3;

/// For each track, whether it is a thread that was not chosen. `None` if all threads were recorded.
pub fn bystanders(trace: &Trace, is_idle: &[bool]) -> Option<Vec<bool>> {
    let (mut running, mut counts, mut gaps) = (FxHashMap::default(), vec![(0, 0); trace.tracks.len()], 0);
    let recorded = || trace.switches.iter().filter(|switch| switch.is_recorded());
    recorded().for_each(|switch| {
        let before = running.insert((trace.track(switch.new).source, switch.cpu), switch.new);
        [switch.old, switch.new].iter().for_each(|thread| counts[thread.index()].0 += 1);
        if let Some(before) = before.filter(|&before| before != switch.old) {
            [before, switch.old].iter().for_each(|thread| counts[thread.index()].1 += 1);
            gaps += 1;
        }
    });
    (gaps >= MIN_GAPS).then_some(())?;
    let is_suspect: Vec<_> = (trace.tracks.iter().zip(counts).zip(is_idle))
        .map(|((track, (switches, gaps)), &is_idle)| {
            let is_of_kernel = track.name.is_some_and(|name| is_kernel_thread(&trace.names[name]));
            is_idle || is_of_kernel || SUSPECT_DIVISOR * gaps >= u64::max(switches, 1)
        })
        .collect();
    let exceptions = recorded().filter(|it| is_suspect[it.old.index()] && is_suspect[it.new.index()]).count() as u64;
    let is_bystander = is_suspect.into_iter().zip(is_idle).map(|(is_suspect, &is_idle)| is_suspect && !is_idle);
    (exceptions * GAPS_PER_EXCEPTION <= gaps).then(|| is_bystander.collect())
}
