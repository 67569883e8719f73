//! Do the ranks of a distributed job wait for one rank, or for a different rank in each step?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, counted};
use tracedrop_trace::{Nanos, Ordered, TimeRange};

use super::blocks::{RANKS, chart_of_ranks, chart_of_steps};
use super::cost::rare_steps;
use super::places::excess_sentence;
use super::rules::GPU_IDLE;
use super::{PHASES, link, name, own_time};
use crate::Context;
use crate::derived::training::{Phase, Run, Step};
use crate::producers::pytorch::Meaning;
use crate::rule::{Rule, Severity};
use crate::stats::{Round, Turns, is_as_late};
use crate::wording::{percent, time};

/// A rank is late if the others wait longer than it by this share of a step.
const MIN_LATE_SHARE: f64 = 0.2;

pub const STRAGGLER: Rule = Rule::many("pytorch.straggler", Severity::ByCost, |context| of_each_job(context, straggler))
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

pub const TURNS: Rule =
    Rule::many("pytorch.late_in_turn", Severity::ByCost, |context| of_each_job(context, late_in_turn))
        .fires_when(|| {
            "The files are those of several ranks, and the ranks [take \
         turns](statistics.md#stragglers) in being late. A rank's delay counts only as far as the others spend it in \
         synchronisation and communication. Steps are matched by their numbers, or else by their order."
                .to_owned()
        })
        .advising(TURNS_ADVICE)
        .replacing(&["pytorch.straggler", "pytorch.communication", GPU_IDLE, "gpu.late_rank", "gpu.communication"])
        .showing(chart_of_turns);

/// The ranks of each job. If a rank's number repeats, the files are those of several jobs, which their times tell apart.
fn jobs<'a>(context: Context<'_>, runs: &'a [Run]) -> Vec<Vec<&'a Run>> {
    let number = |run: &Run| context.trace.sources[run.source.index()].rank();
    let ranks = runs.iter().filter(|run| number(run).is_some()).collect_vec();
    let is_job = |ranks: &&[&Run]| ranks.iter().map(|run| number(run)).all_unique();
    if is_job(&&ranks[..]) {
        return vec![ranks];
    }
    let ranks = ranks.into_iter().ordered_by_key(|run| run.usual.range.start).collect_vec();
    ranks.chunk_by(|a, b| b.usual.range.start < a.usual.range.end).filter(is_job).map(<[_]>::to_vec).collect()
}

/// Runs a rule on each job, and says which job a finding is about if there are several.
fn of_each_job(context: Context<'_>, check: fn(Context<'_>, &[&Run]) -> Option<Finding>) -> Vec<Finding> {
    let runs = Run::all(context);
    let jobs = jobs(context, &runs);
    let findings = jobs.iter().zip(1..).filter_map(|(ranks, number): (_, usize)| {
        let mut finding = check(context, ranks)?.with("job", number);
        if jobs.len() > 1 {
            let file = &context.trace.sources[ranks[0].source.index()].name;
            finding.text += &format!(" This is the job of {file}, one of {} jobs.", jobs.len());
        }
        Some(finding)
    });
    findings.collect()
}

fn straggler(context: Context<'_>, ranks: &[&Run]) -> Option<Finding> {
    let ranks = ranks.iter().copied().ordered_by_key(|run| own_time(run)).collect_vec();
    let (&late, others) = ranks.split_last()?;
    let usual = *others.get(others.len() / 2)?;
    let waiting = |run: &Run| run.mean(run.usual.waiting());
    let delay = (own_time(late) - own_time(usual)).min(waiting(usual) - waiting(late));
    let share = delay.0 as f64 / late.mean(late.usual.length()).0.max(1) as f64;
    (share >= MIN_LATE_SHARE).then_some(())?;
    let per_step = |run: &Run, phase| run.mean(run.usual.time(phase));
    let phase = Phase::ALL.into_iter().max_by_key(|&phase| per_step(late, phase) - per_step(usual, phase))?;
    let rank = name(context, late);
    let alike =
        others.iter().rev().take_while(|run| is_as_late(own_time(run), own_time(late), own_time(usual))).collect_vec();
    let also = match alike[..] {
        [] => String::new(),
        [next] => format!(" {} is about as slow.", name(context, next)),
        [next, ..] => {
            format!(" {} and {} are about as slow.", name(context, next), counted(alike.len() as u64 - 1, "more rank"))
        }
    };
    let text = format!(
        "{rank} holds {} up by {} per step. Its phase “{}” takes {}, against {} on a typical rank.{}{}{also}",
        counted((others.len() - alike.len()) as u64, "other rank"),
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

/// The number that the profiler gave a run's first step.
fn first_number(context: Context<'_>, run: &Run) -> Option<usize> {
    let (trace, TimeRange { start, end }) = (context.trace, run.steps[0].range);
    let middle = Nanos(start.0.midpoint(end.0));
    let mut open = trace.spans.around(trace.track(run.thread), TimeRange::at(middle)).map(|(_, span)| span);
    let mark = open.find(|span| run.meanings[span.label.index()] == Meaning::Step && span.range().contains(middle))?;
    trace.name_of(mark.label).rsplit('#').next()?.parse().ok()
}

/// The steps that all ranks have, without a step that is an outlier on any rank.
struct Lockstep<'a> {
    turns: Turns,
    /// The step of each rank, and who is late in it.
    rounds: Vec<(Vec<&'a Step>, Round)>,
}

impl<'a> Lockstep<'a> {
    fn of(context: Context<'_>, ranks: &[&'a Run]) -> Option<Lockstep<'a>> {
        (ranks.len() > 1).then_some(())?;
        let firsts = ranks.iter().map(|run| first_number(context, run)).collect::<Option<Vec<_>>>();
        let firsts =
            firsts.or_else(|| ranks.iter().map(|run| run.steps.len()).all_equal().then(|| vec![0; ranks.len()]))?;
        let (mut turns, mut rounds, start) = (Turns::new(ranks.len()), Vec::new(), *firsts.iter().max()?);
        for later in 0..ranks[0].steps.len() {
            let step = |(run, first): (&&'a Run, &usize)| {
                let index = (start - first).checked_add(later).filter(|&index| run.outlier != Some(index))?;
                run.steps.get(index)
            };
            let Some(steps) = ranks.iter().zip(&firsts).map(step).collect::<Option<Vec<_>>>() else { continue };
            let own = steps.iter().map(|step| step.own_time()).collect_vec();
            let round = Round::of(&own)?;
            let waited = Nanos::ZERO - round.lead(|rank| steps[rank].waiting());
            turns.add(round, &own, round.lead(|rank| own[rank]).min(waited));
            rounds.push((steps, round));
        }
        Some(Lockstep { turns, rounds })
    }

    /// The mean step of the late rank, and that of a typical rank.
    fn mean_steps(&self) -> [Step; 2] {
        let mean = |pick: fn(Round) -> [usize; 2]| {
            let steps = self.rounds.iter().flat_map(|(steps, round)| pick(*round).map(|rank| steps[rank]));
            let sum = |phase| steps.clone().map(|step| i128::from(step.time(phase).0)).sum::<i128>();
            let times = Phase::ALL.map(|phase| Nanos((sum(phase) / (2 * self.rounds.len().max(1) as i128)) as i64));
            Step { times, ..Step::default() }
        };
        [mean(|round| [round.late; 2]), mean(|round| round.usual)]
    }
}

fn late_in_turn(context: Context<'_>, ranks: &[&Run]) -> Option<Finding> {
    let job = Lockstep::of(context, ranks)?;
    let ([late, usual], count) = (job.mean_steps(), job.rounds.len() as i64);
    let share = job.turns.costly_share(Nanos(usual.length().0 * count))?;
    let (delay, (worst, part)) = (Nanos(job.turns.delay().0 / count), job.turns.worst()?);
    let phase = Phase::ALL.into_iter().max_by_key(|&phase| late.time(phase) - usual.time(phase))?;
    let late_rounds = job.rounds.iter().filter(|(_, round)| round.late == worst);
    let peer = late_rounds.clone().next()?.1.usual[0];
    let sides = [worst, peer].map(|rank| (ranks[rank], late_rounds.clone().map(|(steps, _)| steps[rank]).collect()));
    let text = format!(
        "In a mean step of {}, the slowest rank keeps the others waiting for {} ({}). No rank is always the slowest: {} \
         causes the most, with {} of that wait. The phase “{}” takes {} on the slowest rank, against {} on a typical rank.{}",
        time(usual.length()),
        time(delay),
        percent(share),
        name(context, ranks[worst]),
        percent(part),
        PHASES[phase as usize],
        time(late.time(phase)),
        time(usual.time(phase)),
        excess_sentence(context, phase, sides)
    );
    let finding = Finding::new("The ranks take turns in being late.", text, link(RANKS)).warning();
    let finding = finding.costing(context.share(job.turns.delay().0));
    Some(finding.advising(TURNS_ADVICE[usize::from(phase == Phase::Data)]).with("delay", delay.0))
}

fn chart_of_turns(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (runs, job) = (Run::all(context), finding.figures.get("job")?.number()? as usize - 1);
    let steps = Lockstep::of(context, &jobs(context, &runs)[job])?.mean_steps();
    chart_of_steps("The mean step", ["The slowest rank", "A typical rank"].into_iter().zip(&steps))
}
