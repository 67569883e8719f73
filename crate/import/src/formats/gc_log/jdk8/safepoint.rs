//! The sentence of -XX:+PrintGCApplicationStoppedTime, which can land anywhere in a line.

use tracedrop_trace::Nanos;

use super::stamp::Stamp;
use crate::formats::gc_log::{checked_duration, time_to_safepoint};
use crate::parse::scan::{Scan, starts};
use crate::parse::wire::wire;

pub const STOPPED: &str = "Total time for which application threads were stopped: ";

pub struct Safepoint {
    /// It gives the time at which the safepoint ended.
    pub stamp: Stamp,
    pub duration: Nanos,
    pub time_to_safepoint: Option<i64>,
}

wire!(struct Safepoint { stamp, duration, time_to_safepoint });

impl Safepoint {
    /// Skips past the next sentence, and gives the text before it.
    #[inline]
    pub fn find<'a>(scan: &mut Scan<'a>) -> Option<&'a [u8]> {
        let sentence = STOPPED.trim_end();
        if scan.0.len() < sentence.len() { None } else { scan.until_text(sentence) }
    }

    /// Reads what follows the sentence. `before` is the text before the sentence.
    pub fn read(before: &[u8], scan: &mut Scan<'_>) -> Option<Safepoint> {
        let duration = checked_duration(scan.spaces().scaled(9).filter(|_| scan.has(" seconds"))?)?;
        let time_to_safepoint = if starts(scan.0, ", ") { time_to_safepoint(scan.0) } else { None };
        Some(Safepoint { stamp: Stamp::before(before), duration, time_to_safepoint })
    }
}
