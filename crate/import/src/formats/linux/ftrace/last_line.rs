//! Tells whether a last line is surely whole. An event has no terminator, so its fields must show that.

use crate::parse::scan::{Scan, last_word, starts};

/// The lowest priority has the highest number.
const MAX_PRIORITY: i64 = 139;

/// `text` is a result such as `0x200`, `512` or `-11`. `count` is the most bytes that the call could move.
pub fn is_whole_result(text: &[u8], count: Option<i64>) -> bool {
    let (digits, radix) = text.strip_prefix(b"0x").map_or((text, 10), |digits| (digits, 16));
    let Some(result) = Scan(text).c_integer() else { return false };
    // In hexadecimal, every error starts with a run of `f`.
    let may_start_an_error = digits.iter().all(|&digit| digit == b'f');
    let has_no_room = count.is_some_and(|count| (count / radix + 1..=count).contains(&result));
    digits == b"0" || digits.len() == 16 || (has_no_room && !may_start_an_error)
}

/// A switch ends with the new thread's priority.
pub fn is_whole_switch(fields: &[u8]) -> bool {
    let priority = Scan(last_word(fields).1).expect("next_prio=").and_then(Scan::integer::<i64>);
    super::line::switch(fields).is_some()
        && (fields.ends_with(b"]") || priority.is_some_and(|it| it <= 0 || it > MAX_PRIORITY / 10))
}

/// Whether `fields` ends with the same field as the `earlier` record of its event, and that field is no shorter.
pub fn has_shape_of(fields: &[u8], earlier: &[u8]) -> bool {
    fn last_field(fields: &[u8]) -> Option<(&[u8], usize)> {
        let (before, value) = fields.split_at(memchr::memrchr2(b'=', b':', fields)?);
        Some((last_word(before).1, value.len()))
    }
    match (last_field(fields), last_field(earlier)) {
        _ if fields == earlier => true,
        (Some((key, length)), Some((earlier_key, earlier_length))) => key == earlier_key && length >= earlier_length,
        _ => false,
    }
}

/// An event starts with a thread's name, so almost any other text could be the start of an event.
pub fn is_whole_other_line(text: &[u8]) -> bool {
    match text {
        [b'#', ..] | [b'\t', .., b')'] | [.., b'<', b'/', b'h', b't', b'm', b'l', b'>'] => true,
        // These are the ends of a shell's prompt.
        [first, ..] if *first != b' ' && matches!(text, [.., b'$' | b'#']) => true,
        _ => {
            text.ends_with(b"</script>") || (starts(text, "CPU") && (text.ends_with(b"]") || text.ends_with(b"empty")))
        }
    }
}
