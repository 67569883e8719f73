//! What caused a span, and what it caused.

use tracedrop_report::{Block, Column, Link, Table, Unit, cells};
use tracedrop_trace::{Anchor, SpanId};

use crate::Context;
use crate::blocks::path;

const MAX_LINKS: usize = 1000;

/// A click on the other end of a link follows `to_other`, and gives that span's number to `control`.
pub fn blocks(context: Context<'_>, span: SpanId, to_other: Link, control: &str) -> Vec<Block> {
    let (trace, own) = (context.trace, Anchor::Span(span));
    if trace.links.is_empty() {
        return Vec::new();
    }
    let columns = vec![
        Column::text("direction", "Relation"),
        Column::text("name", "Span").linked(to_other, control, &["span"]),
        Column::text("kind", "Link"),
        Column::time("wait", "Wait").help("The time from the link's leaving the cause to its arrival at the effect."),
        Column::new("span", "Span", Unit::Id).hidden(),
    ];
    let causes = trace.links.iter().filter(|link| link.to == own).map(|link| ("caused by", link.from, link));
    let effects = trace.links.iter().filter(|link| link.from == own).map(|link| ("the cause of", link.to, link));
    let rows = causes.chain(effects).take(MAX_LINKS).map(|(direction, other, link)| {
        let kind = format!("{}{}", link.kind.name(), if link.is_inferred { ", inferred" } else { "" });
        cells![direction, other.name(trace), kind, link.wait().0, other.span().map(SpanId::index)]
    });
    let table = Table { rows_in_view: 6, ..Table::new("detail.links", "Links", columns).with_rows(rows) };
    vec![Block::action("Show its critical path", path::link_to_span(span)), table.into()]
}
