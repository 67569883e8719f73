//! Reads files and folders, with a progress bar if standard error is a terminal.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;
use tracedrop_engine::runs::{Reading, Side, SideReader};
use tracedrop_engine::{ChunkParser, Engine, LoadError, Loader, MAX_SMALL_FILE_BYTES, Stored, Task, small_content};
use tracedrop_report::Query;

use super::listing::{FileKind, ListedFile, STANDARD_INPUT, list};
use crate::failure::Failure;

/// One thread records what the others parse, and keeps up with about this many.
const MAX_THREADS: usize = 8;
const FILES_PER_THREAD: usize = 4;
const PROGRESS: &str = "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";

/// A file that is opened for each read, because a trace may have more files than a process may hold open.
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
    let progress = progress_bar(&files);
    let made = finish(read_files(&files.iter().collect::<Vec<_>>(), query, &progress));
    progress.finish_and_clear();
    Ok(made?)
}

/// Reads a file or a folder as one run or as several. Without a `reading`, the content decides.
pub fn read_side(path: &Path, reading: Option<Reading>, query: &Query) -> Result<Side, Failure> {
    let files = list(&[path.to_owned()])?;
    let (names, progress) = (files.iter().map(|file| &file.name).collect::<Vec<_>>(), progress_bar(&files));
    let mut reader = SideReader::new(&names, reading, query);
    while let Some(wanted) = reader.wanted() {
        if reader.reads_all() {
            progress.reset();
        }
        let loader = read_files(&wanted.iter().map(|&position| &files[position]).collect::<Vec<_>>(), query, &progress);
        reader.take(loader)?;
    }
    Ok(reader.finish())
}

fn progress_bar(files: &[ListedFile]) -> ProgressBar {
    let size = files.iter().map(|file| if let FileKind::File(size) = file.kind { size } else { 0 }).sum();
    let style = ProgressStyle::with_template(PROGRESS).expect("it is valid");
    ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear)
}

fn read_files(files: &[&ListedFile], query: &Query, progress: &ProgressBar) -> Loader {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut loader = Engine::loader_for(query).with_threads(threads).expecting(files.len());
    let options = loader.options().clone();
    for batch in files.chunks(threads * FILES_PER_THREAD) {
        let parse_ahead = |file: &&ListedFile| {
            let FileKind::File(size @ ..=MAX_SMALL_FILE_BYTES) = file.kind else { return None };
            if files.len() == 1 {
                return None;
            }
            // The loader reports a file that has become shorter.
            let bytes = std::fs::read(&file.path).ok().filter(|bytes| bytes.len() as u64 >= size)?;
            let size = bytes.len() as u64;
            let content = small_content(&file.name, bytes)?;
            Some((size, ChunkParser::default().perform(Task::SMALL_FILE, &options, &content, 0), content))
        };
        for (listed, parse_ahead) in batch.iter().zip(batch.par_iter().map(parse_ahead).collect::<Vec<_>>()) {
            let Some((size, parsed, content)) = parse_ahead else {
                read_file(listed, &mut loader, progress);
                continue;
            };
            let ListedFile { name, path, .. } = listed;
            loader.remember(name, Arc::new(DiskFile { path: path.clone(), size, progress: ProgressBar::hidden() }));
            let mut file = loader.begin(name);
            file.push_parsed(&mut content.as_slice(), 0, &parsed);
            loader.end(file);
            progress.inc(size);
        }
    }
    loader
}

pub fn check_standard_input(paths: &[PathBuf]) -> Result<(), Failure> {
    match paths.iter().filter(|&path| path == STANDARD_INPUT).count() {
        0 | 1 => Ok(()),
        _ => Err(Failure::Usage("Standard input can be read only once; give - once.".to_owned())),
    }
}

fn read_file(ListedFile { name, path, kind }: &ListedFile, loader: &mut Loader, progress: &ProgressBar) {
    match kind {
        &FileKind::File(size) => {
            loader.open(name, Arc::new(DiskFile { path: path.clone(), size, progress: progress.clone() }))
        }
        FileKind::Stream if path == STANDARD_INPUT => loader.read(name, &mut progress.wrap_read(io::stdin().lock())),
        FileKind::Stream => match File::open(path) {
            Ok(stream) => loader.read(name, &mut progress.wrap_read(stream)),
            Err(cause) => loader.fail(name, cause),
        },
        FileKind::Unreadable(cause) => loader.fail(name, io::Error::new(cause.kind(), cause.to_string())),
        FileKind::PassedOver(cause) => loader.pass_over(name, cause),
    }
}
