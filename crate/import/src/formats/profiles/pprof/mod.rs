//! pprof's protobuf, from Go and from many other profilers. A file is one `Profile` message, whose fields refer forwards.

mod measures;
mod reader;
mod symbols;

use crate::format::{Format, Start};
use crate::parse::binary::Records;
use crate::parse::protobuf::{Field, fields};

pub const FORMAT: Format = Format {
    id: "pprof",
    title: "pprof",
    starts,
    importer: |input| Box::new(Records::new(reader::Reader::new(input.source))),
};

// The fields of `Profile`.
const SAMPLE_TYPE: u64 = 1;
const SAMPLE: u64 = 2;
const MAPPING: u64 = 3;
const LOCATION: u64 = 4;
const FUNCTION: u64 = 5;
const STRING: u64 = 6;
const START: u64 = 9;
const DURATION: u64 = 10;
const PERIOD_TYPE: u64 = 11;
const COMMENT: u64 = 13;
const DEFAULT_SAMPLE_TYPE: u64 = 14;

const JUDGED_FIELDS: usize = 8;
/// Some producers write their samples first. This many samples are taken as proof.
const MIN_SAMPLES: usize = 3;

/// There is no magic number. So the first fields must fit the schema, and one of them must be typical.
fn starts(start: &Start<'_>) -> bool {
    let (mut samples, mut has_type, mut has_strings) = (0, false, false);
    for field in fields(if start.is_first { start.bytes } else { &[] }).take(JUDGED_FIELDS) {
        let fits = match field.number {
            SAMPLE_TYPE | PERIOD_TYPE => is_value_type(field),
            SAMPLE => field.is_whole() && field.fields().all(2).next().is_some(),
            MAPPING | LOCATION | FUNCTION => field.is_whole(),
            STRING => field.bytes.is_some_and(|text| has_strings || text.is_empty()),
            COMMENT => true,
            number => number <= 15 && field.bytes.is_none(),
        };
        if !fits {
            return false;
        }
        samples += usize::from(field.number == SAMPLE);
        has_type |= matches!(field.number, SAMPLE_TYPE | PERIOD_TYPE) && !field.text().is_empty();
        has_strings |= field.number == STRING;
    }
    has_type || samples >= MIN_SAMPLES || (has_strings && fields(start.bytes).all(STRING).nth(2).is_some())
}

/// No packet of a Perfetto trace looks like this, since there the fields 1 and 2 are messages.
fn is_value_type(field: Field<'_>) -> bool {
    field.is_whole() && !field.fields().any(|part| part.number > 2 || part.bytes.is_some())
}
