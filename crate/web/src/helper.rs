//! The work of a helper, which is a worker that parses and unpacks for the worker that owns the trace.

use std::io::Read;
use std::sync::Arc;

use js_sys::Uint8Array;
use tracedrop_engine::{ChunkParser, Engine, Interruption, Loader, Task, pushable_content, read_chunk, small_content};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blob::StoredBlob;
use crate::{JsQuery, OnRead};

/// Why packed data ends early.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Damage {
    /// The data ends too soon.
    Cut,
    /// The data cannot be decoded.
    Garbled,
}

impl From<Damage> for Interruption {
    fn from(damage: Damage) -> Interruption {
        match damage {
            Damage::Cut => Interruption::Cut,
            Damage::Garbled => Interruption::Damaged,
        }
    }
}

/// Parses chunks, and unpacks files.
#[wasm_bindgen]
pub struct Helper {
    /// This loader reads nothing, and only supplies the parser's options.
    loader: Loader,
    chunk_parser: ChunkParser,
    /// The content that is being unpacked, and how many of its bytes have been read.
    content: Option<(Box<dyn Read>, u64)>,
    /// Why the unpacked content ended early, if it did.
    #[wasm_bindgen(readonly)]
    pub damage: Option<Damage>,
    buffer: Vec<u8>,
}

#[wasm_bindgen]
impl Helper {
    /// A helper that keeps the data that `query` needs.
    #[wasm_bindgen(constructor)]
    pub fn new(query: JsQuery) -> Result<Helper, JsError> {
        let loader = Engine::loader_for(&serde_wasm_bindgen::from_value(query.into())?);
        Ok(Helper { loader, chunk_parser: ChunkParser::default(), content: None, damage: None, buffer: Vec::new() })
    }

    /// The task for a whole small file.
    #[wasm_bindgen(js_name = smallFileTask)]
    pub fn small_file_task() -> u8 {
        Task::SMALL_FILE.0
    }

    /// Parses a chunk, into `room` if the result fits.
    pub fn parse(&mut self, task: u8, chunk: &[u8], offset: f64, room: &Uint8Array) -> Uint8Array {
        let parsed = self.chunk_parser.perform(Task(task), self.loader.options(), chunk, offset as u64);
        let length = parsed.len() as u32;
        let copy = if length <= room.length() { room.subarray(0, length) } else { Uint8Array::new_with_length(length) };
        copy.copy_from(&parsed);
        copy
    }

    /// A small file's whole content, if that can be pushed.
    #[wasm_bindgen(js_name = unpackSmall)]
    pub fn unpack_small(name: &str, bytes: Vec<u8>) -> Option<Vec<u8>> {
        small_content(name, bytes)
    }

    /// Starts to unpack a file. Gives whether its content can be pushed.
    pub fn open(&mut self, name: &str, blob: Blob, on_read: OnRead) -> bool {
        self.content = pushable_content(name, Arc::new(StoredBlob { blob, on_read })).map(|content| (content, 0));
        self.damage = None;
        self.content.is_some()
    }

    /// Unpacks at least `least` bytes into `chunk` as far as the content goes, and gives their count. Gives nothing
    /// if the file itself could not be read. The reads are those of the command, so both save as much before damage.
    pub fn unpack(&mut self, chunk: &Uint8Array, least: u32) -> Option<u32> {
        let ((content, offset), mut filled) = (self.content.as_mut()?, 0);
        while filled < least && self.damage.is_none() {
            match read_chunk(content, &mut self.buffer, offset).map_err(|error| Interruption::of(&error.into())) {
                Ok(true) => {
                    chunk.subarray(filled, filled + self.buffer.len() as u32).copy_from(&self.buffer);
                    filled += self.buffer.len() as u32;
                }
                Ok(false) => break,
                Err(Some(Interruption::Cut)) => self.damage = Some(Damage::Cut),
                Err(Some(Interruption::Damaged)) => self.damage = Some(Damage::Garbled),
                Err(_) => return None,
            }
        }
        Some(filled)
    }
}
