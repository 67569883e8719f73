//! Adds to a span's detail its arguments, which only its file still has.

use tracedrop_analysis::chosen_span;
use tracedrop_report::{Block, Column, Query, Section, Table, cells};

use crate::Engine;

pub fn add_arguments(section: &mut Section, engine: &mut Engine, query: &Query) {
    let Some(span) = (section.id == "detail").then(|| chosen_span(engine.analyzer.context(query))).flatten() else {
        return;
    };
    let file_offset = engine.trace().spans.file_offset(span);
    let block =
        match engine.files.arguments(&engine.trace().sources[file_offset.source().index()], file_offset.offset()) {
            Ok(arguments) => {
                let table = Table::new(
                    "detail.arguments",
                    "Arguments",
                    vec![Column::text("key", "Key"), Column::text("value", "Value")],
                );
                table.with_rows(arguments.into_iter().map(|(key, value)| cells![key, value])).wrapped().into()
            }
            Err(cause) => Block::warning(cause),
        };
    let chart = section.blocks.iter().position(|block| matches!(block, Block::Chart(_)));
    section.blocks.insert(chart.map_or(0, |at| at + 1), block);
}
