//! Chrome Trace Event JSON: an array of events, an object that holds one, or one event after another.

mod argument_extractor;
pub mod arguments;
mod chunk_feeder;
mod document;
mod event;
mod flows;
mod id_cache;
mod layouts;
mod microseconds;
mod node_hooks;
mod parsed_chunk;
mod problems;
mod recorder;
mod scanner;
mod script_events;
mod script_samples;
mod system_trace;

use crate::format::{Format, ParallelFormat, Start};
use crate::parse::json::is_space;

pub const FORMAT: Format = Format {
    id: "chrome-json",
    title: "Chrome JSON",
    starts,
    importer: |input| Box::new(chunk_feeder::ChunkFeeder::new(&input)),
};

pub const PARALLEL: ParallelFormat =
    ParallelFormat { format: FORMAT.id, parser: |options| Box::new(parsed_chunk::Parser::new(options)) };

/// Any JSON object or array of objects may be a trace, since `traceEvents` can come after values of any size.
fn starts(start: &Start<'_>) -> bool {
    let is_token = |byte: &u8| !is_space(*byte) && *byte != b',';
    // The next line gets its own turn, so a run of blank lines is not scanned again for each of them.
    if !start.is_first && !start.line().iter().any(is_token) {
        return false;
    }
    let mut tokens = start.bytes.iter().copied().filter(is_token);
    matches!((tokens.next(), tokens.next()), (Some(b'{'), Some(b'"' | b'}')) | (Some(b'['), Some(b'{' | b']') | None))
}
