//! Tells the kinds of bracket apart by their first words.

use super::fields::closing_time;
use crate::parse::scan::{Scan, starts};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bracket {
    /// `[GC` or `[Full GC`, which ends with the time of a pause.
    Record,
    /// `[Pause Init Mark` or `[Concurrent marking`, which ends with its time.
    Shenandoah,
    /// The start or the end of a concurrent phase of CMS or G1. It is written in one piece.
    Concurrent,
    /// A step of a pause, which ends with a time of its own.
    Step,
    /// The step that collects the old generation.
    OldStep,
    /// A step of concurrent work, in the middle of which a pause can begin.
    Preclean,
    /// `[Times: user=…`.
    CpuTimes,
    /// G1's heap sizes, which follow its pause.
    G1Heap,
    /// `[1 CMS-initial-mark: …`, by which a log with no causes names the pause.
    InitialMark,
    /// `[1 CMS-remark: …`.
    Remark,
    /// Any other detail, or output of the program.
    Other,
}

const STEPS: [&str; 21] = [
    "ParNew",
    "DefNew",
    "ASParNew",
    "Rescan ",
    "grey object rescan",
    "root rescan",
    "dirty klass scan",
    "weak refs processing",
    "class unloading",
    "scrub s",
    "SoftReference",
    "WeakReference",
    "FinalReference",
    "PhantomReference",
    "JNI Weak Reference",
    "Finalize Marking",
    "System Dictionary Unloading",
    "Parallel Unloading",
    "Deallocate Metadata",
    "Class Histogram",
    "Heap Dump",
];

/// What the JVM writes right after `[GC` or `[Full GC`, besides a size, a stamp or a bracket.
const AFTER_NAME: [&str; 10] =
    ["(", "--", "pause", "remark", "cleanup", "{Heap", "Before GC", "AdaptiveSize", "TLAB: ", "invoke="];

impl Bracket {
    /// `text` is the rest of the line after `[`. `is_stamped` says whether a time stands before the bracket.
    #[inline]
    pub fn of(text: &[u8], is_stamped: impl Fn() -> bool) -> Bracket {
        let mut scan = Scan(text);
        if scan.has("GC") || scan.has("Full GC") {
            return match scan.spaces().0 {
                rest if starts(rest, "concurrent-") => Bracket::Concurrent,
                rest if starts(rest, "ref-proc") => Bracket::Step,
                rest if starts(rest, "Worker ") => Bracket::Other,
                [] | [b'0'..=b'9' | b'[' | b'#', ..] => Bracket::Record,
                rest if AFTER_NAME.iter().any(|word| starts(rest, word)) => Bracket::Record,
                // The program's output can follow the name.
                _ if !is_untimed(text) && is_stamped() => Bracket::Record,
                _ => Bracket::Other,
            };
        }
        if scan.has("CMS") || scan.has("ASCMS") {
            return match scan.0 {
                rest if starts(rest, "-concurrent-") => Bracket::Concurrent,
                rest if starts(rest, " Perm") => Bracket::Other,
                _ => Bracket::OldStep,
            };
        }
        if scan.has("1 CMS-") || scan.has("1 ASCMS-") {
            return if scan.has("remark") { Bracket::Remark } else { Bracket::InitialMark };
        }
        match text {
            // `[PSYoungGen` and `[Metaspace` are the most common, and need not be compared with all the rest.
            [b'P', b'S', ..] | [b'M', ..] => Bracket::Other,
            _ if starts(text, "Times: ") => Bracket::CpuTimes,
            _ if starts(text, "Eden: ") => Bracket::G1Heap,
            [b' ', b'0'..=b'9', ..] => Bracket::G1Heap,
            _ if starts(text, "Tenured") => Bracket::OldStep,
            _ if starts(text, "Preclean ") => Bracket::Preclean,
            _ if (starts(text, "Pause ") || starts(text, "Concurrent ")) && !is_untimed(text) => Bracket::Shenandoah,
            // Plain -XX:+PrintGC of Java 6 names a young pause after its collector.
            _ if scan.has("ParNew ") && scan.0.first().is_some_and(u8::is_ascii_digit) => Bracket::Record,
            _ if starts(text, "Unloading") && !starts(text, "Unloading class") => Bracket::Step,
            _ if STEPS.iter().any(|step| starts(text, step)) => Bracket::Step,
            _ => Bracket::Other,
        }
    }
}

/// Whether the bracket closes as no record does, like the name of a thread in the program's own log.
fn is_untimed(text: &[u8]) -> bool {
    whole_bracket(text).is_some_and(|inside| closing_time(inside).is_none() && !inside.ends_with(b", start"))
}

/// The inside of the bracket that `text` starts in, if it closes before another opens.
#[inline]
pub fn whole_bracket(text: &[u8]) -> Option<&[u8]> {
    next_bracket(text).filter(|&end| text[end] == b']').map(|end| &text[..end])
}

/// Where the first bracket is, whether it opens or closes.
#[inline]
pub fn next_bracket(text: &[u8]) -> Option<usize> {
    Some(Scan(text).take_until(*b"[]").len()).filter(|&at| at < text.len())
}
