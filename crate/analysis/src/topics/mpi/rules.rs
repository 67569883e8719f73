//! Which rank do the others wait for?

use itertools::Itertools;
use tracedrop_report::{Chart, Finding, Link, counted};
use tracedrop_trace::{Nanos, Ordered};

use super::delay::{self, MIN_SECONDS, MIN_WAITED_SHARE};
use super::ranks::{Ranks, TABLE, waiting_share};
use super::{LOG, SECTION, late_ranks};
use crate::Context;
use crate::derived::Rank;
use crate::producers::Role;
use crate::rule::{Rule, Severity};
use crate::stats::is_as_late;
use crate::wording::{percent, quoted, time};

/// The workers wait too much from this share of their time on.
const MIN_WAITING_SHARE: f64 = 0.5;
/// From this share of waits on, equal totals do not prove that the work is balanced.
const DOUBTFUL_WAITING_SHARE: f64 = 0.3;
/// A shorter delay may be one turn of the scheduler.
const MIN_DELAY: Nanos = Nanos(20_000_000);

const NO_STRAGGLER: &str = "No rank holds the job up.";

pub const RULES: &[Rule] = &[
    Rule::many("mpi.straggler", Severity::ByCost, |context| of_each_log(context, straggler))
        .fires_when(|| {
            format!(
                "One rank works longer than the median of the other ranks by {} of the range, and they wait that much \
                 longer than it. A rank also counts if it is a [straggler](statistics.md#stragglers) without recorded \
                 waits. Among ADLB's workers only a straggler counts, and only in a range of at least {MIN_SECONDS} s. \
                 A delay of {} is a warning.",
                percent(MIN_WAITED_SHARE),
                time(MIN_DELAY)
            )
        })
        .advising(&["Spread this rank's extra work over all ranks. If its work is the same as theirs, check whether its node is slower or shared."])
        .replacing(&["mpi.waiting", "spans.most_time"])
        .showing(chart),
    Rule::many("mpi.late_in_turn", Severity::ByCost, |context| of_each_log(context, late_ranks::finding))
        .fires_when(|| {
            "The ranks [take turns](statistics.md#stragglers) in being late. A round ends with a wait that each rank makes \
             equally often, if the late rank and a typical rank leave that wait together. The late rank is the one that has \
             waited least in the round."
                .to_owned()
        })
        .advising(&["Give the ranks equal work in each round, or let them meet less often. If their work is equal, check whether they share CPUs with each other or with other programs."])
        .replacing(&["mpi.straggler", "mpi.waiting", "spans.most_time"])
        .showing(|context, finding| late_ranks::chart(&ranks_of(context, finding)?)),
    Rule::many("mpi.waiting", Severity::ByCost, |context| of_each_log(context, waiting))
        .fires_when(|| {
            let share = percent(MIN_WAITING_SHARE);
            format!("The ranks together spend {share} of their time in waits. In a range of at least {MIN_SECONDS} s, this is a warning.")
        })
        .advising(&["Give each rank more work between two waits, or run with fewer ranks. The timeline shows whether the ranks take turns in being late."])
        .replacing(&["spans.most_time"])
        .showing(chart),
    Rule::new("mpi.healthy", Severity::AllClear, |context| of_each_log(context, healthy).into_iter().next())
        .fires_when(|| "The job has at least two workers, they do not mostly wait, and no other rule warns.".to_owned()),
];

fn of_each_log(context: Context<'_>, check: fn(&Ranks<'_>) -> Option<Finding>) -> Vec<Finding> {
    let logs = &context.trace.mpi;
    let findings = logs.iter().zip(1..).filter_map(|(log, number): (_, usize)| {
        let finding = check(&Ranks::new(context, log))?.with("log", number);
        if logs.len() == 1 {
            return Some(finding);
        }
        let text = format!("{}: {}", context.trace.sources[log.source.index()].name, finding.text);
        Some(Finding { text, link: finding.link.choosing(LOG, number.to_string()), ..finding })
    });
    findings.collect()
}

fn ranks_of<'a>(context: Context<'a>, finding: &Finding) -> Option<Ranks<'a>> {
    Some(Ranks::new(context, &context.trace.mpi[finding.figures.get("log")?.number()? as usize - 1]))
}

fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    ranks_of(context, finding)?.chart(finding.figures.get("rank").and_then(|rank| Some(rank.number()? as i32)))
}

fn straggler(ranks: &Ranks<'_>) -> Option<Finding> {
    let delay = delay::longest(ranks).filter(|delay| delay.is_straggler)?;
    let (number, own) = (delay.rank.number, delay.rank.active());
    let cause = match delay.cause(ranks) {
        Some((state, total)) => {
            format!("It spends {} in {}.", time(delay.rank.per_thread(total).min(own)), quoted(ranks.state_name(state)))
        }
        None => format!("It spends {} outside the logged states.", time(delay.rank.per_thread(delay.rank.outside))),
    };
    let waits = ranks.main_state(&delay.others, Role::Wait).map(|state| {
        format!(" The others wait for a median of {}, mostly in {}.", time(delay.usual_waiting), quoted(state))
    });
    let is_alike = |other: &&&Rank| is_as_late(other.active(), own, delay.usual);
    let alike = delay.others.iter().filter(is_alike).map(|other| other.number).ordered_by(Ord::cmp).collect_vec();
    let (title, alike) = match alike[..] {
        [] => (format!("Rank {number} holds the job up."), String::new()),
        [other] => {
            (format!("Ranks {number} and {other} hold the job up."), format!(" Rank {other} works about as long."))
        }
        [first, ..] => (
            format!("{} ranks hold the job up.", alike.len() + 1),
            format!(" Rank {first} and {} work about as long.", counted(alike.len() as u64 - 1, "more rank")),
        ),
    };
    let text = format!(
        "Rank {number} is a straggler that holds the job up: it works for {}, against a median of {} for {}. {cause}{alike}{}",
        time(own),
        time(delay.usual),
        counted(delay.others.len() as u64, "other rank"),
        waits.unwrap_or_default()
    );
    let finding = Finding::new(title, text, Link::to(SECTION.id, TABLE)).costing(delay.share);
    let finding = if own - delay.usual >= MIN_DELAY { finding.warning() } else { finding };
    Some(finding.with("rank", i64::from(number)).with("busy", own.0).with("median", delay.usual.0))
}

fn waiting(ranks: &Ranks<'_>) -> Option<Finding> {
    let workers = ranks.workers();
    let (share, state) = (waiting_share(&workers), ranks.main_state(&workers, Role::Wait)?);
    let length = ranks.context.range.length();
    let is_long = length.as_seconds() >= MIN_SECONDS;
    let text = format!(
        "{} The {} spend {} of their time waiting, {}.",
        silent_rank(ranks).unwrap_or_else(|| NO_STRAGGLER.to_owned()),
        counted(workers.len() as u64, "working rank"),
        percent(share),
        if is_long {
            format!("mostly in {}", quoted(state))
        } else {
            format!("as is usual in a run of only {}", time(length))
        }
    );
    let finding = Finding::new("The ranks mostly wait.", text, Link::to(SECTION.id, TABLE)).costing(share);
    let finding = if is_long { finding.warning() } else { finding };
    (workers.len() > 1 && share >= MIN_WAITING_SHARE).then(|| finding.with("share", share))
}

/// A sentence on a rank whose first and last states are under half of the range apart. Such a rank may work unseen.
fn silent_rank(ranks: &Ranks<'_>) -> Option<String> {
    let is_silent = |rank: &&Rank| ranks.context.share((rank.active() + rank.per_thread(rank.waiting)).0) < 0.5;
    let silent = ranks.all.iter().find(is_silent).filter(|_| ranks.context.is_whole() && !ranks.is_task_pool())?;
    Some(format!("Rank {} logs nothing for most of the time, so the others may be waiting for it.", silent.number))
}

fn healthy(ranks: &Ranks<'_>) -> Option<Finding> {
    let (delay, workers) = (delay::longest(ranks).filter(|delay| !delay.is_straggler)?, ranks.workers());
    let (excess, share, idlest) = (delay.rank.active() - delay.usual, waiting_share(&workers), delay.others[0]);
    let waits = match ranks.main_state(&workers, Role::Wait) {
        Some(_) => format!("The ranks spend {} of their time waiting.", percent(share)),
        None => "The log records no waits.".to_owned(),
    };
    let silent = silent_rank(ranks).filter(|_| share >= DOUBTFUL_WAITING_SHARE);
    let is_idle =
        !ranks.is_task_pool() && idlest.active().0 < delay.usual.0 / 2 && waiting_share(&[idlest]) >= MIN_WAITING_SHARE;
    let (title, more) = if silent.is_some() {
        ("The ranks wait often, perhaps for a rank that logs nothing.".to_owned(), String::new())
    } else if is_idle {
        let (own, usual) = (time(idlest.active()), time(delay.usual));
        let more = format!(
            " Rank {} works for only {own}, against a median of {usual}. That is usual only for a master.",
            idlest.number
        );
        (format!("Rank {} has far less work than the others.", idlest.number), more)
    } else if share >= DOUBTFUL_WAITING_SHARE {
        let more = " The timeline shows whether they take turns in being late, or wait for large messages.";
        ("The ranks work equally long, but wait often.".to_owned(), more.to_owned())
    } else {
        ("The ranks' work is balanced.".to_owned(), String::new())
    };
    let text = format!(
        "{} Rank {} works longest, {} more than the median of the others. {waits}{more}",
        silent.as_deref().unwrap_or(NO_STRAGGLER),
        delay.rank.number,
        time(excess)
    );
    let finding = Finding::new(title, text, Link::to(SECTION.id, TABLE));
    (share < MIN_WAITING_SHARE).then(|| finding.with("excess", excess.0).with("waiting", share))
}
