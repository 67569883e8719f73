//! How long samples were recorded for.

use itertools::Itertools;
use tracedrop_trace::{Nanos, Ordered, SampleTable, TimeRange};

use super::Selection;
use crate::stats::time_covered;

impl Selection<'_> {
    /// How long the measure was recorded for within the range, if that is known.
    pub fn duration(&self) -> Option<Nanos> {
        let (trace, range) = (self.context.trace, self.context.range.length());
        let tables = trace.samples.iter().filter(|table| table.measures.iter().any(|it| self.measure.covers(it)));
        let duration = match tables.collect_vec()[..] {
            [only] if only.duration.is_some() => only.duration,
            ref tables if tables.iter().any(|table| table.duration.is_some()) => covered(tables),
            // Another file, such as a GC log, may last longer. A profile without times has no part in the range.
            [only] if trace.sources.len() > 1 => {
                let times = only.measures.iter().flat_map(|it| it.timed.iter()).map(|it| TimeRange::at(it.time));
                let file = trace.sources[only.source.index()].extent.unwrap_or_default().length();
                times.reduce(TimeRange::union).map(|times| times.length().max(file).min(range))
            }
            ref tables => tables.iter().flat_map(|it| &it.measures).any(|it| !it.timed.is_empty()).then_some(range),
        };
        duration.filter(|&it| it > Nanos::ZERO)
    }
}

/// Profiles without times may have run together or one after another, which only their starts can tell.
fn covered(tables: &[&SampleTable]) -> Option<Nanos> {
    let range = |table: &&SampleTable| Some(TimeRange { start: table.start?, end: table.start? + table.duration? });
    let ranges: Vec<_> = tables.iter().map(range).collect::<Option<_>>()?;
    Some(time_covered(ranges.into_iter().ordered_by_key(|it| it.start)))
}
