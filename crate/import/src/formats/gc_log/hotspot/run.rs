//! The state of one JVM while its log is read.

use tracedrop_trace::{GcActivity, GcEvent, GcLabel, GcRun, Heap, Nanos, SourceId};

use super::RUNTIME;
use super::details::Details;
use super::line::{Decorated, Timed};
use crate::formats::gc_log::interleaved_runs::{Distance, Fit};
use crate::formats::gc_log::{mark_line, mark_start};

/// Threads take the time before they write, so lines can be this far out of order.
const JITTER: Nanos = Nanos(50_000_000);
/// Even on a starved machine, a concurrent thread writes its line within this time.
const MAX_DELAY: Nanos = Nanos(5_000_000_000);
/// Concurrent cycles and nested collections take numbers too, so those of pauses rise by up to this much.
const MAX_NUMBER_STEP: u32 = 4;

/// A line about one of the pauses that only a new collection starts with, so that their numbers rise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct OpeningPause {
    pub number: u32,
    /// Such as `Young`.
    pub kind: &'static str,
    /// The letter of generational ZGC, in which each generation has a thread of its own. Otherwise 0.
    pub generation: u8,
}

pub struct RunReader {
    pub rows: GcRun,
    pub details: Details,
    time: Option<Nanos>,
    /// A lone id that varies is the thread's.
    id_varies: bool,
    /// The last opening pause, and the id on its line.
    last_opening: Option<(OpeningPause, Option<i64>)>,
    /// The last opening pause that has ended.
    last_ended: Option<OpeningPause>,
    /// The number of the last collection that began without an opening pause.
    cycle: Option<u32>,
    /// The hash of each line that may have announced a phase, and how many phases there were by then.
    pub announced: Vec<(u64, usize)>,
}

impl AsMut<GcRun> for RunReader {
    fn as_mut(&mut self) -> &mut GcRun {
        &mut self.rows
    }
}

impl RunReader {
    pub fn new(source: SourceId) -> RunReader {
        let (rows, announced) = (GcRun::new(source, &RUNTIME), Vec::new());
        RunReader {
            rows,
            details: Details::default(),
            time: None,
            id_varies: false,
            last_opening: None,
            last_ended: None,
            cycle: None,
            announced,
        }
    }

    pub fn has_times(&self) -> bool {
        self.time.is_some()
    }

    #[inline]
    pub fn fit(&self, line: &Decorated<'_>, opening: Option<OpeningPause>) -> Fit {
        let times = line.time.zip(self.time);
        let uptime_falls = times.is_some_and(|(now, last)| now.0 < last.0 / 2 && now + JITTER < last);
        let is_second_header =
            line.collector().is_some() && !(self.rows.events.is_empty() && self.rows.name.is_empty());
        // Rotated files are often put together with the newest file first.
        let boundary = self.rows.boundary.unwrap_or_default();
        let is_before_start = line.time.zip(boundary.lines).is_some_and(|(now, lines)| now + JITTER < lines.start);
        if uptime_falls || is_second_header || is_before_start {
            return Fit::Breaks;
        }
        let highest = boundary.numbers.map(|(_, highest)| highest).or(boundary.has_start.then_some(0));
        let skips =
            line.number.zip(highest).is_some_and(|(number, highest)| number.saturating_sub(highest) > MAX_NUMBER_STEP);
        // A rotated file may start within a collection.
        let Some(opening) = opening else {
            let time_falls = times.is_some_and(|(now, last)| now + MAX_DELAY < last);
            return match line.number {
                Some(number) if time_falls && Some(number) < highest => Fit::Breaks,
                _ if skips => Fit::Skips,
                _ => Fit::Possible,
            };
        };
        let number_falls = self.last_opening.is_some_and(|(last, _)| {
            // CMS logs a young collection after the full one that it led to.
            let may_fall = last.kind == "Full" || last.generation != opening.generation;
            opening.number.saturating_add(may_fall.into()) < last.number
        });
        let repeats = self.last_ended == Some(opening) && matches!(opening.kind, "Young" | "Full");
        // One thread logs all opening pauses of a JVM, so another id is another process, whatever the id stands for.
        let id_changes = self.last_opening.is_some_and(|(last, id)| {
            last.generation == opening.generation && id.zip(line.id).is_some_and(|(a, b)| a != b)
        });
        if number_falls || repeats || id_changes {
            Fit::Breaks
        } else if skips {
            Fit::Skips
        } else {
            Fit::Continues
        }
    }

    pub fn distance(&self, line: &Decorated<'_>, opening: Option<OpeningPause>, timed: Option<Timed<'_>>) -> Distance {
        let last = self.last_opening.map(|(last, _)| last);
        let next = self.rows.boundary.and_then(|it| it.numbers).map_or(0, |(_, highest)| highest.saturating_add(1));
        let steps = line.number.map_or(0, |number| {
            let is_begun = match opening {
                // A pause's first line has no duration.
                Some(_) => opening == last && timed.is_some(),
                None => last.is_some_and(|last| last.number == number) || self.cycle == Some(number),
            };
            if is_begun { 0 } else { number.abs_diff(next).saturating_add(1) }
        });
        Distance::new(&self.rows, steps, timed.and_then(|timed| timed.heap?.after.get()), line.time)
    }

    #[inline]
    pub fn note(&mut self, line: &Decorated<'_>, opening: Option<OpeningPause>) {
        if let Some(time) = line.time {
            if self.time.is_none() {
                self.start_clock(time, line);
            }
            if (self.time.is_none() || opening.is_some())
                && let Some((since_epoch, zone)) = line.wall_time()
            {
                self.rows.clocks.note_wall_time(time, since_epoch, Some(zone));
            }
            self.time = Some(time);
        }
        if opening.is_none() && line.number > self.rows.boundary.and_then(|it| Some(it.numbers?.1)) {
            self.cycle = line.number;
        }
        mark_line(&mut self.rows, line.time, line.number);
        self.last_opening = opening.map(|opening| (opening, line.id)).or(self.last_opening);
        self.id_varies |= line.id.zip(self.rows.pid).is_some_and(|(id, known)| id != known);
        self.rows.pid = line.id.or(self.rows.pid).filter(|_| !self.id_varies);
        if let Some(collector) = line.collector() {
            self.rows.name = collector.to_owned();
            mark_start(&mut self.rows);
        }
    }

    #[cold]
    fn start_clock(&mut self, first: Nanos, line: &Decorated<'_>) {
        self.rows.clocks.process_start = line.has_uptime.then_some(Nanos::ZERO);
        // What came before is a line whose decorations were cut off.
        for event in std::mem::take(&mut self.rows.events).into_rows() {
            self.rows.push_timed(GcEvent { start: first - event.duration, ..event });
        }
    }

    /// A line is written when its event ends.
    #[inline]
    pub fn push(&mut self, activity: GcActivity, number: u32, label: GcLabel, duration: Nanos, heap: Heap) {
        let start = self.time.map_or(Nanos::ZERO, |end| end - duration);
        let event = GcEvent { heap, ..GcEvent::new(activity, number, label, start, duration) };
        if activity == GcActivity::Pause {
            self.last_ended = self.last_opening.map(|(opening, _)| opening).filter(|opening| opening.number == number);
            if self.rows.absorb_enclosing_pause(&event) {
                let full = (0..self.rows.events.len()).rfind(|&at| self.rows.events.get(at).activity == activity);
                return self.details.give_to_pause(&mut self.rows, full.unwrap_or(0));
            }
        }
        if self.time.is_some() {
            self.rows.push_timed(event)
        } else {
            self.rows.events.push(event)
        }
        let index = self.rows.events.len() - 1;
        match activity {
            GcActivity::Pause => self.details.give_to_pause(&mut self.rows, index),
            GcActivity::Cycle => self.details.give_to_cycle(&mut self.rows, index),
            GcActivity::Concurrent => self.details.give_to_step(&mut self.rows, index),
            _ => {}
        }
    }

    pub fn add_cpu_time(&mut self, number: u32, cpu: Nanos) {
        if self.rows.events.is_empty() {
            self.rows.boundary.get_or_insert_default().leading_cpu = Some((number, cpu));
        } else {
            self.rows.add_cpu_time(number, cpu);
        }
    }
}
