//! Turns the rows of a stack table into frames. The tables are read by their shape, which changes often.

use tracedrop_trace::{Function, NameId, Names, Order};

use super::document::{Library, Process};
use super::tables::{Column, Kind, Tables};
use crate::formats::profiles::builder::ProfileBuilder;
use crate::formats::profiles::function_names::{function_in_file, last_part};

/// What a row of the stack table has become.
#[derive(Clone, Copy, Default)]
pub struct Stack {
    /// Firefox's `(root)` has none.
    pub frame: Option<u32>,
    pub line: u32,
    pub is_idle: bool,
    /// Whether the leaf is a bare address.
    pub is_unnamed: bool,
    /// Whether a part of the stack is not defined.
    pub is_broken: bool,
}

pub struct Stacks<'a> {
    pub tables: &'a Tables,
    pub shared: &'a Tables,
    pub process: &'a Process,
}

/// What a frame says about its function.
#[derive(Default)]
struct Code<'a> {
    name: String,
    file: NameId,
    /// Where a script's function is defined, such as `:3:22`.
    position: Option<String>,
    library: Option<&'a Library>,
}

impl<'a> Stacks<'a> {
    pub fn build(&self, profile: &mut ProfileBuilder, names: &mut Names) -> Vec<Stack> {
        let (rows, frames) = (&self.tables[Kind::Stacks], &self.tables[Kind::Frames]);
        let mut mapped: Vec<_> = self.process.libraries.iter().filter(|it| !it.addresses.is_empty()).collect();
        mapped.order_by_key(|library| library.addresses.start as u64);
        let frame_count = frames.column(Column::Function).len().max(frames.column(Column::Location).len());
        let function = |row| Some(function(self.code(row, &mapped, names)?, profile, names));
        let functions: Vec<_> = (0..frame_count).map(function).collect();
        let root = names.intern("(root)");
        let mut stacks: Vec<Stack> = Vec::new();
        for row in 0..rows.column(Column::Frame).len() {
            let offset = rows.index(Column::PrefixOffset, row).filter(|&offset| offset > 0);
            let prefix = rows.index(Column::Prefix, row).or(offset.map(|offset| row.wrapping_sub(offset)));
            // A caller comes before its callees, which rules out cycles.
            let unknown = Stack { is_broken: true, ..Stack::default() };
            let caller = prefix.map_or_else(Stack::default, |prefix| stacks.get(prefix).copied().unwrap_or(unknown));
            let frame = rows.index(Column::Frame, row);
            let Some((frame, (function, is_unnamed))) = frame.and_then(|it| Some((it, (*functions.get(it)?)?))) else {
                stacks.push(Stack { is_broken: true, line: 0, ..caller });
                continue;
            };
            let category = frames.index(Column::Category, frame).and_then(|it| self.process.categories.get(it));
            let is_root = caller.frame.is_none() && profile.table.functions[function as usize].name == root;
            // A run of addresses in one library is one frame, since it is no recursion.
            let is_repeated =
                is_unnamed && caller.frame.is_some_and(|it| profile.table.frames[it as usize].function == function);
            stacks.push(Stack {
                frame: if is_root || is_repeated { caller.frame } else { Some(profile.frame(caller.frame, function)) },
                line: frames.index(Column::Line, frame).unwrap_or(0) as u32,
                is_idle: category.map_or(caller.is_idle, |&name| &names[name] == "Idle"),
                is_unnamed,
                is_broken: caller.is_broken,
            });
        }
        stacks
    }

    fn string(&self, index: Option<usize>) -> Option<NameId> {
        let strings = if self.tables.strings.is_empty() { &self.shared.strings } else { &self.tables.strings };
        strings.get(index?).copied()
    }

    fn code(&self, row: usize, mapped: &[&'a Library], names: &mut Names) -> Option<Code<'a>> {
        let (frames, functions) = (&self.tables[Kind::Frames], &self.tables[Kind::Functions]);
        if let Some(location) = self.string(frames.index(Column::Location, row)) {
            return Some(gecko_code(names[location].to_owned(), mapped, names));
        }
        let function = frames.index(Column::Function, row)?;
        let cell = |column| functions.index(column, function);
        let source_file = || self.shared[Kind::Sources].index(Column::SourceFile, cell(Column::Source)?);
        let library = frames.index(Column::Library, row);
        let library = library.or_else(|| self.tables[Kind::Resources].index(Column::Library, cell(Column::Resource)?));
        let position = [Column::LineNumber, Column::Character].into_iter().map_while(cell);
        Some(Code {
            name: names[self.string(cell(Column::Name))?].to_owned(),
            file: self.string(cell(Column::File).or_else(source_file)).unwrap_or_default(),
            position: cell(Column::IsJavaScript).map(|_| position.map(|it| format!(":{it}")).collect()),
            library: library.and_then(|it| self.process.libraries.get(it)),
        })
    }
}

/// A location reads `name (url:line:column)`, `name (in library) + 12` or `0x7f3a`. A URL may be followed by `[3]`.
fn gecko_code<'a>(location: String, mapped: &[&'a Library], names: &mut Names) -> Code<'a> {
    if let Some(address) = address(&location) {
        let before = &mapped[..mapped.partition_point(|it| it.addresses.start <= address as f64)];
        let library = before.last().copied().filter(|it| it.addresses.contains(&(address as f64)));
        return Code { name: location, library, ..Code::default() };
    }
    if let Some((name, rest)) = location.split_once(" (in ") {
        let wanted = names.find(rest.split(')').next().unwrap_or(rest));
        let library = mapped.iter().copied().find(|it| Some(it.name) == wanted);
        return Code { name: name.to_owned(), library, ..Code::default() };
    }
    let is_digit = |it: char| it.is_ascii_digit();
    let without_source = location.strip_suffix(']').and_then(|it| it.trim_end_matches(is_digit).strip_suffix('['));
    let text = without_source.unwrap_or(&location);
    let (name, place) = text.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).unwrap_or(("", text));
    let without_number =
        |text: &str| text.rsplit_once(':').filter(|it| it.1.parse::<u32>().is_ok()).map(|it| it.0.len());
    let Some(end) = without_number(place).filter(|_| !name.is_empty() || place.contains('/') && !place.contains(' '))
    else {
        // A script's top level is its URL alone.
        let is_script = place.contains("://") && !text.contains(' ');
        if is_script {
            return Code { file: names.intern(place), position: Some(String::new()), ..Code::default() };
        }
        return Code { name: location, ..Code::default() };
    };
    let (url, position) = place.split_at(without_number(&place[..end]).unwrap_or(end));
    Code { name: name.to_owned(), file: names.intern(url), position: Some(position.to_owned()), library: None }
}

fn address(name: &str) -> Option<u64> {
    u64::from_str_radix(name.strip_prefix("0x")?, 16).ok()
}

/// Also says whether the function is a bare address, which stands for its whole library.
fn function(
    Code { name, file, position, library }: Code<'_>,
    profile: &mut ProfileBuilder,
    names: &mut Names,
) -> (u32, bool) {
    let is_unnamed = address(&name).is_some();
    let name = match library {
        Some(library) if is_unnamed => format!("[{}]", last_part(&names[library.name])),
        None if is_unnamed => "[unknown]".to_owned(),
        _ if name.is_empty() => "(anonymous)".to_owned(),
        _ => name,
    };
    if let Some(position) = position.filter(|_| file != NameId::default()) {
        return (function_in_file(profile, &name, file, &position, names), false);
    }
    let module = library.map(|it| if it.path == NameId::default() { it.name } else { it.path }).unwrap_or_default();
    (profile.function(Function { name: names.intern(&name), file, module }), is_unnamed)
}
