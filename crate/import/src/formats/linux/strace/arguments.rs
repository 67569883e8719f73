//! The few arguments that say what a call works on.

use std::borrow::Cow;
use std::net::IpAddr;

use tracedrop_trace::{CallKind, NameId, Names};

use super::line::{is_in_name, translated_pid};
use super::subjects::command_line;
use crate::formats::linux::kernel::{
    Arguments, CLONE_FILES, CLONE_THREAD, CLOSE_ON_EXEC, CLOSE_RANGE_CLOEXEC, Call, DATAGRAM, Effect, F_DUPFD,
    F_DUPFD_CLOEXEC, F_SETFD, FD_CLOEXEC, Outcome, Recorder, SYNCHRONOUS,
};
use crate::parse::scan::{Scan, find, starts};

const PR_SET_NAME: i32 = 15;
/// A line has at most four columns in brackets.
const MAX_BRACKETS_TO_PAIR: usize = 5;

/// `text` follows the call's parenthesis.
#[inline]
pub fn entry(name: &[u8], effect: Effect, text: &[u8], recorder: &mut Recorder, names: &mut Names) -> Arguments {
    let (mut scan, mut arguments) = (Scan(text), Arguments::default());
    let mut read_descriptor = |scan: &mut Scan<'_>, side: usize| {
        let (number, label) = descriptor(scan).unzip();
        arguments.descriptors[side] = number;
        arguments.files[side] = label.filter(|label| !label.is_empty() && effect.moves_bytes()).map(|label| {
            let name = file_name(label, names);
            recorder.descriptors.named(name, names)
        });
    };
    match effect {
        Effect::None | Effect::Sync => return arguments,
        Effect::Clone => {}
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
    } else if name == b"sendto" || name == b"sendmsg" {
        arguments.text = address(scan, names);
    }
    arguments
}

fn read_details(name: &[u8], effect: Effect, mut scan: Scan<'_>, arguments: &mut Arguments, names: &mut Names) {
    if matches!(effect, Effect::Open | Effect::Stat) && scan.has("AT_FDCWD") {
        label(&mut scan);
    }
    arguments.text = match effect {
        Effect::Open | Effect::Stat | Effect::Exec => string(&mut scan, names),
        Effect::Rename if scan.has("PR_SET_NAME") || arguments.descriptors[0] == Some(PR_SET_NAME) => {
            string(&mut scan, names)
        }
        Effect::Connect => address(scan, names),
        Effect::OpenOther => names.intern_bytes(name),
        _ => NameId::default(),
    };
    if effect == Effect::Stat {
        return;
    }
    if effect == Effect::Exec {
        arguments.command_line = command_line(arguments.text, scan, names);
    }
    if effect == Effect::Control {
        let commands = [("F_DUPFD_CLOEXEC", F_DUPFD_CLOEXEC), ("F_DUPFD", F_DUPFD), ("F_SETFD", F_SETFD)];
        skip_argument_name(scan.skip_past(", "));
        let named = commands.iter().find(|(word, _)| scan.has(word)).map(|&(_, value)| value);
        arguments.command = named.or_else(|| Some(scan.c_integer()? as u64)).unwrap_or(u64::MAX);
    }
    let known: &[(&str, u64)] = match effect {
        Effect::Clone => &[("CLONE_FILES", CLONE_FILES), ("CLONE_THREAD", CLONE_THREAD)],
        Effect::Control => &[("FD_CLOEXEC", FD_CLOEXEC)],
        Effect::CloseRange => &[("CLOEXEC", CLOSE_RANGE_CLOEXEC)],
        Effect::Open => &[("_CLOEXEC", CLOSE_ON_EXEC), ("O_SYNC", SYNCHRONOUS), ("O_DSYNC", SYNCHRONOUS)],
        Effect::Socket => &[("_CLOEXEC", CLOSE_ON_EXEC), ("SOCK_DGRAM", DATAGRAM)],
        _ => &[("_CLOEXEC", CLOSE_ON_EXEC)],
    };
    let number = numeric_flags(effect, scan).unwrap_or(0);
    let is_set = |&&(word, value): &&(&str, u64)| number & value != 0 || find(scan.0, word).is_some();
    arguments.flags = Some(known.iter().filter(is_set).fold(0, |flags, &(_, value)| flags | value));
}

/// `-X raw` and `-X verbose` write flags as numbers. `scan` stands after the arguments that have been read.
fn numeric_flags(effect: Effect, mut scan: Scan<'_>) -> Option<u64> {
    match effect {
        Effect::Clone => scan.past("flags=")?,
        Effect::Open | Effect::Control | Effect::CloseRange => skip_argument_name(scan.past(", ")?),
        Effect::Pipe => skip_argument_name(scan.past("], ")?),
        _ => return None,
    };
    scan.has("{flags=");
    Some(scan.c_integer()? as u64)
}

/// `-N` writes each argument as `name=value`.
#[inline]
pub fn skip_argument_name<'a, 'b>(scan: &'b mut Scan<'a>) -> &'b mut Scan<'a> {
    let mut ahead = *scan;
    if scan.0.first().is_some_and(u8::is_ascii_lowercase) && !ahead.take_while(is_in_name).is_empty() && ahead.has("=")
    {
        *scan = ahead;
    }
    scan
}

/// `-yy` labels an eventfd with its state, as in `{eventfd-count=0, eventfd-id=7}`, and the count changes with each call.
#[inline]
pub fn file_name(label: &[u8], names: &mut Names) -> NameId {
    if !starts(label, "{eventfd-") {
        return names.intern_bytes(&unescaped(label));
    }
    match Scan(label).past("eventfd-id=").and_then(Scan::integer::<u32>) {
        Some(id) => names.intern(&format!("eventfd:[{id}]")),
        None => names.intern("anon_inode:[eventfd]"),
    }
}

/// `text` is the line that holds the result.
#[inline]
pub fn exit(call: Call, text: &[u8], outcome: &mut Outcome, names: &mut Names) {
    // The columns of `-n` and `-i` are in brackets too, so the pair is the first bracket that holds two descriptors.
    let pair = |at: usize| {
        let mut scan = Scan(&text[at + 1..]);
        let first = descriptor(&mut scan)?.0;
        if scan.has(" [") {
            scan.past("]")?;
        }
        Some([first, descriptor(scan.expect(", ")?)?.0])
    };
    match call.effect {
        Effect::Pipe | Effect::SocketPair => {
            outcome.pair = memchr::memchr_iter(b'[', text).take(MAX_BRACKETS_TO_PAIR).find_map(pair)
        }
        Effect::Clone => outcome.result = translated_pid(text).unwrap_or(outcome.result),
        Effect::Accept => outcome.address = address(Scan(text), names),
        // `waitid` returns 0, and names the child in a structure.
        _ if call.kind == CallKind::Child && outcome.result == 0 => {
            outcome.result = Scan(text).past("si_pid=").and_then(Scan::integer).unwrap_or(0);
        }
        _ => {}
    }
}

/// `3`, `fd=3`, `3</data/in.bin>` or `-100 /* AT_FDCWD */</data>`.
#[inline]
pub fn descriptor<'a>(scan: &mut Scan<'a>) -> Option<(i32, &'a [u8])> {
    let number = skip_argument_name(scan).c_integer()?;
    if scan.has(" /* ") {
        scan.past("*/")?;
    }
    Some((number as i32, label(scan)))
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
pub fn string(scan: &mut Scan<'_>, names: &mut Names) -> NameId {
    names.intern_bytes(&string_bytes(scan))
}

pub fn string_bytes<'a>(scan: &mut Scan<'a>) -> Cow<'a, [u8]> {
    let Some(text) = scan.past("\"").map(|scan| scan.0) else { return Cow::default() };
    let mut end = 0;
    while text.get(end).is_some_and(|&byte| byte != b'"') {
        end += if text[end] == b'\\' { 2 } else { 1 };
    }
    let (inside, rest) = text.split_at(end.min(text.len()));
    scan.0 = rest;
    unescaped(inside)
}

/// From `{sa_family=AF_INET, sin_port=htons(80), sin_addr=inet_addr("10.0.0.1")}`, or a socket's path.
pub fn address(mut scan: Scan<'_>, names: &mut Names) -> NameId {
    let Some(scan) = scan.past("{sa_family=") else { return NameId::default() };
    if find(scan.0, "_port=\"").is_some() {
        return raw_address(scan).map_or(NameId::default(), |address| names.intern(&address));
    }
    if scan.has("AF_NETLINK") {
        return NameId::default();
    }
    let port = { *scan }.past("_port=htons(").and_then(Scan::integer::<u16>);
    let host = string(scan, names);
    port.map_or(host, |port| names.intern(&format!("{}:{port}", &names[host])))
}

/// `-X raw` and `-X verbose` write the port and the host as strings of bytes.
fn raw_address(scan: &mut Scan<'_>) -> Option<String> {
    let port = u16::from_be_bytes((*string_bytes(scan)).try_into().ok()?);
    let host = string_bytes(scan.past("_addr=")?);
    let host = <[u8; 4]>::try_from(&*host).map(IpAddr::from).or(<[u8; 16]>::try_from(&*host).map(IpAddr::from)).ok()?;
    Some(format!("{host}:{port}"))
}

#[inline]
pub fn unescaped(text: &[u8]) -> Cow<'_, [u8]> {
    if Scan(text).until(b'\\').is_none() {
        return text.into();
    }
    let (mut scan, mut bytes) = (Scan(text), Vec::with_capacity(text.len()));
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
