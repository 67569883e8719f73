//! What did the GPU do, and why was it idle?

mod rules;

use tracedrop_report::{Block, Chart, Column, Report, Table, Unit, cells};
use tracedrop_trace::{GpuCategory, NameId};

use crate::blocks::{Ranked, Ranking, ranked_bars};
use crate::derived::gpu::{Device, Gpus, KERNEL_GAP};
use crate::producers::pytorch::PYTORCH;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{id_cell, time};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { rankings, saved_rankings, chart, ..Topic::new(&[SECTION], rules::RULES) };

const SECTION: SectionSpec = SectionSpec::new("gpu", "GPU", applies, blocks);

const SUMMARY: &str = "gpu.summary";
const BY_OPERATOR: &str = "gpu.by_operator";

fn applies(analyzer: &Analyzer) -> bool {
    analyzer.has(&PYTORCH) && GpuCategory::of_labels(analyzer.trace()).into_iter().any(GpuCategory::is_activity)
}

/// Such as "Rank 2" or "GPU 0".
fn device_name(context: Context<'_>, gpus: &Gpus, device: &Device) -> String {
    let (source, id) = (&context.trace.sources[device.source.index()], &context.trace.names[device.id]);
    let rank = source.rank_or_name();
    match gpus.devices.iter().filter(|other| other.source == device.source).count() {
        count if count == gpus.devices.len() => format!("GPU {id}"),
        1 => rank,
        _ => format!("{rank}, GPU {id}"),
    }
}

fn operator_name(context: Context<'_>, operator: Option<NameId>) -> &str {
    operator.map_or("(no operator)", |name| &context.trace.names[name])
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let gpus = Gpus::of(context);
    if gpus.devices.is_empty() {
        return vec![Block::note("No GPU works in this range.")];
    }
    let operators = |id, title, level: usize| {
        let columns = vec![
            Column::text("name", "Operator"),
            Column::time("time", "GPU time"),
            Column::count("count", "Kernels and copies"),
        ];
        let rows = gpus.by_operator[level]
            .iter()
            .map(|&(name, time, count)| cells![operator_name(context, name), time, count]);
        Table::new(id, title, columns).with_rows(rows).ranked_by("time")
    };
    let tables = [
        summary(context, &gpus),
        operators(BY_OPERATOR, "GPU time by operator", 0)
            .described("Each kernel counts for the innermost operator that launched it."),
        operators("gpu.by_outer_operator", "GPU time by outermost operator", 1)
            .described("These are the operators that the model's code calls."),
        idle(context, &gpus),
    ];
    tables.map(Block::from).into()
}

fn summary(context: Context<'_>, gpus: &Gpus) -> Table {
    let columns = vec![
        Column::text("name", "Device"),
        Column::time("busy", "Busy").help("The time in which any of its streams works."),
        Column::time("idle", "Idle").help("The rest of the time from its first activity to its last."),
        Column::time("compute", "Compute"),
        Column::time("communication", "Communication")
            .help("The kernels of NCCL or RCCL, which include their waits for other ranks."),
        Column::time("overlap", "Overlap").help("The time with both compute and communication."),
        Column::time("memory", "Copies"),
        Column::time("waited", "Waited for others")
            .help("In each collective, its kernel's length less that of the shortest kernel."),
    ];
    let waits = gpus.waits_for_others();
    let rows = gpus.devices.iter().enumerate().map(|(position, it)| {
        let waited = waits.as_ref().map(|waits| waits[position]);
        cells![
            device_name(context, gpus, it),
            it.busy,
            it.idle(),
            it.compute,
            it.communication,
            it.overlap,
            it.memory,
            waited
        ]
    });
    Table::new(SUMMARY, "Devices", columns).with_rows(rows).without_unrecorded(&["waited"])
}

fn idle(context: Context<'_>, gpus: &Gpus) -> Table {
    let columns = vec![
        Column::text("name", "Device"),
        Column::new("stream", "Stream", Unit::Id),
        Column::time("compute", "Compute"),
        Column::time("host_wait", "Host was late")
            .help("The next kernel's launch began after the stream had fallen idle."),
        Column::time("kernel_wait", "Between kernels")
            .help(&format!("Other gaps under {}, which many small kernels cause.", time(KERNEL_GAP))),
        Column::time("other", "Other").help("The other gaps, which are mostly waits for another stream."),
    ];
    let rows = gpus.devices.iter().flat_map(|device| device.streams.iter().map(move |stream| (device, stream))).map(
        |(device, it)| {
            let id = id_cell(&context.trace.names[context.trace.track(it.track).key.tid]);
            cells![
                device_name(context, gpus, device),
                id,
                it.compute,
                it.gaps.host_late,
                it.gaps.between_kernels,
                it.gaps.other
            ]
        },
    );
    Table::new("gpu.idle", "Why each stream was idle", columns)
        .described("A stream that is seldom used only waits for the host, so read the stream with most compute.")
        .with_rows(rows)
        .ranked_by("compute")
}

fn chart(context: Context<'_>) -> Option<Chart> {
    let gpus = Gpus::of(context);
    let mean = |time: &dyn Fn(&Device) -> i64| {
        gpus.devices.iter().map(time).sum::<i64>() as f64 / gpus.devices.len().max(1) as f64
    };
    let rows = [
        ("Communication alone", mean(&Device::exposed)),
        ("Compute", mean(&|it| it.compute)),
        ("Only copies", mean(&|it| it.busy - it.compute - it.exposed())),
        ("Idle", mean(&Device::idle)),
    ];
    ranked_bars("A GPU's time", Unit::Ns, &rows.map(|(name, time)| (name.to_owned(), time)), 1)
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let gpus = Gpus::of(context);
    let rows =
        gpus.by_operator[0].iter().map(|&(name, time, count)| Ranked::new(operator_name(context, name), count, time));
    vec![operator_ranking(rows.collect())]
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    Vec::from_iter(Ranked::of_saved_column(report, BY_OPERATOR, "time").map(operator_ranking))
}

fn operator_ranking(rows: Vec<Ranked>) -> Ranking {
    Ranking::of_times(BY_OPERATOR, "GPU time by operator", "Operator", rows)
}
