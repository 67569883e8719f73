//! Loads the files of one trace.

use std::sync::Arc;

use js_sys::Uint8Array;
use tracedrop_engine::{ChunkParser, Engine, FileImport, HEAD_BYTES, Loader, MAX_SMALL_FILE_BYTES};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blob::StoredBlob;
use crate::{JsQuery, OnRead, memory};

/// A chunk is copied into wasm memory in parts that stay in the processor's cache until they are parsed.
pub const PART_BYTES: u32 = 256 << 10;

/// Takes files one after another: each is either read, or begun, pushed and ended.
#[wasm_bindgen]
pub struct LoadSession {
    loader: Loader,
    pushed: Option<FileImport>,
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
        Ok(LoadSession { loader, pushed: None, pushed_bytes: 0, part: Vec::new() })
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

    /// Hands over a part of a file that is about to be read.
    pub fn hold(blob: Blob, start: f64, bytes: Uint8Array) {
        crate::blob::hold(blob, start as u64, bytes);
    }

    /// Reads a whole file, packed or not.
    pub fn read(&mut self, name: &str, blob: Blob, on_read: OnRead) {
        self.loader.open(name, Arc::new(StoredBlob { blob, on_read }));
    }

    /// Starts a file to push.
    pub fn begin(&mut self, name: &str, blob: Blob, on_read: OnRead) {
        self.loader.remember(name, Arc::new(StoredBlob { blob, on_read }));
        (self.pushed, self.pushed_bytes) = (Some(self.loader.begin(name)), 0);
    }

    /// Up to this size, a file among others is unpacked and parsed whole.
    #[wasm_bindgen(js_name = largestSmallFile)]
    pub fn largest_small_file() -> usize {
        MAX_SMALL_FILE_BYTES as usize
    }

    /// Takes the next chunk and a helper's result for it, which may be empty. Returns whether that result was rejected.
    pub fn push(&mut self, chunk: &Uint8Array, helper: usize, parsed: &[u8]) -> bool {
        let Some(file) = &mut self.pushed else { return false };
        let (bounds, part) = (ChunkParser::bounds(parsed), &mut self.part);
        let mut copy = |file: &mut FileImport, from: usize, to: usize, take: fn(&mut FileImport, &[u8])| {
            for start in (from as u32..to as u32).step_by(PART_BYTES as usize) {
                let bytes = chunk.subarray(start, (start + PART_BYTES).min(to as u32));
                part.resize(bytes.length() as usize, 0);
                bytes.copy_to(part);
                take(file, part);
            }
        };
        copy(file, 0, bounds.start, FileImport::push);
        let is_applied = file.apply(helper, parsed);
        if is_applied && file.needs_fingerprint() {
            copy(file, bounds.start, bounds.end, FileImport::add_to_fingerprint);
        }
        copy(file, if is_applied { bounds.end } else { bounds.start }, chunk.length() as usize, FileImport::push);
        self.pushed_bytes += u64::from(chunk.length());
        !is_applied && !parsed.is_empty()
    }

    /// Whether to push more. If memory is running out, this ends the file.
    #[wasm_bindgen(js_name = wantsMore)]
    pub fn wants_more(&mut self) -> bool {
        if let Some(file) = self.pushed.take_if(|_| !memory::has_room()) {
            self.loader.end_early(file, self.pushed_bytes);
        }
        self.pushed.as_ref().is_some_and(|file| !file.has_failed())
    }

    /// Whether helpers can parse the file that is being pushed.
    #[wasm_bindgen(js_name = takesParsedChunks)]
    pub fn takes_parsed_chunks(&self) -> bool {
        self.pushed.as_ref().is_some_and(FileImport::takes_parsed_chunks)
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

    /// Ends the file that is being pushed.
    pub fn end(&mut self) {
        if let Some(file) = self.pushed.take() {
            self.loader.end(file);
        }
    }

    pub(crate) fn into_loader(self) -> Loader {
        self.loader
    }
}
