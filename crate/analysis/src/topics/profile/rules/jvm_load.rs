//! The CPU time that a JVM reports for its whole process, which its samples do not show.

use itertools::Itertools;
use tracedrop_trace::{JVM_LOAD, TimeRange};

use crate::Context;

const MIN_LOADS: usize = 2;

#[derive(Clone, Copy)]
pub struct JvmLoad<'a> {
    /// The part of the range for which the JVM reports its load.
    pub context: Context<'a>,
    pub cpus: f64,
    /// How many CPUs the JVM keeps busy on average.
    pub cores: f64,
}

impl<'a> JvmLoad<'a> {
    pub fn of(context: Context<'a>) -> Option<JvmLoad<'a>> {
        let trace = context.trace;
        let [table] = &trace.samples[..] else { return None };
        let cpus = trace.sources[table.source.index()].fact("cpus")?.parse::<f64>().ok()?;
        let counter = trace.counters.iter().filter(|it| &trace.names[it.series] == JVM_LOAD).exactly_one().ok()?;
        // The recording's start and its end have no load.
        let range =
            context.range.clip(TimeRange { start: counter.samples.first()?.0, end: counter.samples.last()?.0 })?;
        let stretches = counter.samples.iter().tuple_windows().filter_map(|(before, next)| {
            Some(range.clip(TimeRange { start: before.0, end: next.0 })?.length().0 as f64 * before.1 / 100.0)
        });
        let (loads, used) = stretches.fold((0, 0.0), |(loads, used), time| (loads + 1, used + time));
        let cores = used / range.length().0 as f64 * cpus;
        (loads >= MIN_LOADS).then_some(JvmLoad { context: Context { range, ..context }, cpus, cores })
    }

    pub fn cpu_time(&self) -> i128 {
        (self.cores * self.context.range.length().0 as f64) as i128
    }
}
