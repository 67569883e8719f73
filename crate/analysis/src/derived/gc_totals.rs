//! What the pauses of some GC runs add up to.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Gauge, GcActivity, GcEvent, GcRun, GcRuntime, NameId, Nanos};

use super::gc_profile::GcProfile;
use crate::stats::Quantiles;

#[derive(Default)]
pub struct GcTotals {
    /// Whether the chosen runs have any pause, in the range or outside it.
    pub logs_pauses: bool,
    pub count: usize,
    pub paused: i128,
    /// The summed lengths of the whole pauses that have a time, by their kind.
    pub by_kind: FxHashMap<NameId, i128>,
    pub share: Option<f64>,
    pub share_between: Option<f64>,
    pub quantiles: Option<Quantiles>,
    pub cpu: Option<CpuUse>,
    /// The run of the first of the longest pauses, and its position there.
    pub worst: Option<(usize, usize)>,
    /// Only the totals of a single run have a profile.
    pub profile: OnceLock<GcProfile>,
}

impl GcTotals {
    /// In WebAssembly the map's `entry` takes longer than a look-up.
    #[inline(always)]
    pub fn add_to_kind(&mut self, kind: NameId, duration: Nanos) {
        match self.by_kind.get_mut(&kind) {
            Some(sum) => *sum += i128::from(duration.0),
            None => drop(self.by_kind.insert(kind, duration.0.into())),
        }
    }
}

/// The CPU time and the elapsed time of the whole pauses that record a CPU time.
#[derive(Clone, Copy, Default)]
pub struct CpuUse {
    pub on_cpu: i128,
    pub elapsed: i128,
    squared_error: f64,
}

impl CpuUse {
    pub fn add(&mut self, pause: &GcEvent, runtime: &GcRuntime) -> Option<&mut CpuUse> {
        self.on_cpu += i128::from(pause.cpu.get()?);
        self.elapsed += i128::from(pause.duration.0);
        self.squared_error += (runtime.cpu_error.0 as f64).powi(2);
        Some(self)
    }

    /// Whether under half of the time was on a CPU, by more than the coarseness of the CPU clock can explain.
    pub fn is_mostly_off_cpu(self) -> bool {
        self.is_under(0.5)
    }

    pub fn is_under(self, share: f64) -> bool {
        self.on_cpu as f64 + self.squared_error.sqrt() < self.elapsed as f64 * share
    }
}

/// The time paused in the whole run, whatever the range.
pub fn time_paused(run: &GcRun) -> i128 {
    run.pauses().map(|(_, pause)| i128::from(pause.duration.0)).sum()
}

/// The time that threads wait for free memory in the whole run. Shenandoah's pacing is such a wait too.
pub fn time_stalled(run: &GcRun) -> i128 {
    let stalls = run.events.iter().filter(|it| it.activity == GcActivity::Stall).map(|it| it.duration.0);
    stalls.chain(run.readings.iter().filter(|it| it.gauge == Gauge::Pacing).map(|it| it.value)).map(i128::from).sum()
}
