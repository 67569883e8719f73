//! One row of a table of spans, and one span of it.

mod group;
mod instance;
mod linked;

use tracedrop_report::{Block, Pick, Query};
use tracedrop_trace::{Span, SpanId};

use crate::blocks::{DETAIL, GROUP, SLOWEST, SPAN, TABLE_ID};
use crate::derived::{GroupStats, SpanTableSpec};
use crate::grouping::Grouping;
use crate::topic::SectionSpec;
use crate::wording::quoted;
use crate::{Analyzer, Context};
pub use instance::{arguments, beside_timeline};

/// The control that names the open row by the number of one of its spans, since a link may hold no name.
const ROW_OF: &str = "detail.row_of";

pub const SECTION: SectionSpec =
    SectionSpec { is_on_request: true, ..SectionSpec::new(DETAIL, "Detail", Analyzer::has_spans, blocks) };

/// Whether the query has opened a row.
pub fn has_detail(query: &Query) -> bool {
    query.choice(TABLE_ID).is_some_and(|table| !table.is_empty())
}

/// The span that the query has opened.
fn chosen_span(context: Context<'_>) -> Option<SpanId> {
    match context.query.choice(SPAN)? {
        SLOWEST => Row::chosen(context).map(|row| row.stats.slowest),
        point if let Some((start, duration)) = Pick::point(point) => {
            let alike = Row::chosen(context)?.spans().filter(|(_, span)| span.duration.0 as f64 == duration);
            alike.min_by_key(|(_, span)| span.start.0.abs_diff(start as i64)).map(|(id, _)| id)
        }
        number => number.parse().ok().filter(|&index| index < context.trace.spans.len()).map(SpanId::new),
    }
}

impl Context<'_> {
    /// The open span and the open row by their numbers. These hold no name, and mean the same in every range.
    pub fn detail_by_numbers(self) -> Vec<(&'static str, String)> {
        let row_of = Row::chosen(self).map(|row| (ROW_OF, row.stats.slowest));
        let numbers = chosen_span(self).map(|span| (SPAN, span)).into_iter().chain(row_of);
        numbers.map(|(control, span)| (control, span.index().to_string())).collect()
    }
}

struct Row<'a> {
    context: Context<'a>,
    spec: &'a SpanTableSpec,
    grouping: &'a Grouping,
    index: usize,
    stats: GroupStats,
}

impl<'a> Row<'a> {
    fn chosen(context: Context<'a>) -> Option<Row<'a>> {
        let (id, trace) = (context.query.choice(TABLE_ID)?, context.trace);
        let spec = context.analyzer.span_tables.iter().find(|spec| spec.id == id)?;
        let name = context.query.choice(GROUP).or_else(|| {
            let member =
                SpanId::new(context.query.choice(ROW_OF)?.parse().ok().filter(|&row| row < trace.spans.len())?);
            let grouping = spec.grouping(context);
            Some(&*grouping.groups[grouping.on(trace.track_of(member)).index(member, trace.spans.get(member))].name)
        });
        let rows = name.filter(|name| !name.is_empty()).map(|_| spec.rows(context))?;
        let (index, _, &stats) = rows.iter().find(|(_, group, _)| Some(&*group.name) == name)?;
        Some(Row { context, spec, grouping: rows.grouping, index, stats })
    }

    fn name(&self) -> &'a str {
        &self.grouping.groups[self.index].name
    }

    /// The row's spans that overlap the range.
    fn spans(&self) -> impl Iterator<Item = (SpanId, &'a Span)> + use<'a> {
        let Row { context: Context { trace, range, .. }, spec, grouping, index, .. } = *self;
        spec.tracks(trace).flat_map(move |track| {
            let groups = grouping.on(track);
            trace
                .spans
                .around(track, range)
                .filter(move |&(id, span)| groups.index(id, span) == index && range.clip(span.range()).is_some())
        })
    }
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let mut blocks = chosen_span(context).map_or_else(Vec::new, |span| instance::blocks(context, span));
    match (Row::chosen(context), context.query.choice(GROUP)) {
        (None, Some("")) => {}
        (Some(row), _) => blocks.extend(group::blocks(&row)),
        (None, Some(name)) => {
            blocks.push(Block::note(format!("No row {} is in this range and grouping.", quoted(name))))
        }
        (None, None) if !blocks.is_empty() => {}
        (None, None) => blocks.push(Block::note("Click a name in a table of spans to open it here.")),
    }
    blocks
}
