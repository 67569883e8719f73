//! Where did the time of the spans go?

mod by_caller;
mod by_name;
mod causes;
mod cumulative;
pub mod detail;
mod threads;
mod throughput;
mod timeline;

use crate::blocks::Ranking;
use crate::derived::{ASYNC, ASYNC_GROUPS, GPU, IDLE, NAMES, SUMMARIES, WORK};
use crate::topic::Topic;
use causes::{
    durations, event_loop, gaps, healthy, locks, lockstep, long_step, pools, repeats, slowdown, start_up, tiny_tasks,
    waits,
};

pub const TOPIC: Topic = Topic {
    sections: &[by_name::SECTION, detail::SECTION, threads::SECTION, timeline::SECTION],
    span_tables: &[&WORK, &GPU, &IDLE, &NAMES, &SUMMARIES, &ASYNC, &ASYNC_GROUPS],
    rules: &[
        by_name::unjudged::SAMPLED,
        locks::LOCK,
        locks::GIL,
        event_loop::BLOCKED,
        event_loop::SERIAL_AWAITS,
        durations::WARM_UP,
        durations::UNEVEN,
        slowdown::SLOWDOWN,
        pools::STRAGGLER,
        lockstep::LATE_PROCESS,
        lockstep::BARRIER,
        tiny_tasks::RULE,
        repeats::LIBRARY_CALL,
        repeats::MANY_CALLS,
        waits::WAITING,
        start_up::START_UP,
        long_step::LONG_STEP,
        pools::LOW_PARALLELISM,
        gaps::UNTRACED,
        threads::rules::OFF_CPU,
        by_name::timers::SERIAL_TIMERS,
        by_name::rules::MOST_TIME,
        healthy::HEALTHY,
        by_name::unjudged::UNJUDGED,
    ],
    rankings: |context| Ranking::of_tables(context, &[&WORK, &GPU, &IDLE, &NAMES, &ASYNC]),
    saved_rankings: |report| Ranking::of_saved_tables(report, &[&WORK, &GPU, &IDLE, &NAMES, &ASYNC]),
    comparison: |_| None,
    chart: by_caller::time_chart,
    key_figures: by_caller::key_figures,
};

/// When did the spans end?
pub const COMPLETIONS: Topic = Topic::new(&[throughput::SECTION, cumulative::SECTION], &[]);
