//! A collection as `--trace-gc-nvp` prints it. From Node 25 on, the same pairs are a JSON object.
//!
//! ```text
//! pause=1.3 mutator=16.9 gc=s reduce_memory=0 scavenge=1.25 scavenge.roots=0.10 total_size_before=4074320 …
//! GC: {"pause":1.066,"mutator":32.732,"gc":"s","reason":"allocation failure","start_object_size":4668944,…}
//! ```

use tracedrop_trace::{Heap, Nanos};

use super::{Body, milliseconds};
use crate::parse::json::Cursor;
use crate::parse::scan::{Scan, find, starts};

const JSON_PREFIX: &str = "GC: ";
/// The names that `--trace-gc` has for the same collections.
const KINDS: [(&str, &str); 5] = [
    ("s", "Scavenge"),
    ("mc", "Mark-Compact"),
    ("ms", "Mark-sweep"),
    ("mmc", "Minor Mark-Compact"),
    ("mms", "Minor Mark-Sweep"),
];
/// The other times are tiny, or are spent in the background or between pauses.
const OUTER_PHASES: [&str; 8] = ["scavenge", "prologue", "mark", "clear", "evacuate", "sweep", "finish", "epilogue"];

pub struct Pairs<'a>(Vec<(&'a [u8], &'a [u8])>);

/// A phase's depth, name and length.
pub type Phase<'a> = (usize, &'a [u8], Nanos);

/// Whether a line holds all that is read of it. Each version of V8 ends the plain form with other pairs.
pub fn is_whole(line: &[u8]) -> bool {
    line.ends_with(b"}") || find(line, " new_space_allocation_throughput=").is_some()
}

impl<'a> Pairs<'a> {
    /// `None` for any other record.
    pub fn of(text: &'a [u8]) -> Option<Pairs<'a>> {
        let mut pairs = Vec::new();
        if starts(text, "GC: {") {
            let mut cursor = Cursor::at(text, JSON_PREFIX.len() + 1);
            while let Ok(Some(key)) = cursor.key()
                && let Ok(value) = cursor.value(0)
            {
                pairs.push((key.bytes, value.bytes));
            }
            return Some(Pairs(pairs));
        }
        let mut scan = Some(Scan(text)).filter(|_| starts(text, "pause="))?;
        while let Some(key) = scan.spaces().until(b'=') {
            // Node 24 lacks the space after one of its numbers.
            let is_number = scan.0.first().is_some_and(u8::is_ascii_digit);
            pairs.push((key, if is_number { scan.number() } else { scan.take_until([b' ']) }));
            scan.has("%");
        }
        Some(Pairs(pairs))
    }

    /// The last pair does not count, because the end of a line may have cut its value.
    fn get(&self, names: &[&str]) -> Option<&'a [u8]> {
        let (_, whole) = self.0.split_last()?;
        whole.iter().find(|(key, _)| names.iter().any(|name| name.as_bytes() == *key)).map(|&(_, value)| value)
    }

    /// `None` if the record is not whole.
    pub fn body(&self) -> Option<Body<'a>> {
        let size = |names| self.get(names).and_then(|value| Scan(value).short_digits());
        let heap = Heap {
            before: size(&["total_size_before", "start_object_size"])?.into(),
            after: size(&["total_size_after", "end_object_size"])?.into(),
            capacity: size(&["end_memory_size"]).map(Into::into).unwrap_or_default(),
        };
        let short = self.get(&["gc"])?;
        let kind = KINDS.iter().find(|kind| kind.0.as_bytes() == short).map_or(short, |kind| kind.1.as_bytes());
        let pause = milliseconds(&mut Scan(self.get(&["pause"])?))?;
        let steps = self.get(&["incremental"]).and_then(|it| milliseconds(&mut Scan(it))).filter(|it| it.0 > 0);
        Some(Body { kind, heap, pause, steps, cause: self.get(&["reason"]).unwrap_or_default() })
    }

    /// Each phase comes after its parent. A name with two dots is left out, because it does not tell its parent.
    pub fn phases(&self) -> impl Iterator<Item = Phase<'a>> {
        let mut outer: &[u8] = &[];
        self.0.iter().filter_map(move |&(key, value)| {
            let (depth, name) = match key.strip_prefix(outer).and_then(|rest| rest.strip_prefix(b".")) {
                Some(inner) => (1, Some(inner).filter(|it| !it.contains(&b'.'))?),
                None => {
                    outer = OUTER_PHASES.iter().map(|it| it.as_bytes()).find(|&it| it == key)?;
                    (0, key)
                }
            };
            Some((depth, name, milliseconds(&mut Scan(value))?))
        })
    }
}
