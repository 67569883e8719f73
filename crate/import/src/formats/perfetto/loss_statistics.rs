//! The losses that the tracing service and the kernel count. Their counters are running totals.

use std::collections::BTreeMap;

use itertools::Itertools;
use tracedrop_trace::{ProblemKind, Problems};

use crate::parse::protobuf::Field;

/// The fields of `BufferStats` that count losses. The `chunks_discarded` and `patches_discarded` of `TraceStats`
/// itself are ignored, because they cover every session since the service started, and healthy traces have them.
const BUFFER_LOSSES: [(u64, &str); 4] =
    [(3, "overwritten chunks"), (18, "discarded chunks"), (9, "malformed chunks"), (19, "losses in writers")];
/// The fields of `FtraceCpuStats` that count overwritten or dropped events.
const KERNEL_LOSSES: [u64; 3] = [3, 4, 8];
const START_OF_TRACE: i64 = 1;

const REPORTED_LOSS: ProblemKind = ProblemKind::lost(
    "dropped",
    "gaps in the recording",
    "The tracer's own statistics say that it lost data, so counts and totals are too low. \
     Record again with larger buffers or fewer events.",
);

#[derive(Default)]
pub struct Stats {
    buffer_losses: [u64; BUFFER_LOSSES.len()],
    /// By CPU: the kernel's count of lost events at the start of the trace, and its latest count.
    kernel_losses: BTreeMap<i64, (u64, u64)>,
}

fn sum(counts: impl Iterator<Item = u64>) -> u64 {
    counts.fold(0, u64::saturating_add)
}

impl Stats {
    pub fn take_trace_stats(&mut self, stats: Field<'_>) {
        for (known, (number, _)) in self.buffer_losses.iter_mut().zip(BUFFER_LOSSES) {
            *known = sum(stats.fields().all(1).filter_map(|buffer| buffer.fields().value(number))).max(*known);
        }
    }

    pub fn take_ftrace_stats(&mut self, stats: Field<'_>) {
        let is_start = stats.id(1) == START_OF_TRACE;
        for cpu in stats.fields().all(2) {
            let count = sum(KERNEL_LOSSES.iter().filter_map(|&number| cpu.fields().value(number)));
            // Without a count from the start, the losses may be those of an earlier session.
            let (start, latest) = self.kernel_losses.entry(cpu.id(1)).or_insert((count, count));
            if is_start {
                *start = count.min(*start);
            }
            *latest = count.max(*latest);
        }
    }

    pub fn report(self, problems: &mut Problems) {
        let in_kernel = sum(self.kernel_losses.values().map(|(start, latest)| latest - start));
        let counts = BUFFER_LOSSES.map(|(_, name)| name).into_iter().zip(self.buffer_losses);
        let counts = counts.chain([("lost kernel events", in_kernel)]).filter(|&(_, count)| count > 0);
        let counts = counts.map(|(name, count)| format!("{name}: {count}")).join(", ");
        if !counts.is_empty() {
            problems.describe(&REPORTED_LOSS, None, format!("The statistics count {counts}."));
        }
    }
}
