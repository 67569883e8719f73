//! Reads files and folders, with a progress bar if standard error is a terminal.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use tracedrop_engine::{Engine, Loader};
use walkdir::WalkDir;

use crate::failure::Failure;

const PROGRESS: &str = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";

pub fn load(paths: &[PathBuf]) -> Result<Engine, Failure> {
    let files = list(paths)?;
    let size = files.iter().filter_map(|(_, path)| Some(path.metadata().ok()?.len())).sum();
    let progress = ProgressBar::new(size).with_style(ProgressStyle::with_template(PROGRESS).expect("it is valid"));
    let mut loader = Engine::loader();
    for (name, path) in &files {
        match File::open(path) {
            Ok(file) => loader.read(name, &mut progress.wrap_read(file)),
            Err(cause) => loader.fail(name, cause),
        }
    }
    let engine = Engine::new(loader);
    progress.finish_and_clear();
    Ok(engine?)
}

/// Every file with the name that the page would give it, and in the page's order, so that both report the same.
fn list(paths: &[PathBuf]) -> Result<Vec<(String, PathBuf)>, Failure> {
    let mut files = Vec::new();
    for root in paths {
        root.metadata().map_err(|cause| unreadable(root, &cause))?;
        for entry in WalkDir::new(root) {
            let entry = entry.map_err(|cause| unreadable(root, &cause.into()))?;
            // A pipe is read only if it was named, since one that lies in a folder may never end.
            if entry.path().is_file() || (entry.depth() == 0 && !entry.path().is_dir()) {
                let name = entry.path().strip_prefix(root.parent().unwrap_or(root)).unwrap_or(entry.path());
                let name = name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                files.push((name, entry.into_path()));
                Loader::check_count(files.len())?;
            }
        }
    }
    files.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
    Ok(files)
}

fn unreadable(path: &Path, cause: &io::Error) -> Failure {
    Failure::Input(format!("{} could not be read: {cause}.", path.display()))
}
