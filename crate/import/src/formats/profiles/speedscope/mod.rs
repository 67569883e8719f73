//! speedscope's JSON, which py-spy, rbspy, pyinstrument and dotnet-trace write.

mod document;
mod table;

use super::json_document;
use crate::format::Format;
use crate::parse::json::signs::has_sign;

const SIGNS: &[&str] = &[
    "/shared/frames",
    "/activeProfileIndex",
    "/profiles//events",
    "/profiles//samples",
    "/profiles//weights",
    "/profiles//startValue",
];

pub const FORMAT: Format = Format {
    id: "speedscope",
    title: "speedscope JSON",
    starts: |start| has_sign(start, SIGNS),
    importer: |input| json_document::importer(FORMAT.id, &input, Box::<document::Speedscope>::default()),
};
