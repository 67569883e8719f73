//! An event's debug annotations and the origin of its task, as arguments under the keys that Chrome JSON gives them.

use itertools::Itertools;
use tracedrop_trace::{Argument, FileOffset, Fragment, LabelId};

use super::sequence::{ANNOTATION_NAMES, ANNOTATION_VALUES, SOURCE_LOCATIONS, Sequence};
use crate::format::{Options, Pairs};
use crate::limits::MAX_ANNOTATION_DEPTH;

use crate::parse::argument_keys::KeySampler;
use crate::parse::json::{Kind, Value, paths};
use crate::parse::protobuf::{Field, fields};

#[derive(Clone, Default)]
pub struct Annotations {
    chosen: Option<String>,
    keys: KeySampler,
    /// The offset of an event whose arguments are all wanted, and those once it has come.
    asked: Option<u64>,
    pub answer: Option<Pairs>,
}

impl Annotations {
    pub fn new(options: &Options, asked: Option<u64>) -> Annotations {
        Annotations { chosen: options.argument.clone(), asked, ..Annotations::default() }
    }

    /// Whether an argument was kept.
    #[inline(always)]
    pub fn take(
        &mut self,
        event: Field<'_>,
        has_any: bool,
        label: LabelId,
        sequence: &Sequence,
        file_offset: FileOffset,
        fragment: &mut Fragment,
    ) -> bool {
        if self.asked == Some(file_offset.offset()) {
            self.answer = Some(of_event(event, sequence));
        }
        let is_sampled = has_any && self.keys.takes(label, file_offset);
        (is_sampled || has_any && self.chosen.is_some())
            && self.look_into(of_event(event, sequence), is_sampled, file_offset, fragment)
    }

    #[inline(never)]
    fn look_into(&self, all: Pairs, is_sampled: bool, file_offset: FileOffset, fragment: &mut Fragment) -> bool {
        all.iter().filter(|_| is_sampled).for_each(|(key, _)| KeySampler::note(key.clone(), fragment));
        let Some((_, value)) = all.iter().rfind(|(key, _)| Some(key) == self.chosen.as_ref()) else { return false };
        fragment.arguments.add(Argument::CHOSEN, file_offset, Argument::Text(fragment.names.intern(value)));
        true
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn interned(sequence: &Sequence, table: u64, id: u64, number: u64) -> String {
    let entry = sequence.annotation_texts.get(&(table, id));
    entry.map_or_else(|| format!("[unknown {id}]"), |entry| text(fields(entry).bytes(number)))
}

#[inline(never)]
fn of_event(event: Field<'_>, sequence: &Sequence) -> Pairs {
    let mut all = Vec::new();
    event.fields().all(4).for_each(|annotation| flatten(annotation, "", MAX_ANNOTATION_DEPTH, sequence, &mut all));
    if let Some(location) = fields(event.fields().bytes(5)).value(1) {
        for (key, number) in [("src_file", 2), ("src_func", 3)] {
            all.push((key.to_owned(), interned(sequence, SOURCE_LOCATIONS, location, number)));
        }
    }
    all
}

fn flatten(annotation: Field<'_>, prefix: &str, depth: usize, sequence: &Sequence, all: &mut Pairs) {
    let id = annotation.fields().value(1);
    let name = id.map_or_else(|| text(annotation.fields().bytes(10)), |id| interned(sequence, ANNOTATION_NAMES, id, 2));
    let (key, mut elements) = (format!("{prefix}{name}"), Vec::new());
    for field in annotation.fields().filter(|_| depth > 0) {
        let value = match field.number {
            2 => (field.value != 0).to_string(),
            3 => field.value.to_string(),
            4 => (field.value as i64).to_string(),
            5 => f64::from_bits(field.value).to_string(),
            7 => format!("{:#x}", field.value),
            17 => interned(sequence, ANNOTATION_VALUES, field.value, 2),
            9 if field.text().starts_with(b"{") => {
                let object = Value { kind: Kind::Container, bytes: field.text() };
                paths::for_each(object, &mut |inner, value| all.push((format!("{key}.{inner}"), text(&value.text()))));
                continue;
            }
            6 | 9 => text(field.text()),
            11 | 12 => {
                let (prefix, list) =
                    if field.number == 11 { (format!("{key}."), &mut *all) } else { (String::new(), &mut elements) };
                flatten(field, &prefix, depth - 1, sequence, list);
                continue;
            }
            _ => continue,
        };
        all.push((key.clone(), value));
    }
    if !elements.is_empty() {
        all.push((key, format!("[{}]", elements.iter().map(|(_, value)| value).join(","))));
    }
}
