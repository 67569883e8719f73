//! Keeps what can tell slow requests from the others: the attributes that take few values, the magnitudes of
//! numbers, and the attributes of processes.

use rustc_hash::FxHashMap;
use tracedrop_trace::{AttributeValue, Attributes, Fragment, NameId, Names};

use super::span::Text;
use crate::limits::{MAX_ATTRIBUTE_KEYS, MAX_ATTRIBUTED_NAMES};
use crate::parse::argument_keys::KeySampler;

/// Ids and addresses take more values than this, and are not kept.
const MAX_VALUES: usize = 24;
const MAX_VALUE_BYTES: usize = 200;

type Pair = (NameId, AttributeValue);

/// One key of the spans of one name.
struct Column {
    key: NameId,
    /// `None` once there are too many.
    values: Option<Vec<NameId>>,
}

/// The attributes of the spans of one name.
#[derive(Default)]
struct OfName {
    columns: Vec<Column>,
    /// The set of the last span, which the next span often has too, and its position.
    last: Option<(Vec<Pair>, u32)>,
}

#[derive(Default)]
pub struct AttributeSets {
    by_name: FxHashMap<NameId, OfName>,
    positions: FxHashMap<Attributes, u32>,
    set: Vec<Pair>,
}

impl AttributeSets {
    /// The position of the set that these attributes of a span make.
    pub fn intern(&mut self, name: NameId, attributes: &[(Text<'_>, Text<'_>)], fragment: &mut Fragment) -> u32 {
        self.set.clear();
        let has_room = self.by_name.len() < MAX_ATTRIBUTED_NAMES;
        let known = if has_room { Some(self.by_name.entry(name).or_default()) } else { self.by_name.get_mut(&name) };
        let Some(OfName { columns, last }) = known else { return position(&mut self.positions, &[]) };
        let mut next = 0;
        for (key, value) in attributes {
            // The spans of one name nearly always list their keys in one order.
            let mut order = (next..columns.len()).chain(0..next);
            let position = order.find(|&position| fragment.names.is(columns[position].key, key));
            let Some(position) = position.or_else(|| add_column(columns, key, fragment)) else { continue };
            self.set.push((columns[position].key, columns[position].intern(value, &mut fragment.names)));
            next = position + 1;
        }
        match last {
            Some((set, position)) if *set == self.set => *position,
            _ => {
                let (set, known) = last.get_or_insert_default();
                *known = position(&mut self.positions, &self.set);
                std::mem::swap(set, &mut self.set);
                *known
            }
        }
    }

    /// The position of the set that the attributes of a process make. They are all kept, since one slow host may be one of hundreds.
    pub fn intern_resource(&mut self, attributes: &[(Text<'_>, Text<'_>)], names: &mut Names) -> u32 {
        let mut intern = |text: &[u8]| names.intern_bytes(&text[..text.len().min(MAX_VALUE_BYTES)]);
        self.set.clear();
        self.set.extend(
            attributes
                .iter()
                .take(MAX_ATTRIBUTE_KEYS)
                .map(|(key, value)| (intern(key), AttributeValue::Text(intern(value)))),
        );
        position(&mut self.positions, &self.set)
    }

    pub fn finish(self) -> Vec<Attributes> {
        let mut sets = vec![Attributes::default(); self.positions.len()];
        self.positions.into_iter().for_each(|(set, position)| sets[position as usize] = set);
        sets
    }
}

fn position(positions: &mut FxHashMap<Attributes, u32>, set: &[Pair]) -> u32 {
    let count = positions.len() as u32;
    positions.get(set).copied().unwrap_or_else(|| *positions.entry(set.into()).or_insert(count))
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
    fn intern(&mut self, value: &[u8], names: &mut Names) -> AttributeValue {
        match self.intern_text(value, names) {
            Some(text) => AttributeValue::Text(text),
            None => AttributeValue::magnitude_of(value).map_or(AttributeValue::Dropped, AttributeValue::Magnitude),
        }
    }

    #[inline]
    fn intern_text(&mut self, value: &[u8], names: &mut Names) -> Option<NameId> {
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
