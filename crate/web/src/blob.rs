//! A browser's file, read at any position. It works only in a worker.

use std::io::{self, ErrorKind, Read};
use std::sync::Mutex;

use js_sys::{Function, Uint8Array};
use tracedrop_engine::Stored;
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

/// Each read is a round trip to the browser's own process, so small ones are served from a larger one.
const SMALL_READ_BYTES: usize = 64 << 10;
const READ_AHEAD_BYTES: usize = 256 << 10;

/// The last read ahead, with its file and its position.
static AHEAD: Mutex<Option<(Blob, u64, Vec<u8>)>> = Mutex::new(None);

pub fn unreadable() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "it changed or moved after it was chosen; drop it again, or copy it first")
}

pub struct StoredBlob {
    pub blob: Blob,
    /// Called with the size of each read.
    pub on_read: Function,
}

impl StoredBlob {
    fn fetch(&self, offset: u64, size: usize) -> io::Result<Uint8Array> {
        crate::memory::make_room();
        let fetch = || {
            let part = self.blob.slice_with_f64_and_f64(offset as f64, offset as f64 + size as f64)?;
            let bytes = Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&part)?.into());
            self.on_read.call1(&JsValue::NULL, &bytes.length().into()).map(|_| bytes)
        };
        fetch().map_err(|_| unreadable())
    }
}

impl Stored for StoredBlob {
    fn size(&self) -> u64 {
        self.blob.size() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.len() >= SMALL_READ_BYTES {
            let bytes = self.fetch(offset, buffer.len())?;
            bytes.copy_to(&mut buffer[..bytes.length() as usize]);
            return Ok(bytes.length() as usize);
        }
        let mut ahead = AHEAD.lock().map_err(|_| unreadable())?;
        let (_, start, bytes) = match &mut *ahead {
            Some(held) if held.0 == self.blob && (held.1..held.1 + held.2.len() as u64).contains(&offset) => held,
            other => other.insert((self.blob.clone(), offset, self.fetch(offset, READ_AHEAD_BYTES)?.to_vec())),
        };
        (&bytes[(offset - *start) as usize..]).read(buffer)
    }
}
