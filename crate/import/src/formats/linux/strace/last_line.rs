//! Tells from a line's own text whether the line is surely whole.

use super::line::{self, Body, Ending, Record};
use crate::formats::linux::kernel::Effect;
use crate::parse::scan::{Scan, find, split_end, starts};

/// What the earlier lines of a log say about its last line.
#[derive(Clone, Copy)]
pub struct Earlier {
    /// Whether a result may be followed by a duration.
    pub may_have_durations: bool,
    /// Whether the line before lacks the rest of its call.
    pub is_interrupted: bool,
    pub is_in_summary: bool,
}

pub fn may_be_cut(text: &[u8], earlier: Earlier) -> bool {
    match Record::parse(text).body {
        Body::Call(name, _) | Body::Resumed(name) => !is_whole_call(name, text, earlier),
        Body::Gone | Body::Superseded(_) => !text.ends_with(b" +++"),
        Body::Signal => !text.ends_with(b" ---"),
        Body::Note => !text.ends_with(b"]") && !is_whole_call(b"", text, earlier),
        Body::Other if earlier.is_in_summary => !text.ends_with(b" total"),
        Body::Other if line::is_dump(text) => !text.ends_with(b" |") && !text.ends_with(b"]"),
        Body::Other if earlier.is_interrupted || holds_a_record(text) => !is_whole_call(b"", text, earlier),
        Body::Other => could_start_a_record(text),
    }
}

/// `name` is empty where it is not known.
fn is_whole_call(name: &[u8], text: &[u8], earlier: Earlier) -> bool {
    // The data in a string that is cut can imitate any ending.
    !ends_in_a_string(text)
        && match line::ending(text) {
            None => false,
            Some(Ending::Unfinished | Ending::Returned { duration: Some(_), .. }) => true,
            // `= ?` may go on with the error of a call that is restarted.
            Some(Ending::NeverReturned) => text.ends_with(b">") || starts(name, "exit"),
            Some(Ending::Returned { .. }) if earlier.may_have_durations => false,
            Some(Ending::Returned { result, .. }) => {
                matches!(text, [.., b')' | b'>' | b']' | b'/']) || has_all_digits(name, text, result)
            }
        }
}

fn ends_in_a_string(text: &[u8]) -> bool {
    let (mut bytes, mut is_inside) = (text.iter(), false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => is_inside = !is_inside,
            _ => {}
        }
    }
    is_inside
}

/// A read or a write returns no more than its last argument, which may leave no room for another digit.
fn has_all_digits(name: &[u8], text: &[u8], result: i64) -> bool {
    if !matches!(name, b"read" | b"write") {
        return text.ends_with(b"= 0") && !name.is_empty() && !Effect::of(&String::from_utf8_lossy(name)).moves_bytes();
    }
    let arguments = &text[..memchr::memrchr(b')', text).unwrap_or(0)];
    let (_, last) = split_end(arguments, |byte| !matches!(byte, b' ' | b'='));
    let count = Scan(last).integer::<i64>().filter(|_| last.iter().all(u8::is_ascii_digit));
    count.is_some_and(|count| result == 0 || result > count / 10)
}

/// A program's output may stand before a record.
fn holds_a_record(text: &[u8]) -> bool {
    find(text, "[pid").is_some() || line::body_starts(text).next().is_some()
}

/// Other text at the end of a log, such as a shell's prompt, is no sign of a cut.
fn could_start_a_record(text: &[u8]) -> bool {
    match text.trim_ascii_start() {
        [b'0'..=b'9' | b'<' | b'+' | b'-' | b'?' | b'|' | b'>' | b'%', ..] => true,
        [b'[', ..] => !matches!(text, [.., b'$' | b'#']),
        word => word.iter().all(|&byte| line::is_in_name(byte)),
    }
}
