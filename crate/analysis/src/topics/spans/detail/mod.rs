//! One row of a table of spans, and one span of it.

mod group;
mod instance;
mod linked;

use tracedrop_report::{Block, Query};
use tracedrop_trace::{Span, SpanId};

use crate::blocks::{DETAIL, GROUP, SLOWEST, SPAN, TABLE_ID};
use crate::derived::{GroupStats, SpanTableSpec};
use crate::grouping::Grouping;
use crate::topic::SectionSpec;
use crate::wording::quoted;
use crate::{Analyzer, Context};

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
        number => number.parse().ok().filter(|&index| index < context.trace.spans.len()).map(SpanId::new),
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
        let (id, name) = (context.query.choice(TABLE_ID)?, context.query.choice(GROUP)?);
        let spec = context.analyzer.span_tables.iter().find(|spec| spec.id == id)?;
        let rows = spec.rows(context);
        let (index, _, &stats) = rows.iter().find(|(_, group, _)| *group.name == *name)?;
        Some(Row { context, spec, grouping: rows.grouping, index, stats })
    }

    fn name(&self) -> &'a str {
        &self.grouping.groups[self.index].name
    }

    /// The row's spans that overlap the range.
    fn spans(&self) -> impl Iterator<Item = (SpanId, &'a Span)> {
        let Context { trace, range, .. } = self.context;
        self.spec.tracks(trace).flat_map(move |track| {
            let groups = self.grouping.on(track);
            trace
                .spans
                .around(track, range)
                .filter(move |&(id, span)| groups.index(id, span) == self.index && range.clip(span.range()).is_some())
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
        (None, None) => blocks.push(Block::note("Click a name in a table of spans to open it here.")),
    }
    blocks
}
