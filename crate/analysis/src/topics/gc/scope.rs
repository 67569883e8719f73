//! The runs that the user has chosen, and their events within the range.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Column, Control};
use tracedrop_trace::{GcActivity, GcEvent, GcRun, GcRuntime, NameId, Nanos, Order, Ordered, TimeRange, Trace};

use crate::Context;
use crate::derived::gc_profile::GcProfile;
use crate::derived::{CpuUse, GcTotals, time_paused};
use crate::stats::Quantiles;

pub const RUN: &str = "gc.run";

pub struct Scope<'a> {
    pub context: Context<'a>,
    control: Option<Control>,
    /// Positions among the trace's runs.
    pub runs: Vec<usize>,
    /// Whether the chosen runs share some time, so that their heaps cannot be one curve.
    pub overlaps: bool,
}

/// An event, with the way back to its run and its phases.
#[derive(Clone, Copy)]
pub struct Located {
    pub run: usize,
    pub index: usize,
    pub event: GcEvent,
    /// The part of it that is inside the range. `None` in a run without times.
    pub inside: Option<TimeRange>,
}

impl Located {
    /// `None` if the event is outside the range. An event without a time is inside every range.
    #[inline(always)]
    pub fn new(own: &GcRun, (run, index): (usize, usize), event: GcEvent, range: TimeRange) -> Option<Located> {
        let inside = match own.range {
            Some(_) => Some(range.clip(event.range())?),
            None => None,
        };
        Some(Located { run, index, event, inside })
    }

    pub fn is(&self, other: &Located) -> bool {
        (self.run, self.index) == (other.run, other.index)
    }

    pub fn time_inside(self) -> Nanos {
        self.inside.map_or(self.event.duration, TimeRange::length)
    }
}

impl<'a> Scope<'a> {
    /// At first: all runs if they follow each other, and else the one that paused most.
    pub fn new(context: Context<'a>) -> Scope<'a> {
        let (all, runs) = (Scope::of_every_run(context), &context.trace.gc);
        if runs.len() == 1 {
            return all;
        }
        let mut order = all.runs.clone();
        if all.overlaps {
            let paused: Vec<_> = runs.iter().map(time_paused).collect();
            order.order_by_key(|&run| Reverse(paused[run]));
        }
        let mut options: Vec<_> =
            order.iter().map(|&run| Choice::new((run + 1).to_string(), run_name(context.trace, run))).collect();
        options.insert(usize::from(all.overlaps), Choice::new("all", format!("All {} runs", runs.len())));
        let mut control =
            Control::one(RUN, if runs[0].joins.is_some() { "Process" } else { "Run" }, options, context.query);
        let is_free = context.query.choice(RUN).is_none_or(str::is_empty) && all.overlaps;
        if let Some(run) = super::one_pause::asked_run(context).filter(|_| is_free) {
            control.chosen = vec![(run + 1).to_string()];
        }
        match control.value().parse::<usize>() {
            Ok(number) => Scope { control: Some(control), runs: vec![number - 1], overlaps: false, context },
            Err(_) => Scope { control: Some(control), ..all },
        }
    }

    pub fn of_every_run(context: Context<'a>) -> Scope<'a> {
        let ranges = context.trace.gc.iter().filter_map(|run| run.range).ordered_by_key(|range| range.start);
        let overlaps = ranges.tuple_windows().any(|(earlier, later)| later.start < earlier.end);
        Scope { context, control: None, runs: (0..context.trace.gc.len()).collect(), overlaps }
    }

    /// The runs that findings are about: all of them, unless the user has chosen one.
    pub fn of_findings(context: Context<'a>) -> Scope<'a> {
        if context.query.choice(RUN).is_some_and(|run| !run.is_empty()) {
            Scope::new(context)
        } else {
            Scope::of_every_run(context)
        }
    }

    pub fn of_run(context: Context<'a>, run: usize) -> Scope<'a> {
        Scope { context, control: None, runs: vec![run], overlaps: false }
    }

    /// Such as `run 1 of 2`, if the scope leaves out other runs.
    pub fn which_run(&self) -> Option<String> {
        let count = self.context.trace.gc.len();
        (self.runs.len() < count).then(|| format!("run {} of {count}", self.runs[0] + 1))
    }

    /// The choice of runs, and a note if it leaves some out.
    pub fn controls(&self) -> Vec<Block> {
        let note = self.which_run().map(|which| {
            let name = run_description(self.context.trace, self.runs[0]);
            Block::note(format!("This section shows only {which} ({name}). To see all runs, choose them in the page or pass --set gc.run=all."))
        });
        self.control.clone().map(Block::from).into_iter().chain(note).collect()
    }

    pub fn run(&self, run: usize) -> &'a GcRun {
        &self.context.trace.gc[run]
    }

    pub fn text(&self, name: NameId) -> &'a str {
        &self.context.trace.names[name]
    }

    pub fn has_times(&self) -> bool {
        self.runs.iter().all(|&run| self.run(run).range.is_some() || self.run(run).events.is_empty())
    }

    /// What each of the runs' runtimes says.
    pub fn advice(&self, sentence: impl Fn(&GcRuntime) -> &'static str) -> String {
        self.runs.iter().map(|&run| sentence(self.run(run).runtime)).filter(|text| !text.is_empty()).unique().join(" ")
    }

    pub fn cpu_column(&self, id: &str, title: &str) -> Column {
        let meaning = self.advice(|runtime| runtime.cpu_meaning);
        let help =
            if meaning.is_empty() { "Time on a CPU.".to_owned() } else { format!("Time on a CPU: the {meaning}.") };
        Column::time(id, title).help(&help)
    }

    #[inline]
    pub fn event_at(&self, (run, index): (usize, usize)) -> Option<Located> {
        Located::new(self.run(run), (run, index), self.run(run).events.get(index), self.context.range)
    }

    #[inline]
    pub fn events_of(&self, run: usize) -> impl Iterator<Item = Located> + Clone {
        self.events_where(run, |_| true)
    }

    /// Tests the activity first, so that the other fields of other events are never unpacked.
    #[inline]
    fn events_where(
        &self,
        run: usize,
        is_wanted: impl Fn(GcActivity) -> bool + Clone,
    ) -> impl Iterator<Item = Located> + Clone {
        let (own, range) = (self.run(run), self.context.range);
        let events = own.events.iter().enumerate().filter(move |(_, event)| is_wanted(event.activity));
        events.filter_map(move |(index, event)| Located::new(own, (run, index), event, range))
    }

    pub fn all_events(&self) -> impl Iterator<Item = Located> + Clone {
        self.runs.iter().flat_map(|&run| self.events_of(run))
    }

    pub fn events(&self, activity: GcActivity) -> impl Iterator<Item = Located> + Clone {
        self.runs.iter().flat_map(move |&run| self.events_where(run, move |own| own == activity))
    }

    pub fn pauses(&self) -> impl Iterator<Item = Located> + Clone {
        self.events(GcActivity::Pause)
    }

    /// How long the runs last within the range.
    #[inline(never)]
    pub fn length(&self) -> f64 {
        self.runs.iter().map(|&run| self.run(run).recorded_within(self.context.range).0 as f64).sum()
    }

    pub fn totals(&self) -> Arc<GcTotals> {
        let slot = if let [run] = self.runs[..] { run } else { self.context.trace.gc.len() };
        self.context.cached(|cache| &cache.gc_totals[slot], || self.add_up())
    }

    /// The profile of a scope of one run, which is kept with that scope's `totals`.
    pub fn profile<'t>(&self, totals: &'t GcTotals) -> &'t GcProfile {
        totals
            .profile
            .get_or_init(|| GcProfile::new(self.run(self.runs[0]), &self.context.trace.names, self.context.range))
    }

    /// In bytes per second.
    pub fn allocation_rate(&self) -> Option<f64> {
        let (mut bytes, mut nanoseconds) = (0.0, 0.0);
        for scope in self.runs.iter().map(|&run| Scope::of_run(self.context, run)) {
            let own = scope.profile(&scope.totals()).allocation;
            (bytes, nanoseconds) = (bytes + own.bytes, nanoseconds + own.nanoseconds);
        }
        (nanoseconds > 0.0).then_some(bytes / nanoseconds * 1e9)
    }

    /// Whether a collector runs beside the program for so long that the allocation rate may be far too low.
    pub fn allocates_unseen(&self) -> bool {
        self.runs.iter().any(|&run| matches!(&*self.run(run).name, "ZGC" | "Shenandoah"))
    }

    fn add_up(&self) -> GcTotals {
        let (mut totals, mut durations, mut cpu, mut between) =
            (GcTotals::default(), Vec::new(), CpuUse::default(), 0.0);
        let (mut longest, mut has_cpu) = (Nanos(-1), false);
        for &run in &self.runs {
            let (own, mut extent) = (self.run(run), None::<TimeRange>);
            totals.logs_pauses |= own.pauses().next().is_some();
            // Growing step by step would take twice the memory.
            durations.reserve(own.pauses().count());
            self.events_where(run, |activity| activity == GcActivity::Pause).for_each(|pause| {
                let GcEvent { duration, label, .. } = pause.event;
                if duration > longest {
                    (longest, totals.worst) = (duration, Some((run, pause.index)));
                }
                totals.paused += i128::from(pause.time_inside().0);
                durations.push(duration);
                if let Some(inside) = pause.inside {
                    extent = Some(extent.map_or(inside, |known| known.union(inside)));
                    totals.add_to_kind(label.kind, duration);
                }
                has_cpu |= cpu.add(&pause.event, own.runtime).is_some();
            });
            between += extent.map_or(0.0, |extent| own.recorded_within(extent).0 as f64);
        }
        totals.cpu = has_cpu.then_some(cpu);
        let share = |of: f64| (self.has_times() && totals.logs_pauses && of > 0.0).then(|| totals.paused as f64 / of);
        let (share, share_between) = (share(self.length()), share(between).filter(|_| durations.len() > 1));
        GcTotals { count: durations.len(), share, share_between, quantiles: Quantiles::of(&mut durations), ..totals }
    }
}

pub fn run_name(trace: &Trace, index: usize) -> String {
    format!("{}: {}", index + 1, run_description(trace, index))
}

pub fn run_description(trace: &Trace, index: usize) -> String {
    let (run, sources) = (&trace.gc[index], &trace.sources);
    let pid = run.pid.map(|pid| format!("pid {pid}")).unwrap_or_default();
    let file = if sources.len() > 1 { &sources[run.source.index()].name } else { "" };
    [run.runtime.title, &run.name, &pid, file].into_iter().filter(|part| !part.is_empty()).join(" · ")
}
