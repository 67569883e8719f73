//! Where did the time of the spans go?

mod by_name;
mod cumulative;
pub mod detail;
mod threads;
mod throughput;
mod timeline;

use crate::blocks::Ranking;
use crate::derived::{ASYNC, GPU, IDLE, NAMES, SUMMARIES, WORK};
use crate::rule::{Rule, Severity};
use crate::topic::Topic;

pub const TOPIC: Topic = Topic {
    sections: &[by_name::SECTION, detail::SECTION, threads::SECTION, timeline::SECTION],
    span_tables: &[&WORK, &GPU, &IDLE, &NAMES, &SUMMARIES, &ASYNC],
    rules: &[
        Rule::new("spans.most_time", Severity::ByCost, by_name::rules::most_time),
        Rule::new("spans.uneven", Severity::ByCost, by_name::rules::uneven),
        Rule::new("spans.gpu", Severity::ByCost, by_name::rules::gpu),
        Rule::new("threads.off_cpu", Severity::ByCost, threads::rules::off_cpu),
        Rule::new("threads.straggler", Severity::ByCost, threads::rules::straggler),
        Rule::new("threads.low_parallelism", Severity::ByCost, threads::rules::low_parallelism),
        Rule::new("threads.waiting", Severity::ByCost, threads::rules::waiting),
    ],
    rankings: |context| Ranking::of_tables(context, &[&WORK, &GPU, &IDLE, &NAMES, &ASYNC]),
    comparison: |_| None,
    chart: |_| None,
    key_figures: |_| None,
};

/// When did the spans end?
pub const COMPLETIONS: Topic = Topic::new(&[throughput::SECTION, cumulative::SECTION], &[]);
