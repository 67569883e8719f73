//! Comparisons and trends of repeated runs.

mod builds;
mod calibration;
mod folders;
mod saved;
mod totals;
mod trend;
mod verdicts;

use serde_json::json;
use tracedrop_engine::Engine;
use tracedrop_engine::compare::Outcome;
use tracedrop_engine::runs::{Reading, Side, SideReader, compare_sides};

use crate::support::{Answer, query};

type Files = Vec<(String, Vec<u8>)>;

/// A seeded source of noise.
struct Noise(u64);

impl Noise {
    /// From 0 up to 1, by SplitMix64.
    fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = mix(mix(self.0, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A factor around 1, whose logarithm is normal with this standard deviation.
    fn factor(&mut self, deviation: f64) -> f64 {
        let (radius, angle) = ((-2.0 * (1.0 - self.uniform()).ln()).sqrt(), std::f64::consts::TAU * self.uniform());
        (deviation * radius * angle.cos()).exp()
    }
}

/// A synthetic run that takes ten turns through steps of these microseconds. The `stalled` step waits once.
fn run(steps: &[(&str, f64)], stalled: (&str, f64)) -> Vec<u8> {
    let (mut events, mut ts) = (Vec::new(), 0.0);
    for (turn, &(name, time)) in (0..10).flat_map(|turn| steps.iter().map(move |step| (turn, step))) {
        let dur = (time + if turn == 0 && name == stalled.0 { stalled.1 } else { 0.0 }).round();
        events.push(json!({"ph": "X", "name": name, "ts": ts, "dur": dur}));
        ts += dur;
    }
    json!(events).to_string().into_bytes()
}

fn folder(name: &str, runs: impl IntoIterator<Item = Vec<u8>>) -> Files {
    runs.into_iter().zip(1..).map(|(bytes, number)| (format!("{name}/{number}.json"), bytes)).collect()
}

/// Runs of a program with three steps, whose times are multiplied by `factors` and by 1% of noise.
fn program(count: usize, factors: [f64; 3], seed: u64) -> Vec<Vec<u8>> {
    let mut noise = Noise(seed);
    let steps = [("parse", 4000.0), ("tokenize", 3000.0), ("store", 3000.0)];
    let mut one = || [0, 1, 2].map(|step| (steps[step].0, steps[step].1 * factors[step] * noise.factor(0.01)));
    (0..count).map(|_| run(&one(), ("", 0.0))).collect()
}

fn try_side(files: &Files, reading: Option<Reading>, choices: &[(&str, &str)]) -> Result<Side, String> {
    let mut reader = SideReader::new(&files.iter().map(|file| &file.0).collect::<Vec<_>>(), reading, &query(choices));
    while let Some(wanted) = reader.wanted() {
        let mut loader = Engine::loader_for(&query(choices));
        wanted.iter().for_each(|&file| loader.read(&files[file].0, &mut &files[file].1[..]));
        reader.take(loader).map_err(|error| error.to_string())?;
    }
    Ok(reader.finish())
}

/// The comparison, and the exit status that a limit of 5% gives, with its reasons.
fn judged(before: &Files, after: &Files, choices: &[(&str, &str)]) -> (Answer, (u8, String)) {
    let mut sides = [before, after].map(|files| try_side(files, None, choices).unwrap());
    let (report, gate) = compare_sides(sides.each_mut(), &query(choices));
    let ruling = gate.judge(5.0);
    let status = match ruling.outcome {
        Outcome::Passed => (0, ruling.warnings.join(" ")),
        Outcome::Undecided(reasons) => (1, reasons),
        Outcome::Grown(reasons) => (3, reasons),
    };
    (Answer(serde_json::to_value(report).unwrap()), status)
}

/// The files of a folder of the corpus, or of the fixtures.
fn files_in(path: &std::path::Path) -> Files {
    let entries =
        walkdir::WalkDir::new(path).sort_by_file_name().into_iter().flatten().filter(|it| it.path().is_file());
    let name = |file: &std::path::Path| file.strip_prefix(path.parent().unwrap()).unwrap().to_str().unwrap().to_owned();
    entries.map(|entry| (name(entry.path()), std::fs::read(entry.path()).unwrap())).collect()
}
