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

mod tables;
mod writer;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};
use tracedrop_analysis::Analyzer;

use tables::{TABLES, Table};
use writer::Writer;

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
    match TABLES.iter().map(|table| path_of(table, folder)).find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(io::Error::new(ErrorKind::AlreadyExists, format!("{} is there already", taken.display()))),
        None => Ok(()),
    }
}

fn path_of(table: &Table, folder: &Path) -> PathBuf {
    folder.join(format!("{}.parquet", table.name))
}

/// The files get their names only once all are whole.
fn write_all(analyzer: &Analyzer, folder: &Path, check: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
    let temporary_files =
        TABLES.iter().map(|table| write(table, analyzer, folder, check)).collect::<io::Result<Vec<_>>>()?;
    check()?;
    for (renamed_count, (temporary, table)) in temporary_files.into_iter().zip(TABLES).enumerate() {
        if let Err(cause) = temporary.persist_noclobber(path_of(table, folder)) {
            TABLES[..renamed_count].iter().for_each(|table| _ = fs::remove_file(path_of(table, folder)));
            return Err(cause.error);
        }
    }
    Ok(())
}

fn write(
    table: &Table,
    analyzer: &Analyzer,
    folder: &Path,
    check: &dyn Fn() -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    // A temporary file's own permissions would keep other users from reading the export.
    let temporary = Builder::new().make_in(folder, |path| File::create_new(path))?;
    let mut writer = Writer::new(temporary.as_file(), table.name, &table.columns.join(" "), check)?;
    (table.rows)(analyzer, &mut writer)?;
    writer.close()?;
    Ok(temporary)
}
