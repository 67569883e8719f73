//! What a span is about, without the ids that make each call differ: a statement, an address or a route.

use tracedrop_trace::{NameId, Names, SpanFacts, SpanKind};

use super::span::{Span, Text};
use crate::parse::scan::{Scan, find};

const MAX_SUBJECT_BYTES: usize = 300;
/// Ids shrink, so more of a subject is read than is kept.
const MAX_READ_BYTES: usize = 4 * MAX_SUBJECT_BYTES;
/// A shorter word of hexadecimal digits may be a name, such as `ec2`.
const MIN_ID_BYTES: usize = 8;
/// The first of these that a client span has is its subject.
const CALL_KEYS: [&str; 6] = {
    let [text, statement, query] = SpanFacts::STATEMENT_KEYS;
    [text, statement, query, "url.full", "http.url", "http.path"]
};
/// The first of these that a server span has holds its route.
const ROUTE_KEYS: [&str; 6] = ["http.route", "url.path", "http.target", "http.path", "url.full", "http.url"];
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS"];

/// `buffer` is only lent, so that no span allocates.
pub fn subject(span: &Span<'_>, buffer: &mut Vec<u8>, names: &mut Names) -> NameId {
    buffer.clear();
    match span.kind {
        SpanKind::Client => add_call(first_of(CALL_KEYS, &span.attributes), buffer),
        SpanKind::Server if is_method(&span.name) => add_route(first_of(ROUTE_KEYS, &span.attributes), buffer),
        _ => return NameId::default(),
    }
    buffer.truncate(MAX_SUBJECT_BYTES);
    if buffer.is_empty() { NameId::default() } else { names.intern_bytes(buffer) }
}

/// Without a web framework, OpenTelemetry gives all requests of one method one name.
fn is_method(name: &[u8]) -> bool {
    METHODS.iter().any(|method| name.strip_prefix(b"HTTP ").unwrap_or(name).eq_ignore_ascii_case(method.as_bytes()))
}

fn first_of<'a>(keys: [&str; 6], attributes: &'a [(Text<'_>, Text<'_>)]) -> &'a [u8] {
    let rank = |key: &[u8]| keys.iter().position(|known| known.as_bytes() == key);
    let ranked = attributes.iter().filter_map(|(key, value)| Some((rank(key)?, &**value)));
    ranked.min_by_key(|it| it.0).map_or(&[], |(_, text)| &text[..text.len().min(MAX_READ_BYTES)])
}

/// The path of an address, without its host and its query.
fn path_of(address: &[u8]) -> &[u8] {
    let mut rest = Scan(Scan(address).take_until([b'?', b'#']));
    if rest.past("://").is_some() {
        rest.take_until([b'/']);
        return if rest.0.is_empty() { b"/" } else { rest.0 };
    }
    rest.0
}

/// Each segment that is an id becomes `N`.
fn add_route(address: &[u8], out: &mut Vec<u8>) {
    for segment in path_of(address).chunk_by(|a, b| (*a == b'/') == (*b == b'/')) {
        out.extend_from_slice(if segment.iter().all(u8::is_ascii_digit) || is_id(segment) { b"N" } else { segment });
    }
}

/// Each number or hexadecimal id becomes `N`, and each quoted value of a statement becomes `?`.
fn add_call(mut text: &[u8], out: &mut Vec<u8>) {
    if let Some(query) = memchr::memchr(b'?', text).filter(|&at| find(&text[..at], "://").is_some()) {
        text = &text[..query];
    }
    // Without its numbers, an IP address says nothing.
    if text.strip_prefix(b"http://").is_some_and(|host| host.first().is_some_and(u8::is_ascii_digit)) {
        text = path_of(text);
    }
    let is_address = text.starts_with(b"/") || text.starts_with(b"http");
    for (position, part) in text.split(|&byte| byte == b'\'' && !is_address).enumerate() {
        if position % 2 == 0 { add_without_ids(part, out) } else { out.push(b'?') }
    }
}

fn is_id(word: &[u8]) -> bool {
    word.len() >= MIN_ID_BYTES && word.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

fn add_without_ids(text: &[u8], out: &mut Vec<u8>) {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    for word in text.chunk_by(|a, b| is_in_word(a) == is_in_word(b)) {
        if is_id(word) {
            out.push(b'N');
            continue;
        }
        for run in word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            out.extend_from_slice(if run[0].is_ascii_digit() { b"N" } else { run });
        }
    }
}
