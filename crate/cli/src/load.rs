//! Reads files and folders, with a progress bar if standard error is a terminal.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use tracedrop_engine::{Engine, Loader, Stored};
use tracedrop_report::Query;
use walkdir::WalkDir;

use crate::failure::Failure;

const PROGRESS: &str = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";

/// It is opened for each read, because a trace may have more files than a process may hold open.
struct DiskFile {
    path: PathBuf,
    size: u64,
    progress: ProgressBar,
}

impl Stored for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        self.progress.wrap_read(file).read(buffer)
    }
}

pub fn load(paths: &[PathBuf]) -> Result<Engine, Failure> {
    load_for(paths, &Query::default())
}

pub fn load_for(paths: &[PathBuf], query: &Query) -> Result<Engine, Failure> {
    let files = list(paths)?;
    let size = files.iter().filter_map(|(_, path)| Some(path.metadata().ok()?.len())).sum();
    let progress = ProgressBar::new(size).with_style(ProgressStyle::with_template(PROGRESS).expect("it is valid"));
    let mut loader = Engine::loader_for(query);
    for (name, path) in files {
        match File::open(&path).and_then(|file| Ok((file.metadata()?, file))) {
            // Files under /proc and /sys state no size.
            Ok((facts, _)) if facts.is_file() && facts.len() > 0 => {
                loader.open(&name, Arc::new(DiskFile { path, size: facts.len(), progress: progress.clone() }));
            }
            Ok((_, stream)) => loader.read(&name, &mut progress.wrap_read(stream)),
            Err(cause) => loader.fail(&name, cause),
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
