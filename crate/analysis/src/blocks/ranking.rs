//! What a topic offers for comparison: named rows, each with an amount.

use itertools::Itertools;
use tracedrop_report::{Block, Cell, Column, Finding, Report, Unit};
use tracedrop_trace::Nanos;

use crate::Context;
use crate::derived::SpanTableSpec;
use crate::derived::span_table::By;
use crate::grouping::GROUP_BY;
use crate::stats::{Quantiles, Scale};

/// The id of a comparison's section.
pub const COMPARISON: &str = "compare";
/// The id of the table of endpoints, whose first row stands for a whole run of requests.
pub const LATENCIES: &str = "requests.by_endpoint";
/// The id of the ranking of endpoints by the share of their requests that failed.
pub const FAILURES: &str = "requests.failures";

/// What a topic that compares its own data adds to a comparison.
#[derive(Default)]
pub struct TopicComparison {
    pub findings: Vec<Finding>,
    /// Whether these findings come before those on totals, even in a trace that has spans.
    pub findings_lead: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub struct Ranking {
    /// The id of the table that the ranking stands for.
    pub id: &'static str,
    pub title: &'static str,
    pub name: Column,
    /// The id, the title and the scale of the amounts.
    pub amount: (&'static str, &'static str, Scale),
    /// If not, a row's count only says that the row exists.
    pub has_counts: bool,
    pub matching: Matching,
    /// Whether the rows are the inputs of the run, so that files with other rows are other parts of the same run.
    pub lists_inputs: bool,
    /// Whether the topic's own comparison of two traces takes its place.
    pub has_own_comparison: bool,
    pub rows: Vec<Ranked>,
}

/// What the rows' names are, which says what in them may differ between runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Matching {
    Exact,
    Span,
    Path,
    Thread,
    Process,
    Function,
}

#[derive(Clone, Default)]
pub struct Ranked {
    pub name: String,
    pub count: u64,
    pub amount: i128,
    /// The median, in the unit of the amount.
    pub median: Option<i64>,
    /// The minimum, the quartiles and the maximum.
    pub spread: Option<[i64; 5]>,
    /// The amount of a function together with its callees.
    pub with_callees: Option<i128>,
}

impl Ranked {
    pub fn new(name: impl Into<String>, count: u64, amount: i128) -> Ranked {
        Ranked { name: name.into(), count, amount, ..Ranked::default() }
    }

    fn with_quantiles(self, quantiles: Quantiles) -> Ranked {
        Ranked { median: Some(quantiles.median.0), spread: Some(quantiles.five_numbers().map(|it| it.0)), ..self }
    }

    /// A row for each name.
    pub fn sums<'a>(times: impl Iterator<Item = (&'a str, Nanos)>) -> Vec<Ranked> {
        let row = |(name, mut times): (&str, Vec<Nanos>)| {
            let row = Ranked::new(name, times.len() as u64, times.iter().map(|time| i128::from(time.0)).sum());
            row.with_quantiles(Quantiles::of(&mut times).unwrap_or_default())
        };
        times.into_group_map().into_iter().map(row).collect()
    }

    /// The rows of a saved report's table, from its columns of names, amounts and counts. It may lack the counts.
    pub fn of_saved(report: &Report, table: &str, columns: [&str; 3], scale: Scale) -> Option<Vec<Ranked>> {
        let table = report.table(table)?;
        let [name, amount, count] = columns.map(|id| table.column_index(id));
        let (name, amount) = (name?, amount?);
        let spread = ["min", "q1", "median", "q3", "max"].map(|id| table.column_index(id));
        let with_callees = table.column_index("total").filter(|_| columns[0] == "function");
        let row = |cells: &Vec<Cell>| {
            let number = |column: Option<usize>| Some(cells[column?].number()? as i64);
            let count = number(count).map_or(1, |count| count.max(0) as u64);
            Some(Ranked {
                median: number(spread[2]),
                spread: spread.into_iter().filter_map(number).collect_array(),
                with_callees: with_callees.and_then(|column| scale.amount(&cells[column])),
                ..Ranked::new(cells[name].format(Unit::Text), count, scale.amount(&cells[amount])?)
            })
        };
        Some(table.rows.iter().filter_map(row).collect())
    }

    /// The rows of a saved table whose columns are `name`, `count` and one of whole amounts.
    pub fn of_saved_column(report: &Report, table: &str, amount: &str) -> Option<Vec<Ranked>> {
        Ranked::of_saved(report, table, ["name", amount, "count"], Scale::TIME)
    }
}

impl Ranking {
    pub fn of_times(id: &'static str, title: &'static str, noun: &str, rows: Vec<Ranked>) -> Ranking {
        Ranking {
            id,
            title,
            name: Column::text("name", noun),
            amount: ("total", "Total", Scale::TIME),
            has_counts: true,
            matching: Matching::Exact,
            lists_inputs: false,
            has_own_comparison: false,
            rows,
        }
    }

    pub fn of_paths(mut self) -> Ranking {
        self.name.is_path = true;
        Ranking { matching: Matching::Path, ..self }
    }

    /// A ranking for each of the span tables that applies.
    pub fn of_tables(context: Context<'_>, specs: &[&SpanTableSpec]) -> Vec<Ranking> {
        let ranking = |spec: &&SpanTableSpec| {
            let rows = spec.rows(context);
            let rows = rows.iter().map(|(_, group, stats)| {
                let amount = if spec.measure == "self" { stats.self_time } else { stats.total };
                Ranked::new(&*group.name, stats.count as u64, amount).with_quantiles(stats.quantiles)
            });
            Ranking::of_table(spec, spec.noun(context), context.analyzer.options.key(), rows.collect())
        };
        specs.iter().filter(|spec| spec.applies(context)).map(ranking).collect()
    }

    /// A ranking for each of the span tables that a saved report has.
    pub fn of_saved_tables(report: &Report, specs: &[&SpanTableSpec]) -> Vec<Ranking> {
        let ranking = |spec: &&SpanTableSpec| {
            let (table, rows) = (report.table(spec.id)?, Ranked::of_saved_column(report, spec.id, spec.measure)?);
            let noun = if spec.noun.is_empty() { &table.columns[0].title } else { spec.noun };
            let ranking = Ranking::of_table(spec, noun, report.choice(GROUP_BY).unwrap_or_default(), rows);
            Some(Ranking { has_counts: table.column_index("count").is_some(), ..ranking })
        };
        specs.iter().filter_map(ranking).collect()
    }

    fn of_table(spec: &SpanTableSpec, noun: &str, grouping: &str, rows: Vec<Ranked>) -> Ranking {
        let matching = match (&spec.by, grouping) {
            (By::UsersChoice, "thread") => Matching::Thread,
            (By::UsersChoice, "process") => Matching::Process,
            (By::UsersChoice, "file") => Matching::Path,
            _ => Matching::Span,
        };
        let ranking = Ranking { matching, ..Ranking::of_times(spec.id, spec.title, noun, rows) };
        if spec.measure == "self" { Ranking { amount: ("self", "Self", Scale::TIME), ..ranking } } else { ranking }
    }
}
