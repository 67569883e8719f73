//! By how much the slowest rank delays the others.

use tracedrop_trace::{Nanos, Ordered};

use super::ranks::Ranks;
use crate::derived::Rank;
use crate::producers::Role;
use crate::stats::{Lag, Quantiles};

/// Where the log shows that the other ranks wait, this share of the range makes a straggler.
pub const MIN_WAITED_SHARE: f64 = 0.1;
/// In a shorter range, idle workers are only the cost of starting the job.
pub const MIN_SECONDS: f64 = 1.0;

pub struct Delay<'a> {
    pub rank: &'a Rank,
    pub others: Vec<&'a Rank>,
    /// The median over the others of their time not waiting.
    pub usual: Nanos,
    /// The median over the others of their time waiting.
    pub usual_waiting: Nanos,
    /// The share of the range by which the rank exceeds `usual`.
    pub share: f64,
    pub is_straggler: bool,
}

/// The delay by the worker that spends most time not waiting. `None` if it has no peers.
pub fn longest<'a>(ranks: &'a Ranks<'a>) -> Option<Delay<'a>> {
    let mut others: Vec<_> = ranks.workers().into_iter().ordered_by_key(|rank| (rank.active(), -rank.number)).collect();
    let rank = others.pop()?;
    let actives: Vec<_> = others.iter().map(|other| other.active()).collect();
    let lag = Lag::of(rank.active(), &actives, None, ranks.context.range.length())?;
    let mut waits: Vec<_> = others.iter().map(|other| other.per_thread(other.waiting)).collect();
    let usual_waiting = Quantiles::of(&mut waits)?.median;
    let waited = ranks.context.share((usual_waiting - rank.per_thread(rank.waiting)).0);
    // A task pool gives each task to any free worker, so its workers differ somewhat by chance.
    let is_straggler = if ranks.is_task_pool() {
        lag.is_straggler && ranks.context.range.length().as_seconds() >= MIN_SECONDS
    } else {
        lag.is_straggler || waited.min(lag.share) >= MIN_WAITED_SHARE
    };
    Some(Delay { rank, others, usual: lag.median, usual_waiting, share: lag.share, is_straggler })
}

impl Delay<'_> {
    /// The work state in which the rank most exceeds the mean of the others, with its time in that state. `None` if its
    /// time outside all states does so by more.
    pub fn cause(&self, ranks: &Ranks<'_>) -> Option<(usize, i128)> {
        let excess = |time: &dyn Fn(&Rank) -> i128| {
            time(self.rank) - self.others.iter().map(|other| time(other)).sum::<i128>() / self.others.len() as i128
        };
        let in_state = |state: usize| excess(&|rank| rank.states.get(&state).map_or(0, |&(_, total)| total));
        let groups = &ranks.context.subjects().groups;
        let work = self.rank.states.iter().filter(|(state, _)| groups[**state].role == Role::Work);
        let (&state, &(_, total)) = work.max_by_key(|(state, _)| in_state(**state))?;
        (in_state(state) >= excess(&|rank| rank.outside)).then_some((state, total))
    }
}
