//! When a thread was busy: while its innermost span was work. No moment counts twice.

use tracedrop_trace::{Nanos, Nesting, TimeRange, Track};

use crate::Context;
use crate::producers::Role;

/// Visits the stretches of the range in which `thread` was busy, in order. They do not overlap.
pub fn for_each_busy_stretch(context: Context<'_>, thread: &Track, visit: impl FnMut(TimeRange)) {
    for_each_stretch(context, thread, Role::Work, visit);
}

/// Visits the stretches in which the innermost span of `thread` had `role`.
pub fn for_each_stretch(context: Context<'_>, thread: &Track, role: Role, visit: impl FnMut(TimeRange)) {
    let groups = context.subjects().on(thread);
    let mut sweep = Sweep { open: Vec::new(), now: Nanos::ZERO, unvisited: context.range, visit };
    context.trace.spans.on(thread).for_each(|(_, span)| {
        let counts = groups.role(span) == role;
        sweep.advance_to(span.start);
        match span.nesting() {
            Nesting::Overlapping if counts => sweep.busy(span.start, span.end()),
            Nesting::Overlapping => {}
            Nesting::Outermost | Nesting::Inside(_) => sweep.open.push((span.end(), counts)),
        }
    });
    sweep.advance_to(context.trace.duration);
}

struct Sweep<V> {
    /// The end of each open span, and whether it has the role.
    open: Vec<(Nanos, bool)>,
    now: Nanos,
    unvisited: TimeRange,
    visit: V,
}

impl<V: FnMut(TimeRange)> Sweep<V> {
    #[inline]
    fn advance_to(&mut self, time: Nanos) {
        while let Some(&(end, counts)) = self.open.last() {
            if counts {
                self.busy(self.now, end.min(time));
            }
            if end > time {
                break;
            }
            self.now = end;
            self.open.pop();
        }
        self.now = time;
    }

    #[inline]
    fn busy(&mut self, start: Nanos, end: Nanos) {
        let (start, end) = (start.max(self.unvisited.start), end.min(self.unvisited.end));
        if start < end {
            self.unvisited.start = end;
            (self.visit)(TimeRange { start, end });
        }
    }
}
