//! Who ran on each CPU, from the trace's context switches.

use std::collections::BTreeMap;

use tracedrop_trace::{Nanos, Order, SourceId, Switch, TimeRange, Trace, TrackId};

use super::bystanders::bystanders;
use crate::Context;

pub struct Schedule {
    pub cpus: Vec<Cpu>,
    /// Whether most switches take the CPU from a thread that was not seen to get it, as when one process is recorded.
    /// It is enough if such switches end most of the CPUs' time.
    pub lacks_switches: bool,
    /// The share of the CPUs' time that lies in slices whose thread is not seen to leave.
    pub unsure_share: f64,
    /// Whether each track is an idle thread.
    is_idle: Vec<bool>,
    /// If only chosen processes were recorded, whether each track is a thread of another process.
    bystanders: Option<Vec<bool>>,
    /// Each track's nice value when it last left a CPU. It is 0 unless the thread's priority was lowered.
    pub nice_values: Vec<u8>,
}

pub struct Cpu {
    pub source: SourceId,
    pub number: u16,
    /// In order: each switch's time and its new thread.
    pub switches: Vec<(Nanos, TrackId)>,
    /// The times of those switches that the trace does not hold as events.
    pub restored: Vec<Nanos>,
    /// When the last slice ends.
    end: Nanos,
}

/// The time from a switch to the next on its CPU. A CPU's last slice lasts until the recording of that CPU ends.
#[derive(Clone, Copy)]
pub struct TimeSlice {
    pub range: TimeRange,
    pub thread: TrackId,
}

impl Schedule {
    pub fn of(context: Context<'_>) -> &Schedule {
        context.analyzer.per_trace.schedule.get_or_init(|| Schedule::new(context.trace))
    }

    fn new(trace: &Trace) -> Schedule {
        let (mut cpus, mut last_seen) = (BTreeMap::<_, (Vec<_>, Vec<_>)>::new(), vec![Nanos::ZERO; trace.tracks.len()]);
        let mut recording_ends: Vec<_> = (trace.sources.iter())
            .map(|source| source.extent.map_or(Nanos::ZERO, |extent| (extent.end - source.origin).min(trace.duration)))
            .collect();
        let (mut recorded, mut gaps, mut unsure, mut unseen) = (0, 0, 0.0, 0.0);
        let mut nice_values = vec![0; trace.tracks.len()];
        trace.switches.iter().for_each(|it| {
            let source = trace.track(it.new).source;
            let (switches, restored) = cpus.entry((source, it.cpu)).or_default();
            if let Some(&(start, running)) =
                switches.last().filter(|&&(_, running)| running != it.old || !it.is_recorded())
            {
                let length = (it.time - start).0.max(0) as f64;
                (gaps, unsure) = (gaps + 1, unsure + length);
                unseen += if running == it.old { 0.0 } else { length };
            }
            switches.push((it.time, it.new));
            if it.is_recorded() {
                recorded += 1;
                nice_values[it.old.index()] = nice_value(it.old_priority);
            } else {
                restored.push(it.time);
            }
            recording_ends[source.index()] = it.time.max(recording_ends[source.index()]);
            for thread in [it.old, it.new] {
                last_seen[thread.index()] = it.time.max(last_seen[thread.index()]);
            }
        });
        let whole = (cpus.len() as f64 * trace.duration.0 as f64).max(1.0);
        let is_idle: Vec<_> = trace.tracks.iter().map(|track| &trace.names[track.key.tid] == "0").collect();
        let is_broken = 2 * gaps > usize::saturating_sub(recorded, cpus.len());
        let bystanders = (gaps > 0 && !is_broken).then(|| bystanders(trace, &is_idle)).flatten();
        let lacks_switches = is_broken || (bystanders.is_none() && 2.0 * unseen > whole);
        let unsure_share = if bystanders.is_some() { 0.0 } else { unsure / whole };
        let cpus = cpus.into_iter().filter_map(|((source, number), (mut switches, restored))| {
            switches.order_by_key(|it| it.0);
            let &(start, thread) = switches.last()?;
            // A thread that turns up on another CPU has left this CPU unseen, so this CPU's recording had ended.
            let has_left = last_seen[thread.index()] > start && !is_idle[thread.index()];
            let end = if has_left || lacks_switches { start } else { recording_ends[source.index()] };
            Some(Cpu { source, number, switches, restored, end })
        });
        Schedule { cpus: cpus.collect(), lacks_switches, unsure_share, is_idle, bystanders, nice_values }
    }

    /// The CPU on which a switch happened.
    pub fn cpu_of(&self, trace: &Trace, switch: Switch) -> Option<&Cpu> {
        let key = (trace.track(switch.new).source, switch.cpu);
        self.cpus.binary_search_by_key(&key, |cpu| (cpu.source, cpu.number)).ok().map(|position| &self.cpus[position])
    }

    /// The CPUs of a machine that are known to be idle in the middle of a wait.
    pub fn idle_cpus(&self, source: SourceId, wait: TimeRange) -> impl Iterator<Item = u16> {
        let middle = wait.start + Nanos(wait.length().0 / 2);
        let is_idle = move |cpu: &&Cpu| cpu.source == source && self.is_idle(cpu.slice(cpu.index_at(middle)).thread);
        self.cpus.iter().filter(|_| !self.is_filtered()).filter(is_idle).map(|cpu| cpu.number)
    }

    #[inline]
    pub fn is_idle(&self, thread: TrackId) -> bool {
        self.is_idle[thread.index()]
    }

    /// Whether only chosen processes were recorded.
    pub fn is_filtered(&self) -> bool {
        self.bystanders.is_some()
    }

    /// Whether a thread's runs are known, and are work.
    #[inline]
    pub fn counts(&self, thread: TrackId) -> bool {
        !self.is_idle(thread) && self.bystanders.as_ref().is_none_or(|all| !all[thread.index()])
    }
}

/// Linux gives the priorities 121 to 139 to the nice values 1 to 19. Windows and LTTng have no such priorities.
#[inline]
fn nice_value(priority: i16) -> u8 {
    if matches!(priority, 121..=139) { priority as u8 - 120 } else { 0 }
}

impl Cpu {
    pub fn name(&self, trace: &Trace) -> String {
        if trace.sources.len() > 1 {
            format!("CPU {} (file {})", self.number, self.source.index() + 1)
        } else {
            format!("CPU {}", self.number)
        }
    }

    #[inline]
    pub fn slice(&self, index: usize) -> TimeSlice {
        let (start, thread) = self.switches[index];
        let end = self.switches.get(index + 1).map_or(self.end, |&(time, _)| time);
        TimeSlice { range: TimeRange { start, end }, thread }
    }

    /// The position of the slice at that time, or of the first slice.
    pub fn index_at(&self, time: Nanos) -> usize {
        self.switches.partition_point(|switch| switch.0 <= time).saturating_sub(1)
    }

    /// The slices with some length inside the range, cut to it.
    pub fn slices(&self, range: TimeRange) -> impl Iterator<Item = TimeSlice> {
        let slices = (self.index_at(range.start)..=self.index_at(range.end)).map(|index| self.slice(index));
        slices.filter_map(move |slice| {
            Some(TimeSlice { range: range.clip(slice.range).filter(|inside| inside.start < inside.end)?, ..slice })
        })
    }
}
