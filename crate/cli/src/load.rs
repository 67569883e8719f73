//! Reads files and folders, with a progress bar if standard error is a terminal.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use tracedrop_engine::{Digester, Engine, LARGEST_SMALL_FILE, LoadError, Loader, Stored, small_content};
use tracedrop_report::Query;
use walkdir::WalkDir;

use crate::failure::Failure;

/// One thread records what the others parse, and keeps up with about this many.
const MOST_THREADS: usize = 8;
const STANDARD_INPUT: &str = "-";
const FILES_A_THREAD: usize = 4;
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
        // Some parts are read twice.
        let room = self.progress.length().unwrap_or(0).saturating_sub(self.progress.position());
        file.read(buffer).inspect(|&count| self.progress.inc(room.min(count as u64)))
    }
}

pub fn load(paths: &[PathBuf]) -> Result<Engine, Failure> {
    read(paths, &Query::default(), Engine::new)
}

/// Reads all that `query` needs, and gives what `finish` makes of it.
pub fn read<T>(paths: &[PathBuf], query: &Query, finish: fn(Loader) -> Result<T, LoadError>) -> Result<T, Failure> {
    check_standard_input(paths)?;
    let files = list(paths)?;
    let size = files.iter().filter_map(|(_, path)| Some(path.metadata().ok()?.len())).sum();
    let progress = ProgressBar::new(size).with_style(ProgressStyle::with_template(PROGRESS).expect("it is valid"));
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut loader = Engine::loader_for(query).with_threads(threads);
    let options = loader.options().clone();
    for batch in files.chunks(threads * FILES_A_THREAD) {
        let digested = |(name, path): &(String, PathBuf)| {
            let size = path
                .metadata()
                .ok()
                .filter(|facts| facts.is_file() && files.len() > 1 && path != STANDARD_INPUT)?
                .len();
            let content =
                small_content(name, (1..=LARGEST_SMALL_FILE).contains(&size).then(|| std::fs::read(path).ok())??)?;
            Some((size, Digester::new(&options).digest(&content, 0), content))
        };
        for ((name, path), digested) in batch.iter().zip(batch.par_iter().map(digested).collect::<Vec<_>>()) {
            let Some((size, digest, content)) = digested else {
                read_file(name, path, &mut loader, &progress);
                continue;
            };
            loader.remember(name, Arc::new(DiskFile { path: path.clone(), size, progress: ProgressBar::hidden() }));
            let mut file = loader.begin(name);
            file.push_digested(&content, 0, &digest);
            loader.end(file);
            progress.inc(size);
        }
    }
    let made = finish(loader);
    progress.finish_and_clear();
    Ok(made?)
}

pub fn check_standard_input(paths: &[PathBuf]) -> Result<(), Failure> {
    match paths.iter().filter(|&path| path == STANDARD_INPUT).count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::Usage("Standard input can be read only once; give - once.".to_owned())),
    }
}

fn read_file(name: &str, path: &Path, loader: &mut Loader, progress: &ProgressBar) {
    if path == STANDARD_INPUT {
        return loader.read(name, &mut progress.wrap_read(io::stdin().lock()));
    }
    match File::open(path).and_then(|file| Ok((file.metadata()?, file))) {
        // Files under /proc and /sys state no size.
        Ok((facts, _)) if facts.is_file() && facts.len() > 0 => {
            loader.open(
                name,
                Arc::new(DiskFile { path: path.to_owned(), size: facts.len(), progress: progress.clone() }),
            );
        }
        Ok((_, stream)) => loader.read(name, &mut progress.wrap_read(stream)),
        Err(cause) => loader.fail(name, cause),
    }
}

/// Every file with the name that the page would give it, and in the page's order, so that both report the same.
fn list(paths: &[PathBuf]) -> Result<Vec<(String, PathBuf)>, Failure> {
    let mut files = Vec::new();
    for root in paths {
        if root == STANDARD_INPUT {
            files.push(("standard input".to_owned(), root.clone()));
            continue;
        }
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
