//! Do the ranks of a distributed job wait for one rank, or for a different rank in each step?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, counted};
use tracedrop_trace::{Nanos, Ordered};

use super::blocks::{RANKS, chart_of_ranks, chart_of_steps};
use super::cost::rare_steps;
use super::places::excess_sentence;
use super::rules::GPU_IDLE;
use super::{PHASES, link, name, own_time};
use crate::Context;
use crate::derived::training::{Phase, Run, Step};
use crate::rule::{Rule, Severity};
use crate::stats::{Round, Turns};
use crate::wording::{percent, time};

/// A rank is late if the others wait longer than it by this share of a step.
const MIN_LATE_SHARE: f64 = 0.2;

pub const STRAGGLER: Rule = Rule::new("pytorch.straggler", Severity::ByCost, straggler)
    .fires_when(|| {
        format!(
            "The files are those of several ranks. One rank works longer than the median of the others by {} of a \
             step, and they spend that much longer in synchronisation and communication.",
            percent(MIN_LATE_SHARE)
        )
    })
    .advising(&["Give every rank the same amount of work in this phase. If the work is the same, check this rank's machine and its storage."])
    .replacing(&["pytorch.data_loading", "pytorch.outside", "pytorch.communication", GPU_IDLE, "gpu.late_rank", "gpu.communication"])
    .showing(|context, _| chart_of_ranks(context));

const TURNS_ADVICE: &[&str] = &[
    "Give the ranks equal work in each step, for example by batching samples of similar size. If their work is equal, look for pauses that hit them at different times, such as garbage collection or a shared CPU.",
    "Some batches take far longer to load than others. Raise num_workers and prefetch_factor so that such batches are ready in time, or make the slow samples cheaper.",
];

pub const TURNS: Rule = Rule::new("pytorch.late_in_turn", Severity::ByCost, late_in_turn)
    .fires_when(|| {
        "The files are those of several ranks with the same number of steps, and the ranks [take \
         turns](statistics.md#stragglers) in being late. A rank's delay counts only as far as the others spend it in \
         synchronisation and communication."
            .to_owned()
    })
    .advising(TURNS_ADVICE)
    .replacing(&["pytorch.straggler", "pytorch.communication", GPU_IDLE, "gpu.late_rank", "gpu.communication"])
    .showing(chart_of_turns);

fn ranks<'a>(context: Context<'_>, runs: &'a [Run]) -> Vec<&'a Run> {
    runs.iter().filter(|run| context.trace.sources[run.source.index()].rank().is_some()).collect()
}

fn straggler(context: Context<'_>) -> Option<Finding> {
    let runs = Run::all(context);
    let ranks: Vec<_> = ranks(context, &runs).into_iter().ordered_by_key(|run| own_time(run)).collect();
    let (&late, others) = ranks.split_last()?;
    let usual = *others.get(others.len() / 2)?;
    let waiting = |run: &Run| run.mean(run.usual.waiting());
    let delay = (own_time(late) - own_time(usual)).min(waiting(usual) - waiting(late));
    let share = delay.0 as f64 / late.mean(late.usual.length()).0.max(1) as f64;
    (share >= MIN_LATE_SHARE).then_some(())?;
    let per_step = |run: &Run, phase| run.mean(run.usual.time(phase));
    let phase = Phase::ALL.into_iter().max_by_key(|&phase| per_step(late, phase) - per_step(usual, phase))?;
    let rank = name(context, late);
    let text = format!(
        "{rank} holds {} up by {} per step. Its phase “{}” takes {}, against {} on a typical rank.{}{}",
        counted(others.len() as u64, "other rank"),
        time(delay),
        PHASES[phase as usize],
        time(per_step(late, phase)),
        time(per_step(usual, phase)),
        excess_sentence(context, phase, [late, usual].map(|run| (run, run.usual_steps().collect()))),
        rare_steps_sentence(late, usual).unwrap_or_default()
    );
    let finding = Finding::new(format!("{rank} holds the job up."), text, link(RANKS)).warning().costing(share);
    Some(finding.with("rank", rank).with("delay", delay.0))
}

/// A mean per step misleads if few steps have nearly all of the delay, as with a checkpoint that one rank saves.
fn rare_steps_sentence(late: &Run, usual: &Run) -> Option<String> {
    (late.usual_count() == usual.usual_count()).then_some(())?;
    let leads = late.usual_steps().zip(usual.usual_steps()).map(|(late, usual)| late.own_time() - usual.own_time());
    let (count, mean) = rare_steps(&leads.collect_vec())?;
    let steps = counted(late.usual_count() as u64, "step");
    Some(format!(" The delay is uneven: only {count} of the {steps} have most of it, at {} each.", time(mean)))
}

/// The steps of all ranks side by side, without a step that is an outlier on any rank.
struct Lockstep<'a> {
    ranks: Vec<&'a Run>,
    turns: Turns,
    /// Each step's position, and who is late in it.
    rounds: Vec<(usize, Round)>,
}

impl<'a> Lockstep<'a> {
    fn of(ranks: Vec<&'a Run>) -> Option<Lockstep<'a>> {
        let count = ranks.iter().map(|run| run.steps.len()).all_equal_value().ok()?;
        let (mut turns, mut rounds) = (Turns::new(ranks.len()), Vec::new());
        for index in (0..count).filter(|&index| ranks.iter().all(|run| run.outlier != Some(index))) {
            let step = |rank: usize| &ranks[rank].steps[index];
            let own = (0..ranks.len()).map(|rank| step(rank).own_time()).collect_vec();
            let round = Round::of(&own)?;
            let waited = Nanos::ZERO - round.lead(|rank| step(rank).waiting());
            turns.add(round, &own, round.lead(|rank| own[rank]).min(waited));
            rounds.push((index, round));
        }
        Some(Lockstep { ranks, turns, rounds })
    }

    /// The mean step of the late rank, and that of a typical rank.
    fn mean_steps(&self) -> [Step; 2] {
        let mean = |pick: fn(Round) -> [usize; 2]| {
            let steps =
                self.rounds.iter().flat_map(|&(index, round)| pick(round).map(|it| &self.ranks[it].steps[index]));
            let sum = |phase| steps.clone().map(|step| step.time(phase).0).sum::<i64>();
            let times = Phase::ALL.map(|phase| Nanos(sum(phase) / (2 * self.rounds.len().max(1) as i64)));
            Step { times, ..Step::default() }
        };
        [mean(|round| [round.late; 2]), mean(|round| round.usual)]
    }
}

fn late_in_turn(context: Context<'_>) -> Option<Finding> {
    let runs = Run::all(context);
    let job = Lockstep::of(ranks(context, &runs))?;
    let ([late, usual], count) = (job.mean_steps(), job.rounds.len() as i64);
    let share = job.turns.costly_share(Nanos(usual.length().0 * count))?;
    let (delay, (worst, part)) = (Nanos(job.turns.delay().0 / count), job.turns.worst()?);
    let phase = Phase::ALL.into_iter().max_by_key(|&phase| late.time(phase) - usual.time(phase))?;
    let run = job.ranks[worst];
    let late_rounds = job.rounds.iter().filter(|(_, round)| round.late == worst);
    let peer = job.ranks[late_rounds.clone().next()?.1.usual[0]];
    let sides = [run, peer].map(|run| (run, late_rounds.clone().map(|&(index, _)| &run.steps[index]).collect()));
    let text = format!(
        "In a mean step of {}, a typical rank waits {} ({}) for that step's slowest rank. No rank is always the slowest: {} \
         causes the most, with {} of that wait. The phase “{}” takes {} on the slowest rank, against {} on a typical rank.{}",
        time(usual.length()),
        time(delay),
        percent(share),
        name(context, run),
        percent(part),
        PHASES[phase as usize],
        time(late.time(phase)),
        time(usual.time(phase)),
        excess_sentence(context, phase, sides)
    );
    let finding = Finding::new("The ranks take turns in being late.", text, link(RANKS)).warning().costing(share);
    Some(finding.advising(TURNS_ADVICE[usize::from(phase == Phase::Data)]).with("delay", delay.0))
}

fn chart_of_turns(context: Context<'_>, _: &Finding) -> Option<Chart> {
    let runs = Run::all(context);
    let steps = Lockstep::of(ranks(context, &runs))?.mean_steps();
    chart_of_steps("The mean step", ["The slowest rank", "A typical rank"].into_iter().zip(&steps))
}
