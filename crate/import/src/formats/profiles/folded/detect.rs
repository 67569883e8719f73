//! Tells folded stacks from prose, logs, tables and source code, whose lines can also hold a `;` and end in a number.

use itertools::Itertools;

use super::reader::{is_comment, split_weight};
use crate::format::Start;
use crate::formats::FORMATS;
use crate::{HEAD_BYTES, ImportError};

/// A few lines may be other output, or have names that no rule here expects.
const MIN_PERCENT_OF_STACKS: usize = 90;
/// Stacks of one frame have no `;`, but a file of little else is just a list of names and numbers.
const MIN_PERCENT_WITH_CALLER: usize = 25;
/// Fewer stacks can have one depth and different roots by chance.
const MIN_ROWS_OF_TABLE: usize = 4;

const TWO_WEIGHTS: &str = "is a difference of two profiles, with two numbers per stack; \
                           compare the two folded files that it was made from";

/// A quick test of a file's first bytes, which need not hold a whole line. [`is_folded`] decides.
pub fn may_start(start: &Start<'_>) -> bool {
    let bytes = start.bytes;
    let is_json_or_binary = || bytes.iter().any(|&byte| byte < 7) || bytes.windows(2).any(|pair| pair == b"\":");
    let has_stack_or_more = |stacks: Vec<_>| !stacks.is_empty() || bytes.len() >= HEAD_BYTES;
    start.is_first
        && bytes.contains(&b';')
        && !is_json_or_binary()
        && stacks(whole_lines(bytes)).is_some_and(has_stack_or_more)
}

/// Whether the file that starts with `head` holds folded stacks, and no record of any other format.
pub fn is_folded(head: &[u8]) -> Result<bool, ImportError> {
    let text = whole_lines(head);
    let Some(stacks) = stacks(text).filter(|stacks| !stacks.is_empty()) else { return Ok(false) };
    let with_caller = stacks.iter().filter(|stack| stack.contains(&b';')).count();
    // With py-spy's --threads, each thread that stays in one place has a root of its own.
    let is_table = stacks.len() >= MIN_ROWS_OF_TABLE
        && !stacks[0].starts_with(b"thread (")
        && stacks.iter().map(|stack| frames(stack).count()).all_equal()
        && stacks.iter().map(|stack| frames(stack).next()).all_unique();
    let other_formats = || FORMATS.iter().filter(|format| format.id != super::FORMAT.id);
    if with_caller * 100 < stacks.len() * MIN_PERCENT_WITH_CALLER
        || is_table
        || Start::each_line(text).any(|start| other_formats().any(|format| (format.starts)(&start)))
    {
        return Ok(false);
    }
    if stacks.len() > 1 && stacks.iter().all(|stack| split_weight(stack).is_some()) {
        return Err(ImportError::Unusable(TWO_WEIGHTS.to_owned()));
    }
    Ok(true)
}

fn whole_lines(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memrchr2(b'\n', b'\r', bytes).map_or(0, |end| end + 1)]
}

/// The stacks of `text` without their weights, if nearly all of its lines are stacks.
fn stacks(text: &[u8]) -> Option<Vec<&[u8]>> {
    let lines = text.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| !line.is_empty() && !is_comment(line));
    let stacks = lines.clone().filter_map(split_weight).map(|(stack, _)| stack);
    let stacks = stacks.filter(|stack| frames(stack).all(is_like_function)).collect_vec();
    (stacks.len() * 100 >= lines.count() * MIN_PERCENT_OF_STACKS).then_some(stacks)
}

fn frames(stack: &[u8]) -> impl Iterator<Item = &[u8]> {
    stack.split(|&byte| byte == b';')
}

fn is_like_function(frame: &[u8]) -> bool {
    // The `;` of a Rust type such as `[u8; 4]` leaves a frame that starts inside the brackets.
    if frame.iter().find(|byte| matches!(byte, b'[' | b']')) == Some(&b']') {
        return true;
    }
    let is_spaced_like_prose = frame.trim_ascii().len() < frame.len();
    let is_number_or_date =
        frame.iter().any(u8::is_ascii_digit) && frame.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_alphabetic());
    let has_time_of_day =
        frame.windows(6).any(|text| matches!(text, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5']));
    // Names have an `=` inside brackets, as in `[main tid=7]`, and in C++'s operators.
    let outside_brackets = frame.split(|byte| matches!(byte, b'[' | b'(' | b'<')).next().unwrap_or_default();
    let is_assignment = outside_brackets.contains(&b'=') && memchr::memmem::find(frame, b"operator").is_none();
    !(is_spaced_like_prose || is_number_or_date || has_time_of_day || is_assignment)
}
