//! How often the verdicts are wrong. `--nocapture` prints the rates that the manual states.

use itertools::Itertools;
use tracedrop_engine::compare::{Outcome, RunSummary, compare, trend};
use tracedrop_report::{Cell, Query};

use super::{Noise, files_in, run};
use crate::support::{corpus, open};

const DRAWS: usize = 1000;

#[derive(Debug, Default)]
struct Rates {
    /// The gate fails at 5%.
    failed: f64,
    /// Any row is called slower or faster.
    blamed: f64,
    /// The gate fails, and the first row that a finding names is the planted row.
    caught: f64,
    /// The planted row is called slower.
    named: f64,
}

fn rates(planted: &str, mut draw: impl FnMut() -> [Vec<RunSummary>; 2]) -> Rates {
    let mut rates = Rates::default();
    for [before, after] in (0..DRAWS).map(|_| draw()) {
        let comparison = compare([&before, &after], &Query::default());
        let table = comparison.section.tables().find(|table| table.id == "compare.by_name").unwrap();
        let verdict = |row: &Vec<Cell>| row[table.column_index("verdict").unwrap()].clone();
        let failed = matches!(comparison.gate.judge(5.0).outcome, Outcome::Grown(_));
        let first = comparison.findings.iter().find(|finding| finding.rule == "compare.change");
        let share = |holds: bool| f64::from(holds) / DRAWS as f64;
        rates.failed += share(failed);
        rates.blamed += share(table.rows.iter().any(|row| ["slower".into(), "faster".into()].contains(&verdict(row))));
        rates.caught += share(failed && first.is_some_and(|finding| finding.figures["name"] == planted.into()));
        rates.named += share(table.rows.iter().any(|row| row[0] == planted.into() && verdict(row) == "slower".into()));
    }
    rates
}

/// Takes `count` runs from a pool, none of them twice.
fn sample(pool: &[RunSummary], count: usize, noise: &mut Noise) -> Vec<RunSummary> {
    let positions = std::iter::repeat_with(|| (noise.uniform() * pool.len() as f64) as usize);
    positions.unique().take(count).map(|position| pool[position].clone()).collect()
}

/// Runs of a program with 20 steps, of which step n takes 1/n as long as the first. The second step grows by `growth`
/// of the whole. Each run has one factor of noise, and each of its steps has another of the same size.
fn simulated(deviation: f64, growth: f64, noise: &mut Noise) -> Vec<RunSummary> {
    let names = (1..=20).map(|step| format!("step {step}")).collect_vec();
    let whole: f64 = (1..=20).map(|step| 1.0 / f64::from(step)).sum();
    let one = |_| {
        let machine = noise.factor(deviation);
        let time = |step: u32| 1.0 / f64::from(step) + if step == 2 { growth * whole } else { 0.0 };
        let steps =
            names.iter().zip(1..).map(|(name, step)| (&**name, 1e5 * time(step) * machine * noise.factor(deviation)));
        open(run(&steps.collect_vec(), ("", 0.0))).summary(&Query::default())
    };
    (0..300).map(one).collect()
}

#[test]
fn simulated_runs_meet_the_stated_rates() {
    let noise = &mut Noise(1);
    for deviation in [0.03, 0.1, 0.3] {
        let (base, slower) = (simulated(deviation, 0.0, noise), simulated(deviation, 0.1, noise));
        let unchanged = rates("step 2", || {
            let mut before = sample(&base, 16, noise);
            [before.split_off(8), before]
        });
        let changed = rates("step 2", || [sample(&base, 8, noise), sample(&slower, 8, noise)]);
        let shifts = (0..200)
            .filter(|_| trend(&sample(&base, 30, noise), &Query::default()).0[0].rule != "trend.steady")
            .count();
        println!(
            "noise {deviation}: unchanged {unchanged:.3?}, 10% slower {changed:.3?}, false shifts {shifts} of 200"
        );
        assert!(
            unchanged.failed <= 0.02 && unchanged.blamed <= 0.05 && shifts <= 10,
            "{deviation}: {unchanged:?} {shifts}"
        );
        assert!(deviation > 0.03 || changed.caught >= 0.9, "{changed:?}");
    }
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn the_planted_runs_give_their_answers_for_any_5_to_8_runs_per_side() {
    let noise = &mut Noise(1);
    for machine in ["runs", "runs-busy"] {
        let [base, same, slower] = ["base", "same", "slower"].map(|side| {
            let files = files_in(&corpus(&format!("planted/{machine}/{side}")));
            files.iter().map(|file| open(&file.1).summary(&Query::default())).collect_vec()
        });
        let [unchanged, changed] = [&same, &slower].map(|after| {
            rates("tokenize", || [&base, after].map(|pool| sample(pool, 5 + (4.0 * noise.uniform()) as usize, noise)))
        });
        println!("{machine}: unchanged {unchanged:.3?}, slower {changed:.3?}");
        assert!(unchanged.failed == 0.0 && unchanged.blamed == 0.0, "{machine}: {unchanged:?}");
        assert!(
            changed.named > 0.9999 && (machine == "runs-busy" || changed.caught > 0.9999),
            "{machine}: {changed:?}"
        );
    }
}
