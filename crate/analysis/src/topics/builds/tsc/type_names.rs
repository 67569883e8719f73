//! Names the types that a trace refers to by id, from the list of types that was written beside it.

use std::borrow::Cow;

use tracedrop_report::{Column, Table, cells, grouped};
use tracedrop_trace::{FileOffset, Ordered, SpanId, Trace, TypeDeclaration, TypeShape, TypeTable};

use super::super::{file_name, span_name};
use super::number;
use super::packages::Origin;
use crate::Context;
use crate::wording::quoted;

pub const COMPARISON: &str = "structuredTypeRelatedTo";
/// The checker finds out once per generic type how its instances are related.
pub const VARIANCE: &str = "getVariancesWorker";
/// How deep the type arguments and members in a name are nested.
const NAME_DEPTH: usize = 2;
const MAX_DECLARATIONS: usize = 100;

/// The types that one event may refer to.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    trace: &'a Trace,
    event: FileOffset,
    table: Option<&'a TypeTable>,
}

impl<'a> Types<'a> {
    /// `trace.json` has `types.json`, and `trace.7-2.json` of `--build` has `types.7-2.json`. TypeScript 7 writes
    /// `types_3.json` for its checker 3. If there is one trace and one list, they may have any names.
    pub fn of(trace: &'a Trace, event: FileOffset) -> Types<'a> {
        let (name, checker) = (&trace.sources[event.source().index()].name, number(trace, event, "checkerId"));
        let table = match (&trace.types[..], stem(name).rsplit_once("trace")) {
            ([only], _) if trace.sources.len() == 2 && checker.is_none() => Some(only),
            (tables, Some((before, after))) => {
                let checker = checker.map(|checker| format!("_{checker}")).unwrap_or_default();
                let wanted = format!("{before}types{after}{checker}");
                tables.iter().find(|table| stem(&trace.sources[table.source.index()].name) == wanted)
            }
            _ => None,
        };
        Types { trace, event, table }
    }

    pub fn are_known(self) -> bool {
        self.table.is_some()
    }

    /// The name of the type whose id is the event's argument `key`.
    fn name(self, key: &str) -> Option<String> {
        Some(self.name_of(number(self.trace, self.event, key)?, NAME_DEPTH))
    }

    /// The name for a sentence, with the size of a union and the place of the declaration.
    pub fn description(self, key: &str) -> Option<String> {
        let id = number(self.trace, self.event, key)?;
        let Some((it, declaration)) = self.table.and_then(|table| table.get(id)) else { return self.name(key) };
        let mut notes = Vec::new();
        if declaration.shape == TypeShape::Union {
            notes.push(format!("a union of {} members", grouped(it.part_count.into())));
        }
        notes.extend(place(self.trace, declaration));
        let name = quoted(&self.name_of(id, NAME_DEPTH));
        Some(if notes.is_empty() { name } else { format!("{name} ({})", notes.join(", ")) })
    }

    fn name_of(self, id: u32, depth: usize) -> String {
        let Some((it, declaration)) = self.table.and_then(|table| table.get(id)) else { return format!("type {id}") };
        let parts = |separator| {
            let shown = it.parts.iter().take(if depth > 0 { it.part_count as usize } else { 0 });
            let mut parts: Vec<_> = shown.map(|&part| self.name_of(part, depth - 1)).collect();
            if parts.len() < it.part_count as usize {
                parts.push("…".to_owned());
            }
            parts.join(separator)
        };
        match (&self.trace.names[declaration.name], declaration.shape, &self.trace.names[it.text]) {
            ("", TypeShape::Union, _) => parts(" | "),
            ("", TypeShape::Intersection, _) => parts(" & "),
            ("", _, "") if it.part_count > 0 => format!("[{}]", parts(", ")),
            ("", _, "") => format!("type {id}"),
            ("", _, text) => text.to_owned(),
            (name, TypeShape::Other, _) if it.part_count > 0 => format!("{name}<{}>", parts(", ")),
            (name, ..) => name.to_owned(),
        }
    }
}

fn stem(name: &str) -> &str {
    name.rsplit_once(".json").map_or(name, |(stem, _)| stem)
}

/// As in `routes.ts:4`. Nobody can change a type of TypeScript's own library.
fn place(trace: &Trace, declaration: &TypeDeclaration) -> Option<String> {
    let path = &trace.names[declaration.path];
    (!path.is_empty() && Origin::of(path) != Origin::Library)
        .then(|| format!("{}:{}", file_name(path), declaration.line))
}

pub fn comparison(trace: &Trace, span: SpanId) -> Option<Cow<'_, str>> {
    let types = || Types::of(trace, trace.spans.file_offset(span));
    match span_name(trace, span) {
        COMPARISON => {
            Some(types()).and_then(|it| Some(format!("{} with {}", it.name("sourceId")?, it.name("targetId")?)))
        }
        VARIANCE => Some(format!("the variance of {}", types().name("id")?)),
        _ => None,
    }
    .map(Cow::from)
}

/// The declarations with the most instances.
fn most_instantiated(trace: &Trace) -> impl Iterator<Item = &TypeDeclaration> {
    let all = trace.types.iter().flat_map(|table| &table.declarations);
    let repeated = all.filter(|it| it.instances > 1 && !trace.names[it.path].is_empty());
    repeated.ordered_by_key(|it| u32::MAX - it.instances)
}

/// A sentence about the declaration with the most instances, if that has at least `min_share` of all types.
pub fn commonest(trace: &Trace, min_share: f64) -> Option<String> {
    let all: usize = trace.types.iter().map(|table| table.types.len()).sum();
    let (top, place) = most_instantiated(trace).find_map(|it| Some((it, place(trace, it)?)))?;
    let name = match &trace.names[top.name] {
        "" => "the type".to_owned(),
        name => quoted(name),
    };
    let (instances, of) = (grouped(top.instances.into()), grouped(all as i64));
    (f64::from(top.instances) >= min_share * all as f64)
        .then(|| format!(" Of all {of} types, {instances} are instances of {name} at {place}."))
}

pub fn table(context: Context<'_>) -> Table {
    let (trace, mut file) = (context.trace, Column::text("path", "Declared in"));
    file.is_path = true;
    let columns = vec![Column::text("name", "Type"), file, Column::count("instances", "Instances")];
    let row = |it: &TypeDeclaration| {
        let name = Some(&trace.names[it.name]).filter(|name| !name.is_empty()).unwrap_or("(anonymous)");
        cells![name, format!("{}:{}", &trace.names[it.path], it.line), it.instances]
    };
    Table::new("tsc.types", "Most instantiated types", columns)
        .described("The declarations from which the checker made the most types, whatever the range.")
        .with_rows(most_instantiated(trace).take(MAX_DECLARATIONS).map(row))
}
