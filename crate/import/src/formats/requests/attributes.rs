//! Keeps what can tell slow requests from the others: the attributes that take few values, and those of processes.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Attributes, Fragment, NameId, Names};

use super::span::Text;
use crate::limits::{MAX_ATTRIBUTE_KEYS, MAX_ATTRIBUTED_NAMES};
use crate::parse::argument_keys::KeySampler;

/// Ids and addresses take more values than this, and are not kept.
const MAX_VALUES: usize = 24;
const MAX_VALUE_BYTES: usize = 200;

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
        self.position()
    }

    /// The position of the set that the attributes of a process make. They are all kept, since one slow host may be one of hundreds.
    pub fn intern_resource(&mut self, attributes: &[(Text<'_>, Text<'_>)], names: &mut Names) -> u32 {
        let mut intern = |text: &[u8]| names.intern_bytes(&text[..text.len().min(MAX_VALUE_BYTES)]);
        self.set.clear();
        self.set
            .extend(attributes.iter().take(MAX_ATTRIBUTE_KEYS).map(|(key, value)| (intern(key), Some(intern(value)))));
        self.position()
    }

    fn position(&mut self) -> u32 {
        let count = self.positions.len() as u32;
        self.positions
            .get(&*self.set)
            .copied()
            .unwrap_or_else(|| *self.positions.entry(self.set[..].into()).or_insert(count))
    }

    pub fn finish(self) -> Vec<Attributes> {
        let mut sets = vec![Attributes::default(); self.positions.len()];
        self.positions.into_iter().for_each(|(set, position)| sets[position as usize] = set);
        sets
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
