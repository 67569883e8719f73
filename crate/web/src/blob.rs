//! A browser's file, read at any position. Decoders need a blocking `Read`, so this uses `FileReaderSync`, which only
//! workers have.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::Mutex;

use js_sys::Uint8Array;
use tracedrop_engine::{MAX_SMALL_FILE_BYTES, Stored};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

use crate::{OnRead, Prefetcher};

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

#[wasm_bindgen]
extern "C" {
    type Buffer;

    /// Moves a buffer's bytes to a new one of this length. Older browsers lack it.
    #[wasm_bindgen(method, catch)]
    fn transfer(this: &Buffer, length: u32) -> Result<JsValue, JsValue>;
}

impl Held {
    /// Frees the bytes now, where the garbage collector would keep a whole file's parts. The range stays, since the
    /// next read may continue it.
    fn free(&mut self) {
        self.bytes.buffer().unchecked_into::<Buffer>().transfer(0).ok();
        self.bytes = Uint8Array::new_with_length(0);
    }

    fn has(&self, offset: u64) -> bool {
        self.range.contains(&offset) && self.bytes.length() > 0
    }
}

/// The parts of files that have been read, oldest first.
static HELD: Mutex<Vec<Held>> = Mutex::new(Vec::new());

/// Is set while sets are read.
static PREFETCHER: Mutex<Option<Prefetcher>> = Mutex::new(None);

/// Serves the reads that `work` announces from the prefetcher, as far as it has their bytes.
pub fn with_prefetcher<T>(prefetcher: &Prefetcher, work: impl FnOnce() -> T) -> T {
    let set = |value| PREFETCHER.lock().map(|mut known| *known = value).ok();
    set(Some(prefetcher.clone()));
    let result = work();
    set(None);
    result
}

fn ask_prefetcher<T>(ask: impl FnOnce(&Prefetcher) -> T) -> Option<T> {
    PREFETCHER.lock().ok()?.as_ref().map(ask)
}

/// Takes a part that the page has read ahead.
pub fn hold(blob: Blob, start: u64, bytes: Uint8Array) {
    let held = Held { blob, range: start..start + u64::from(bytes.length()), bytes };
    HELD.lock().map(|mut all| all.push(held)).ok();
}

pub fn drop_what_was_read_ahead() {
    if let Ok(mut held) = HELD.lock() {
        held.drain(..).for_each(|mut part| part.free());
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

    /// Reads from the part that holds the offset, and fetches such a part if there is none.
    fn read_held(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut all = HELD.lock().map_err(|_| unreadable())?;
        let index = match all.iter().rposition(|held| held.has(offset) && held.blob == self.blob) {
            Some(index) => index,
            None => {
                let continued = all.iter().position(|held| held.range.end == offset && held.blob == self.blob);
                let streams = all.iter().filter(|held| held.bytes.length() > 0).count();
                let most = (MAX_HELD_BYTES / streams.max(1)).min(MAX_READ_BYTES);
                let earlier = continued.map(|index| all.remove(index).range);
                let size = earlier.map_or(FIRST_READ_BYTES, |it| ((it.end - it.start) as usize * 8).min(most));
                if all.len() >= MAX_HELD {
                    all.remove(0);
                }
                let bytes = self.fetch(offset, size)?;
                all.push(Held { blob: self.blob.clone(), range: offset..offset + u64::from(bytes.length()), bytes });
                all.len() - 1
            }
        };
        let count = copy(&all[index].bytes, (offset - all[index].range.start) as u32, buffer);
        // A small file is read several times from its start, but reads seldom go back to another part's bytes.
        if offset + count as u64 == all[index].range.end && all[index].range != (0..self.size()) {
            all[index].free();
        }
        Ok(count)
    }
}

/// Copies the bytes from `first` on, as many as fit, and gives their number.
fn copy(bytes: &Uint8Array, first: u32, buffer: &mut [u8]) -> usize {
    let part = bytes.subarray(first, first.saturating_add(buffer.len() as u32));
    let count = part.length() as usize;
    part.copy_to(&mut buffer[..count]);
    count
}

impl Stored for StoredBlob {
    fn size(&self) -> u64 {
        self.blob.size() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        if !crate::memory::has_room() {
            return Err(ErrorKind::OutOfMemory.into());
        }
        let count = match ask_prefetcher(|it| it.bytes_from(&self.blob, offset as f64)).flatten() {
            Some(bytes) => copy(&bytes, 0, buffer),
            None => self.read_held(offset, buffer)?,
        };
        self.on_read.call1(&JsValue::NULL, &count.into()).map_err(|_| unreadable())?;
        Ok(count)
    }

    fn will_read(&self, bytes: Range<u64>) {
        // A shorter stream takes only two blocking reads.
        if bytes.end - bytes.start > MAX_SMALL_FILE_BYTES {
            ask_prefetcher(|it| it.will_read(&self.blob, bytes.start as f64, bytes.end as f64));
        }
    }
}
