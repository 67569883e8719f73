//! The work of a helper, which is a worker that parses and unpacks for the worker that owns the trace.

use std::io::Read;
use std::sync::Arc;

use js_sys::Uint8Array;
use tracedrop_engine::{ChunkParser, Engine, Loader, pushable_content, small_content};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blob::StoredBlob;
use crate::{JsQuery, OnRead};

/// Parses chunks, and unpacks files.
#[wasm_bindgen]
pub struct Helper {
    /// This loader reads nothing, and only supplies the parser's options.
    loader: Loader,
    chunk_parser: Option<(f64, ChunkParser)>,
    content: Option<Box<dyn Read>>,
    buffer: Vec<u8>,
}

#[wasm_bindgen]
impl Helper {
    /// A helper that keeps the data that `query` needs.
    #[wasm_bindgen(constructor)]
    pub fn new(query: JsQuery) -> Result<Helper, JsError> {
        let loader = Engine::loader_for(&serde_wasm_bindgen::from_value(query.into())?);
        Ok(Helper { loader, chunk_parser: None, content: None, buffer: Vec::new() })
    }

    /// Parses a chunk, into `room` if the result fits. A new `generation` starts a new parser.
    pub fn parse(&mut self, generation: f64, chunk: &[u8], offset: f64, room: &Uint8Array) -> Uint8Array {
        self.chunk_parser.take_if(|(known, _)| *known != generation);
        let (_, chunk_parser) =
            self.chunk_parser.get_or_insert_with(|| (generation, ChunkParser::new(self.loader.options())));
        let parsed = chunk_parser.parse(chunk, offset as u64);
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
        self.content = pushable_content(name, Arc::new(StoredBlob { blob, on_read }));
        self.content.is_some()
    }

    /// Fills `chunk` as far as the content goes, and gives that count. Gives nothing for damaged data.
    pub fn unpack(&mut self, chunk: &Uint8Array) -> Option<u32> {
        self.buffer.resize(crate::load_session::PART_BYTES as usize, 0);
        let mut filled = 0;
        while filled < chunk.length() {
            let room = self.buffer.len().min((chunk.length() - filled) as usize);
            let count = self.content.as_mut()?.read(&mut self.buffer[..room]).ok()?;
            chunk.subarray(filled, filled + count as u32).copy_from(&self.buffer[..count]);
            filled += count as u32;
            if count == 0 {
                break;
            }
        }
        Some(filled)
    }
}
