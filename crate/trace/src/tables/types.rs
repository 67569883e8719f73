//! The types that the TypeScript checker made. A trace refers to them only by id.
//!
//! The list can be hundreds of megabytes long and can come before its trace. So every type has a row, but the row holds
//! only the 24 bytes that it takes to name the type.

use crate::schema::{IdMap, StrayFilter, TableEntry};
use crate::{Export, NameId, Nanos, SOURCE_COLUMNS, SourceId, TimeRange, Track, columns, values};

/// The types of one `types.json`.
#[derive(Debug, Default)]
pub struct TypeTable {
    /// The file.
    pub source: SourceId,
    /// The types, in the order of their ids.
    pub types: Vec<CheckedType>,
    /// What the types are instances of.
    pub declarations: Vec<TypeDeclaration>,
}

/// One type.
#[derive(Clone, Copy, Debug)]
pub struct CheckedType {
    /// What the trace calls the type.
    pub id: u32,
    /// An index into [`TypeTable::declarations`].
    pub declaration: u32,
    /// The start of the type's source text, if the type has no name. It may be empty.
    pub text: NameId,
    /// How many members or type arguments the type has.
    pub part_count: u32,
    /// The ids of the first members or type arguments.
    pub parts: [u32; 2],
}

/// What many types have in common, such as all instances of one generic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeDeclaration {
    /// The name. It is empty for an anonymous type.
    pub name: NameId,
    /// What the parts of its types are.
    pub shape: TypeShape,
    /// The file that declares the type. It may be empty.
    pub path: NameId,
    /// The line on which the declaration ends, counted from 1.
    pub line: u32,
    /// How many types are instances of the declaration.
    pub instances: u32,
}

/// What the parts of a type are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeShape {
    /// The members of a union.
    Union,
    /// The members of an intersection.
    Intersection,
    /// Type arguments, if there are any.
    Other,
}

impl TypeTable {
    /// The type with this id, and its declaration.
    pub fn get(&self, id: u32) -> Option<(&CheckedType, &TypeDeclaration)> {
        let found = self.types.get(self.types.partition_point(|it| it.id < id)).filter(|it| it.id == id)?;
        Some((found, &self.declarations[found.declaration as usize]))
    }
}

impl TableEntry for TypeTable {
    fn source(&self, _: &[Track]) -> SourceId {
        self.source
    }

    fn remap_ids(&mut self, ids: &IdMap) {
        self.types.iter_mut().for_each(|it| it.text = ids.name(it.text));
        self.declarations.iter_mut().for_each(|it| (it.name, it.path) = (ids.name(it.name), ids.name(it.path)));
    }

    fn shift_times(&mut self, _: Nanos) {}

    fn times(&self) -> impl Iterator<Item = TimeRange> + Clone {
        std::iter::empty()
    }

    fn retain_usual_times(&mut self, _: &mut StrayFilter) -> bool {
        true
    }
}

pub const EXPORTS: &[Export] = &[Export {
    name: "types",
    columns: [SOURCE_COLUMNS, columns!(id: Int, name: Text, text: Text, path: Text, line: Int)],
    write_rows: |trace, out| {
        for table in &trace.types {
            for it in &table.types {
                let TypeDeclaration { name, path, line, .. } = table.declarations[it.declaration as usize];
                let [name, text, path] = [name, it.text, path].map(|id| &trace.names[id]);
                let line = (line > 0).then_some(line as usize);
                out.row(&trace.source_values(table.source), &values![it.id as usize, name, text, path, line])?;
            }
        }
        Ok(())
    },
}];
