//! The Firefox Profiler's JSON: the processed format, which samply writes too, and Firefox's own Gecko format.

mod document;
mod samples;
mod stacks;
mod tables;

use super::json_document;
use crate::format::Format;
use crate::parse::json::signs::has_sign;

const SIGNS: &[&str] = &[
    "/meta/interval",
    "/meta/markerSchema",
    "/meta/preprocessedProfileVersion",
    "/meta/categories//subcategories",
    "/meta/sampleUnits",
    "/libs//breakpadId",
    "/libs//debugName",
    "/threads//frameTable",
    "/threads//markers",
    "/threads//processType",
    "/threads//registerTime",
    "/threads//unregisterTime",
    "/threads//stringTable",
    "/shared/frameTable",
    "/shared/stackTable",
    "/shared/stringArray",
    "/counters//mainThreadIndex",
    "/counters//samples",
    "/pages//innerWindowID",
    "/processes//libs",
    "/processes//threads",
    "/pausedRanges",
    "/profilerOverhead",
    "/profilingLog",
];

pub const FORMAT: Format = Format {
    id: "firefox-profiler",
    title: "Firefox Profiler JSON",
    starts: |start| has_sign(start, SIGNS),
    importer: |input| json_document::importer(FORMAT.id, &input, Box::<document::Profile>::default()),
};
