//! One collection as a lane a heap, coloured by state.

use tracedrop_report::{Axis, Bar, Chart, Lane, Mark, Series, Unit};
use tracedrop_trace::{Collection, GcThread, Nanos};

use crate::derived::gc_joins::{Joins, State, slowest_heap};
use crate::wording::time;

/// The colour of each state. Waiting is grey, so that a heap that still works stands out.
const COLORS: [Option<usize>; 6] = [Some(0), Some(1), Some(2), None, Some(3), Some(5)];

/// `None` if the collection has no threads of that kind.
pub fn picture(joins: &Joins<'_>, gc: &Collection, is_background: bool, max_heaps: usize) -> Option<Chart> {
    let threads = gc.threads_of(is_background);
    let stages = 0..threads.first()?.stages.len();
    let (span, slowest) = (GcThread::span(threads, stages.clone()), slowest_heap(threads, stages));
    let since_start = |time: Nanos| (time - span.start).0 as f64;
    let lane = |thread: &GcThread| {
        let mut bars = Vec::new();
        joins.for_each_piece(thread, |stage, state, range, cause| {
            let preempted_by = cause.and_then(|(_, switch)| joins.context.trace.track(switch.new).process_name);
            let label =
                preempted_by.filter(|_| state == State::Stolen).map_or("", |name| &joins.context.trace.names[name]);
            let detail =
                format!("{} for {}, up to {}", state.name(), time(range.length()), thread.stages[stage].name());
            let bar = Bar::new(since_start(range.start), since_start(range.end), COLORS[state as usize], label, detail);
            bars.extend((range.start < range.end).then_some(bar));
        });
        let is_slowest = slowest.is_some_and(|(heap, _)| heap == thread.heap);
        let ticks = thread.stages.iter().map(|stage| since_start(stage.end)).collect();
        Lane { name: format!("{}heap {}", if is_slowest { "▶ " } else { "" }, thread.heap), bars, ticks }
    };
    let (id, title) = if is_background {
        ("joins.background", "Background threads")
    } else {
        ("joins.foreground", "Each heap's thread")
    };
    let slowest =
        slowest.map(|(heap, delay)| format!(" ▶ Heap {heap} kept the others waiting longest: {}.", time(delay)));
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: since_start(span.end), is_trace_time: false };
    let shown =
        State::ALL.into_iter().filter(|state| joins.has_switches() || !matches!(state, State::Stolen | State::Idle));
    let chart = Chart::new(id, title, axis, Unit::Number)
        .described(format!(
            "Times count from the start of the pause. A dark line is the end of a join.{}",
            slowest.unwrap_or_default()
        ))
        .with_series(shown.map(|state| Series::new(state.name(), Mark::Key, COLORS[state as usize], Vec::new())));
    Some(Chart { lanes: threads.iter().take(max_heaps).map(lane).collect(), ..chart })
}
