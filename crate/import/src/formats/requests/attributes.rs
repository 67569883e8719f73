//! Keeps what can tell slow requests from the others: the attributes that take few values, and what a call asks for.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Attributes, Fragment, NameId, Names};

use super::span::Text;
use crate::limits::{MAX_ATTRIBUTE_KEYS, MAX_ATTRIBUTED_NAMES};
use crate::parse::argument_keys::KeySampler;
use crate::parse::scan::find;

/// Ids and addresses take more values than this, and are not kept.
const MAX_VALUES: usize = 24;
const MAX_VALUE_BYTES: usize = 200;
const MAX_SUBJECT_BYTES: usize = 300;
/// Ids shrink, so more of a subject is read than is kept.
const MAX_READ_BYTES: usize = 4 * MAX_SUBJECT_BYTES;
/// A shorter word of hexadecimal digits may be a name, such as `ec2`.
const MIN_ID_BYTES: usize = 8;
/// The first of these that a client span has is its subject.
const SUBJECT_KEYS: [&str; 6] = ["db.query.text", "db.statement", "sql.query", "url.full", "http.url", "http.path"];

/// One key of the spans of one name.
struct Column {
    key: NameId,
    /// `None` once there are too many.
    values: Option<Vec<NameId>>,
}

#[derive(Default)]
pub struct AttributeSets {
    columns: FxHashMap<NameId, Vec<Column>>,
    positions: FxHashMap<Attributes, u32>,
    set: Vec<(NameId, Option<NameId>)>,
    text: Vec<u8>,
}

impl AttributeSets {
    /// The position of the set that these attributes of a span make.
    pub fn intern(&mut self, name: NameId, attributes: &[(Text<'_>, Text<'_>)], fragment: &mut Fragment) -> u32 {
        self.set.clear();
        let has_room = self.columns.len() < MAX_ATTRIBUTED_NAMES;
        let columns = if has_room { Some(self.columns.entry(name).or_default()) } else { self.columns.get_mut(&name) };
        if let Some(columns) = columns {
            let mut next = 0;
            for (key, value) in attributes {
                // The spans of one name nearly always list their keys in one order.
                let mut order = (next..columns.len()).chain(0..next);
                let position = order.find(|&position| fragment.names.is(columns[position].key, key));
                let Some(position) = position.or_else(|| add_column(columns, key, fragment)) else { continue };
                self.set.push((columns[position].key, columns[position].intern(value, &mut fragment.names)));
                next = position + 1;
            }
        }
        let count = self.positions.len() as u32;
        self.positions
            .get(&*self.set)
            .copied()
            .unwrap_or_else(|| *self.positions.entry(self.set[..].into()).or_insert(count))
    }

    /// The statement or the address that a client span asks for, without a query. Each number or hexadecimal id
    /// becomes `N`, and each quoted value of a statement becomes `?`.
    pub fn subject(&mut self, attributes: &[(Text<'_>, Text<'_>)], names: &mut Names) -> NameId {
        let rank = |key: &[u8]| SUBJECT_KEYS.iter().position(|known| known.as_bytes() == key);
        let ranked = attributes.iter().filter_map(|(key, value)| Some((rank(key)?, &**value)));
        let Some((_, mut text)) = ranked.min_by_key(|subject| subject.0) else { return NameId::default() };
        if let Some(query) = memchr::memchr(b'?', text).filter(|&at| find(&text[..at], "://").is_some()) {
            text = &text[..query];
        }
        // Without its numbers, an IP address says nothing.
        if let Some(host) = text.strip_prefix(b"http://").filter(|host| host.first().is_some_and(u8::is_ascii_digit)) {
            text = memchr::memchr(b'/', host).map_or(b"/", |path| &host[path..]);
        }
        self.text.clear();
        let is_address = text.starts_with(b"/") || text.starts_with(b"http");
        let parts = text[..text.len().min(MAX_READ_BYTES)].split(|&byte| byte == b'\'' && !is_address);
        for (position, part) in parts.enumerate() {
            if position % 2 == 0 { add_without_ids(part, &mut self.text) } else { self.text.push(b'?') }
        }
        self.text.truncate(MAX_SUBJECT_BYTES);
        names.intern_bytes(&self.text)
    }

    pub fn finish(self) -> Vec<Attributes> {
        let mut sets = vec![Attributes::default(); self.positions.len()];
        self.positions.into_iter().for_each(|(set, position)| sets[position as usize] = set);
        sets
    }
}

fn add_without_ids(text: &[u8], out: &mut Vec<u8>) {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
    for word in text.chunk_by(|a, b| is_in_word(a) == is_in_word(b)) {
        if word.len() >= MIN_ID_BYTES && word.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-') {
            out.push(b'N');
            continue;
        }
        for run in word.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            out.extend_from_slice(if run[0].is_ascii_digit() { b"N" } else { run });
        }
    }
}

#[cold]
fn add_column(columns: &mut Vec<Column>, key: &[u8], fragment: &mut Fragment) -> Option<usize> {
    (columns.len() < MAX_ATTRIBUTE_KEYS).then(|| {
        KeySampler::note(String::from_utf8_lossy(key).into_owned(), fragment);
        columns.push(Column { key: fragment.names.intern_bytes(key), values: Some(Vec::new()) });
        columns.len() - 1
    })
}

impl Column {
    #[inline]
    fn intern(&mut self, value: &[u8], names: &mut Names) -> Option<NameId> {
        let (values, value) = (self.values.as_mut()?, &value[..value.len().min(MAX_VALUE_BYTES)]);
        if let Some(&known) = values.iter().find(|&&known| names.is(known, value)) {
            return Some(known);
        }
        if values.len() == MAX_VALUES {
            self.values = None;
            return None;
        }
        values.push(names.intern_bytes(value));
        values.last().copied()
    }
}
