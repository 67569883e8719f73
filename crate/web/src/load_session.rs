//! Loads the files of one trace.

use std::ops::Range;
use std::sync::Arc;

use js_sys::Uint8Array;
use tracedrop_engine::{Chunk, Engine, FileImport, HEAD_BYTES, Interruption, Loader, MAX_SMALL_FILE_BYTES, Schedule};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blob::StoredBlob;
use crate::helper::Damage;
use crate::{JsQuery, OnRead, Prefetcher, memory};

/// A chunk is copied into wasm memory in parts that stay in the processor's cache until they are parsed.
const PART_BYTES: usize = 256 << 10;

/// A chunk in JavaScript's memory, and the buffer that its parts are copied to.
struct JsChunk<'a>(&'a Uint8Array, &'a mut Vec<u8>);

impl Chunk for JsChunk<'_> {
    fn size(&self) -> usize {
        self.0.length() as usize
    }

    fn part(&mut self, Range { start, end }: Range<usize>) -> &[u8] {
        let end = end.min(start + PART_BYTES);
        self.1.resize(PART_BYTES, 0);
        let part = &mut self.1[..end - start];
        self.0.subarray(start as u32, end as u32).copy_to(part);
        part
    }
}

/// The helper that takes a chunk, and its task.
#[wasm_bindgen]
pub struct Turn {
    /// The helper's position.
    pub helper: usize,
    /// How the helper parses the chunk. Without a task, the chunk is only read.
    pub task: Option<u8>,
}

/// Takes files one after another: each is either read, or begun, pushed and ended.
#[wasm_bindgen]
pub struct LoadSession {
    loader: Loader,
    pushed: Option<FileImport>,
    schedule: Schedule,
    pushed_bytes: u64,
    part: Vec<u8>,
}

#[wasm_bindgen]
impl LoadSession {
    /// Throws if there are too many files.
    #[wasm_bindgen(constructor)]
    pub fn new(file_count: usize, query: JsQuery) -> Result<LoadSession, JsError> {
        Loader::check_count(file_count)?;
        memory::set_loading(true);
        let loader = Engine::loader_for(&serde_wasm_bindgen::from_value(query.into())?);
        let loader = loader.expecting(file_count).within_memory(memory::has_room);
        Ok(LoadSession { loader, pushed: None, schedule: Schedule::default(), pushed_bytes: 0, part: Vec::new() })
    }

    /// How much of a file's start [`LoadSession::can_push`] needs.
    #[wasm_bindgen(js_name = headBytes)]
    pub fn head_bytes() -> usize {
        HEAD_BYTES
    }

    /// Whether a file that starts with `head` may be pushed, which is faster than reading it.
    #[wasm_bindgen(js_name = canPush)]
    pub fn can_push(name: &str, head: &[u8]) -> bool {
        Loader::can_push(name, head)
    }

    /// Whether most of a file will be read only by [`LoadSession::read_on`], so that holding its start gains nothing.
    #[wasm_bindgen(js_name = isReadLater)]
    pub fn is_read_later(blob: Blob, on_read: OnRead) -> bool {
        Loader::is_read_later(Arc::new(StoredBlob { blob, on_read }))
    }

    /// Hands over a part of a file that is about to be read.
    pub fn hold(blob: Blob, start: f64, bytes: Uint8Array) {
        crate::blob::hold(blob, start as u64, bytes);
    }

    /// Reads a whole file, packed or not.
    pub fn read(&mut self, name: &str, blob: Blob, on_read: OnRead) {
        self.loader.open(name, Arc::new(StoredBlob { blob, on_read }));
    }

    /// Starts a file to push. Its chunks go to this many helpers in turn.
    pub fn begin(&mut self, name: &str, blob: Blob, on_read: OnRead, helpers: usize) {
        self.schedule = Schedule::new(helpers);
        self.loader.remember(name, Arc::new(StoredBlob { blob, on_read }));
        (self.pushed, self.pushed_bytes) = (Some(self.loader.begin(name)), 0);
    }

    /// Up to this size, a file among others is unpacked and parsed whole.
    #[wasm_bindgen(js_name = largestSmallFile)]
    pub fn largest_small_file() -> usize {
        MAX_SMALL_FILE_BYTES as usize
    }

    /// The turn of the next chunk, unless enough chunks are under way.
    #[wasm_bindgen(js_name = nextTurn)]
    pub fn next_turn(&mut self) -> Option<Turn> {
        let turn = self.schedule.next_turn(self.pushed.as_ref()?)?;
        Some(Turn { helper: turn.helper, task: turn.task.map(|task| task.0) })
    }

    /// Takes the next chunk and a helper's result for it, which may be empty.
    pub fn push(&mut self, chunk: &Uint8Array, parsed: &[u8]) {
        if let Some(file) = &mut self.pushed {
            self.schedule.push(file, &mut JsChunk(chunk, &mut self.part), parsed);
            self.pushed_bytes += u64::from(chunk.length());
        }
    }

    /// Whether to push more. If memory is running out, this ends the file.
    #[wasm_bindgen(js_name = wantsMore)]
    pub fn wants_more(&mut self) -> bool {
        if let Some(file) = self.pushed.take_if(|_| !memory::has_room()) {
            self.loader.end_at(file, Interruption::OutOfMemory, self.pushed_bytes);
        }
        self.pushed.as_ref().is_some_and(|file| !file.has_failed())
    }

    /// Whether there is memory for this file. If not, no later file should be read either.
    pub fn admits(&mut self, name: &str) -> bool {
        let has_room = memory::has_room();
        if !has_room {
            self.loader.give_up(name);
        }
        has_room
    }

    /// Forgets the file that is being pushed.
    pub fn abandon(&mut self) {
        self.pushed = None;
    }

    /// Ends the file that is being pushed. `damage` says why its packed data ended early, if it did.
    pub fn end(&mut self, damage: Option<Damage>) {
        match (self.pushed.take(), damage) {
            (Some(file), None) => self.loader.end(file),
            (Some(file), Some(damage)) => self.loader.end_at(file, damage.into(), self.pushed_bytes),
            (None, _) => {}
        }
    }

    /// Takes a short step in reading the sets, after the last file. Gives `false` if nothing is left to read.
    #[wasm_bindgen(js_name = readOn)]
    pub fn read_on(&mut self, prefetcher: &Prefetcher) -> bool {
        crate::blob::with_prefetcher(prefetcher, || self.loader.read_on())
    }

    pub(crate) fn into_loader(self) -> Loader {
        self.loader
    }
}
