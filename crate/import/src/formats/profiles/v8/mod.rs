//! V8's CPU profiles and sampling heap profiles, from Node, Deno, Chromium and DevTools.

mod call_tree;
pub mod recording;
pub mod weights;

use tracedrop_trace::{Fragment, Nanos, SampledRuntime};

use super::builder::ProfileBuilder;
use super::json_document::{self, Document};
use crate::format::Format;
use crate::parse::json::signs::has_sign;
use recording::Recording;

/// The DevTools protocol's reply holds the profile under `profile`.
const CPU_SIGNS: &[&str] = &[
    "/nodes//callFrame",
    "/nodes//hitCount",
    "/timeDeltas",
    "/head/hitCount",
    "/head/callUID",
    "/profile/nodes//callFrame",
];
const HEAP_SIGNS: &[&str] =
    &["/head/callFrame", "/head/selfSize", "/head/children//children", "/samples//nodeId", "/profile/head/callFrame"];

pub const CPU: Format = Format {
    id: "cpuprofile",
    title: "V8 CPU profile",
    // A short file that has only a list of numbers under `samples` is something else.
    starts: |start| has_sign(start, CPU_SIGNS) || has_sign(start, &["/samples/"]) && is_one_long_list(start.bytes),
    importer: |input| json_document::importer(CPU.id, &input, Box::<Recording>::default()),
};

pub const HEAP: Format = Format {
    id: "heapprofile",
    title: "V8 heap profile",
    starts: |start| has_sign(start, HEAP_SIGNS),
    importer: CPU.importer,
};

/// Whether the second half of the head holds nothing but whole numbers.
fn is_one_long_list(bytes: &[u8]) -> bool {
    let half = bytes.get(crate::HEAD_BYTES / 2..crate::HEAD_BYTES);
    half.is_some_and(|half| half.iter().all(|byte| byte.is_ascii_digit() || b", \t\r\n".contains(byte)))
}

impl Document for Recording {
    fn finish(mut self: Box<Self>, fragment: &mut Fragment) {
        // Without their nodes, samples say nothing.
        if self.nodes.is_empty() {
            return;
        }
        let mut profile = ProfileBuilder::new(SampledRuntime::JavaScript);
        if self.is_heap {
            fragment.source.format = HEAP.id;
            fragment.source.events = weights::add_bytes(&self, &mut profile, fragment);
        } else {
            self.modernize();
            fragment.source.events = if self.has_times() {
                weights::add_timed(&self, self.start.unwrap_or(Nanos::ZERO), 0, &mut profile, fragment)
            } else {
                weights::add_untimed(&self, &mut profile, fragment)
            };
        }
        profile.finish(fragment);
    }
}
