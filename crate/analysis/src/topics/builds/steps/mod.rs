//! What holds up a build by ninja or cargo?

mod rules;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Axis, Bar, Block, Chart, Column, Lane, Mark, Report, Series, Table, Unit, cells, shortened};
use tracedrop_trace::{BuildStep, Nanos, Ordered, SourceId, Trace};

use crate::Context;
use crate::blocks::{Ranked, Ranking, losses};
use crate::derived::build_steps::{self, BuildSteps};
use crate::stats::Buckets;
use crate::topic::{SectionSpec, Topic};
use crate::wording::time;

pub const TOPIC: Topic = Topic {
    rankings,
    saved_rankings,
    chart: |context| BuildSteps::chosen(context).map(|build| chain_chart(context, &build)),
    key_figures: |context| BuildSteps::chosen(context).map(|build| totals(&build)),
    ..Topic::new(&[SECTION], rules::RULES)
};

const SECTION: SectionSpec = SectionSpec {
    overview,
    ..SectionSpec::new("build", "Build steps", |analyzer| !analyzer.trace().builds.is_empty(), blocks)
};

const STEPS: &str = "build.steps";
const CHAIN: &str = "build.chain";
const MAX_LANES: usize = 16;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let Some(build) = BuildSteps::chosen(context) else { return Vec::new() };
    let mut blocks = Vec::from_iter((context.trace.builds.len() > 1).then(|| build_steps::control(context).into()));
    blocks.extend(losses::beside_numbers(context.trace));
    blocks
        .extend((!context.is_whole()).then(|| Block::note("This section shows the whole build, whatever the range.")));
    blocks.extend([totals(&build).into(), chain_chart(context, &build).into()]);
    let folder =
        |step: &BuildStep| context.trace.name_of(step.label).rsplit_once(['/', '\\']).map_or("(top folder)", |it| it.0);
    let by_kind = groups(&build, "build.by_kind", "Kind", &|step| context.trace.category_of(step.label));
    let by_folder = build.build.is_inferred.then(|| groups(&build, "build.by_folder", "Folder", &folder));
    blocks.extend(
        [steps(context, &build), chain(context, &build), by_kind].into_iter().chain(by_folder).map(Block::from),
    );
    blocks
}

fn totals(build: &BuildSteps<'_>) -> Table {
    let jobs = if build.build.jobs.is_some() { "Job limit" } else { "Most at once" };
    let figures = vec![
        (Column::time("wall", "Wall time"), build.range.length().0.into()),
        (Column::time("work", "Work").help("The sum of the steps' lengths."), build.work.into()),
        (Column::count("steps", "Steps"), build.build.steps.len().into()),
        (Column::new("at_once", "Steps at once", Unit::Number), build.parallelism().into()),
        (Column::count("jobs", jobs), build.jobs().into()),
    ];
    Table::figures("build.totals", "Totals", figures)
}

fn weighted_column() -> Column {
    Column::time("weighted", "Weighted")
        .help("Each moment is shared equally among the steps that run then, so a step that runs alone weighs most.")
}

/// clang writes its trace beside the object, under the object's name with `.json` for its ending.
struct ClangTraces<'a>(FxHashMap<&'a str, Vec<(&'a str, SourceId)>>);

fn stem(path: &str) -> &str {
    let path = path.strip_suffix(".gz").unwrap_or(path);
    path.rsplit_once('.').map_or(path, |it| it.0)
}

impl<'a> ClangTraces<'a> {
    fn new(trace: &'a Trace) -> ClangTraces<'a> {
        let traces = trace.sources.iter().enumerate().filter(|(_, source)| source.fact("beginningOfTime").is_some());
        let mut by_file = FxHashMap::<_, Vec<_>>::default();
        for (position, source) in traces {
            let path = stem(&source.name);
            by_file.entry(path.rsplit('/').next().unwrap_or(path)).or_default().push((path, SourceId::new(position)));
        }
        ClangTraces(by_file)
    }

    /// A trace that was dropped without its folder goes to the only step with its file name.
    fn of(&self, output: &str, is_only_step: impl Fn(&str) -> bool) -> Option<SourceId> {
        let output = stem(output);
        let (file, named) = self.0.get_key_value(output.rsplit('/').next()?)?;
        let is_it =
            |path: &str| path.strip_suffix(output).is_some_and(|folder| folder.is_empty() || folder.ends_with('/'));
        named
            .iter()
            .find(|it| is_it(it.0))
            .or(named.first().filter(|_| named.len() == 1 && is_only_step(file)))
            .map(|it| it.1)
    }
}

/// For each step that has a trace of clang, the time of its front end and of its back end.
fn compiler_times(context: Context<'_>, build: &BuildSteps<'_>) -> Vec<Option<[i64; 2]>> {
    let (trace, traces) = (context.trace, ClangTraces::new(context.trace));
    let mut times = FxHashMap::<SourceId, [i64; 2]>::default();
    let ends = ["Frontend", "Backend"].map(|name| trace.names.find(name));
    // The files on disk are those of the last build.
    for track in trace.tracks.iter().filter(|_| !traces.0.is_empty() && !build.build.is_earlier) {
        for (_, span) in trace.spans.on(track) {
            if let Some(end) = ends.iter().position(|&name| name == Some(trace.labels[span.label].name)) {
                times.entry(track.source).or_default()[end] += span.duration.0;
            }
        }
    }
    let outputs = build.build.steps.iter().map(|step| trace.name_of(step.label));
    let namesakes = itertools::Itertools::counts_by(outputs.clone(), |output| stem(output).rsplit('/').next());
    outputs.map(|output| times.get(&traces.of(output, |file| namesakes[&Some(file)] == 1)?).copied()).collect()
}

fn steps(context: Context<'_>, build: &BuildSteps<'_>) -> Table {
    let columns = vec![
        Column::text("name", "Step"),
        weighted_column(),
        Column::time("duration", "Duration"),
        Column::time("start", "Start"),
        Column::text("on_chain", "On the chain"),
        Column::time("front_end", "clang's front end"),
        Column::time("back_end", "clang's back end"),
    ];
    let (on_chain, compiler): (FxHashSet<_>, _) =
        (build.chain.iter().map(|it| it.0).collect(), compiler_times(context, build));
    let rows = build.build.steps.iter().enumerate().map(|(position, BuildStep { label, range, .. })| {
        let ([front, back], start) =
            ([0, 1].map(|end| compiler[position].map(|it| it[end])), range.start - build.range.start);
        let chain = if on_chain.contains(&position) { "yes" } else { "no" };
        cells![context.trace.name_of(*label), build.weighted[position], range.length().0, start.0, chain, front, back]
    });
    Table::new(STEPS, "Steps", columns)
        .with_rows(rows)
        .ranked_by("weighted")
        .without_unrecorded(&["front_end", "back_end"])
}

fn chain(context: Context<'_>, build: &BuildSteps<'_>) -> Table {
    let columns = vec![
        Column::text("name", "Step"),
        Column::time("time", "On the path").help("A library of cargo is on the path only until its metadata is ready."),
        Column::time("wait", "Waited for a job slot"),
        Column::time("start", "Start"),
    ];
    let rows = build.chain.iter().map(|&(position, time, wait)| {
        let step = &build.build.steps[position];
        cells![context.trace.name_of(step.label), time.0, wait.0, (step.range.start - build.range.start).0]
    });
    let table = Table::new(CHAIN, "The chain that bounds the build", columns).with_rows(rows);
    if build.build.is_inferred {
        let caveat = "The log has no dependencies, so the chain is inferred. Each step follows the step that ended last \
                      before it, which was either its last input or the step that freed its job slot.";
        table.without(&["wait"]).described(caveat)
    } else {
        table.described("Each step gave the next step the last input that it lacked.")
    }
}

fn groups<'a>(build: &BuildSteps<'a>, id: &str, noun: &str, key: &dyn Fn(&BuildStep) -> &'a str) -> Table {
    let mut sums = rustc_hash::FxHashMap::<_, (u64, i128, i128)>::default();
    for (step, weighted) in build.build.steps.iter().zip(&build.weighted) {
        let sum = sums.entry(key(step)).or_default();
        *sum = (sum.0 + 1, sum.1 + weighted, sum.2 + i128::from(step.range.length().0));
    }
    let columns = vec![
        Column::text("name", noun),
        Column::count("count", "Steps"),
        weighted_column(),
        Column::time("total", "Total"),
    ];
    let rows = sums
        .into_iter()
        .ordered_by_key(|it| it.0)
        .map(|(name, (count, weighted, total))| cells![name, count, weighted, total]);
    Table::new(id, &format!("Steps by {}", noun.to_lowercase()), columns).with_rows(rows).ranked_by("weighted")
}

fn chain_chart(context: Context<'_>, build: &BuildSteps<'_>) -> Chart {
    let longest = build
        .chain
        .iter()
        .enumerate()
        .ordered_by_key(|(order, it)| std::cmp::Reverse((it.1 + it.2, *order)))
        .take(MAX_LANES);
    let since_start = |time: Nanos| (time - build.range.start).0 as f64;
    let lanes = longest.ordered_by_key(|it| it.0).map(|(_, &(position, own, wait))| {
        let BuildStep { label, range, .. } = build.build.steps[position];
        let (name, start) = (shortened(context.trace.name_of(label), 160), since_start(range.start));
        let bars = [
            Bar::new(start - wait.0 as f64, start, Some(1), "", format!("{name} waited {} for a job slot", time(wait))),
            Bar::new(start, since_start(range.end), None, "", format!("{name} ran for {}", time(range.length()))),
            Bar::new(
                start,
                start + own.0 as f64,
                Some(0),
                time(own),
                format!("{name} is on the path for {}", time(own)),
            ),
        ];
        Lane { name, bars: bars.into_iter().filter(|bar| bar.start < bar.end).collect(), ticks: Vec::new() }
    });
    let axis = Axis { unit: Unit::Ns, min: 0.0, max: since_start(build.range.end).max(1.0), is_trace_time: false };
    let chart = Chart {
        lanes: lanes.collect(),
        ..Chart::new("build.chain_chart", "The longest steps of the chain", axis, Unit::Number)
    };
    chart.described(
        "Blue is time on the critical path, orange is a wait for a job slot, and grey is work that nothing waits for.",
    )
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let build = BuildSteps::chosen(context).filter(|it| !it.build.is_earlier)?;
    let counts = build.at_once.iter().map(|&(time, count)| (time, count as f64)).collect_vec();
    let series =
        Series::new("Steps at once", Mark::Steps, 0, Buckets::new(context.range, context.pixels()).peaks(&counts));
    Some(Chart::new("overview", "Steps at once", context.time_axis(), Unit::Count).with_series([series]))
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    let steps = context.trace.builds.last().into_iter().flat_map(|build| &build.steps);
    vec![step_ranking(Ranked::sums(steps.map(|step| (context.trace.name_of(step.label), step.range.length()))))]
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    Vec::from_iter(Ranked::of_saved_column(report, STEPS, "duration").map(step_ranking))
}

fn step_ranking(rows: Vec<Ranked>) -> Ranking {
    Ranking::of_times(STEPS, "Steps", "Step", rows)
}
