//! What blocks the main thread of a page, or the event loop of a Node program?

mod blocks;
mod long_tasks;
mod node_rules;
mod page_load;
mod page_rules;
mod request_chains;
mod requests;
mod slow_frames;
mod thread_pool;
mod vitals;

use tracedrop_trace::TrackKind;

use crate::Analyzer;
use crate::derived::main_threads::Runtime;
use crate::producers::node;
use crate::topic::{SectionSpec, Topic};

pub const PAGE: Topic = Topic {
    chart: |context| blocks::chart(context, Runtime::Page),
    key_figures: |context| Some(blocks::key_figures(context, Runtime::Page)),
    ..Topic::new(&[PAGE_SECTION], page_rules::RULES)
};

pub const NODE: Topic = Topic {
    chart: |context| blocks::chart(context, Runtime::Node),
    key_figures: |context| Some(blocks::key_figures(context, Runtime::Node)),
    ..Topic::new(&[NODE_SECTION], node_rules::RULES)
};

const PAGE_SECTION: SectionSpec = SectionSpec::new(
    section_id(Runtime::Page),
    "Main thread",
    |analyzer| has_main_thread(analyzer, Runtime::Page),
    |context| blocks::all(context, Runtime::Page),
);

const NODE_SECTION: SectionSpec = SectionSpec::new(
    section_id(Runtime::Node),
    "Event loop",
    |analyzer| has_main_thread(analyzer, Runtime::Node) && records_event_loop(analyzer),
    |context| blocks::all(context, Runtime::Node),
);

const fn section_id(runtime: Runtime) -> &'static str {
    match runtime {
        Runtime::Page => "browser",
        Runtime::Node => "node",
    }
}

fn has_main_thread(analyzer: &Analyzer, runtime: Runtime) -> bool {
    let trace = analyzer.trace();
    trace.tracks_of(TrackKind::Thread).any(|(_, thread)| runtime.runs_on(trace, thread))
}

/// A program may trace nothing but its own timers.
fn records_event_loop(analyzer: &Analyzer) -> bool {
    let trace = analyzer.trace();
    let mut names = trace.labels.all().iter().map(|label| &trace.names[label.name]);
    names.any(|name| node::activity(name).is_some() || node::callback_of(name).is_some())
}
