//! The series of Swift/T's `time-counts.tcl`.

use std::io::{self, Write};

use tracedrop_trace::{MpiLog, Order, Trace};

/// The times at which the named states stop, on one rank or on all, in order. They are seconds as the log has them.
pub fn stop_times(trace: &Trace, log: &MpiLog, rank: Option<i32>, states: &[String]) -> Vec<f64> {
    let states: Vec<_> = states.iter().filter_map(|name| trace.names.find(name)).collect();
    let stops =
        log.stops.iter().filter(|stop| rank.is_none_or(|rank| stop.rank == rank) && states.contains(&stop.state));
    let mut times: Vec<_> = stops.map(|stop| stop.seconds).collect();
    times.order_by(f64::total_cmp);
    times
}

/// Writes each time with the count so far.
pub fn time_counts(times: &[f64], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "0 0")?;
    times.iter().zip(1..).try_for_each(|(time, count): (_, u64)| writeln!(out, "{time:.6} {count}"))
}
