//! How much may be unpacked, so that a small file that inflates without end is refused in seconds.

use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use crate::limits::{FREE_UNPACKED_BYTES, MAX_UNPACKED_GROWTH};

/// How many bytes have been earned and not yet unpacked. Copies share one amount.
#[derive(Clone, Default)]
pub struct DecompressionLimit(Arc<AtomicI64>);

struct Metered<R> {
    reader: R,
    limit: DecompressionLimit,
    /// What each byte adds.
    rate: i64,
}

impl DecompressionLimit {
    /// Adds what a packed file of this size may unpack to.
    pub fn earn(&self, bytes: u64) {
        self.0.fetch_add(bytes.min(1 << 44) as i64 * MAX_UNPACKED_GROWTH, Relaxed);
    }

    /// A reader that raises the limit as it reads, for a file of unknown size.
    pub fn earning<R: Read>(&self, reader: R) -> impl Read + use<R> {
        Metered { reader, limit: self.clone(), rate: MAX_UNPACKED_GROWTH }
    }

    /// A reader that fails once the limit is spent.
    pub fn spending<R: Read>(&self, reader: R) -> impl Read + use<R> {
        Metered { reader, limit: self.clone(), rate: -1 }
    }

    pub fn is_spent(&self) -> bool {
        self.0.load(Relaxed) < -FREE_UNPACKED_BYTES
    }
}

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.limit.is_spent() {
            return Err(ErrorKind::QuotaExceeded.into());
        }
        self.reader.read(buffer).inspect(|&count| _ = self.limit.0.fetch_add(count as i64 * self.rate, Relaxed))
    }
}
