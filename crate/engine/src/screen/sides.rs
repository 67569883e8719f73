//! A comparison or a trend, followed by the sections of its last run.

use std::borrow::Cow;

use tracedrop_analysis::compare::{SECTION, TREND};
use tracedrop_analysis::{GROUP_BY, KEEP, LEAVE_OUT};
use tracedrop_report::view::{Tab, View};
use tracedrop_report::{Block, Choice, Control, Link, Query, Report, Section};

use super::trace::OneTrace;
use super::{Request, Subject};
use crate::runs::{PURPOSE, READING, Reading, Side, compare_sides, trend_of};

/// `second` if the side that was opened second is the baseline.
const BASELINE: &str = "compare.baseline";
/// The controls that change what a summary keeps of a run.
const SUMMARISING: [&str; 5] = [GROUP_BY, KEEP, LEAVE_OUT, "spans.view", "profile.measure"];

pub struct Sides {
    /// The baseline comes first.
    sides: Vec<Side>,
    /// The trace of the last side, while the sections of that trace are open.
    explored: Option<OneTrace>,
    /// What the files were read with.
    read_with: Query,
    is_swapped: bool,
    /// The name, the facts, the findings and the subtitles of the latest comparison or trend.
    heading: (View, Vec<String>),
}

impl Sides {
    pub fn new(mut sides: Vec<Side>, read_with: Query) -> Sides {
        if let [first, second] = &mut sides[..]
            && first.name == second.name
        {
            first.name += " (opened first)";
            second.name += " (opened second)";
        }
        Sides { sides, explored: None, read_with, is_swapped: false, heading: Default::default() }
    }

    fn home(&self) -> (&'static str, &'static str) {
        if self.sides.len() == 1 { (TREND, "Trend") } else { (SECTION, "Comparison") }
    }

    /// Gives the last side its trace back.
    fn gather(&mut self) {
        if let Some((explored, last)) = self.explored.take().zip(self.sides.last_mut()) {
            last.engine = Some(explored.engine);
        }
    }

    fn explored(&mut self) -> Option<&mut OneTrace> {
        if let Some(engine) = self.sides.last_mut()?.engine.take() {
            self.explored = Some(OneTrace::new(engine, Vec::new()));
        }
        self.explored.as_mut()
    }

    fn follow_swap(&mut self, query: &Query) {
        if self.is_swapped != (query.choice(BASELINE) == Some("second")) {
            self.gather();
            self.sides.reverse();
            self.is_swapped = !self.is_swapped;
        }
    }

    fn whole_report(&mut self, query: &Query) -> Report {
        self.gather();
        match &mut self.sides[..] {
            [before, after] => compare_sides([before, after], query).0,
            sides => trend_of(&mut sides[0], query),
        }
    }

    fn home_section(&mut self, query: &Query) -> Option<Section> {
        let mut report = self.whole_report(query);
        let mut section = report.sections.pop()?;
        let mut blocks = Vec::new();
        let mut lines = if self.sides.len() == 2 { report.subtitles()[..2].to_vec() } else { Vec::new() };
        if let Some(engine) = self.sides.last().and_then(|side| side.engine.as_ref()) {
            lines.push(format!("The other sections describe “{}”.", engine.source().name));
        }
        blocks.extend(lines.into_iter().map(Block::note));
        if self.sides.len() == 2 {
            let of_other_run =
                ["detail.table", "timeline.span", "timeline.area", "timeline.threads", "timeline.pinned"];
            let swap = Link::default().choosing(BASELINE, if self.is_swapped { "first" } else { "second" });
            blocks.push(Block::action(
                "Swap the baseline",
                Link {
                    clears_range: true,
                    ..of_other_run.into_iter().fold(swap, |link, control| link.choosing(control, ""))
                },
            ));
        }
        if self.sides.len() == 2 && self.sides.iter().any(|side| side.is_folder) {
            let readings = [
                ("", "Decide from the content"),
                (Reading::Runs.value(), "Repeated runs"),
                (Reading::OneRun.value(), "The parts of one run"),
            ];
            blocks.push(
                Control::one(READING, "Read folders as", readings.map(|it| Choice::new(it.0, it.1)).into(), query)
                    .into(),
            );
        }
        section.blocks.splice(..0, blocks);
        let facts = if self.sides.len() == 2 { self.comparison_facts(&report) } else { report.source.facts() };
        let (name, subtitles) = (report.title(), report.subtitles());
        self.heading = (View { name, facts, findings: report.findings, ..View::default() }, subtitles);
        Some(section)
    }

    fn comparison_facts(&self, report: &Report) -> Vec<String> {
        let [before, after] =
            [report.baseline.as_ref(), Some(&report.source)].map(|it| it.and_then(|it| it.runs).unwrap_or(1));
        let runs = if before.max(after) > 1 {
            format!("{before} before and {after} after, as repeated runs")
        } else {
            "one run per side".to_owned()
        };
        vec![report.source.format_title.clone(), runs]
    }

    fn needs_reading(&self, query: &Query, section: &str) -> bool {
        let has_changed = |control: &&str| {
            query.choice(control).unwrap_or_default() != self.read_with.choice(control).unwrap_or_default()
        };
        let has_summaries = section == self.home().0 && self.sides.iter().any(|side| !side.runs.is_empty());
        let mut engines = self.sides.iter().filter_map(|side| side.engine.as_ref());
        [READING, PURPOSE].iter().any(has_changed)
            || (has_summaries && SUMMARISING.iter().any(has_changed))
            || engines.any(|engine| engine.needs_reading(query))
    }
}

impl Subject for Sides {
    fn tabs(&mut self, query: &Query) -> Vec<Tab> {
        self.follow_swap(query);
        let ((id, title), others) = (self.home(), self.explored().map(|trace| trace.tabs(query)));
        [Tab { id: id.to_owned(), title: title.to_owned(), badge: None, is_minor: false }]
            .into_iter()
            .chain(others.into_iter().flatten())
            .collect()
    }

    fn section(&mut self, id: &str, query: &Query) -> Option<Section> {
        if id == self.home().0 { self.home_section(query) } else { self.explored()?.section(id, query) }
    }

    fn aside(&mut self, id: &str, query: &Query) -> Vec<Block> {
        self.explored().map_or(Vec::new(), |trace| trace.aside(id, query))
    }

    fn surroundings(&mut self, request: Request<'_>) -> (View, Vec<String>) {
        let is_home = request.section == self.home().0;
        let of_trace = self.explored().filter(|_| !is_home).map(|trace| trace.surroundings(request));
        let (view, subtitles) = of_trace.unwrap_or_else(|| self.heading.clone());
        let own_needs = self.explored.as_ref().is_some_and(|trace| trace.engine.needs_reading(request.query));
        (View { needs_reading: own_needs || self.needs_reading(request.query, request.section), ..view }, subtitles)
    }

    fn report(&mut self, query: &Query, section: &str) -> Cow<'_, Report> {
        self.follow_swap(query);
        if ["", self.home().0].contains(&section) || self.explored().is_none() {
            return Cow::Owned(self.whole_report(query));
        }
        self.explored.as_mut().expect("it was just made").report(query, section)
    }
}
