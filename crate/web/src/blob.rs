//! A browser's file, read at any position. Decoders need a blocking `Read`, so this uses `FileReaderSync`, which only
//! workers have.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Mutex;

use js_sys::Uint8Array;
use tracedrop_engine::Stored;
use wasm_bindgen::JsValue;
use web_sys::{Blob, FileReaderSync};

use crate::OnRead;

/// Each read waits milliseconds for the browser's own process, so small reads are served from larger parts. The parts
/// grow while reading is sequential. A CTF trace is read sequentially at one position per stream.
const FIRST_READ_BYTES: usize = 512 << 10;
const MAX_READ_BYTES: usize = 16 << 20;
const MAX_HELD_BYTES: usize = 128 << 20;
const MAX_HELD: usize = 128;

struct Held {
    blob: Blob,
    range: Range<u64>,
    bytes: Uint8Array,
}

/// The parts of files that have been read, oldest first.
static HELD: Mutex<Vec<Held>> = Mutex::new(Vec::new());

/// Takes a part that the page has read ahead.
pub fn hold(blob: Blob, start: u64, bytes: Uint8Array) {
    let held = Held { blob, range: start..start + u64::from(bytes.length()), bytes };
    HELD.lock().map(|mut all| all.push(held)).ok();
}

pub fn drop_what_was_read_ahead() {
    if let Ok(mut held) = HELD.lock() {
        held.clear();
    }
}

fn unreadable() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "it changed or moved after it was chosen; drop it again, or copy it first")
}

pub struct StoredBlob {
    pub blob: Blob,
    pub on_read: OnRead,
}

impl StoredBlob {
    fn fetch(&self, offset: u64, size: usize) -> io::Result<Uint8Array> {
        let fetch = || {
            let part = self.blob.slice_with_f64_and_f64(offset as f64, offset as f64 + size as f64)?;
            FileReaderSync::new()?.read_as_array_buffer(&part).map(|bytes| Uint8Array::new(&bytes))
        };
        fetch().map_err(|_| unreadable())
    }
}

impl Stored for StoredBlob {
    fn size(&self) -> u64 {
        self.blob.size() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if !crate::memory::has_room() {
            return Err(ErrorKind::OutOfMemory.into());
        }
        let mut all = HELD.lock().map_err(|_| unreadable())?;
        let index = match all.iter().rposition(|held| held.range.contains(&offset) && held.blob == self.blob) {
            Some(index) => index,
            None => {
                let continued = all.iter().position(|held| held.range.end == offset && held.blob == self.blob);
                let most = (MAX_HELD_BYTES / all.len().max(1)).min(MAX_READ_BYTES);
                let size = continued
                    .map_or(FIRST_READ_BYTES, |index| (all.remove(index).bytes.length() as usize * 8).min(most));
                if all.len() >= MAX_HELD {
                    all.remove(0);
                }
                let bytes = self.fetch(offset, size)?;
                all.push(Held { blob: self.blob.clone(), range: offset..offset + u64::from(bytes.length()), bytes });
                all.len() - 1
            }
        };
        let first = (offset - all[index].range.start) as u32;
        let part = all[index].bytes.subarray(first, first.saturating_add(buffer.len() as u32));
        let count = part.length() as usize;
        part.copy_to(&mut buffer[..count]);
        // Nothing can follow the end of a file, and a folder may have many.
        if offset + count as u64 == self.size() && all[index].range.start > 0 {
            all.remove(index);
        }
        self.on_read.call1(&JsValue::NULL, &count.into()).map_err(|_| unreadable())?;
        Ok(count)
    }
}
