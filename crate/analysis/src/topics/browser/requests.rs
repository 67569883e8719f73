//! The table and the chart of a page's requests, and the findings that lead to them.

use itertools::Itertools;
use tracedrop_report::{Chart, Column, Finding, Table, Unit, cells, shortened_from_left};
use tracedrop_trace::{NameId, Nanos, Ordered};

use super::long_tasks::{link, table_id};
use crate::Context;
use crate::blocks::ranked_bars;
use crate::derived::main_threads::Runtime;
use crate::derived::network::{Network, Request};

const TABLE: &str = "requests";
const MAX_ROWS: usize = 200;

pub fn slowest(context: Context<'_>) -> impl Iterator<Item = Request> {
    Network::of(context).requests.clone().into_iter().ordered_by_key(|it| -it.range.length().0)
}

pub fn table(context: Context<'_>) -> Table {
    let columns = vec![
        Column::text("url", "URL"),
        Column::time("start", "Start"),
        Column::time("duration", "Duration").help("From the request until the main thread has all of the answer."),
        Column::time("first_byte", "First byte")
            .help("From the request until the network has the answer's headers, including any redirects."),
        Column::text("blocking", "Blocks rendering"),
    ];
    let row = |it: Request| {
        let first_byte = it.first_byte.map(|time| time.0);
        cells![
            &context.trace.names[it.url],
            it.range.start.0,
            it.range.length().0,
            first_byte,
            if it.is_blocking || it.is_document { "yes" } else { "no" }
        ]
    };
    let table = Table::new(&table_id(Runtime::Page, TABLE), "Slowest network requests", columns);
    table.with_rows(slowest(context).take(MAX_ROWS).map(row)).hiding_unrecorded(&["first_byte"]).ranked_by("duration")
}

/// The request that the finding names comes first, and is highlighted.
pub fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let (url, mut all) = (finding.figures.get("url")?, slowest(context).collect_vec());
    let named = all.iter().position(|it| *url == context.trace.names[it.url].into())?;
    all[..=named].rotate_right(1);
    let rows = all
        .iter()
        .take(8)
        .map(|it| (shortened_from_left(&context.trace.names[it.url], 60), it.range.length().0 as f64));
    ranked_bars("Slowest network requests", Unit::Ns, &rows.collect_vec(), 1)
}

pub fn warning(context: Context<'_>, title: &str, text: String, url: NameId, length: Nanos) -> Finding {
    let finding = Finding::new(title, text, link(Runtime::Page, TABLE)).warning();
    finding.costing(context.share(length.0)).with("url", &context.trace.names[url]).with("time", length.0)
}
