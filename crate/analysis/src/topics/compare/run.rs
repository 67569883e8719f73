//! What a comparison keeps of a run, so that the run's trace can be freed.

use rustc_hash::FxHashSet;
use tracedrop_report::{Block, SourceSummary};
use tracedrop_trace::{MeasureUnit, Nanos};

use super::built::Built;
use super::health::Health;
use super::log_length;
use super::matching::loose_name;
use crate::Context;
use crate::blocks::samples::{event_of, measure_control, sampling_period};
use crate::blocks::{Ranking, grouping_controls};
use crate::derived::build_steps::BuildSteps;
use crate::derived::network::Network;
use crate::derived::samples::{Activity, Selection};
use crate::derived::training::Run;
use crate::derived::{BusyTime, time_paused, time_stalled};
use crate::grouping::normalized;
use crate::producers::pytorch::PYTORCH;

pub(super) const NO_SHARED_CLOCK: &str = "the files of a run are not known to share a clock";

/// The totals and the rankings of one run.
#[derive(Clone)]
pub struct RunSummary {
    /// What was read.
    pub source: SourceSummary,
    /// The nanoseconds of the wall time, or a clause on why that is not known.
    pub(super) wall: Result<i128, &'static str>,
    /// The nanoseconds of each other total that the run has.
    pub(super) work: Option<i128>,
    pub(super) paused: Option<i128>,
    pub(super) stalled: i128,
    /// Whether a GC log shows collections, but has no line for their pauses.
    pub(super) lacks_pauses: bool,
    /// The number of PyTorch's steps, and the nanoseconds of a mean step, if there are several steps.
    pub(super) steps: Option<(i128, i128)>,
    /// The nanoseconds until a page's largest contentful paint.
    pub(super) paint: Option<i128>,
    pub(super) sampled: Option<i128>,
    /// What a profile's chosen measure counts.
    pub(super) event: Option<String>,
    /// The time between samples that are only counted.
    pub(super) period: Option<Nanos>,
    pub(super) rankings: Vec<Ranking>,
    pub(super) health: Health,
    pub(super) built: Option<Built>,
    /// The controls that change the rankings. A saved report has none.
    pub(super) controls: Option<Vec<Block>>,
}

impl RunSummary {
    pub(crate) fn new(context: Context<'_>, source: SourceSummary, rankings: Vec<Ranking>) -> RunSummary {
        let (trace, has_spans) = (context.trace, !context.analyzer.has_only_gc_pauses());
        let measure = (!trace.samples.is_empty()).then(|| measure_control(context));
        let sampled = measure.as_ref().filter(|(_, it)| !has_spans && it.unit == MeasureUnit::Nanoseconds);
        let sampled =
            sampled.map(|it| Selection::new(context, it.1).only(&|it| it.activity != Activity::Idle).weight());
        let event = measure.as_ref().map(|it| event_of(&trace.names[it.1.name]));
        let period = measure.as_ref().and_then(|it| sampling_period(context, it.1));
        let controls = if has_spans {
            grouping_controls::controls(context)
        } else {
            Vec::from_iter(measure.map(|it| it.0.into()))
        };
        let steps = context.analyzer.has(&PYTORCH).then(|| Run::all(context));
        let steps = steps.iter().flat_map(|runs| runs.iter()).filter(|run| run.steps.len() > 1);
        let steps = steps.map(|run| (run.steps.len() as i128, run.mean(run.usual.length()).0.into()));
        RunSummary {
            steps: steps.max_by_key(|it| it.1),
            paint: Network::of(context).load.and_then(|load| Some((load.largest_paint? - load.start).0.into())),
            source,
            wall: if trace.is_placed_by_guess {
                Err(NO_SHARED_CLOCK)
            } else if !has_spans && trace.samples.is_empty() && !log_length::is_telling(trace) {
                Err(log_length::UNTELLING)
            } else {
                Ok(trace.duration.0.into())
            },
            work: Some(BuildSteps::chosen(context).map_or_else(|| BusyTime::of(context).total(), |build| build.work)),
            paused: (!trace.gc.is_empty()).then(|| trace.gc.iter().map(time_paused).sum()),
            stalled: trace.gc.iter().map(time_stalled).sum(),
            lacks_pauses: trace.gc.iter().any(|run| !run.events.is_empty())
                && trace.gc.iter().all(|run| run.pauses().next().is_none()),
            sampled,
            event,
            period,
            rankings,
            health: Health::of(context),
            built: Built::of(context),
            controls: Some(controls),
        }
    }

    pub(super) fn ranking(&self, id: &str) -> Option<&Ranking> {
        self.rankings.iter().find(|ranking| ranking.id == id)
    }

    /// The time that says most about how large the run is.
    pub fn size(&self) -> i128 {
        self.paused.or(self.sampled).or(self.work).filter(|&time| time > 0).unwrap_or(self.source.duration_ns.into())
    }

    /// The share of this run's amounts that lies in rows which `other` has too, as a mean over the rankings.
    pub fn overlap(&self, other: &RunSummary) -> f64 {
        let overlap = |ranking: &Ranking| {
            let name = |row: &crate::blocks::Ranked| normalized(&loose_name(ranking.matching, &row.name));
            let others: FxHashSet<_> = other.ranking(ranking.id).iter().flat_map(|it| &it.rows).map(name).collect();
            let whole: i128 = ranking.rows.iter().map(|row| row.amount).sum();
            let shared: i128 = ranking.rows.iter().filter(|row| others.contains(&name(row))).map(|it| it.amount).sum();
            (whole > 0).then(|| shared as f64 / whole as f64)
        };
        let shares: Vec<_> = self.rankings.iter().filter_map(overlap).collect();
        if shares.is_empty() { 1.0 } else { shares.iter().sum::<f64>() / shares.len() as f64 }
    }

    /// Whether the two worked on different inputs, as the compilations of one build do.
    pub fn has_other_inputs(&self, other: &RunSummary) -> bool {
        let differs = |ranking: &Ranking| {
            let name = |row: &crate::blocks::Ranked| loose_name(ranking.matching, &row.name);
            let own: FxHashSet<_> = ranking.rows.iter().map(name).collect();
            let others: FxHashSet<_> = other.ranking(ranking.id).iter().flat_map(|it| &it.rows).map(name).collect();
            !own.is_empty()
                && !others.is_empty()
                && 10 * own.intersection(&others).count() < 9 * own.len().max(others.len())
        };
        self.rankings.iter().any(|ranking| ranking.lists_inputs && differs(ranking))
    }
}
