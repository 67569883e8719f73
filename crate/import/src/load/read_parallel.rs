//! Moves a file's bytes into its importer, with other threads to parse them where that helps.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, Scope};

use crate::{ChunkParser, FileImport, Options};

const MAX_READ_BYTES: usize = 1 << 20;
/// Threads are not worth starting for less.
const MIN_SHARED_BYTES: u64 = 1 << 20;
const CHUNKS_PER_THREAD: usize = 3;

/// A chunk, its offset, and how often the helper's parser has had to be replaced.
type ChunkRequest = (Vec<u8>, u64, u64);

struct Helper {
    requests: Sender<ChunkRequest>,
    /// Each request comes back with its parsed chunk.
    answers: Receiver<(ChunkRequest, Vec<u8>)>,
    generation: u64,
}

/// `offset` counts the bytes that were read. What came before an error is pushed.
pub fn read_parallel(
    content: &mut dyn Read,
    file: &mut FileImport,
    offset: &mut u64,
    threads: usize,
) -> io::Result<()> {
    let mut chunk = Vec::new();
    while !file.has_failed() && read(content, &mut chunk, offset)? {
        file.push(&chunk);
        if threads > 1 && *offset >= MIN_SHARED_BYTES && file.takes_parsed_chunks() {
            return thread::scope(|scope| share(scope, content, file, offset, threads));
        }
    }
    Ok(())
}

/// Replaces the chunk with the next one, if there is one.
fn read(content: &mut dyn Read, chunk: &mut Vec<u8>, offset: &mut u64) -> io::Result<bool> {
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
    let mut helpers: Vec<_> = (0..threads).map(|_| Helper::start(scope, Arc::clone(&file.options))).collect();
    let (mut turns, mut waiting, mut spare, mut outcome) =
        ((0..threads).cycle(), VecDeque::new(), Vec::new(), Ok(true));
    loop {
        while matches!(outcome, Ok(true)) && !file.has_failed() && waiting.len() < threads * CHUNKS_PER_THREAD {
            let (mut chunk, start) = (std::mem::take(&mut spare), *offset);
            outcome = read(content, &mut chunk, offset);
            if let (Ok(true), Some(turn)) = (&outcome, turns.next()) {
                let Helper { requests, generation, .. } = &helpers[turn];
                requests.send((chunk, start, *generation)).map_err(|_| ErrorKind::BrokenPipe)?;
                waiting.push_back(turn);
            }
        }
        let Some(turn) = waiting.pop_front() else { return outcome.map(drop) };
        let ((chunk, _, generation), parsed) = helpers[turn].answers.recv().map_err(|_| ErrorKind::BrokenPipe)?;
        if !file.push_parsed(&chunk, turn, &parsed) {
            helpers[turn].generation = helpers[turn].generation.max(generation + 1);
        }
        spare = chunk;
    }
}

impl Helper {
    fn start<'a>(scope: &'a Scope<'a, '_>, options: Arc<Options>) -> Helper {
        let ((requests, requested), (answer, answers)) = (channel::<ChunkRequest>(), channel());
        scope.spawn(move || {
            let mut current = (0, ChunkParser::new(&options));
            requested.into_iter().try_for_each(|request| {
                if request.2 != current.0 {
                    current = (request.2, ChunkParser::new(&options));
                }
                let parsed = current.1.parse(&request.0, request.1);
                answer.send((request, parsed)).ok()
            })
        });
        Helper { requests, answers, generation: 0 }
    }
}
