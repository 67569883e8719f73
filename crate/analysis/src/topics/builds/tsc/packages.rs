//! Finds the packages and folders whose files cost a compilation most.

use tracedrop_report::{Chart, Column, Finding, Link, Table, cells, counted};
use tracedrop_trace::{Order, SpanId};

use super::super::{MILLISECOND, Row, file_name, part_of, quoted_path, rows, span_name, subject, time_bars};
use super::{FILES, PARSED, Phases, SECTION};
use crate::Context;
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted, sum};

const TABLE: &str = "tsc.packages";
const MODULES: &str = "node_modules/";
const LIBRARY: &str = "TypeScript's library";

const MIN_TIME: i128 = 300 * MILLISECOND;
const MIN_CHECK_SHARE: f64 = 0.2;
const MIN_LOAD_SHARE: f64 = 0.25;
const MIN_FILES: usize = 200;
/// Fewer files are too many if they take this many times as long to load as TypeScript's own library.
const MIN_TIMES_LIBRARY: i128 = 3;
/// A folder that is loaded but hardly checked holds declarations, output or other files that may not be needed.
const MIN_TIMES_CHECK: i128 = 3;
const MIN_DUPLICATE_SHARE: f64 = 0.1;

const FOR_IMPORTS: &str = "Import only the part of the package that you use, or a smaller package. `tsc --explainFiles` \
                           says why each file is loaded.";
const FOR_TYPES: &str = "List only the packages that you need under `types` in tsconfig.json. By default, tsc loads \
                         every package in node_modules/@types.";
const FOR_FOLDERS: &str = "If the project does not need these files, narrow `include` or add them to `exclude` in \
                           tsconfig.json. Otherwise make them a project reference.";

pub const LIB_CHECK: Rule = Rule::new("tsc.lib_check", Severity::ByCost, lib_check)
    .fires_when(|| {
        let (time, share) = (sum(MIN_TIME), percent(MIN_CHECK_SHARE));
        format!(
            "Checking the declaration files of packages takes {time} and {share} of the compilation, not \
             counting the time to check TypeScript's own library."
        )
    })
    .advising(&["Set `\"skipLibCheck\": true` in tsconfig.json. Your own code is still checked against these types."])
    .showing(chart);

pub const MANY_FILES: Rule = Rule::new("tsc.many_files", Severity::ByCost, many_files)
    .fires_when(|| {
        format!(
            "Parsing and binding one package or folder takes {} and {} of the compilation. It has {MIN_FILES} files, or \
             takes {MIN_TIMES_LIBRARY} times as long as TypeScript's own library. A folder counts only if loading it \
             takes {MIN_TIMES_CHECK} times as long as checking it. Otherwise, all packages together meet both conditions.",
            sum(MIN_TIME),
            percent(MIN_LOAD_SHARE)
        )
    })
    .advising(&[FOR_IMPORTS, FOR_TYPES, FOR_FOLDERS])
    .showing(chart);

pub const DUPLICATE: Rule = Rule::new("tsc.duplicate_package", Severity::ByCost, duplicate)
    .fires_when(|| {
        let (time, share) = (sum(MIN_TIME), percent(MIN_DUPLICATE_SHARE));
        format!(
            "A package is loaded from several folders, and the extra copies take {time} and {share} of the compilation."
        )
    })
    .advising(&[
        "Make all packages depend on one version, and run `npm dedupe`. `npm ls NAME` shows who needs each copy.",
    ])
    .showing(chart);

/// Whose file it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// TypeScript's own declarations, such as `lib.dom.d.ts`.
    Library,
    Package,
    Project,
}

impl Origin {
    pub fn of(path: &str) -> Origin {
        let name = file_name(path);
        let is_installed = path.contains(MODULES);
        let is_in_library = path.contains("typescript") || path.starts_with("bundled:") || is_installed;
        if name.starts_with("lib.") && name.ends_with(".d.ts") && is_in_library {
            Origin::Library
        } else if is_installed {
            Origin::Package
        } else {
            Origin::Project
        }
    }
}

/// One copy of a package, or one folder of the project.
struct Package<'a> {
    name: &'a str,
    folder: &'a str,
    origin: Origin,
    files: usize,
    load: i128,
    check: i128,
    /// An early span that parses or binds one of its files.
    first: SpanId,
}

/// The folder and the name of a file's package. A file of the project has its folder for both.
fn package_of(path: &str) -> (&str, &str) {
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    match (Origin::of(path), path.rsplit_once(MODULES)) {
        (Origin::Library, _) => (LIBRARY, LIBRARY),
        (_, Some((_, inside))) => {
            let end = inside.match_indices('/').nth(usize::from(inside.starts_with('@')));
            let name = end.map_or(inside, |(end, _)| &inside[..end]);
            (&path[..path.len() - inside.len() + name.len()], name)
        }
        _ => (folder, folder),
    }
}

/// Packages in the order of their names.
fn packages(context: Context<'_>) -> Vec<Package<'_>> {
    let mut packages = Vec::new();
    for (spec, is_check) in [(&PARSED, false), (&FILES, true)] {
        for Row { name: path, stats } in rows(context, spec) {
            let ((folder, name), origin) = (package_of(path), Origin::of(path));
            // Parsing and binding may spell one path in two ways, so only the file that was parsed counts.
            let files = usize::from(
                !is_check && (stats.count > 1 || span_name(context.trace, stats.slowest) != "bindSourceFile"),
            );
            let (load, check) = if is_check { (0, stats.total) } else { (stats.total, 0) };
            packages.push(Package { name, folder, origin, files, load, check, first: stats.slowest });
        }
    }
    packages.order_by_key(|it| (it.name, it.folder.len()));
    packages.dedup_by(|next, kept| {
        // One spelling may be relative, or in lower case.
        let is_same = next.name == kept.name && is_same_folder(kept.folder, next.folder);
        if is_same {
            (kept.files, kept.first) = (kept.files + next.files, kept.first.min(next.first));
            (kept.load, kept.check) = (kept.load + next.load, kept.check + next.check);
        }
        is_same
    });
    packages
}

fn is_same_folder(shorter: &str, longer: &str) -> bool {
    let (start, end) = longer.split_at_checked(longer.len() - shorter.len()).unwrap_or_default();
    end.eq_ignore_ascii_case(shorter) && !start.contains(MODULES)
}

/// The time of those of a table's files that are TypeScript's own.
pub fn library_time(files: &[Row<'_>]) -> i128 {
    files.iter().filter(|file| Origin::of(file.name) == Origin::Library).map(|file| file.stats.total).sum()
}

/// The time of those of a table's files that are the declarations of installed packages.
pub fn declaration_time(files: &[Row<'_>]) -> i128 {
    let installed = files.iter().filter(|file| Origin::of(file.name) == Origin::Package);
    installed.filter(|file| file_name(file.name).contains(".d.")).map(|file| file.stats.total).sum()
}

pub fn table(context: Context<'_>) -> Table {
    let mut name = Column::text("name", "Package or folder");
    name.is_path = true;
    let columns = vec![
        name,
        Column::count("files", "Files"),
        Column::time("total", "Total"),
        Column::time("load", "Parsing and binding"),
        Column::time("check", "Checking"),
    ];
    let row = |it: &Package<'_>| cells![it.folder, it.files, it.load + it.check, it.load, it.check];
    Table::new(TABLE, "Packages and folders", columns).with_rows(packages(context).iter().map(row)).ranked_by("total")
}

fn chart(context: Context<'_>, finding: &Finding) -> Option<Chart> {
    let times = packages(context).iter().map(|it| (it.name, it.load + it.check)).collect();
    time_bars("Time by package or folder", times, &subject(finding))
}

fn warning(title: &str, text: String, name: &str, time: i128, whole: i128) -> Finding {
    let finding = Finding::new(title, text, Link::to(SECTION.id, TABLE));
    finding.warning().costing(ratio(time, whole)).with("name", name).with("time", time)
}

fn lib_check(context: Context<'_>) -> Option<Finding> {
    let (packages, whole) = (packages(context), Phases::of(context).whole());
    let files = rows(context, &FILES);
    let installed = declaration_time(&files);
    let library = library_time(&files);
    (installed >= MIN_TIME && ratio(installed, whole - library) >= MIN_CHECK_SHARE).then_some(())?;
    let top = packages.iter().filter(|it| it.origin == Origin::Package).max_by_key(|it| it.check)?;
    let time = installed + library;
    let text = format!(
        "Type checking the declaration files (.d.ts) of packages and of TypeScript takes {}, because skipLibCheck is off. \
         The costliest package is {}, at {}.",
        part_of(time, whole),
        quoted(top.name),
        sum(top.check)
    );
    Some(warning("tsc checks the declaration files of other packages.", text, top.name, time, whole))
}

fn many_files(context: Context<'_>) -> Option<Finding> {
    let (packages, whole) = (packages(context), Phases::of(context).whole());
    let library = packages.iter().find(|it| it.origin == Origin::Library).map_or(0, |it| it.load);
    let is_candidate = |it: &&Package<'_>| {
        it.origin == Origin::Package || it.origin == Origin::Project && it.load > MIN_TIMES_CHECK * it.check
    };
    let top = packages.iter().filter(is_candidate).max_by_key(|it| it.load)?;
    let installed = packages.iter().filter(|it| it.origin == Origin::Package);
    let (all_files, all_load) = installed.fold((0, 0), |(files, load), it| (files + it.files, load + it.load));
    let is_costly = |time| time >= MIN_TIME && ratio(time, whole) >= MIN_LOAD_SHARE;
    let is_slow = |time| library > 0 && time >= MIN_TIMES_LIBRARY * library;
    let (name, files) = (quoted_path(top.name), counted(top.files as u64, "file"));
    let (mut text, time) = if is_costly(top.load) && (top.files >= MIN_FILES || is_slow(top.load)) {
        (format!("Parsing and binding {files} of {name} takes {}.", part_of(top.load, whole)), top.load)
    } else if is_costly(all_load) && all_files >= MIN_FILES && is_slow(all_load) {
        let (all, cost, own) = (counted(all_files as u64, "file"), part_of(all_load, whole), sum(top.load));
        (format!("Parsing and binding {all} in node_modules takes {cost}. {name} takes {own} for {files}."), all_load)
    } else {
        return None;
    };
    let mut advice = if top.origin == Origin::Project { FOR_FOLDERS } else { FOR_IMPORTS };
    for outer in context.trace.spans.ancestry(top.first).filter(|_| top.origin == Origin::Package) {
        if span_name(context.trace, outer) == "processTypeReferences" {
            text += " The package is loaded by the `types` option or its default, and not by an import.";
            advice = FOR_TYPES;
        } else if let Some(path) = context.about(outer).filter(|path| Origin::of(path) == Origin::Project) {
            text += &format!(" The package is first imported through {}.", quoted_path(path));
            break;
        }
    }
    let title = format!("tsc spends much of its time loading {name}.");
    Some(warning(&title, text, top.name, time, whole).advising(advice).with("files", top.files))
}

fn duplicate(context: Context<'_>) -> Option<Finding> {
    let (packages, whole) = (packages(context), Phases::of(context).whole());
    let extra = |copies: &[Package<'_>]| {
        let times = copies.iter().map(|it| it.load + it.check);
        times.clone().sum::<i128>() - times.max().unwrap_or(0)
    };
    let copies = packages.chunk_by(|a, b| a.name == b.name).max_by_key(|copies| extra(copies))?;
    let ([first, second, ..], time) = (copies, extra(copies)) else { return None };
    (time >= MIN_TIME && ratio(time, whole) >= MIN_DUPLICATE_SHARE).then_some(())?;
    let owner = |copy: &Package<'_>| quoted_path(copy.folder.rsplit_once("/node_modules/").map_or(".", |it| it.0));
    let text = format!(
        "The package {} is loaded from {} folders, such as those in {} and {}. The duplicates take {}.",
        quoted(first.name),
        copies.len(),
        owner(first),
        owner(second),
        part_of(time, whole)
    );
    Some(warning("A package is loaded more than once.", text, first.name, time, whole).with("copies", copies.len()))
}
