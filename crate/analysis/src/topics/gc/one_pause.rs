//! One pause beside a typical one of its kind. The worst is open at first.

use std::cmp::Reverse;

use itertools::Itertools;
use tracedrop_report::{Block, Choice, Column, Control, Link, Pick, Table, Unit, cells};
use tracedrop_trace::{GcPhase, Nanos};

use super::joins::gc_column;
use super::phases::PhaseTree;
use super::scope::{Located, RUN, Scope};
use super::{SECTION, log_times};
use crate::Context;
use crate::derived::{CpuUse, GcTotals};
use crate::wording::{percent, precise_time, quoted, time};

pub const PAUSE: &str = "gc.pause";
const LISTED_PAUSES: usize = 20;
/// Any busy machine keeps a shorter pause off the CPU now and then.
const MIN_STARVED: Nanos = Nanos(100_000_000);
/// A shorter phase does not explain its pause.
const MIN_PHASE_SHARE: f64 = 0.25;

/// Opens a pause, and its run. The control gets a point of the chart of pauses, or else a collection's number. That
/// number follows its run's if there are several runs, and the pause's start may follow it.
pub fn link() -> (Link, &'static str) {
    (Link::to(SECTION.id, PAUSE).choosing(RUN, ""), PAUSE)
}

pub fn key(scope: &Scope<'_>, pause: Located) -> String {
    match scope.context.trace.gc.len() {
        1 => pause.event.number.to_string(),
        _ => format!("{}/{}", pause.run + 1, pause.event.number),
    }
}

/// Such as `GC 61, Pause Full (System.gc())`.
fn title(scope: &Scope<'_>, pause: Located) -> String {
    let (name, cause) = (scope.text(pause.event.label.name), scope.text(pause.event.label.cause));
    let cause = if cause.is_empty() || name.ends_with(')') { String::new() } else { format!(" ({cause})") };
    let run = if scope.context.trace.gc.len() > 1 { format!(" of run {}", pause.run + 1) } else { String::new() };
    format!("GC {}{run}, {}", pause.event.number, tracedrop_report::shortened(&format!("{name}{cause}"), 100))
}

/// The sentences on the longest pause, after a space. They are empty if there is no pause.
pub fn worst_sentence(scope: &Scope<'_>, totals: &GcTotals) -> String {
    let Some(pause) = totals.worst.and_then(|worst| scope.event_at(worst)) else { return String::new() };
    let (run, length) = (scope.run(pause.run), pause.event.duration);
    let mut text = format!(" The longest pause takes {}: {}", precise_time(length), title(scope, pause));
    if let Some(when) = log_times::phrase(run, &pause.event) {
        text += &format!(", {when}");
    }
    text += ".";
    let phase = outermost(scope, &phases_of(scope, pause)).into_iter().max_by_key(|phase| phase.elapsed());
    if let Some(cpu) =
        CpuUse::default().add(&pause.event, run.runtime).filter(|cpu| cpu.is_mostly_off_cpu() && length >= MIN_STARVED)
    {
        text += &format!(" That pause used only {} of CPU time.", time(Nanos(cpu.on_cpu as i64)));
    } else if let Some(phase) = phase.filter(|it| it.elapsed().0 as f64 >= length.0 as f64 * MIN_PHASE_SHARE) {
        text += &format!(
            " Its phase {} takes {}.",
            quoted(GcPhase::name_in(scope.text(phase.path))),
            time(phase.elapsed())
        );
    }
    text
}

fn longest(pauses: impl Iterator<Item = Located>) -> Option<Located> {
    pauses.min_by_key(|pause| Reverse(pause.event.duration))
}

/// The run of the pause that the query names by its number.
pub fn asked_run(context: Context<'_>) -> Option<usize> {
    let run = context.query.choice(PAUSE)?.split_once('/')?.0.parse::<usize>().ok()?.checked_sub(1)?;
    (run < context.trace.gc.len()).then_some(run)
}

/// The pause that the query names, if it is in one of the scope's runs.
fn asked_for<'a>(scope: &Scope<'a>) -> Option<Located> {
    let key = scope.context.query.choice(PAUSE)?;
    if let Some((start, duration)) = Pick::point(key) {
        let alike = scope.pauses().filter(|pause| pause.event.duration.0 as f64 == duration);
        return alike.min_by_key(|pause| pause.event.start.0.abs_diff(start as i64));
    }
    let numbers: Vec<i64> = key.split('/').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let (run, number) = if let [number] = numbers[..] { (1, number) } else { (numbers[0], numbers[1]) };
    let is_named = |it: &Located| (it.run as i64 + 1, i64::from(it.event.number)) == (run, number);
    longest(scope.pauses().filter(is_named).filter(|it| numbers.get(2).is_none_or(|&start| start == it.event.start.0)))
}

/// The median of the other pauses of its kind.
fn typical<'a>(scope: &Scope<'a>, pause: Located) -> Option<Located> {
    let kind = |pause: &Located| (pause.event.label.kind, pause.event.label.mode);
    let others = scope.pauses().filter(|other| kind(other) == kind(&pause) && !other.is(&pause));
    let mut others: Vec<_> = others.map(|other| (other.event.duration, other.run as u32, other.index as u32)).collect();
    let middle = others.len().checked_sub(1)? / 2;
    let (_, &mut (_, run, index), _) = others.select_nth_unstable(middle);
    scope.event_at((run as usize, index as usize))
}

pub fn blocks(scope: &Scope<'_>) -> Vec<Block> {
    let listed: Vec<_> =
        scope.pauses().k_smallest_by_key(LISTED_PAUSES, |it| (Reverse(it.event.duration), it.run, it.index)).collect();
    let Some(&worst) = listed.first() else { return Vec::new() };
    let asked = asked_for(scope);
    let pause = asked.unwrap_or(worst);
    let option = |&it: &Located| {
        let asked = scope.context.query.choice(PAUSE).filter(|_| asked.is_some() && it.is(&pause));
        Choice::new(
            asked.map_or_else(|| key(scope, it), str::to_owned),
            format!("{}: {}", time(it.event.duration), title(scope, it)),
        )
    };
    let options = listed.iter().chain([&pause]).map(option).unique_by(|option| option.value.clone()).collect();
    let typical = typical(scope, pause);
    let role = if pause.is(&worst) { "Worst" } else { "Chosen" };

    let mut blocks = vec![Control::one(PAUSE, "Pause", options, scope.context.query).into()];
    blocks.push(side_by_side(scope, (role, pause), typical).into());
    blocks.extend(off_cpu(scope, pause).map(|text| Block::warning(format!("This pause {text}"))));
    blocks.push(match phase_table(scope, (role, pause), typical) {
        Some(table) => table.into(),
        None => Block::note(format!(
            "This pause has no phases in the log. {}",
            scope.run(pause.run).runtime.to_record_phases
        )),
    });
    blocks.extend(super::marks::by_heap(scope.run(pause.run), pause.event.number).map(Block::from));
    blocks
}

/// The rest of a sentence about a pause that was mostly spent off the CPU.
fn off_cpu(scope: &Scope<'_>, pause: Located) -> Option<String> {
    let runtime = scope.run(pause.run).runtime;
    let cpu = CpuUse::default().add(&pause.event, runtime).copied().filter(|cpu| cpu.is_mostly_off_cpu())?;
    Some(format!(
        "was mostly spent off the CPU: it used {} of {} ({}), counting the {}. Look for a busy machine, a CPU limit, swapping or slow I/O.",
        time(Nanos(cpu.on_cpu as i64)),
        precise_time(pause.event.duration),
        percent(cpu.on_cpu as f64 / cpu.elapsed as f64),
        runtime.cpu_meaning,
    ))
}

fn side_by_side(scope: &Scope<'_>, (role, pause): (&str, Located), typical: Option<Located>) -> Table {
    let has_joins = scope.run(pause.run).joins.as_ref().is_some_and(|log| log.join_events > 0);
    let columns = vec![
        Column::text("role", "Pause"),
        if has_joins {
            gc_column("number").help("Click the number to see what each heap did.")
        } else {
            Column::new("number", "GC", Unit::Id)
        },
        Column::text("kind", "Kind"),
        Column::text("cause", "Cause"),
        Column::time("start", "Start"),
        Column::time("pause", "Length"),
        scope.cpu_column("cpu", "CPU"),
        Column::new("heap_before", "Heap before", Unit::Bytes),
        Column::new("heap_after", "After", Unit::Bytes),
    ];
    let row = |(role, Located { run, event, inside, .. }): (&str, Located)| {
        let of_collection = scope.run(run).events.iter().filter(|other| other.number == event.number);
        let heap = [event].into_iter().chain(of_collection).map(|it| it.heap).find(|heap| heap.after.get().is_some());
        let (heap, start) = (heap.unwrap_or_default(), inside.map(|_| event.start.0));
        let [kind, cause] = [event.label.kind, event.label.cause].map(|name| scope.text(name));
        let [uptime, wall_clock] = log_times::cells(scope.run(run), &event);
        cells![
            role,
            event.number,
            kind,
            cause,
            start,
            event.duration.0,
            event.cpu.get(),
            heap.before.get(),
            heap.after.get(),
            uptime,
            wall_clock
        ]
    };
    let description = match typical {
        Some(_) => "The typical pause is the median of the other pauses of its kind.",
        None => "It is the only pause of its kind, so there is no typical one to set beside it.",
    };
    Table::new(
        "gc.compared",
        &format!("The {} pause", role.to_lowercase()),
        [columns, log_times::columns().into()].concat(),
    )
    .described(description)
    .with_rows([(role, pause)].into_iter().chain(typical.map(|typical| ("Typical", typical))).map(row))
    .hiding_unrecorded(&["start", "cpu", "heap_before", "heap_after"])
    .hiding_unrecorded(&log_times::COLUMN_IDS)
}

fn phases_of(scope: &Scope<'_>, pause: Located) -> Vec<GcPhase> {
    scope.run(pause.run).phases.iter().filter(|phase| phase.event == Some(pause.index as u32)).collect()
}

/// The phases that no other of the pause holds.
fn outermost(scope: &Scope<'_>, phases: &[GcPhase]) -> Vec<GcPhase> {
    let depth = |phase: &GcPhase| scope.text(phase.path).matches(GcPhase::SEPARATOR).count();
    phases.iter().copied().min_set_by_key(depth)
}

fn phase_table(scope: &Scope<'_>, (role, pause): (&str, Located), typical: Option<Located>) -> Option<Table> {
    let sides = [Some(pause), typical].map(|side| side.map(|pause| (pause, phases_of(scope, pause))));
    sides[0].as_ref()?.1.first()?;
    let mut tree = PhaseTree::<[Option<i128>; 2]>::default();
    let mut unaccounted = [None; 2];
    for (side, (pause, phases)) in sides.iter().enumerate().filter_map(|(side, it)| Some((side, it.as_ref()?))) {
        let elapsed = |phase: &GcPhase| i128::from(phase.elapsed().0);
        phases.iter().for_each(|phase| *tree.entry(phase.path)[side].get_or_insert(0) += elapsed(phase));
        // Phases are rounded, so they can sum to a little more than their pause.
        let accounted: i128 = outermost(scope, phases).iter().map(elapsed).sum();
        unaccounted[side] = Some((i128::from(pause.event.duration.0) - accounted).max(0));
    }
    let row = |name: &str, depth: usize, [own, usual]: [Option<i128>; 2]| {
        let share = own.map(|own| own as f64 / pause.event.duration.0 as f64);
        cells![name, depth, own, share, usual, own.zip(usual).map(|(own, usual)| own - usual)]
    };
    let rows = tree.nested(scope).into_iter().map(|(path, depth, times)| row(GcPhase::name_in(path), depth, times));
    let columns = vec![
        Column::text("name", "Phase"),
        Column::depth(),
        Column::time("elapsed", role).help("Elapsed time."),
        Column::new("share", "Of the pause", Unit::Share),
        Column::time("typical", "Typical").help("Elapsed time in the typical pause."),
        Column::time("excess", "Difference"),
    ];
    let has_joins = scope.run(pause.run).joins.as_ref().is_some_and(|log| log.join_events > 0);
    let description = if has_joins { super::joins::OVERLAP } else { "Phases are nested as in the log." };
    let table = Table::new("gc.pause_phases", "Its phases", columns).described(description);
    Some(table.with_rows(rows.chain([row("In no phase", 0, unaccounted)])).hiding_unrecorded(&["typical", "excess"]))
}
