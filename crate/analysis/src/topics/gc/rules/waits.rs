//! Does the program lose time to something other than the collector's own work?

use tracedrop_report::{Finding, counted};
use tracedrop_trace::{Gauge, GcActivity, Nanos};

use super::subject::{Subject, duration, gravest, heap_chart, pause_chart, warning, whole};
use crate::derived::CpuUse;
use crate::rule::{Rule, Severity};
use crate::topics::gc::memory::MEMORY;
use crate::topics::gc::{SUMMARY, one_pause, tables};
use crate::wording::{percent, quoted, sum, time};

/// Stalls, or waits for a safepoint, matter from this share of the run on.
const MIN_WAITING_SHARE: f64 = 0.02;
/// A single wait of this length matters in any run.
const LONG_WAIT: Nanos = Nanos(500_000_000);
/// A shorter wait is what any busy scheduler causes now and then.
const NOTABLE_WAIT: Nanos = Nanos(50_000_000);
/// Shenandoah's pacing is spread thinly over allocations, so more of it is bearable.
const MIN_PACING_SHARE: f64 = 0.1;
const MIN_OTHER_SAFEPOINTS: f64 = 0.05;
/// Starved pauses have at most this share of their time on a CPU.
const MAX_ON_CPU: f64 = 1.0 / 3.0;
const MIN_OFF_CPU: Nanos = Nanos(250_000_000);
const MIN_OFF_CPU_SHARE: f64 = 0.01;
/// From this share of the run on, it is enough that half of the pauses' time is off the CPU.
const HIGH_OFF_CPU_SHARE: f64 = 0.05;

const AT_SAFEPOINTS: [&str; 2] = [
    "Find the thread that is late, in a JVM with -XX:+SafepointTimeout -XX:SafepointTimeoutDelay=50. Long counted loops are the usual cause (-XX:+UseCountedLoopSafepoints), and so is a machine that is short of CPU.",
    "Find what asks for these operations, such as a profiler or a monitor that takes thread dumps. -Xlog:safepoint names each operation.",
];

pub const STALLS: Rule = Rule::new("gc.stalls", Severity::ByCost, |context| gravest(context, stalls))
    .fires_when(|| {
        format!(
            "Allocation stalls add up to {} and to {} of the run, or one stall lasts {}. Shenandoah's pacing counts \
             from {} of the run on.",
            time(NOTABLE_WAIT),
            percent(MIN_WAITING_SHARE),
            time(LONG_WAIT),
            percent(MIN_PACING_SHARE)
        )
    })
    .advising(&[
        "Give the collector more room with a larger heap (-Xmx) or more threads (-XX:ConcGCThreads), or allocate less.",
    ])
    .replacing(&["gc.time_paused"])
    .showing(heap_chart);

pub const SAFEPOINTS: Rule = Rule::new("gc.safepoints", Severity::ByCost, |context| {
    gravest(context, |subject| slow_to_stop(subject).or_else(|| other_safepoints(subject)))
})
.fires_when(|| {
    format!(
        "Waiting for threads to stop takes half as long as all pauses, and {} of the run with one wait of {}. One wait \
         of {} is also enough. The rule also fires if safepoints outside GC take {} of the run and longer than the pauses.",
        percent(MIN_WAITING_SHARE),
        time(NOTABLE_WAIT),
        time(LONG_WAIT),
        percent(MIN_OTHER_SAFEPOINTS)
    )
})
.advising(&AT_SAFEPOINTS);

pub const OFF_CPU: Rule = Rule::new("gc.off_cpu", Severity::ByCost, |context| gravest(context, off_cpu))
    .fires_when(|| {
        format!(
            "The pauses' CPU time, plus the error of its clock, is under {} of their length. The rest adds up to {}, \
             and to {} of the run or {} per pause. If the rest is {} of the run, a CPU time under half is enough.",
            percent(MAX_ON_CPU),
            time(MIN_OFF_CPU),
            percent(MIN_OFF_CPU_SHARE),
            time(NOTABLE_WAIT),
            percent(HIGH_OFF_CPU_SHARE)
        )
    })
    .advising(&["Look for other load on the machine, a container's CPU limit (nr_throttled in cpu.stat), swapping, or a slow disk under the log. Tuning the collector will not help."])
    .replacing(&["gc.worst_pause"])
    .showing(pause_chart);

fn stalls(subject: &Subject<'_>) -> Option<Finding> {
    let (stalls, pacing) = (subject.profile().stalls, subject.profile().gauge(Gauge::Pacing).sum);
    let is_much = stalls.sum >= NOTABLE_WAIT.0 as f64 && subject.share(stalls.sum) >= MIN_WAITING_SHARE;
    let (total, block, how) = if is_much || stalls.max >= LONG_WAIT.0 {
        let (count, longest) = (counted(stalls.count, "stall"), duration(stalls.max as f64));
        (stalls.sum, tables::STALLS, format!("{count}, of which the longest takes {longest}"))
    } else if subject.share(pacing) >= MIN_PACING_SHARE {
        (pacing, MEMORY, "the short allocation stalls of Shenandoah's pacing".to_owned())
    } else {
        return None;
    };
    let text = format!(
        "Threads wait {} for free memory, in {how}. The program allocates faster than the collector frees memory. No \
         pause total includes these waits.",
        duration(total)
    );
    Some(
        warning("Threads stall because the collector cannot keep up.", text, block, subject.share(total))
            .with("total", total),
    )
}

fn slow_to_stop(subject: &Subject<'_>) -> Option<Finding> {
    let waits = subject.profile().gauge(Gauge::TimeToSafepoint);
    let share = subject.share(waits.sum);
    let is_usual = share >= MIN_WAITING_SHARE && waits.max >= NOTABLE_WAIT.0 && waits.sum >= subject.paused() / 2.0;
    (is_usual || waits.max >= LONG_WAIT.0).then(|| {
        let text = format!(
            "The time to reach a safepoint adds up to {}, and the longest wait takes {}. Meanwhile, the threads that \
             have stopped wait for the last thread.{}",
            duration(waits.sum),
            duration(waits.max as f64),
            subject.pauses()
        );
        warning("Threads are slow to reach safepoints.", text, MEMORY, share)
            .with("total", waits.sum)
            .with("longest", waits.max)
    })
}

fn other_safepoints(subject: &Subject<'_>) -> Option<Finding> {
    let (all, waits) = (subject.profile().safepoints.sum, subject.profile().gauge(Gauge::TimeToSafepoint).sum);
    let other = all - subject.paused() - waits;
    if !subject.totals.logs_pauses || other < subject.paused() || subject.share(other) < MIN_OTHER_SAFEPOINTS {
        return None;
    }
    let mut text = format!(
        "Safepoints stop the program for {}, which is {} of the {}. GC pauses explain only {} of that.",
        duration(all),
        percent(subject.share(all)),
        whole(subject.scope.context),
        sum(subject.totals.paused)
    );
    let name = tables::costliest(&subject.scope, GcActivity::Safepoint).map(|name| subject.scope.text(name));
    // Logs before JDK 13 do not name the operation.
    if let Some(name) = name.filter(|&name| name != "Safepoint") {
        text += &format!(" The costliest operation is {}.", quoted(name));
    }
    let finding = warning("Safepoints outside GC stop the program.", text, tables::SAFEPOINTS, subject.share(other));
    Some(finding.advising(AT_SAFEPOINTS[1]).with("total", all))
}

/// The pauses' use of the CPU, if they are starved of it.
pub fn starvation(subject: &Subject<'_>) -> Option<CpuUse> {
    let cpu = subject.totals.cpu?;
    let lost = (cpu.elapsed - cpu.on_cpu) as f64;
    let is_felt =
        subject.share(lost) >= MIN_OFF_CPU_SHARE || lost >= subject.totals.count as f64 * NOTABLE_WAIT.0 as f64;
    let is_starved = match subject.share(lost) >= HIGH_OFF_CPU_SHARE {
        true => cpu.is_mostly_off_cpu(),
        false => is_felt && cpu.is_under(MAX_ON_CPU),
    };
    (is_starved && lost >= MIN_OFF_CPU.0 as f64).then_some(cpu)
}

fn off_cpu(subject: &Subject<'_>) -> Option<Finding> {
    let cpu = starvation(subject)?;
    let text = format!(
        "Pauses of {} in all used only {} of CPU time. The collector spent the rest off the CPU, which suggests that \
         the process is starved.{}",
        sum(cpu.elapsed),
        sum(cpu.on_cpu),
        one_pause::worst_sentence(&subject.scope, &subject.totals)
    );
    // Faults of the program rank first at equal cost, so this cost is not rounded up.
    let finding = warning("The collector is starved of CPU.", text, SUMMARY, 0.0);
    Some(
        finding
            .costing(subject.share((cpu.elapsed - cpu.on_cpu) as f64))
            .with("elapsed", cpu.elapsed)
            .with("cpu", cpu.on_cpu),
    )
}
