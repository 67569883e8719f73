//! Where did the collector's time go?

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Cell, Choice, Column, Control, Table, cells};
use tracedrop_trace::{GcMode, GcPhase, NameId, Nanos, Ordered};

use super::scope::Scope;
use crate::Context;
use crate::stats::Quantiles;
use crate::topic::SectionSpec;

pub const SECTION: SectionSpec = SectionSpec::new("phases", "GC phases", super::applies, blocks);

/// A value for each path of phases, in the order in which they were met.
#[derive(Default)]
pub struct PhaseTree<T> {
    positions: FxHashMap<NameId, usize>,
    nodes: Vec<(NameId, T)>,
}

impl<T: Default> PhaseTree<T> {
    #[inline]
    pub fn entry(&mut self, path: NameId) -> &mut T {
        let position = *self.positions.entry(path).or_insert_with(|| {
            self.nodes.push((path, T::default()));
            self.nodes.len() - 1
        });
        &mut self.nodes[position].1
    }

    /// Each path with its depth, parents before their children. Only parents that are in the tree add depth.
    pub fn nested<'a>(self, scope: &Scope<'a>) -> Vec<(&'a str, usize, T)> {
        let known: FxHashMap<_, _> =
            self.nodes.iter().enumerate().map(|(at, (path, _))| (scope.text(*path), at)).collect();
        // The phases of a tree that was cut come first in the log, and last in the table.
        let order = |path: &str| {
            let above = path.match_indices(GcPhase::SEPARATOR).map(|(end, _)| known.get(&path[..end]).copied());
            (path.starts_with('('), above.flatten().chain([known[path]]).collect::<Vec<_>>())
        };
        let nodes = self.nodes.into_iter().map(|(path, value)| (order(scope.text(path)), scope.text(path), value));
        nodes.ordered_by(|a, b| a.0.cmp(&b.0)).map(|((_, order), path, value)| (path, order.len() - 1, value)).collect()
    }
}

#[derive(Default)]
struct Samples {
    elapsed: Vec<Nanos>,
    cpu: Vec<Nanos>,
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let scope = Scope::new(context);
    let mut tree = PhaseTree::<BTreeMap<Option<GcMode>, Samples>>::default();
    for &run in &scope.runs {
        scope.run(run).phases.iter().for_each(|phase| {
            let is_inside = match phase.event {
                Some(index) => scope.event_at((run, index as usize)).is_some(),
                None => context.range == context.trace.range(),
            };
            if is_inside {
                let samples = tree.entry(phase.path).entry(phase.mode).or_default();
                samples.elapsed.push(phase.elapsed());
                samples.cpu.extend(phase.cpu());
            }
        });
    }

    let (mut overall, mut by_mode, mut with_cpu) = (Vec::new(), BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (path, depth, modes) in tree.nested(&scope) {
        let mut all = Samples::default();
        for (mode, mut samples) in modes {
            if let Some(mode) = mode {
                by_mode.entry(mode).or_default().push([cells![mode.name()], row(path, depth, &mut samples)].concat());
            }
            all.elapsed.append(&mut samples.elapsed);
            all.cpu.append(&mut samples.cpu);
        }
        overall.push(row(path, depth, &mut all));
        with_cpu.extend(all.cpu.first().map(|_| GcPhase::name_in(path)));
    }

    let mut blocks = scope.controls();
    if scope.runs.iter().all(|&run| scope.run(run).phases.is_empty()) {
        blocks.push(Block::warning(format!(
            "This log has no phases. {}",
            scope.advice(|runtime| runtime.to_record_phases)
        )));
    } else if with_cpu.is_empty() {
        blocks.push(Block::note("These are elapsed times. This runtime logs no CPU time for a phase."));
    }
    let table = |id, title, columns: Vec<Column>, rows: Vec<Vec<Cell>>| {
        let cpu_columns = ["cpu_total", "cpu_mean", "cpu_median", "cpu_min", "cpu_max"];
        Table::new(id, title, columns).with_rows(rows).hiding_unrecorded(&cpu_columns)
    };
    let description = "Elapsed time, and CPU time where it says so. A phase's time holds that of the phases under it.";
    blocks.push(table("gc.phases", "Phases", columns(&scope), overall).described(description).into());
    let columns = [Column::text("mode", "Mode")]
        .into_iter()
        .chain(columns(&scope))
        .map(|it| if it.id == "total" { it.hidden() } else { it })
        .collect();
    if by_mode.len() > 1 {
        let modes = by_mode.keys().map(|mode| Choice::new(mode.name(), mode.name()));
        let mode = Control::one(
            "gc.mode",
            "Mode",
            [Choice::new("", "All modes")].into_iter().chain(modes).collect(),
            context.query,
        );
        by_mode.retain(|known, _| ["", known.name()].contains(&mode.value()));
        blocks.push(mode.into());
    }
    blocks.push(table("gc.phases_by_mode", "Phases by mode", columns, by_mode.into_values().concat()).into());
    if let Some(control) = markdown_control(context, with_cpu) {
        let output = markdown(&scope, &control.chosen);
        blocks.extend([control.into()].into_iter().chain(output));
    }
    blocks
}

fn markdown(scope: &Scope<'_>, phases: &[String]) -> Option<Block> {
    let trace = scope.context.trace;
    let runs = &trace.gc[*scope.runs.first()?..][..scope.runs.len()];
    let files = runs.iter().map(|run| &trace.sources[run.source.index()].name).dedup().join(", ");
    let output = scope.context.analyzer.host.as_ref()?.gc_phases(trace, runs, &files, phases);
    let title = "As Ark's script prints the whole log: CPU / elapsed, in milliseconds";
    Some(Block::output("gc.markdown", title, "gc-phases.md", &output))
}

/// Chooses the columns of the Markdown.
fn markdown_control(context: Context<'_>, names: Vec<&str>) -> Option<Control> {
    const ID: &str = "gc.markdown_phases";
    let first = [(*names.first()?).to_owned()];
    let options = names.into_iter().unique().map(|name| Choice::new(name, name));
    let control = Control::several(
        ID,
        "Phases for the Markdown",
        options,
        context.query.chosen(ID).unwrap_or(&first),
        context.query,
    );
    Some(Control { placeholder: "None".to_owned(), ..control })
}

fn columns(scope: &Scope<'_>) -> Vec<Column> {
    let figures = [("total", "Total"), ("mean", "Mean"), ("median", "Median"), ("min", "Min"), ("max", "Max")];
    let elapsed = figures.map(|(id, title)| Column::time(id, title).help("Elapsed, wall-clock time."));
    let cpu = figures.map(|(id, _)| scope.cpu_column(&format!("cpu_{id}"), &format!("CPU {id}")));
    let cpu = cpu.map(|column| if column.id == "cpu_total" { column.hidden() } else { column });
    let names = [
        Column::text("name", "Phase"),
        Column::depth(),
        Column::text("path", "Path").hidden(),
        Column::count("count", "Count"),
    ];
    names.into_iter().chain(elapsed).chain(cpu).collect()
}

fn row(path: &str, depth: usize, samples: &mut Samples) -> Vec<Cell> {
    let figures = |times: &mut [Nanos]| {
        let (total, count) = (times.iter().map(|time| i128::from(time.0)).sum::<i128>(), times.len() as i128);
        Quantiles::of(times).map_or(vec![Cell::Null; 5], |it| {
            cells![total, (total + count / 2) / count, it.median.0, it.min.0, it.max.0]
        })
    };
    let names = cells![GcPhase::name_in(path), depth, path.replace(GcPhase::SEPARATOR, " > "), samples.elapsed.len()];
    [names, figures(&mut samples.elapsed), figures(&mut samples.cpu)].concat()
}
