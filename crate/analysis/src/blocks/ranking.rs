//! What a topic offers for comparison: named rows, each with an amount.

use itertools::Itertools;
use tracedrop_report::{Block, Column, Finding, Unit};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::derived::SpanTableSpec;
use crate::stats::{Quantiles, Scale};

/// The id of a comparison's section.
pub const COMPARISON: &str = "compare";

/// What a topic that compares its own data adds to a comparison.
#[derive(Default)]
pub struct TopicComparison {
    pub findings: Vec<Finding>,
    /// Whether these findings come before those on totals, even in a trace that has spans.
    pub findings_lead: bool,
    pub blocks: Vec<Block>,
    /// The nanoseconds of the samples that are not idle, before and after.
    pub sampled_time: Option<[i128; 2]>,
}

pub struct Ranking {
    /// The id of the table that the ranking stands for.
    pub id: &'static str,
    pub title: &'static str,
    pub name: Column,
    /// The id, the title and the scale of the amounts.
    pub amount: (&'static str, &'static str, Scale),
    /// If not, a row's count only says that the row exists.
    pub has_counts: bool,
    pub rows: Vec<Ranked>,
}

#[derive(Clone, Default)]
pub struct Ranked {
    pub name: String,
    pub count: u64,
    pub amount: i128,
    /// The median, in the unit of the amount.
    pub median: Option<i64>,
}

impl Ranked {
    /// A row for each name.
    pub fn sums<'a>(times: impl Iterator<Item = (&'a str, Nanos)>) -> Vec<Ranked> {
        let row = |(name, mut times): (&str, Vec<Nanos>)| Ranked {
            name: name.to_owned(),
            count: times.len() as u64,
            amount: times.iter().map(|time| i128::from(time.0)).sum(),
            median: Quantiles::of(&mut times).map(|it| it.median.0),
        };
        times.into_group_map().into_iter().map(row).collect()
    }
}

impl Ranking {
    pub fn of_times(id: &'static str, title: &'static str, noun: &str, rows: Vec<Ranked>) -> Ranking {
        Ranking {
            id,
            title,
            name: Column::text("name", noun),
            amount: ("total", "Total", Scale::whole(Unit::Ns)),
            has_counts: true,
            rows,
        }
    }

    /// A ranking for each of the span tables that applies.
    pub fn of_tables(context: Context<'_>, specs: &[&SpanTableSpec]) -> Vec<Ranking> {
        let ranking = |spec: &&SpanTableSpec| {
            let (rows, is_self) = (spec.rows(context), spec.measure == "self");
            let rows = rows.iter().map(|(_, group, stats)| Ranked {
                name: group.name.to_string(),
                count: stats.count as u64,
                amount: if is_self { stats.self_time } else { stats.total },
                median: Some(stats.quantiles.median.0),
            });
            let ranking = Ranking::of_times(spec.id, spec.title, spec.noun(context), rows.collect());
            if is_self { Ranking { amount: ("self", "Self", Scale::whole(Unit::Ns)), ..ranking } } else { ranking }
        };
        specs.iter().filter(|spec| spec.applies(context)).map(ranking).collect()
    }
}
