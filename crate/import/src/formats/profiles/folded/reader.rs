//! Adds each line's stack to a tree of frames.

use tracedrop_trace::{Fragment, Function, MeasureKind, MeasureUnit, Names, SampledRuntime};

use crate::ImportError;
use crate::formats::profiles::builder::{ProfileBuilder, Sample, unitless};
use crate::parse::lines::{Line, LineReader, Verdict};

/// No counter is wider than 64 bits, and sums of such weights stay finite.
const MAX_WEIGHT: f64 = u64::MAX as f64;

pub struct Reader {
    profile: ProfileBuilder,
    /// Reused for each name that loses its line number.
    buffer: Vec<u8>,
}

impl Default for Reader {
    fn default() -> Reader {
        Reader { profile: ProfileBuilder::new(SampledRuntime::Unknown), buffer: Vec::new() }
    }
}

impl LineReader for Reader {
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let text = line.text.trim_ascii_start();
        if is_comment(text) {
            return Verdict::Header;
        }
        let Some((stack, weight)) = split_weight(text) else {
            return if text.contains(&b';') { Verdict::Broken } else { Verdict::Other };
        };
        let (mut leaf, mut line) = (None, 0);
        for frame in stack.split(|&byte| byte == b';').filter(|frame| !frame.is_empty()) {
            let function;
            (function, line) = self.function_of(frame, &mut fragment.names);
            leaf = Some(self.profile.frame(leaf, function));
        }
        let frame = leaf.unwrap_or_else(|| self.profile.no_stack(&mut fragment.names));
        let measure = self.profile.measure(fragment.names.intern("weight"), MeasureUnit::Unknown, MeasureKind::Unknown);
        self.profile.add(measure, Sample { frame, line, weight: unitless(weight), ..Sample::default() });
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
    fn function_of(&mut self, frame: &[u8], names: &mut Names) -> (u32, u32) {
        let frame = match frame {
            [name @ .., b'_', b'[', kind, b']'] if kind.is_ascii_alphanumeric() && !name.is_empty() => name,
            _ => frame,
        };
        let inside = frame.strip_suffix(b")").unwrap_or_default();
        let digits = inside.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let Some(before_line) = inside[..inside.len() - digits].strip_suffix(b":").filter(|_| digits > 0) else {
            return (self.profile.function(Function { name: names.intern_bytes(frame), ..Function::default() }), 0);
        };
        self.buffer.clear();
        self.buffer.extend_from_slice(before_line);
        self.buffer.push(b')');
        let line = str::from_utf8(&inside[inside.len() - digits..]).ok().and_then(|it| it.parse().ok());
        let file = memchr::memmem::rfind(before_line, b" (").map_or(&[][..], |at| &before_line[at + 2..]);
        let (name, file) = (names.intern_bytes(&self.buffer), names.intern_bytes(file));
        (self.profile.function(Function { name, file, ..Function::default() }), line.unwrap_or(0))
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
