//! The controls and tables that several sections on sampled profiles share.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Choice, Column, Control, Link, Table, Unit, cells};
use tracedrop_trace::{MeasureKind, MeasureUnit, Nanos, Ordered, SpanId, TimeRange, Track};

use crate::Context;
use crate::derived::samples::{MeasureSpec, Picked, Selection};
use crate::wording::quoted;

pub const SECTION_ID: &str = "profile";
pub const MEASURE: &str = "profile.measure";
pub const THREAD: &str = "profile.thread";
pub const FUNCTION: &str = "profile.function";
/// The figures of the chosen function.
pub const FUNCTION_FIGURES: &str = "profile.chosen";

pub fn measure_control(context: Context<'_>) -> (Control, MeasureSpec) {
    let (all, name) = (MeasureSpec::all(context), |it: &MeasureSpec| &context.trace.names[it.name]);
    let options = all.iter().map(|it| Choice::new(name(it), name(it))).collect();
    let control = Control::one(MEASURE, "Measure", options, context.query);
    let chosen = *all.iter().find(|it| name(it) == control.value()).unwrap_or(&all[0]);
    (control, chosen)
}

/// A measure's name without the modifiers that perf adds to an event, such as `:ppp`.
pub fn event_of(measure: &str) -> String {
    measure
        .split_once(':')
        .filter(|it| it.1.bytes().all(|letter| b"pPH".contains(&letter)))
        .map_or(measure, |it| it.0)
        .to_owned()
}

/// The samples that the user has chosen, and the controls to choose them.
pub fn chosen(context: Context<'_>) -> (Selection<'_>, Vec<Block>) {
    let (measure_control, measure) = measure_control(context);
    let (all, mut blocks) = (Selection::new(context, measure), vec![measure_control.into()]);
    let threads = weights_by(&all, &|picked| thread_name(context, picked));
    let wanted = context.query.chosen(THREAD).unwrap_or_default();
    if threads.len() > 1 || !wanted.is_empty() {
        let options =
            threads.iter().map(|(name, weight)| Choice { hint: all.format(*weight), ..Choice::new(name, name) });
        blocks.push(Control::several(THREAD, "Threads", options, wanted, context.query).into());
    }
    if wanted.is_empty() {
        return (all, blocks);
    }
    (all.only(&|picked| thread_name(context, picked).is_some_and(|name| wanted.contains(&name))), blocks)
}

pub fn thread_name(context: Context<'_>, picked: &Picked<'_>) -> Option<String> {
    match [picked.tag.thread, picked.tag.tid].map(|name| &context.trace.names[name]) {
        ["", ""] => None,
        ["", tid] => Some(format!("Thread {tid}")),
        [name, ""] => Some(name.to_owned()),
        [name, tid] => Some(format!("{name} ({tid})")),
    }
}

/// The weight for each name that `name` gives to a tag, the largest first.
pub fn weights_by(samples: &Selection<'_>, name: &dyn Fn(&Picked<'_>) -> Option<String>) -> Vec<(String, i128)> {
    let mut by_tag = FxHashMap::default();
    samples.stacks.iter().for_each(|it| by_tag.entry(it.tag).or_insert((it, 0)).1 += it.weight);
    let mut by_name = FxHashMap::<String, i128>::default();
    for (example, weight) in by_tag.into_values() {
        if let Some(name) = name(example) {
            *by_name.entry(name).or_default() += weight;
        }
    }
    by_name.into_iter().ordered_by(|a, b| b.1.cmp(&a.1).then(a.0.cmp(&b.0))).collect()
}

/// What a measure's weights are, as in "60% of the CPU time".
pub fn noun(context: Context<'_>, measure: MeasureSpec) -> String {
    let noun = match (measure.kind, measure.unit) {
        (MeasureKind::Events, _) | (MeasureKind::Resting, MeasureUnit::Nanoseconds) => {
            &context.trace.names[measure.name]
        }
        (MeasureKind::Cpu, MeasureUnit::Nanoseconds) => "CPU time",
        (MeasureKind::Blocked | MeasureKind::Io, MeasureUnit::Nanoseconds) => "waiting time",
        (MeasureKind::Blocked | MeasureKind::Io, _) => "waits",
        (MeasureKind::Allocated, MeasureUnit::Count) => "allocated objects",
        (MeasureKind::Allocated, _) => "allocated memory",
        (MeasureKind::InUse, MeasureUnit::Count) => "objects in use",
        (MeasureKind::InUse, _) => "memory in use",
        (MeasureKind::Threads, _) if &context.trace.names[measure.name] == "goroutine" => "goroutines",
        (MeasureKind::Threads, _) => "threads",
        (_, MeasureUnit::Nanoseconds) => "time",
        (_, MeasureUnit::Bytes) => "bytes",
        (_, MeasureUnit::Count) if !counts_samples(context, measure) => {
            if context.trace.names[measure.name].contains("cycles") { "cycles" } else { "events" }
        }
        (_, MeasureUnit::Count) => "samples",
        (_, MeasureUnit::Unknown) => "weight",
    };
    noun.to_owned()
}

/// The time between two samples, for a measure that only counts them. Java Flight Recorder states it.
pub fn sampling_period(context: Context<'_>, measure: MeasureSpec) -> Option<Nanos> {
    let (trace, table) = (context.trace, context.trace.samples.first().filter(|_| measure.unit == MeasureUnit::Count)?);
    let period = trace.sources[table.source.index()].fact(&format!("period.{}", &trace.names[measure.name]))?;
    tracedrop_report::parse_time(period).ok().filter(|&period| period > 0).map(Nanos)
}

/// Samples with periods count events, unless every period is 1.
fn counts_samples(context: Context<'_>, measure: MeasureSpec) -> bool {
    let own = context.trace.samples.iter().flat_map(|table| &table.measures).filter(|it| measure.covers(it));
    own.filter(|it| it.has_periods).flat_map(|it| &it.stacks).all(|stack| stack.weight == stack.count.into())
}

/// A column of functions, each of which opens its callers and callees.
pub fn function_column(title: &str) -> Column {
    Column::text("function", title).linked(Link::to(SECTION_ID, FUNCTION_FIGURES), FUNCTION, &["function"])
}

pub fn share(weight: i128, whole: i128) -> Option<f64> {
    (whole != 0).then(|| weight as f64 / whole as f64)
}

/// Every function with its self weight and its total.
pub fn functions_table(id: &str, title: &str, samples: &Selection<'_>) -> Table {
    let (unit, whole) = (samples.measure.scale().unit, samples.weight());
    let columns = vec![
        function_column("Function"),
        Column::new("self", "Self", unit).help("The weight of the stacks that end in the function."),
        Column::new("self_share", "Self share", Unit::Share),
        Column::new("total", "Total", unit)
            .help("The weight of the stacks that hold the function. A recursive stack counts once."),
        Column::new("total_share", "Total share", Unit::Share),
    ];
    let functions =
        samples.by_function().into_iter().enumerate().filter(|(_, it)| it.total != 0 || it.self_weight != 0);
    let functions = functions.ordered_by_key(|&(function, it)| (Reverse(it.self_weight), samples.name(function)));
    let rows = functions.map(|(function, it)| {
        let (own, total) = (it.self_weight, it.total);
        cells![samples.name(function), samples.cell(own), share(own, whole), samples.cell(total), share(total, whole)]
    });
    let sort = Some(tracedrop_report::Sort { column: "self".to_owned(), descending: true });
    Table { sort, ..Table::new(id, title, columns).with_rows(rows) }
}

/// A sentence on the function that holds most of the memory in a heap profile, after a space.
pub fn holder_sentence(context: Context<'_>) -> Option<String> {
    let is_heap = |it: &MeasureSpec| (it.kind, it.unit) == (MeasureKind::InUse, MeasureUnit::Bytes);
    let heap = Selection::new(context, MeasureSpec::all(context).into_iter().find(is_heap)?);
    let (function, weight) = heap.main_owner()?;
    let (name, [own, all]) = (quoted(heap.name(function)), [weight, heap.weight()].map(|it| heap.format(it)));
    Some(format!(" In the heap profile, {name} holds {own} of {all}."))
}

/// The samples of one thread in a range, if all samples have times.
pub fn on_thread<'a>(context: Context<'a>, track: &Track, range: TimeRange) -> Option<Selection<'a>> {
    let (trace, measure) = (context.trace, *MeasureSpec::all(context).first()?);
    let is_timed =
        trace.samples.iter().flat_map(|it| &it.measures).all(|it| !measure.covers(it) || !it.timed.is_empty());
    is_timed.then(|| {
        Selection::new(context.within(range), measure).only(&|it| {
            let is_same_file = trace.sources[it.source.index()].group == trace.sources[track.source.index()].group;
            is_same_file && (it.tag.pid, it.tag.tid) == (track.key.pid, track.key.tid)
        })
    })
}

/// The functions that were sampled on a span's thread while the span ran.
pub fn inside_span(context: Context<'_>, span: SpanId) -> Option<Block> {
    let samples = on_thread(context, context.trace.track_of(span), context.trace.spans.get(span).range())?;
    let description =
        format!("From {} on this thread during the span.", tracedrop_report::counted(samples.count()?, "sample"));
    Some(functions_table("detail.samples", "Sampled functions", &samples).described(description).into())
}
