//! What was the program waiting for?

mod links;
mod rules;

use std::sync::Arc;

use tracedrop_report::{Block, Choice, Control, Report};
use tracedrop_trace::{LinkKind, TrackKind};

use crate::blocks::path::{self, BY_NAME, OF, SECTION_ID, Subject};
use crate::blocks::{LATENCIES, Ranked, Ranking};
use crate::derived::build_steps::{self, BuildSteps};
use crate::derived::paths::{ByName, Part, Walk};
use crate::derived::requests;
use crate::topic::{SectionSpec, Topic};
use crate::wording::{quoted, sum, thread_label};
use crate::{Analyzer, Context};

pub const TOPIC: Topic = Topic { rankings, saved_rankings, ..Topic::new(&[SECTION], rules::RULES) };

const SECTION: SectionSpec = SectionSpec::new(SECTION_ID, "Critical path", applies, blocks);

const MAX_THREADS: usize = 200;
const CAUTION: &str = "Shortening a piece helps only until another path takes over.";

fn applies(analyzer: &Analyzer) -> bool {
    let trace = analyzer.trace();
    !(trace.links.is_empty() && trace.requests.all.is_empty() && trace.builds.is_empty())
}

/// The path that the section shows.
struct Shown {
    /// Such as `the build`.
    title: String,
    rows: ByName,
    /// How many paths the rows are the sum of.
    count: usize,
    /// The path itself, if it runs through the trace's own lanes.
    walk: Option<Arc<Walk>>,
    caveat: &'static str,
}

fn caveat(walk: &Walk) -> &'static str {
    let mut threads =
        walk.pieces.iter().filter_map(|it| if let Part::State(thread, _) = it.part { Some(thread) } else { None });
    if walk.inferred_links > 0 {
        " The path rests on links that were inferred from times."
    } else if !itertools::Itertools::all_equal(&mut threads) {
        " perf script and LTTng do not mark interrupts, so in their traces the path may lead to a thread that a timer only \
         interrupted."
    } else {
        ""
    }
}

impl Shown {
    fn of(context: Context<'_>, named: Option<Subject>) -> Option<Shown> {
        let (trace, groups) = (context.trace, requests::groups(context));
        if let Some(group) = requests::chosen(context, &groups).filter(|_| named.is_none()).map(|it| &groups[it]) {
            let (rows, count) = (group.study(context).path_by_name(trace), group.requests.len());
            let title = format!("{} of {}", tracedrop_report::counted(count as u64, "request"), quoted(&group.name));
            let caveat = " Which of a span's children held up the next child is inferred from their times.";
            return Some(Shown { title, rows, count, walk: None, caveat });
        }
        if let Some(BuildSteps { path, .. }) = BuildSteps::chosen(context).filter(|_| named.is_none()) {
            return Some(Shown {
                title: "the build".to_owned(),
                rows: path.by_name(trace),
                count: 1,
                walk: None,
                caveat: caveat(&path),
            });
        }
        let subject = named.or_else(|| Subject::usual(context))?;
        let walk = subject.walk(context);
        Some(Shown {
            title: subject.title(context),
            rows: walk.by_name(trace),
            count: 1,
            caveat: caveat(&walk),
            walk: Some(walk),
        })
    }
}

fn control(context: Context<'_>, named: Option<Subject>) -> Control {
    let trace = context.trace;
    let is_linked =
        trace.links.iter().any(|link| !matches!(link.kind, LinkKind::Child | LinkKind::Follows | LinkKind::Unblock));
    let threads = trace.tracks_of(TrackKind::Thread).filter(|_| is_linked);
    let sizes =
        threads.map(|(id, thread)| (id, trace.run_states.get(id.index()).map_or(0, Vec::len) + thread.spans.len()));
    let largest = itertools::Itertools::k_largest_by_key(sizes.filter(|it| it.1 > 0), MAX_THREADS, |it| it.1);
    let threads =
        largest.map(|(id, _)| Choice::new(path::thread_choice(context, id), thread_label(trace, trace.track(id))));
    let mut choices: Vec<_> = [Choice::new("", "The usual choice")].into_iter().chain(threads).collect();
    if let Some((subject, value)) =
        named.zip(context.query.choice(OF)).filter(|it| choices.iter().all(|known| known.value != it.1))
    {
        choices.push(Choice::new(value, subject.title(context)));
    }
    Control::one(OF, "Path of", choices, context.query)
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let (named, groups) = (Subject::named(context), requests::groups(context));
    let mut blocks = vec![control(context, named).into()];
    blocks.extend((named.is_none() && groups.len() > 1).then(|| requests::control(context, &groups).into()));
    blocks.extend((named.is_none() && context.trace.builds.len() > 1).then(|| build_steps::control(context).into()));
    if let Some(unknown) = context.query.choice(OF).filter(|choice| !choice.is_empty() && named.is_none()) {
        blocks.push(Block::warning(format!("The trace has no {}, so this is the usual path.", quoted(unknown))));
    }
    match Shown::of(context, named).filter(|shown| !shown.rows.is_empty()) {
        Some(Shown { title, rows, count, walk, caveat }) => {
            let length = sum(rows.iter().map(|row| row.1).sum());
            let description = format!(
                "The path of {title} takes {length}{}.{caveat} {CAUTION}",
                if count > 1 { " in all" } else { "" }
            );
            blocks.extend(walk.and_then(|walk| path::chart(context, &walk)).map(Block::from));
            blocks.push(path::table(BY_NAME, &rows, count).described(description).into());
        }
        None => blocks.push(Block::note("Choose a thread above, or open a span and ask for its critical path.")),
    }
    blocks.extend(links::tables(context).into_iter().map(Block::from));
    blocks
}

fn rankings(context: Context<'_>) -> Vec<Ranking> {
    // Two runs have their own threads, so a thread's path is not compared. They may differ in their numbers of requests.
    let Some(Shown { rows, count, .. }) = Shown::of(context, None).filter(|_| context.trace.wakeups.is_empty()) else {
        return Vec::new();
    };
    let rows = rows.into_iter().map(|(name, time)| Ranked::new(name, 1, time / count as i128));
    let groups = requests::groups(context);
    vec![path_ranking(rows.collect(), requests::chosen(context, &groups).map(|it| groups[it].name.clone()))]
}

fn saved_rankings(report: &Report) -> Vec<Ranking> {
    let rows = ["mean", "time"].into_iter().find_map(|column| Ranked::of_saved_column(report, BY_NAME, column));
    let main = || Some(Ranked::of_saved_column(report, LATENCIES, "median")?.into_iter().next()?.name);
    let endpoint = report.choice(requests::GROUP).map(str::to_owned).or_else(main);
    Vec::from_iter(rows.map(|rows| path_ranking(rows, endpoint)))
}

/// The endpoint is in the title of the names, so that the paths of two endpoints are not matched.
fn path_ranking(rows: Vec<Ranked>, endpoint: Option<String>) -> Ranking {
    let noun = endpoint.as_ref().map_or("Name".to_owned(), |name| format!("Span in {}", quoted(name)));
    let title = if endpoint.is_some() { "Critical path per request" } else { "Critical path" };
    Ranking { has_counts: false, ..Ranking::of_times(BY_NAME, title, &noun, rows) }
}
