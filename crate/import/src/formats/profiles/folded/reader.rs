//! Adds each line's stack to a tree of frames.

use tracedrop_trace::{Fragment, Function, MeasureKind, MeasureUnit, NameId, Names, SampledRuntime};

use super::roots;
use crate::ImportError;
use crate::formats::profiles::builder::{ProfileBuilder, Sample, unitless};
use crate::formats::profiles::native::KERNEL;
use crate::parse::lines::{Line, LineReader, Verdict};
use crate::parse::scan::{Scan, split_end, starts};

/// No counter is wider than 64 bits, and sums of such weights stay finite.
const MAX_WEIGHT: f64 = u64::MAX as f64;

pub struct Reader {
    profile: ProfileBuilder,
    /// Reused for each name that loses its line number.
    buffer: Vec<u8>,
    /// Reused for the functions of each stack.
    functions: Vec<u32>,
}

impl Default for Reader {
    fn default() -> Reader {
        Reader { profile: ProfileBuilder::new(SampledRuntime::Unknown), buffer: Vec::new(), functions: Vec::new() }
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let text = line.text.trim_ascii_start();
        if is_comment(text) {
            return Verdict::Header;
        }
        let Some((mut stack, weight)) = split_weight(text) else {
            return if text.contains(&b';') { Verdict::Broken } else { Verdict::Other };
        };
        let tag = roots::take(&mut stack, &mut fragment.names).map_or(0, |tag| self.profile.tag(tag));
        // The names are looked up before the tree is walked, so that one lookup need not wait for another.
        let (mut start, mut line) = (0, 0);
        for end in memchr::memchr_iter(b';', stack).chain([stack.len()]) {
            if end > start {
                let function;
                (function, line) = self.function_of(&stack[start..end], &mut fragment.names);
                self.functions.push(function);
            }
            start = end + 1;
        }
        let frame = self.profile.stack(self.functions.drain(..), &mut fragment.names);
        let measure = self.profile.measure(fragment.names.intern("weight"), MeasureUnit::Unknown, MeasureKind::Unknown);
        self.profile.add(measure, Sample { frame, line, tag, weight: unitless(weight), ..Sample::default() });
        Verdict::Record
    }

    /// Any weight may have lost its last digits, and any number may be the end of a name.
    fn may_be_cut(&self, text: &[u8]) -> bool {
        !is_comment(text.trim_ascii_start())
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        self.profile.finish(fragment);
        Ok(())
    }
}

impl Reader {
    /// Drops what would make several functions of one: async-profiler's `_[j]` for how a method was compiled, and
    /// the line that py-spy saw running, as in `load (report.py:19)`. Gives the function and that line.
    #[inline]
    fn function_of(&mut self, frame: &[u8], names: &mut Names) -> (u32, u32) {
        let (frame, suffix) = match frame {
            [name @ .., b'_', b'[', kind, b']'] if kind.is_ascii_alphanumeric() && !name.is_empty() => (name, *kind),
            _ => (frame, 0),
        };
        let (name, line) = match frame.strip_suffix(b")").map(|inside| split_end(inside, u8::is_ascii_digit)) {
            Some(([before @ .., b':'], digits @ [_, ..])) => {
                before.clone_into(&mut self.buffer);
                self.buffer.push(b')');
                (names.intern_bytes(&self.buffer), Scan(digits).integer().unwrap_or(0))
            }
            _ => (names.intern_bytes(frame), 0),
        };
        (self.profile.known_function(name).unwrap_or_else(|| self.add_function(name, line, suffix, names)), line)
    }

    #[cold]
    fn add_function(&mut self, name: NameId, line: u32, suffix: u8, names: &mut Names) -> u32 {
        let text = names[name].as_bytes();
        if matches!(suffix, b'0' | b'1') || starts(text, "java/") || starts(text, "java.lang.") {
            self.profile.table.runtime = SampledRuntime::Jvm;
        }
        // In a profile of allocations `_[k]` follows a class, such as `byte[]` or `java.lang.String`.
        let is_class = text.ends_with(b"]")
            || text.rsplit(|byte| matches!(byte, b'.' | b'/')).next().is_some_and(|it| matches!(it, [b'A'..=b'Z', ..]));
        let in_parentheses = text.strip_suffix(b")").and_then(|it| Some(&it[memchr::memmem::rfind(it, b" (")? + 2..]));
        let is_file = |text: &&[u8]| line > 0 || text.ends_with(b".py") || starts(text, "<frozen ");
        let file = in_parentheses.filter(is_file).unwrap_or_default().to_vec();
        let module = names.intern(if suffix == b'k' && !is_class { KERNEL } else { "" });
        self.profile.function(Function { name, file: names.intern_bytes(&file), module })
    }
}

pub fn is_comment(line: &[u8]) -> bool {
    line.starts_with(b"#")
}

/// Splits a line at its last blanks, since names hold blanks and may end in digits.
pub fn split_weight(line: &[u8]) -> Option<(&[u8], f64)> {
    let (stack, number) = line.split_at(memchr::memrchr2(b' ', b'\t', line).map_or(0, |blank| blank + 1));
    let stack = stack.trim_ascii_end();
    // A profiler's own messages end in counts, such as py-spy's `Errors: 0`.
    let is_message = stack.ends_with(b":") && !stack.contains(&b';');
    if is_message || !number.first()?.is_ascii_digit() {
        return None;
    }
    let weight: f64 = str::from_utf8(number).ok()?.parse().ok()?;
    (weight <= MAX_WEIGHT).then_some((stack, weight))
}
