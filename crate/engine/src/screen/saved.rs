//! The sections of a saved report, without whatever would need its trace.

use std::borrow::Cow;

use tracedrop_report::view::{Tab, View};
use tracedrop_report::{Block, Finding, Link, Query, Report, Section};

use super::{Request, Subject};

impl Subject for Report {
    fn tabs(&mut self, _: &Query) -> Vec<Tab> {
        self.sections.iter().map(|section| Tab::new(&section.id, &section.title, &self.source)).collect()
    }

    fn section(&mut self, id: &str, _: &Query) -> Option<Section> {
        let Section { id, title, blocks } = self.sections.iter().find(|section| section.id == id)?.clone();
        let choices =
            blocks.iter().filter_map(|block| if let Block::Control(it) = block { it.in_words() } else { None });
        let choices = Some(choices.collect::<Vec<_>>().join(" · ")).filter(|text| !text.is_empty()).map(Block::note);
        Some(Section {
            id,
            title,
            blocks: choices.into_iter().chain(blocks.into_iter().filter_map(read_only)).collect(),
        })
    }

    fn surroundings(&mut self, _: Request<'_>) -> (View, Vec<String>) {
        let findings = self.findings.iter().map(|it| Finding { link: within(self, &it.link), ..it.clone() }).collect();
        let range_text = self.range.map(|range| range.describe());
        // The header cuts off its last facts, and the range and the filters matter more than the sources.
        let mut subtitles = self.subtitles();
        subtitles.rotate_left(1 + usize::from(self.baseline.is_some()));
        let facts = ["Saved report, read-only".to_owned()].into_iter().chain(subtitles).collect();
        (View { is_saved: true, name: self.title(), facts, findings, range_text, ..View::default() }, self.subtitles())
    }

    fn report(&mut self, _: &Query, _: &str) -> Cow<'_, Report> {
        Cow::Borrowed(self)
    }
}

fn read_only(block: Block) -> Option<Block> {
    match block {
        Block::Control(_) => None,
        Block::Note(note) => note.link.is_none().then_some(Block::Note(note)),
        Block::Chart(mut chart) => {
            chart.x.is_trace_time = false;
            chart.pick = None;
            chart.hint.clear();
            chart.lanes.iter_mut().flat_map(|lane| &mut lane.bars).for_each(|bar| bar.link = None);
            Some(chart.into())
        }
        Block::Table(_) | Block::Text(_) => Some(block),
    }
}

/// A link to a row's detail leads to that row instead.
fn within(report: &Report, link: &Link) -> Link {
    let choice = |control| link.choices.get(control)?.first();
    let to_row = choice("detail.table").and_then(|id| {
        let section = report.sections.iter().find(|section| section.tables().any(|table| table.id == *id))?;
        Some(Link { filter: choice("detail.row").cloned(), ..Link::to(&section.id, id) })
    });
    to_row.unwrap_or_else(|| Link { range: None, choices: Default::default(), ..link.clone() })
}
