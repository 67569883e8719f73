//! A browser's file as `Read + Seek`, for the decoders that pull their bytes. It works only in a worker.

use std::io::{self, Read, Seek, SeekFrom};

use js_sys::{Function, Uint8Array};
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

/// Each read is a round trip to the browser's own process, so small ones are slow.
const SLICE_BYTES: u64 = 4 << 20;

pub const UNREADABLE: &str = "it changed or moved after it was chosen; drop it again, or copy it first";

pub struct BlobReader<'a> {
    blob: &'a Blob,
    /// Called with the position after each slice.
    on_progress: &'a Function,
    position: u64,
    slice: Vec<u8>,
    slice_start: u64,
}

impl<'a> BlobReader<'a> {
    pub fn new(blob: &'a Blob, on_progress: &'a Function) -> BlobReader<'a> {
        BlobReader { blob, on_progress, position: 0, slice: Vec::new(), slice_start: 0 }
    }

    fn fetch_slice(&mut self) -> Result<(), JsValue> {
        let part = self.blob.slice_with_f64_and_f64(self.position as f64, (self.position + SLICE_BYTES) as f64)?;
        let bytes = Uint8Array::new(&FileReaderSync::new()?.read_as_array_buffer(&part)?.into());
        self.slice.resize(bytes.length() as usize, 0);
        bytes.copy_to(&mut self.slice);
        self.slice_start = self.position;
        self.on_progress.call1(&JsValue::NULL, &(self.position as f64).into()).map(drop)
    }
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.blob.size() as u64 {
            return Ok(0);
        }
        if !(self.slice_start..self.slice_start + self.slice.len() as u64).contains(&self.position) {
            self.fetch_slice().map_err(|_| io::Error::other(UNREADABLE))?;
        }
        let count = (&self.slice[(self.position - self.slice_start) as usize..]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for BlobReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(change) => self.position.checked_add_signed(change),
            SeekFrom::End(change) => (self.blob.size() as u64).checked_add_signed(change),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
