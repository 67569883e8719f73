//! A build by ninja or cargo: its chain, and each step's share of the wall clock.

use itertools::Itertools;
use tracedrop_report::{Choice, Control, counted};
use tracedrop_trace::{Build, Nanos, Order, TimeRange};

use super::Context;
use super::paths::{Part, Walk};
use crate::wording::time;

/// The control that chooses one of several builds.
pub const BUILD: &str = "build.number";

pub struct BuildSteps<'a> {
    pub build: &'a Build,
    pub range: TimeRange,
    /// The sum of the steps' lengths.
    pub work: i128,
    /// For each step, its time with each moment shared equally among the steps that run then.
    pub weighted: Vec<i128>,
    /// How many steps run from each time on.
    pub at_once: Vec<(Nanos, usize)>,
    pub path: Walk,
    /// The steps on the path from the first to the last, each with its time on the path and its wait before that.
    pub chain: Vec<(usize, Nanos, Nanos)>,
}

fn extent(build: &Build) -> TimeRange {
    build.steps.iter().map(|step| step.range).reduce(TimeRange::union).unwrap_or_default()
}

/// The last build comes first, since it is the default.
pub fn control(context: Context<'_>) -> Control {
    let (trace, builds) = (context.trace, &context.trace.builds);
    let choice = |(position, build): (usize, &Build)| {
        let size = format!("{}, {}", counted(build.steps.len() as u64, "step"), time(extent(build).length()));
        let file = if builds[0].source == builds[builds.len() - 1].source {
            ""
        } else {
            &trace.sources[build.source.index()].name
        };
        Choice::new((position + 1).to_string(), format!("{file} {}: {size}", position + 1).trim_start())
    };
    Control::one(BUILD, "Build", builds.iter().enumerate().rev().take(500).map(choice).collect(), context.query)
}

impl<'a> BuildSteps<'a> {
    /// The build that the user has chosen, or else the last one.
    pub fn chosen(context: Context<'a>) -> Option<BuildSteps<'a>> {
        let number = context.query.choice(BUILD).and_then(|number| number.parse::<usize>().ok());
        let chosen = number.and_then(|number| context.trace.builds.get(number.checked_sub(1)?));
        chosen.or(context.trace.builds.last()).map(BuildSteps::new)
    }

    fn new(build: &'a Build) -> BuildSteps<'a> {
        let mut edges = build.steps.iter().flat_map(|step| [(step.range.start, 1), (step.range.end, -1)]).collect_vec();
        edges.order_by_key(|edge| edge.0);
        // A step's weighted time is the growth of one running sum, which counts in parts of a nanosecond.
        const PARTS: i128 = 1 << 40;
        let (mut at_once, mut sums) = (Vec::<(Nanos, usize)>::new(), Vec::<i128>::new());
        for same in edges.chunk_by(|a, b| a.0 == b.0) {
            let (since, count) = at_once.last().copied().unwrap_or_default();
            let shared = if count == 0 { 0 } else { i128::from((same[0].0 - since).0) * PARTS / count as i128 };
            sums.push(sums.last().unwrap_or(&0) + shared);
            at_once.push((same[0].0, count.saturating_add_signed(same.iter().map(|edge| edge.1).sum())));
        }
        let sum_at = |time: Nanos| sums[at_once.partition_point(|it| it.0 < time)];
        let weighted =
            build.steps.iter().map(|it| (sum_at(it.range.end) - sum_at(it.range.start) + PARTS / 2) / PARTS).collect();
        let path = Walk::of_build(build);
        let by_step = path.pieces.chunk_by(|a, b| a.lane == b.lane).rev().map(|pieces| {
            let time = |is_wait: bool| {
                let matching = pieces.iter().filter(|piece| matches!(piece.part, Part::Wait(_)) == is_wait);
                Nanos(matching.map(|piece| piece.range.length().0).sum())
            };
            (pieces[0].lane as usize, time(false), time(true))
        });
        let (range, mut chain) = (extent(build), by_step.collect_vec());
        // A chain that starts late began with a step that had its inputs and no job slot.
        if let Some((step, _, wait)) = chain.first_mut().filter(|_| !build.is_inferred) {
            *wait += build.steps[*step].range.start - range.start;
        }
        let work = build.steps.iter().map(|step| i128::from(step.range.length().0)).sum();
        BuildSteps { build, range, work, weighted, at_once, chain, path }
    }

    /// How many steps ran at once on average.
    pub fn parallelism(&self) -> f64 {
        self.work as f64 / self.range.length().0.max(1) as f64
    }

    /// The limit on jobs. Where the file lacks it, the most steps that ran at once stand for it.
    pub fn jobs(&self) -> usize {
        self.build.jobs.map(|jobs| jobs as usize).or(self.at_once.iter().map(|it| it.1).max()).unwrap_or(1).max(1)
    }

    pub fn share(&self, time: impl Into<i128>) -> f64 {
        time.into() as f64 / self.range.length().0.max(1) as f64
    }
}
