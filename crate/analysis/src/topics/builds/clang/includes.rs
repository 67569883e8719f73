//! Who includes which header, and how much of the header's time could be avoided.

use tracedrop_report::{Cell, Column, Table, cells};
use tracedrop_trace::{Order, Ordered, TimeRange};

use super::super::file_name;
use super::{FILES, HEADERS};
use crate::Context;
use crate::blocks::links;
use crate::producers::Role;

pub const TABLE: &str = "clang.includes";

/// Standard headers that cost several times as much as `<string>` or `<vector>`, and that most files can do without.
pub const HEAVY: &[&str] =
    &["chrono", "execution", "filesystem", "format", "future", "print", "random", "ranges", "regex", "stdc++.h"];
/// A header that includes this many standard headers makes every file pay for headers that only some files need.
pub const MANY_STANDARD: usize = 8;
const LIBRARY_FOLDERS: &[&str] =
    &["/usr/include/", "/usr/local/include/", "third_party/", "external/", "vendor/", "_deps/", "vcpkg", ".conan"];

/// Every time that one file includes one header.
#[derive(Clone, Copy)]
pub struct Include<'a> {
    pub header: &'a str,
    pub includer: &'a str,
    /// Whether the includer is the file being compiled, and not a header.
    pub is_direct: bool,
    pub count: usize,
    pub total: i128,
    /// The total without the everyday standard headers, which any C++ file pays for.
    pub avoidable: i128,
    /// The header's row, then the includer's row. Numbers sort faster than paths.
    key: (usize, usize),
}

/// A header that is being parsed.
struct Open<'a> {
    include: Include<'a>,
    range: TimeRange,
    /// The number and the time of the everyday standard headers that it includes itself.
    everyday: (usize, i128),
}

fn is_standard(path: &str) -> bool {
    path.split_once("/c++/").is_some_and(|(before, _)| before.contains("include")) || path.contains("/MSVC/")
}

/// Whether the header is someone else's, so that what it includes cannot be changed.
pub fn is_library(path: &str) -> bool {
    is_standard(path) || LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
}

/// The includes, with those of one header side by side. What the standard headers include is left out.
pub fn all(context: Context<'_>) -> Vec<Include<'_>> {
    outside(context, is_standard)
}

/// The includes, without those of the headers for which `is_closed` holds.
fn outside(context: Context<'_>, is_closed: fn(&str) -> bool) -> Vec<Include<'_>> {
    let (trace, headers, files) = (context.trace, HEADERS.grouping(context), FILES.grouping(context));
    let (mut parses, mut file_rows) = (Vec::new(), vec![None; trace.sources.len()]);
    for track in &trace.tracks {
        let (header_groups, file_groups) = (headers.on(track), files.on(track));
        for (id, span) in trace.spans.around(track, context.range) {
            if file_groups.role(id, span) != Role::LeftOut {
                file_rows[track.source.index()] = Some(file_groups.index(id, span));
            } else if header_groups.role(id, span) != Role::LeftOut
                && let Some(range) = context.range.clip(span.range())
            {
                parses.push((track.source.index(), range, header_groups.index(id, span)));
            }
        }
    }
    // Async spans have no parents, so nesting is read from the times.
    parses.order_by(|a, b| (a.0, a.1.start, b.1.end).cmp(&(b.0, b.1.start, a.1.end)));
    let (mut includes, mut open) = (Vec::new(), Vec::<Open<'_>>::new());
    for of_source in parses.chunk_by(|a, b| a.0 == b.0) {
        let source = of_source[0].0;
        let file = file_rows[source].map_or(trace.sources[source].name.as_str(), |row| &files.groups[row].name);
        for &(_, range, row) in of_source {
            while open.last().is_some_and(|outer| outer.range.end < range.end) {
                close(&mut open, &mut includes);
            }
            let outer = open.last().map(|outer| outer.include);
            if outer.is_some_and(|outer| is_closed(outer.header)) {
                continue;
            }
            let (includer, outer_row) = outer.map_or((file, headers.groups.len() + source), |it| (it.header, it.key.0));
            let (header, total) = (&*headers.groups[row].name, range.length().0.into());
            let (is_direct, key) = (outer.is_none(), (row, outer_row));
            let include = Include { header, includer, is_direct, count: 1, total, avoidable: total, key };
            open.push(Open { include, range, everyday: (0, 0) });
        }
        while !open.is_empty() {
            close(&mut open, &mut includes);
        }
    }
    includes.order_by_key(|it| it.key);
    includes.dedup_by(|next, kept| kept.absorb_if(next.key == kept.key, next));
    includes
}

fn close<'a>(open: &mut Vec<Open<'a>>, includes: &mut Vec<Include<'a>>) {
    let Some(Open { mut include, everyday, .. }) = open.pop() else { return };
    let is_everyday = is_standard(include.header) && !HEAVY.contains(&file_name(include.header));
    if is_everyday {
        include.avoidable = 0;
    } else if everyday.0 < MANY_STANDARD {
        include.avoidable -= everyday.1;
    }
    match open.last_mut() {
        Some(outer) if is_everyday => outer.everyday = (outer.everyday.0 + 1, outer.everyday.1 + include.total),
        Some(outer) => outer.include.avoidable -= include.total - include.avoidable,
        None => {}
    }
    includes.push(include);
}

impl Include<'_> {
    fn absorb_if(&mut self, is_alike: bool, other: &Include<'_>) -> bool {
        if is_alike {
            self.count += other.count;
            self.total += other.total;
            self.avoidable += other.avoidable;
        }
        is_alike
    }
}

/// Each header's includes added up.
pub fn by_header<'a>(includes: &[Include<'a>]) -> Vec<Include<'a>> {
    let mut sums = includes.to_vec();
    sums.dedup_by(|next, kept| kept.absorb_if(next.key.0 == kept.key.0, next));
    sums
}

/// The includes of one header, costliest first.
pub fn of_header<'a>(includes: &[Include<'a>], header: &str) -> Vec<Include<'a>> {
    includes.iter().copied().filter(|it| it.header == header).ordered_by_key(|it| -it.total).collect()
}

pub fn table(context: Context<'_>) -> Table {
    let mut columns = vec![header_column(), Column::text("includer", "Included by")];
    columns.iter_mut().for_each(|column| column.is_path = true);
    columns.extend([Column::count("count", "Count"), Column::time("total", "Total")]);
    Table::new(TABLE, "Who includes what", columns)
        .described("In each compilation, only the first file to include a header pays for it. What standard headers include is left out.")
        .with_rows(all(context).iter().map(|it| cells![it.header, it.includer, it.count, it.total]))
        .ranked_by("total")
}

/// The files that include a header, and the headers that it includes.
pub fn neighbours(context: Context<'_>, header: &str) -> [Table; 2] {
    let includes = outside(context, |_| false);
    let table = |id, title, name: Column, rows: Vec<Vec<Cell>>| {
        let columns =
            vec![Column { is_path: true, ..name }, Column::count("count", "Count"), Column::time("total", "Total")];
        Table::new(id, title, columns).with_rows(rows).ranked_by("total")
    };
    let includers = includes.iter().filter(|it| it.header == header).map(|it| cells![it.includer, it.count, it.total]);
    let included = includes.iter().filter(|it| it.includer == header).map(|it| cells![it.header, it.count, it.total]);
    [
        table("detail.callers", "Included by", Column::text("name", "File"), includers.collect()),
        table("detail.callees", "Includes", header_column(), included.collect()),
    ]
}

fn header_column() -> Column {
    Column::text("name", "Header").linked(links::to_detail(&HEADERS, ""), links::GROUP, &["name"])
}
