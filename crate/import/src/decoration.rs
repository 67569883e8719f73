//! What CI systems, their web pages and container tools add to each line of a log.
//!
//! ```text
//! 2026-03-01T09:15:02.1234567Z [0.012s][info][gc] Using G1
//! app-1  | [0.012s][info][gc] Using G1
//! [pod/api-7d9/app] 2026-03-01T09:15:02.123456789+01:00 gc 1 @0.012s 2%: …
//! ```

use std::borrow::Cow;

use crate::scan::Scan;

const ESCAPE: u8 = 0x1b;
/// Web pages keep a log's columns apart with it.
const NO_BREAK_SPACE: [u8; 2] = [0xc2, 0xa0];

/// Whether there is surely no colour code, no-break space or tab.
#[inline]
pub fn is_plain(bytes: &[u8]) -> bool {
    memchr::memchr3(ESCAPE, NO_BREAK_SPACE[1], b'\t', bytes).is_none()
}

/// With plain spaces, and without colour codes, a prefix, and the white space at its end.
pub fn undecorated(line: &[u8]) -> Cow<'_, [u8]> {
    if is_plain(line) {
        return without_prefix(line).into();
    }
    let mut plain =
        if line.contains(&ESCAPE) { anstream::adapter::strip_bytes(line).into_vec() } else { line.to_vec() };
    plain.dedup_by(|second, first| ([*first, *second] == NO_BREAK_SPACE).then(|| *first = b' ').is_some());
    without_prefix(after_step(&plain)).to_vec().into()
}

/// As [`undecorated`], for a line that [`is_plain`].
#[inline]
pub fn without_prefix(line: &[u8]) -> &[u8] {
    let line = after_service(line);
    let may_have_one = matches!(
        line,
        [_, _, _, _, b'-', ..] | [b'[', _, _, b':', ..] | [b'[', _, _, _, b'/', ..] | [b'[', _, _, _, _, b'-', ..]
    );
    if may_have_one { after_time(after_pod(line)) } else { line }.trim_ascii_end()
}

/// `gh run view --log` names the job and the step, each with a tab, before the time.
fn after_step(line: &[u8]) -> &[u8] {
    line.splitn(3, |&byte| byte == b'\t').nth(2).filter(|rest| after_time(rest).len() < rest.len()).unwrap_or(line)
}

/// `docker compose logs` names the service and numbers its container.
#[inline]
fn after_service(line: &[u8]) -> &[u8] {
    if !line.first().is_some_and(u8::is_ascii_alphabetic) {
        return line;
    }
    let mut rest = Scan(line);
    let name = rest.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.'));
    let is_service = name.last().is_some_and(u8::is_ascii_digit) && rest.has(" ") && rest.spaces().has("|");
    if is_service { rest.0.strip_prefix(b" ").unwrap_or(rest.0) } else { line }
}

/// `kubectl logs --prefix` names the pod and the container.
fn after_pod(line: &[u8]) -> &[u8] {
    Scan(line).expect("[pod/").and_then(|rest| rest.past("] ")).map_or(line, |rest| rest.0)
}

/// The JVM's own dates have a zone such as `+0100`, and strace's times have no brackets, so neither is taken for one.
fn after_time(line: &[u8]) -> &[u8] {
    let after = || {
        let mut rest = Scan(line);
        let is_bracketed = rest.has("[");
        let has_date = skip(&mut rest, "0000-00-00T") || skip(&mut rest, "0000-00-00 ");
        skip(&mut rest, "00:00:00").then_some(())?;
        if rest.has(".") {
            rest.take_while(|byte| byte.is_ascii_digit());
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
