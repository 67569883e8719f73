//! What did the counters do?

use std::collections::BTreeMap;

use tracedrop_report::{Block, Chart, Choice, Column, Control, Table, Unit, cells};
use tracedrop_trace::Counter;

use crate::Context;
use crate::blocks::counter_chart::{chart, split};
use crate::topic::{SectionSpec, Topic};
use crate::wording::process_name;

pub const TOPIC: Topic = Topic::new(&[SECTION], &[]);

pub const SECTION: SectionSpec = SectionSpec {
    overview,
    ..SectionSpec::new("counters", "Counters", |analyzer| !analyzer.trace().counters.is_empty(), blocks)
};

const SHOWN: &str = "counters.shown";
const CHARTS_AT_FIRST: usize = 10;

fn blocks(context: Context<'_>) -> Vec<Block> {
    let counters = counters_by_title(context);
    let chosen = context.query.chosen(SHOWN).unwrap_or_default();
    let mut blocks = Vec::new();
    if counters.len() > CHARTS_AT_FIRST {
        let options = counters.keys().map(|title| Choice::new(title, title));
        let control = Control::several(SHOWN, "Charts", options, chosen, context.query);
        blocks.push(Control { placeholder: format!("The first {CHARTS_AT_FIRST}"), ..control }.into());
    }
    for (index, (title, series)) in counters.iter().enumerate() {
        if chosen.contains(title) || (chosen.is_empty() && index < CHARTS_AT_FIRST) {
            blocks.push(chart(context, &format!("counters.chart{index}"), title, series).into());
        }
    }

    let columns = vec![
        Column::text("name", "Counter"),
        Column::text("series", "Series"),
        Column::count("count", "Samples").help("Samples within the range."),
        Column::new("min", "Min", Unit::Number),
        Column::new("max", "Max", Unit::Number),
        Column::new("last", "Last", Unit::Number),
    ];
    let row = |title: &str, counter: &Counter| {
        let (_, samples) = split(counter, context.range);
        let values = || samples.iter().map(|&(_, value)| value);
        let (min, max) = (values().reduce(f64::min), values().reduce(f64::max));
        cells![title, &context.trace.names[counter.series], samples.len(), min, max, values().next_back()]
    };
    let rows = counters.iter().flat_map(|(title, series)| series.iter().map(|counter| row(title, counter)));
    blocks.push(Table::new("counters.by_series", "Counters", columns).with_rows(rows).into());
    blocks
}

/// The series of each counter. Its title names its process if more than one has counters.
fn counters_by_title(context: Context<'_>) -> BTreeMap<String, Vec<&Counter>> {
    let trace = context.trace;
    let in_one_process = trace.counters.iter().all(|counter| counter.track == trace.counters[0].track);
    let mut counters = BTreeMap::<_, Vec<_>>::new();
    for counter in &trace.counters {
        let (mut title, process) = (trace.names[counter.name].to_owned(), trace.track(counter.track));
        if !in_one_process {
            title += &format!(" · {} ({})", process_name(trace, process), &trace.names[process.key.pid]);
        }
        counters.entry(title).or_default().push(counter);
    }
    counters
}

fn overview(context: Context<'_>) -> Option<Chart> {
    let (title, series) = counters_by_title(context).pop_first()?;
    Some(chart(context, "overview", &title, &series))
}
