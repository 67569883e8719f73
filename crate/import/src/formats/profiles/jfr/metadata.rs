//! The types that a chunk declares. Ids and the order of fields differ between JDKs, so all is found by name.

use std::borrow::Cow;

use super::encoding::{number, skip_string, string};
use crate::parse::binary::Bytes;
use crate::parse::id_map::IdMap;

/// Real types nest three deep. A damaged one can hold itself.
const MAX_NESTING: u8 = 8;
/// Real ids have up to 20 digits, and the longest word that is looked for is shorter than this.
const MAX_WORD_BYTES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Number,
    Fixed(u8),
    Text,
    Fields,
    /// The type is not declared.
    Unknown,
}

pub struct Class {
    pub id: u64,
    pub name: String,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    /// The index of the field's class.
    pub class: usize,
    pub is_pooled: bool,
    pub is_array: bool,
    /// Whether the field is one number, or one key of a pool.
    pub is_number: bool,
}

pub struct Types {
    /// The first stands for every type that is not declared.
    pub classes: Vec<Class>,
    indices: IdMap<u32>,
    /// How far the recording machine's zone is ahead of UTC.
    pub zone_minutes: i16,
}

impl Class {
    pub fn position(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|it| it.name == field)
    }
}

impl Types {
    /// Reads the fields of a metadata event. Its elements come parents first, so a field belongs to the last class.
    pub fn read(mut bytes: Bytes<'_>) -> Option<Types> {
        let [_start, _duration, _id, count] = [(); 4].map(|()| number(&mut bytes));
        let mut words: Vec<Cow<'_, str>> = Vec::new();
        for _ in 0..count? {
            words.push(string(bytes).filter(|word| word.len() <= MAX_WORD_BYTES).unwrap_or_default());
            skip_string(&mut bytes)?;
        }
        let word = |bytes: &mut Bytes<'_>| Some(&**words.get(usize::try_from(number(bytes)?).ok()?)?);
        let unknown = Class { id: 0, name: String::new(), encoding: Encoding::Unknown, fields: Vec::new() };
        let mut types = Types { classes: vec![unknown], indices: IdMap::default(), zone_minutes: 0 };
        let (mut attributes, mut field_types, mut waiting) = (Vec::new(), Vec::new(), 1u64);
        while waiting > 0 {
            let element = word(&mut bytes)?;
            attributes.clear();
            for _ in 0..number(&mut bytes)? {
                attributes.push((word(&mut bytes)?, word(&mut bytes)?));
            }
            waiting = (waiting - 1).checked_add(number(&mut bytes)?)?;
            let get = |key: &str| attributes.iter().find(|it| it.0 == key).map(|it| it.1);
            let integer = |key: &str| get(key)?.parse::<i64>().ok();
            match element {
                "class" => types.add_class(integer("id")? as u64, get("name")?),
                "field" => {
                    let (is_pooled, is_array) = (get("constantPool") == Some("true"), integer("dimension") > Some(0));
                    let field =
                        Field { name: get("name")?.to_owned(), class: 0, is_pooled, is_array, is_number: false };
                    types.classes.last_mut()?.fields.push(field);
                    field_types.push(integer("class")? as u64);
                }
                "region" => {
                    let offset = ["gmtOffset", "dst"].map(|key| integer(key).unwrap_or(0) / 60_000);
                    types.zone_minutes = (offset[0] + offset[1]).clamp(-1440, 1440) as i16;
                }
                _ => {}
            }
        }
        types.link_fields(&field_types);
        Some(types)
    }

    fn add_class(&mut self, id: u64, name: &str) {
        let encoding = match name {
            "long" | "int" | "short" | "char" => Encoding::Number,
            "boolean" | "byte" => Encoding::Fixed(1),
            "float" => Encoding::Fixed(4),
            "double" => Encoding::Fixed(8),
            "java.lang.String" => Encoding::Text,
            _ => Encoding::Fields,
        };
        self.indices.insert(id, self.classes.len() as u32);
        self.classes.push(Class { id, name: name.to_owned(), encoding, fields: Vec::new() });
    }

    /// A field's type may be declared after the field.
    fn link_fields(&mut self, ids: &[u64]) {
        let encodings: Vec<_> = self.classes.iter().map(|class| class.encoding).collect();
        for (field, &id) in self.classes.iter_mut().flat_map(|class| &mut class.fields).zip(ids) {
            field.class = self.indices.get(id).unwrap_or(0) as usize;
            field.is_number = !field.is_array && (field.is_pooled || encodings[field.class] == Encoding::Number);
        }
    }

    /// The index of the class with this id.
    #[inline]
    pub fn index(&self, id: u64) -> usize {
        self.indices.get(id).unwrap_or(0) as usize
    }

    /// Every value takes at least one byte, so that no count makes this run for longer than the bytes last.
    pub fn skip_value(&self, class: usize, bytes: &mut Bytes<'_>, depth: u8) -> Option<()> {
        let Class { encoding, fields, .. } = &self.classes[class];
        match encoding {
            Encoding::Number => number(bytes).map(drop),
            Encoding::Fixed(length) => bytes.take((*length).into()).map(drop),
            Encoding::Text => skip_string(bytes),
            Encoding::Fields if depth < MAX_NESTING && !fields.is_empty() => {
                fields.iter().try_for_each(|field| self.skip_field(field, bytes, depth + 1))
            }
            _ => None,
        }
    }

    #[inline]
    pub fn skip_field(&self, field: &Field, bytes: &mut Bytes<'_>, depth: u8) -> Option<()> {
        let count = if field.is_array { number(bytes)? } else { 1 };
        (0..count).try_for_each(|_| match field.is_number || field.is_pooled {
            true => number(bytes).map(drop),
            false => self.skip_value(field.class, bytes, depth),
        })
    }

    /// Takes a value, and puts each of its fields in `row`: the number or the key, or 0 for any other field.
    #[inline(always)]
    pub fn read_row(&self, class: &Class, bytes: &mut Bytes<'_>, row: &mut Vec<u64>) -> Option<()> {
        row.clear();
        for field in &class.fields {
            row.push(if field.is_number { number(bytes)? } else { self.skip_field(field, bytes, 0).map(|()| 0)? });
        }
        Some(())
    }
}
