//! What CI systems, their web pages, container tools and the journal add to each line of a log.
//!
//! ```text
//! 2026-03-01T09:15:02.1234567Z [0.012s][info][gc] Using G1
//! app-1  | [0.012s][info][gc] Using G1
//! [pod/api-7d9/app] 2026-03-01T09:15:02.123456789+01:00 gc 1 @0.012s 2%: …
//! Mar 01 09:15:02 host app[812]: gc 1 @0.012s 2%: …
//! {"log":"gc 1 @0.012s 2%: …\n","stream":"stderr","time":"2026-03-01T09:15:02.123456789Z"}
//! ```

use std::borrow::Cow;

use super::dates::MONTHS;
use super::scan::{Scan, starts};

const ESCAPE: u8 = 0x1b;
/// Web pages keep a log's columns apart with it.
const NO_BREAK_SPACE: [u8; 2] = [0xc2, 0xa0];
/// How a line of Docker's `json-file` driver starts.
pub const DOCKER_ENTRY: &str = "{\"log\":\"";

/// A line, and the container, pod or service that its prefix names.
#[derive(Clone, Copy)]
pub struct Labelled<'a> {
    /// Empty if the line has no such prefix.
    pub label: &'a [u8],
    pub text: &'a [u8],
}

/// Whether there is surely no colour code, no-break space or tab.
#[inline]
pub fn is_plain(bytes: &[u8]) -> bool {
    memchr::memchr3(ESCAPE, NO_BREAK_SPACE[1], b'\t', bytes).is_none()
}

/// Whether the line can be read as it is. `is_all_plain` says that the text around it [is plain](is_plain).
#[inline(always)]
pub fn needs_no_cleaning(line: &[u8], is_all_plain: bool) -> bool {
    // A tab that only indents a line, as before each frame of a stack, needs no change.
    !starts(line, "{") && (is_all_plain || is_plain(line.strip_prefix(b"\t").unwrap_or(line)))
}

/// The line with plain spaces, and without colour codes, a prefix and trailing white space.
pub fn undecorated(line: &[u8]) -> Cow<'_, [u8]> {
    match plain(line) {
        Cow::Borrowed(line) => split_prefix(line).text.into(),
        Cow::Owned(line) => split_prefix(&line).text.to_vec().into(),
    }
}

/// The line with plain spaces, and without colour codes and Docker's JSON around it.
pub fn plain(line: &[u8]) -> Cow<'_, [u8]> {
    let line = docker_message(line).map_or(line.into(), Cow::Owned);
    if is_plain(&line) {
        return line;
    }
    let mut plain =
        if line.contains(&ESCAPE) { anstream::adapter::strip_bytes(&line).into_vec() } else { line.into_owned() };
    plain.dedup_by(|second, first| ([*first, *second] == NO_BREAK_SPACE).then(|| *first = b' ').is_some());
    after_step(&plain).to_vec().into()
}

/// The message of a whole line of Docker's `json-file` driver.
pub fn docker_message(line: &[u8]) -> Option<Vec<u8>> {
    starts(line, DOCKER_ENTRY).then_some(())?;
    let entry: serde_json::Value = serde_json::from_slice(line).ok()?;
    entry.get("stream").and(entry["log"].as_str()).map(Vec::from)
}

/// Takes the prefix and the trailing white space off a line that is [`plain`].
#[inline(always)]
pub fn split_prefix(line: &[u8]) -> Labelled<'_> {
    match line {
        // This is how most lines of HotSpot, strace and ftrace start, and no prefix does.
        [b'[' | b' ' | b'0'..=b'9', _, _, b'0'..=b'9' | b'.' | b' ', b'0'..=b'9' | b'.' | b' ', sixth, ..]
            if *sixth != b'-' =>
        {
            Labelled { label: &[], text: line.trim_ascii_end() }
        }
        _ => split_any_prefix(line),
    }
}

#[inline(never)]
fn split_any_prefix(line: &[u8]) -> Labelled<'_> {
    let labelled = match line {
        // JDK 8 starts its records with a date whose zone has four digits and a colon.
        [b'0'..=b'9', _, _, _, b'-', ..]
            if matches!(
                line.get(21..30),
                Some([b'0'..=b'9', b'0'..=b'9', b'+' | b'-', _, _, b'0'..=b'9', _, b':', b' '])
            ) =>
        {
            return Labelled { label: &[], text: line.trim_ascii_end() };
        }
        [b'[', b'p', b'o', b'd', b'/', ..] => split_pod(line),
        [b'A'..=b'S', _, _, b' ', _, _, b' ', _, _, b':', ..] | [_, _, _, _, b'-', _, _, b'-', ..] => {
            split_journal(line)
        }
        [first, ..] if first.is_ascii_alphabetic() => split_service(line),
        _ => None,
    };
    let Labelled { label, text } = labelled.unwrap_or(Labelled { label: &[], text: line });
    let may_have_time = matches!(text, [_, _, _, _, b'-', ..] | [b'[', _, _, b':', ..] | [b'[', _, _, _, _, b'-', ..]);
    Labelled { label, text: if may_have_time { after_time(text) } else { text }.trim_ascii_end() }
}

/// `gh run view --log` names the job and the step, each with a tab, before the time.
fn after_step(line: &[u8]) -> &[u8] {
    line.splitn(3, |&byte| byte == b'\t').nth(2).filter(|rest| after_time(rest).len() < rest.len()).unwrap_or(line)
}

#[inline]
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

/// `docker compose logs` names the container.
#[inline]
fn split_service(line: &[u8]) -> Option<Labelled<'_>> {
    let mut rest = Scan(line);
    let label = rest.take_while(is_in_name);
    rest.expect(" ")?.spaces().expect("|")?.has(" ");
    Some(Labelled { label, text: rest.0 })
}

/// `kubectl logs --prefix` names the pod and the container.
fn split_pod(line: &[u8]) -> Option<Labelled<'_>> {
    let mut rest = Scan(line);
    let label = rest.expect("[pod/")?.until_text("] ")?;
    Some(Labelled { label, text: rest.0 })
}

/// The journal and syslog write a time in one of two forms, then the host and the program with its pid.
fn split_journal(line: &[u8]) -> Option<Labelled<'_>> {
    let mut rest = Scan(line);
    let has_month = MONTHS.iter().any(|month| rest.has(month));
    let dates: &[&str] = if has_month { &[" 00 ", "  0 "] } else { &["0000-00-00T"] };
    (dates.iter().any(|date| skip(&mut rest, date)) && skip(&mut rest, "00:00:00")).then_some(())?;
    // JDK 8 starts its own records with such a date, but puts a colon after it.
    let fraction_and_zone = rest.until(b' ')?;
    (!fraction_and_zone.ends_with(b":")).then_some(())?;
    let after_time = rest.0;
    let host = rest.take_while(is_in_name);
    let program = rest.expect(" ")?.take_while(|byte| is_in_name(byte) || matches!(byte, b'/' | b'@'));
    rest.expect("[")?.integer::<u32>()?;
    let label = &after_time[..after_time.len() - rest.expect("]")?.0.len()];
    rest.expect(":")?.has(" ");
    (!host.is_empty() && !program.is_empty()).then_some(Labelled { label, text: rest.0 })
}

/// The JVM's own dates have a zone such as `+0100`, and strace's times have no brackets, so neither is taken for one.
fn after_time(line: &[u8]) -> &[u8] {
    let after = || {
        let mut rest = Scan(line);
        let is_bracketed = rest.has("[");
        let has_date = skip(&mut rest, "0000-00-00T") || skip(&mut rest, "0000-00-00 ");
        skip(&mut rest, "00:00:00").then_some(())?;
        if rest.has(".") {
            rest.digits();
        }
        let has_zone = ["Z", "+00:00", "-00:00"].iter().any(|zone| skip(&mut rest, zone));
        let is_whole = if is_bracketed { rest.has("]") } else { has_date && has_zone };
        (is_whole && (rest.has(" ") || rest.0.trim_ascii().is_empty())).then_some(())?;
        // GitLab and a node's container logs also name the stream.
        ["00O ", "00E ", "stdout F ", "stderr F "].iter().any(|stream| skip(&mut rest, stream));
        Some(rest.0)
    };
    after().unwrap_or(line)
}

/// Skips text of this shape, in which `0` stands for any digit.
fn skip(rest: &mut Scan<'_>, shape: &str) -> bool {
    let fits = |(wanted, found): (u8, &u8)| wanted == *found || (wanted == b'0' && found.is_ascii_digit());
    let after = rest.0.split_at_checked(shape.len()).filter(|(start, _)| shape.bytes().zip(*start).all(fits));
    after.inspect(|&(_, after)| rest.0 = after).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formats_own_times_are_kept() {
        for line in [
            "[2026-03-01T09:15:02.123+0100] GC(0) Pause Young",
            "2026-03-01T09:15:02.123+0100: 0.5: [GC (Allocation Failure)",
            "2026-03-01 09:15:02.123  70  71 I Ark gc  : text",
            "09:15:02.123456 read(3) = 1",
            "bash-1234 [000] 1.5: sched_switch",
        ] {
            assert_eq!(*undecorated(line.as_bytes()), *line.as_bytes());
        }
    }
}
