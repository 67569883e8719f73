//! The `types.json` of `tsc --generateTrace`: a JSON array with one type per line.
//!
//! ```text
//! [{"id":1,"intrinsicName":"any","recursionId":0,"flags":["Any"]},
//! {"id":90,"symbolName":"Route","unionTypes":[88,89],"firstDeclaration":{"path":"/a.ts","end":{"line":4}}}]
//! ```

use rustc_hash::FxHashMap;
use tracedrop_trace::{CheckedType, Fragment, NameId, Names, ProblemKind, TypeDeclaration, TypeShape, TypeTable};

use crate::ImportError;
use crate::format::Format;
use crate::parse::json::{Cursor, Value, separator_length};
use crate::parse::lines::{self, Line, LineReader, Verdict};

pub const FORMAT: Format = Format {
    id: "tsc-types",
    title: "tsc's types.json",
    starts: |start| start.line().starts_with(br#"[{"id":1,"intrinsicName":"#),
    importer: |input| lines::importer(FORMAT, &input, |_| Reader::default()),
};

const MAX_TEXT_BYTES: usize = 40;
const CUT_LIST: ProblemKind = ProblemKind::truncated(
    "The list of types is cut short, so some types have no names. The times in the trace are not affected.",
);

#[derive(Default)]
struct Reader {
    table: TypeTable,
    /// The index of each declaration. A key has no instances.
    indices: FxHashMap<TypeDeclaration, u32>,
    is_closed: bool,
}

impl LineReader for Reader {
    /// Types are no events. If they counted as events, they would outnumber those of their trace.
    fn read(&mut self, line: Line<'_>, fragment: &mut Fragment) -> Verdict {
        let mut rest = line.text.strip_prefix(b"[").unwrap_or(line.text);
        loop {
            rest = &rest[separator_length(rest)..];
            self.is_closed |= rest == b"]";
            if matches!(rest, b"" | b"]") {
                return Verdict::Header;
            }
            let Some(length) = self.read_type(rest, &mut fragment.names) else { return Verdict::Broken };
            rest = &rest[length..];
        }
    }

    /// A type's closing brace shows that the type is whole.
    fn may_be_cut(&self, _: &[u8]) -> bool {
        false
    }

    fn finish(self, fragment: &mut Fragment) -> Result<(), ImportError> {
        if !self.is_closed {
            fragment.problems.remove(&[CUT_LIST.id]);
            fragment.problems.record(&CUT_LIST, None);
        }
        fragment.types.push(TypeTable { source: fragment.source_id, ..self.table });
        Ok(())
    }
}

impl Reader {
    /// Reads the object that `bytes` start with, and gives its length.
    fn read_type(&mut self, bytes: &[u8], names: &mut Names) -> Option<usize> {
        bytes.starts_with(b"{").then_some(())?;
        let (mut cursor, none) = (Cursor::at(bytes, 1), NameId::default());
        let mut declaration =
            TypeDeclaration { name: none, shape: TypeShape::Other, path: none, line: 0, instances: 0 };
        let (mut id, mut parts, mut display) = (None, Value::default(), Value::default());
        while let Some(key) = cursor.key().ok()? {
            let value = cursor.value(0).ok()?;
            match key.bytes {
                b"id" => id = integer(value.bytes),
                // The checker calls anonymous types `__type`, `__object` or `__function`.
                b"intrinsicName" | b"symbolName" if is_name(&value.text()) => {
                    declaration.name = names.intern_bytes(&value.text());
                }
                b"unionTypes" => (declaration.shape, parts) = (TypeShape::Union, value),
                b"intersectionTypes" => (declaration.shape, parts) = (TypeShape::Intersection, value),
                b"aliasTypeArguments" | b"typeArguments" if parts.is_absent() => parts = value,
                b"firstDeclaration" => {
                    declaration.path = names.intern_bytes(&value.member("path").text());
                    // The start is where the token before the declaration ends, which can be many lines earlier.
                    declaration.line = integer(value.member("end").member("line").bytes).unwrap_or(0);
                }
                b"display" => display = value,
                _ => {}
            }
        }
        let id = id.filter(|&id| self.table.types.last().is_none_or(|last| last.id < id))?;
        let text = if declaration.name == none { shortened(&display.text(), names) } else { none };
        let mut ids = parts.bytes.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let part_count = ids.clone().count() as u32;
        let parts = [(); 2].map(|()| ids.next().and_then(integer).unwrap_or(0));
        let declarations = &mut self.table.declarations;
        let declaration = *self.indices.entry(declaration).or_insert_with(|| {
            declarations.push(declaration);
            declarations.len() as u32 - 1
        });
        declarations[declaration as usize].instances += 1;
        self.table.types.push(CheckedType { id, declaration, text, part_count, parts });
        Some(cursor.position)
    }
}

/// TypeScript 7 starts the names that it makes up with a replacement character.
fn is_name(name: &[u8]) -> bool {
    !name.starts_with(b"__") && !name.starts_with("\u{fffd}".as_bytes())
}

fn integer(digits: &[u8]) -> Option<u32> {
    str::from_utf8(digits).ok()?.parse().ok()
}

fn shortened(text: &[u8], names: &mut Names) -> NameId {
    if text.len() <= MAX_TEXT_BYTES {
        return names.intern_bytes(text);
    }
    let start = text[..MAX_TEXT_BYTES].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    names.intern(&format!("{start}…"))
}
