//! Files on their way in.

use std::sync::Arc;

use js_sys::{Function, Uint8Array};
use tracedrop_engine::{Engine, FileImport, HEAD_BYTES, Loader};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blob::{StoredBlob, unreadable};
use crate::session::Session;

/// A chunk is copied into wasm memory in parts that stay in the processor's cache until they are parsed.
const PART_BYTES: u32 = 256 << 10;

/// Takes files one after another: each is either read, or begun, pushed and ended.
#[wasm_bindgen]
pub struct Opening {
    loader: Loader,
    pushed: Option<FileImport>,
    part: Vec<u8>,
}

#[wasm_bindgen]
impl Opening {
    /// Throws if there are too many files.
    #[wasm_bindgen(constructor)]
    pub fn new(
        file_count: usize,
        #[wasm_bindgen(unchecked_param_type = "Query")] query: JsValue,
    ) -> Result<Opening, JsError> {
        Loader::check_count(file_count)?;
        Ok(Opening {
            loader: Engine::loader_for(&serde_wasm_bindgen::from_value(query)?),
            pushed: None,
            part: Vec::new(),
        })
    }

    /// How much of a file's start [`Opening::can_push`] needs.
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
    pub fn read(
        &mut self,
        name: &str,
        blob: Blob,
        #[wasm_bindgen(unchecked_param_type = "(bytes: number) => void")] on_read: Function,
    ) {
        self.loader.open(name, Arc::new(StoredBlob { blob, on_read }));
    }

    /// Starts a file to push.
    pub fn begin(
        &mut self,
        name: &str,
        blob: Blob,
        #[wasm_bindgen(unchecked_param_type = "(bytes: number) => void")] on_read: Function,
    ) {
        self.loader.remember(name, Arc::new(StoredBlob { blob, on_read }));
        self.pushed = Some(self.loader.begin(name));
    }

    /// Whether more of the file is wanted.
    pub fn push(&mut self, chunk: &Uint8Array) -> bool {
        let Some(file) = &mut self.pushed else { return false };
        crate::memory::make_room();
        for start in (0..chunk.length()).step_by(PART_BYTES as usize) {
            let part = chunk.subarray(start, start + PART_BYTES);
            self.part.resize(part.length() as usize, 0);
            part.copy_to(&mut self.part);
            file.push(&self.part);
        }
        !file.has_failed()
    }

    /// Notes that the browser could not read the file that is being pushed.
    pub fn fail(&mut self) {
        if let Some(file) = &mut self.pushed {
            file.fail(unreadable().into());
        }
    }

    /// Ends the file that is being pushed.
    pub fn end(&mut self) {
        if let Some(file) = self.pushed.take() {
            self.loader.end(file);
        }
    }

    /// Throws one sentence if no file could be used.
    pub fn finish(self) -> Result<Session, JsError> {
        Ok(Session::new(self.into_engine()?))
    }
}

impl Opening {
    pub fn into_engine(self) -> Result<Engine, JsError> {
        let engine = Engine::new(self.loader);
        crate::blob::drop_what_was_read_ahead();
        Ok(engine?)
    }
}
