//! The few arguments that say what a call works on.

use std::borrow::Cow;

use tracedrop_trace::{NameId, Names};

use crate::scan::{Scan, find, starts};
use crate::system::{Arguments, CLONE_FILES, CLONE_THREAD, CLOSE_ON_EXEC, Effect, Outcome, Recorder};

/// `text` follows the call's parenthesis.
#[inline]
pub fn entry(name: &[u8], effect: Effect, text: &[u8], recorder: &mut Recorder, names: &mut Names) -> Arguments {
    let (mut scan, mut arguments) = (Scan(text), Arguments::default());
    let mut read_descriptor = |scan: &mut Scan<'_>, side: usize| {
        let (number, label) = descriptor(scan).unzip();
        arguments.descriptors[side] = number;
        arguments.files[side] = label.filter(|label| !label.is_empty() && effect.moves_bytes()).map(|label| {
            let name = names.intern_bytes(&unescaped(label));
            recorder.descriptors.named(name, names)
        });
    };
    match effect {
        Effect::None | Effect::Sync => return arguments,
        Effect::Copy if starts(name, "sendfile") => {
            read_descriptor(&mut scan, 1);
            read_descriptor(scan.skip_past(", "), 0);
        }
        Effect::Copy => {
            read_descriptor(&mut scan, 0);
            read_descriptor(scan.skip_past(", ").skip_past(", "), 1);
        }
        Effect::CloseRange => {
            read_descriptor(&mut scan, 0);
            read_descriptor(scan.skip_past(", "), 1);
        }
        _ => read_descriptor(&mut scan, 0),
    }
    if !effect.moves_bytes() {
        read_details(name, effect, scan, &mut arguments, names);
    }
    arguments
}

fn read_details(name: &[u8], effect: Effect, mut scan: Scan<'_>, arguments: &mut Arguments, names: &mut Names) {
    if effect == Effect::Open && scan.has("AT_FDCWD") {
        label(&mut scan);
    }
    arguments.text = match effect {
        Effect::Open | Effect::Exec => string(&mut scan, names),
        Effect::Rename if scan.has("PR_SET_NAME") => string(&mut scan, names),
        Effect::Connect => address(scan, names),
        Effect::OpenOther => names.intern_bytes(name),
        _ => NameId::default(),
    };
    let flag = |word: &str, value: u64| if find(scan.0, word).is_some() { value } else { 0 };
    arguments.flags = Some(match effect {
        Effect::Clone => flag("CLONE_FILES", CLONE_FILES) | flag("CLONE_THREAD", CLONE_THREAD),
        Effect::Control => flag("FD_CLOEXEC", 1),
        Effect::CloseRange => flag("CLOEXEC", 4),
        _ => flag("_CLOEXEC", CLOSE_ON_EXEC),
    });
    if effect == Effect::Control {
        let commands = [(", F_DUPFD_CLOEXEC", 1030), (", F_DUPFD", 0), (", F_SETFD", 2)];
        arguments.command =
            commands.iter().find(|(word, _)| starts(scan.0, word)).map_or(u64::MAX, |&(_, value)| value);
    }
}

/// `text` is the line that holds the result.
#[inline]
pub fn exit(effect: Effect, text: &[u8], outcome: &mut Outcome, names: &mut Names) {
    let pair = |mut scan: Scan<'_>| Some([descriptor(scan.past("[")?)?.0, descriptor(scan.expect(", ")?)?.0]);
    match effect {
        Effect::Pipe | Effect::SocketPair => outcome.pair = pair(Scan(text)),
        Effect::Accept => outcome.address = address(Scan(text), names),
        _ => {}
    }
}

/// `3` or `3</data/in.bin>`.
#[inline]
fn descriptor<'a>(scan: &mut Scan<'a>) -> Option<(i32, &'a [u8])> {
    Some((scan.c_integer()? as i32, label(scan)))
}

/// A socket's label holds `->` between brackets, and a device's holds another label.
#[inline]
fn label<'a>(scan: &mut Scan<'a>) -> &'a [u8] {
    if !scan.has("<") {
        return &[];
    }
    let text = scan.0;
    let is_path = starts(text, "/");
    let is_end = |&at: &usize| is_path || !text[..at].ends_with(b"-");
    let end = memchr::memchr2_iter(b'<', b'>', text).find(is_end).unwrap_or(text.len());
    scan.0 = &text[end..];
    if starts(scan.0, "<") {
        scan.until(b'>');
    }
    scan.has(">");
    scan.has("(deleted)");
    &text[..end]
}

/// The next string.
fn string(scan: &mut Scan<'_>, names: &mut Names) -> NameId {
    let Some(text) = scan.past("\"").map(|scan| scan.0) else { return NameId::default() };
    let mut end = 0;
    while text.get(end).is_some_and(|&byte| byte != b'"') {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    let (inside, rest) = text.split_at(end.min(text.len()));
    scan.0 = rest;
    names.intern_bytes(&unescaped(inside))
}

/// From `{sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("10.0.0.1")}`, or a socket's path.
fn address(mut scan: Scan<'_>, names: &mut Names) -> NameId {
    let Some(scan) = scan.past("{sa_family=") else { return NameId::default() };
    let port = { *scan }.past("_port=htons(").and_then(Scan::integer::<u16>);
    let host = string(scan, names);
    port.map_or(host, |port| names.intern(&format!("{}:{port}", &names[host])))
}

#[inline]
pub fn unescaped(text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let (mut scan, mut bytes) = (Scan(text), Vec::new());
    while let Some(plain) = scan.until(b'\\') {
        bytes.extend(plain);
        let (radix, most) = if scan.has("x") { (16, 2) } else { (8, 3) };
        let digits = scan.0.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
        let (byte, length) = match (digits.clone().count(), scan.0.first()) {
            (_, None) => break,
            (0, Some(b'n')) => (b'\n', 1),
            (0, Some(b't')) => (b'\t', 1),
            (0, Some(b'r')) => (b'\r', 1),
            (0, Some(&other)) => (other, 1),
            (length, _) => (digits.fold(0, |value, digit| value * radix + digit) as u8, length),
        };
        bytes.push(byte);
        scan.0 = &scan.0[length..];
    }
    bytes.extend(scan.0);
    bytes.into()
}
