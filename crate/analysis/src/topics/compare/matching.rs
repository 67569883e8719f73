//! Finds the same row in each run, although ids, folders and line numbers differ between runs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::Unit;
use tracedrop_trace::Order;

use super::RunSummary;
use crate::blocks::{Matching, Ranked, Ranking};
use crate::grouping::loose_key;
use crate::stats::median_of_floats;

/// With more than two runs, a table keeps this many rows, since each row has a value in every run.
const MAX_ROWS: usize = 10_000;
/// The median of fewer spans than this is no steadier than their sum.
const MIN_TYPICAL_COUNT: f64 = 5.0;
/// If the count times the median passes a row's amount by this factor, much of the spans' time is their children's.
const MAX_TYPICAL_FACTOR: f64 = 1.3;

/// One ranking, with its rows matched across runs.
pub struct Matched {
    /// The ranking, without its rows.
    pub ranking: Ranking,
    pub rows: Vec<Row>,
    /// How many small rows are left out.
    pub omitted: usize,
}

#[derive(Default)]
pub struct Row {
    pub name: String,
    /// The row's figures in each run that has it, with the position of that run.
    pub runs: Vec<(usize, Ranked)>,
}

impl Row {
    /// A figure in each of `count` runs. It is 0 in a run that lacks the row.
    pub fn per_run(&self, count: usize, figure: impl Fn(&Ranked) -> f64) -> Vec<f64> {
        let mut values = vec![0.0; count];
        self.runs.iter().for_each(|(run, figures)| values[*run] = figure(figures));
        values
    }

    /// For each run, what the amount would be if every span took that run's median. A busy machine hardly moves it.
    pub fn typical(&self, count: usize, unit: Unit) -> Option<Vec<f64>> {
        let typical = |it: &Ranked| it.count as f64 * it.median.unwrap_or(0) as f64;
        let fits =
            |(_, it): &(usize, Ranked)| it.median.is_some() && typical(it) <= MAX_TYPICAL_FACTOR * it.amount as f64;
        let has_many = || median_of_floats(&self.per_run(count, |it| it.count as f64)) >= MIN_TYPICAL_COUNT;
        (unit == Unit::Ns && self.runs.iter().all(fits) && has_many()).then(|| self.per_run(count, typical))
    }

    pub fn sum(&self) -> i128 {
        self.runs.iter().map(|(_, figures)| figures.amount).sum()
    }

    fn add(&mut self, run: usize, row: &Ranked) {
        match self.runs.last_mut().filter(|last| last.0 == run) {
            // Two rows of one name have no median in common.
            Some((_, known)) => {
                let with_callees = known.with_callees.zip(row.with_callees).map(|(a, b)| a + b);
                *known = Ranked { with_callees, ..Ranked::new("", known.count + row.count, known.amount + row.amount) }
            }
            None => self.runs.push((run, Ranked { name: String::new(), ..*row })),
        }
    }
}

impl Matched {
    /// Each ranking that all runs have in the same form, in the order of the last run.
    pub fn all(runs: &[&RunSummary]) -> Vec<Matched> {
        let matched = |last: &Ranking| {
            let is_alike = |it: &&Ranking| it.amount.2 == last.amount.2 && it.name.title == last.name.title;
            let rankings: Option<Vec<_>> = runs.iter().map(|run| run.ranking(last.id).filter(is_alike)).collect();
            Some(Matched::new(last, &rankings?))
        };
        runs.last().iter().flat_map(|run| &run.rankings).filter_map(matched).collect()
    }

    fn new(last: &Ranking, rankings: &[&Ranking]) -> Matched {
        let (keys, mut by_key) = (Keys::new(last.matching, rankings), BTreeMap::<String, Row>::new());
        for (run, row) in rankings.iter().enumerate().flat_map(|(run, it)| it.rows.iter().map(move |row| (run, row))) {
            let key = keys.of(&row.name);
            let is_key_shown = matches!(last.matching, Matching::Thread | Matching::Process);
            let name = if is_key_shown { key.clone() } else { row.name.clone() };
            let known = by_key.entry(key).or_default();
            known.name = name;
            known.add(run, row);
        }
        let (mut rows, mut omitted) = (by_key.into_values().collect_vec(), 0);
        if rankings.len() > 2 && rows.len() > MAX_ROWS {
            rows.order_by_key(|row| Reverse(row.sum()));
            omitted = rows.drain(MAX_ROWS..).count();
        }
        let has_counts = rankings.iter().all(|ranking| ranking.has_counts);
        Matched { ranking: Ranking { has_counts, rows: Vec::new(), name: last.name.clone(), ..*last }, rows, omitted }
    }
}

/// A name that every run has is its own key. Any other name loses what may differ between runs.
struct Keys<'a> {
    matching: Matching,
    /// How many runs lack each name.
    absences: FxHashMap<&'a str, usize>,
    /// For a file name, how many parts of a path tell its namesakes in one run apart.
    depths: FxHashMap<&'a str, usize>,
}

impl<'a> Keys<'a> {
    fn new(matching: Matching, rankings: &[&'a Ranking]) -> Keys<'a> {
        let mut keys = Keys { matching, absences: FxHashMap::default(), depths: FxHashMap::default() };
        for ranking in rankings.iter().filter(|_| matching != Matching::Exact) {
            let names = ranking.rows.iter().map(|row| &*row.name).unique().collect_vec();
            names.iter().for_each(|name| *keys.absences.entry(name).or_insert(rankings.len()) -= 1);
            let paths = names.into_iter().filter(|_| matching == Matching::Path);
            for (file, paths) in paths.into_group_map_by(|path| tail(path, 1)) {
                let depth = (1..MAX_DEPTH).find(|&depth| paths.iter().map(|path| tail(path, depth)).all_unique());
                let known = keys.depths.entry(file).or_default();
                *known = (*known).max(depth.unwrap_or(usize::MAX));
            }
        }
        keys
    }

    fn of(&self, name: &str) -> String {
        match self.matching {
            _ if self.absences.get(name) == Some(&0) => name.to_owned(),
            Matching::Path => tail(name, self.depths[tail(name, 1)]).to_owned(),
            matching => loose_name(matching, name),
        }
    }
}

/// Paths that agree in this many last parts are matched whole.
const MAX_DEPTH: usize = 32;

/// The last parts of a path.
fn tail(path: &str, depth: usize) -> &str {
    path.rmatch_indices(['/', '\\']).nth(depth - 1).map_or(path, |(at, _)| &path[at + 1..])
}

/// The start of a name such as `main (app.py:8)`, up to its line number.
fn without_line(name: &str) -> Option<&str> {
    let (start, line) = name.strip_suffix(')')?.rsplit_once(':')?;
    let ending = start.rsplit_once('.')?.1;
    (line.parse::<u32>().is_ok() && ["py", "js", "mjs", "cjs", "ts", "rb"].contains(&ending)).then_some(start)
}

/// A name without its folder, its ids or its line numbers.
pub fn loose_name(matching: Matching, name: &str) -> String {
    let is_id = |text: &str| !text.is_empty() && text.chars().all(|it| it.is_ascii_digit() || "/:#) ".contains(it));
    let (name, word, unnamed) = match matching {
        Matching::Exact => return name.to_owned(),
        Matching::Span => return without_line(name).unwrap_or(name).to_owned(),
        Matching::Path => return tail(name, 1).to_owned(),
        Matching::Function => return loose_key(name).0,
        Matching::Thread => {
            (name.rsplit_once(" (").filter(|it| is_id(it.1)).map_or(name, |it| it.0), "Thread ", "threads")
        }
        // In a trace of several files, a process's name follows that of its file.
        Matching::Process => (
            name.split_once(": ").filter(|it| it.0.contains(['/', '.'])).map_or(name, |it| it.1),
            "Process ",
            "processes",
        ),
    };
    if name.strip_prefix(word).is_some_and(is_id) { format!("Unnamed {unnamed}") } else { name.to_owned() }
}
