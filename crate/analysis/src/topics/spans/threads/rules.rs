//! Are the threads off the CPU while they seem busy?

use tracedrop_report::{Finding, Link};
use tracedrop_trace::TrackKind;

use super::{SECTION, TABLE, cpu_use};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::topics::spans::causes::{MIN_OVERLAP, Program};
use crate::wording::{percent, sum};

const MIN_SHARE_OFF_CPU: f64 = 0.1;

pub const OFF_CPU: Rule = Rule::new("threads.off_cpu", Severity::ByCost, off_cpu)
    .fires_when(|| {
        format!(
            "The outermost busy spans that record CPU time spend less than half of their time on a CPU, and the rest \
             is {} of the range. The finding warns only for a program without a topic of its own, in which fewer \
             than {MIN_OVERLAP} threads are active at once.",
            percent(MIN_SHARE_OFF_CPU)
        )
    })
    .advising(&[
        "Record again on an idle machine. If nothing changes, record the system calls to see what blocks the threads.",
    ]);

fn off_cpu(context: Context<'_>) -> Option<Finding> {
    let threads = context.trace.tracks_of(TrackKind::Thread).filter_map(|(_, thread)| cpu_use(context, thread));
    let (elapsed, cpu) = threads.reduce(|a, b| (a.0 + b.0, a.1 + b.1)).filter(|&(elapsed, cpu)| 2 * cpu < elapsed)?;
    let program = Program::of(context).filter(|program| program.share(program.active()) < MIN_OVERLAP);
    let text = format!(
        "Spans that last {} used only {} of CPU time. Their threads were blocked, or the machine was busy.{}",
        sum(elapsed),
        sum(cpu),
        program.as_ref().map(|program| program.mostly("the spans' time")).unwrap_or_default(),
    );
    let share = context.share(elapsed - cpu);
    let finding = Finding::new("The threads are mostly off the CPU.", text, Link::to(SECTION.id, TABLE));
    let finding = finding.warning_if(program.is_some()).costing(share.min(1.0 - cpu as f64 / elapsed as f64));
    (share >= MIN_SHARE_OFF_CPU).then(|| finding.with("elapsed", elapsed).with("cpu", cpu))
}
