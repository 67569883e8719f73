//! Moves a file's bytes into its importer, with other threads to parse them where that helps.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use crate::{ChunkParser, FileImport, Options, Schedule, Task};

const MAX_READ_BYTES: usize = 1 << 20;
/// Threads are not worth starting for less.
const MIN_SHARED_BYTES: u64 = 1 << 20;

struct Helper {
    /// A task, its chunk, and the chunk's offset.
    requests: Sender<(Option<Task>, Vec<u8>, u64)>,
    /// Each chunk comes back with its parsed chunk.
    answers: Receiver<(Vec<u8>, Vec<u8>)>,
}

/// `offset` counts the bytes that were read. What came before an error is pushed.
pub fn read_parallel(
    content: &mut dyn Read,
    file: &mut FileImport,
    offset: &mut u64,
    threads: usize,
) -> io::Result<()> {
    let mut chunk = Vec::new();
    while !file.has_failed() && read_chunk(content, &mut chunk, offset)? {
        file.push(&chunk);
        if threads > 1 && *offset >= MIN_SHARED_BYTES && file.parallel_format().is_some() {
            return thread::scope(|scope| share(scope, content, file, offset, threads));
        }
    }
    Ok(())
}

/// Replaces the chunk with the next one, if there is one. `offset` counts the bytes that were read.
pub fn read_chunk(content: &mut dyn Read, chunk: &mut Vec<u8>, offset: &mut u64) -> io::Result<bool> {
    // A decoder that meets damage drops what it made in that read, so reads stay small beside what came before.
    chunk.resize((*offset / 16).clamp(512, MAX_READ_BYTES as u64) as usize, 0);
    loop {
        match content.read(chunk) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => {
                chunk.truncate(outcome?);
                *offset += chunk.len() as u64;
                return Ok(!chunk.is_empty());
            }
        }
    }
}

fn share<'a>(
    scope: &'a Scope<'a, '_>,
    content: &mut dyn Read,
    file: &mut FileImport,
    offset: &mut u64,
    threads: usize,
) -> io::Result<()> {
    let helpers: Vec<_> = (0..threads).map(|_| Helper::start(scope, Arc::clone(&file.options))).collect();
    let (mut schedule, mut spare, mut outcome) = (Schedule::new(threads), Vec::new(), Ok(true));
    loop {
        while matches!(outcome, Ok(true))
            && !file.has_failed()
            && let Some(turn) = schedule.next_turn(file)
        {
            let (mut chunk, start) = (std::mem::take(&mut spare), *offset);
            outcome = read_chunk(content, &mut chunk, offset);
            chunk.truncate((*offset - start) as usize);
            helpers[turn.helper].requests.send((turn.task, chunk, start)).map_err(|_| ErrorKind::BrokenPipe)?;
        }
        let Some(helper) = schedule.awaited_helper() else { return outcome.map(drop) };
        let (chunk, parsed) = helpers[helper].answers.recv().map_err(|_| ErrorKind::BrokenPipe)?;
        schedule.push(file, &mut chunk.as_slice(), &parsed);
        spare = chunk;
    }
}

impl Helper {
    fn start<'a>(scope: &'a Scope<'a, '_>, options: Arc<Options>) -> Helper {
        let ((requests, requested), (answer, answers)) = (channel::<(Option<Task>, Vec<u8>, u64)>(), channel());
        scope.spawn(move || {
            let mut parser = ChunkParser::default();
            requested.into_iter().try_for_each(|(task, chunk, offset)| {
                let parsed = task.map_or(Vec::new(), |task| parser.perform(task, &options, &chunk, offset));
                answer.send((chunk, parsed)).ok()
            })
        });
        Helper { requests, answers }
    }
}
