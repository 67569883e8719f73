//! Writes a trace's tables as Parquet files, for a query engine to read together with others.
//!
//! ```
//! use tracedrop_analysis::Analyzer;
//! use tracedrop_trace::{Fragment, Nanos, SourceId, assemble};
//!
//! let mut fragment = Fragment::new(SourceId::new(0), "example");
//! let (thread, label) = (fragment.thread_by_text("1", "1"), fragment.label("link", ""));
//! fragment.span(thread, label, Nanos(0), Nanos(3_000), None, fragment.file_offset(0));
//!
//! let folder = tempfile::tempdir()?;
//! tracedrop_export::export(&Analyzer::new(assemble(vec![fragment])), folder.path(), &|| Ok(()))?;
//! assert!(std::fs::read(folder.path().join("spans.parquet"))?.starts_with(b"PAR1"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod analyzed_tables;
mod parquet_writer;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};
use tracedrop_analysis::Analyzer;
use tracedrop_trace::Export;

use parquet_writer::Writer;

/// Writes every table into `folder`, which is made if it is missing. A failure leaves all as it was.
/// `check` is called often, and stops the export by failing.
pub fn export(analyzer: &Analyzer, folder: &Path, check: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
    check_room(folder)?;
    let missing: Vec<_> = folder.ancestors().take_while(|path| !path.exists()).collect();
    let outcome = fs::create_dir_all(folder).and_then(|()| write_all(analyzer, folder, check));
    if outcome.is_err() {
        missing.into_iter().for_each(|path| _ = fs::remove_dir(path));
    }
    outcome
}

/// Fails if an export into `folder` would overwrite a file.
pub fn check_room(folder: &Path) -> io::Result<()> {
    match paths(folder).find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(io::Error::new(ErrorKind::AlreadyExists, format!("{} is there already", taken.display()))),
        None => Ok(()),
    }
}

fn recorded_tables() -> impl Iterator<Item = &'static Export> {
    tracedrop_trace::EXPORTS.iter().copied().flatten()
}

/// The path of each table, in the order in which the tables are written.
fn paths(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names =
        analyzed_tables::EXPORTS.iter().map(|table| table.name).chain(recorded_tables().map(|table| table.name));
    names.map(|name| folder.join(format!("{name}.parquet")))
}

/// The files get their names only once all are whole.
fn write_all(analyzer: &Analyzer, folder: &Path, check: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
    let analyzed = analyzed_tables::EXPORTS.iter().map(|table| write(table, analyzer, folder, check));
    let recorded = recorded_tables().map(|table| write(table, analyzer.trace(), folder, check));
    let files = analyzed.chain(recorded).collect::<io::Result<Vec<_>>>()?;
    check()?;
    for (index, (file, path)) in files.into_iter().zip(paths(folder)).enumerate() {
        if let Err(cause) = file.persist_noclobber(path) {
            paths(folder).take(index).for_each(|path| _ = fs::remove_file(path));
            return Err(cause.error);
        }
    }
    Ok(())
}

fn write<Input>(
    table: &Export<Input>,
    input: &Input,
    folder: &Path,
    check: &dyn Fn() -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    // A temporary file's own permissions would keep other users from reading the export.
    let file = Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut writer = Writer::new(file.as_file(), table, check)?;
    (table.write_rows)(input, &mut writer)?;
    writer.close()?;
    Ok(file)
}
