//! Compression and text encodings, known by their first bytes.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::{GzDecoder, ZlibDecoder};
use lzma_rust2::XzReader;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::HEAD_BYTES;
use super::decompression_limit::DecompressionLimit;
use crate::ImportError;
use crate::limits::{MAX_LAYERS, MAX_XZ_DICTIONARY_KB};

#[derive(Clone, Copy)]
enum Layer {
    Gzip,
    Zstd,
    Xz,
    ByteOrderMark,
    /// What `atrace -z` writes: this many bytes of text, then zlib.
    Atrace(usize),
}

fn layer(head: &[u8]) -> Option<Layer> {
    match head {
        [0x1f, 0x8b, 8, ..] => Some(Layer::Gzip),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Layer::Zstd),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Layer::Xz),
        [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Layer::ByteOrderMark),
        _ => atrace_preamble(head).map(Layer::Atrace),
    }
}

fn atrace_preamble(head: &[u8]) -> Option<usize> {
    let rest = head.strip_prefix(b"capturing trace...").unwrap_or(head);
    let rest = rest.strip_prefix(b" done").unwrap_or(rest).trim_ascii_start();
    let data = rest.strip_prefix(b"TRACE:\n")?;
    matches!(data, [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]).then_some(head.len() - data.len())
}

pub fn has_layer(head: &[u8]) -> bool {
    layer(head).is_some()
}

/// The marks of gzip and of byte order are so short that other data can start with them by chance.
pub fn has_short_mark(head: &[u8]) -> bool {
    matches!(layer(head), Some(Layer::Gzip | Layer::ByteOrderMark))
}

/// A copy of a reader's first bytes, and a reader that still gives all bytes.
pub fn peek<'a>(mut reader: Box<dyn Read + 'a>) -> (Vec<u8>, Box<dyn Read + 'a>) {
    let mut head = Vec::new();
    // An error waits its turn, so that the bytes before it are still read.
    if let Err(error) = reader.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head) {
        reader = Box::new(Failing(error));
    }
    (head.clone(), Box::new(Cursor::new(head).chain(reader)))
}

/// A file's content with every layer taken off, and a copy of its first bytes.
pub fn unpacked<'a>(
    mut reader: Box<dyn Read + 'a>,
    limit: &DecompressionLimit,
) -> Result<(Vec<u8>, Box<dyn Read + 'a>), ImportError> {
    for _ in 0..=MAX_LAYERS {
        // Each layer is metered, since an inner one may take any amount and give nothing.
        let (head, mut whole) = peek(Box::new(limit.spending(reader)));
        let buffered = |whole| BufReader::with_capacity(1 << 16, whole);
        reader = match layer(&head) {
            None => return Ok((head, whole)),
            Some(Layer::Atrace(preamble)) => {
                whole.read_exact(&mut vec![0; preamble])?;
                Box::new(ZlibDecoder::new(buffered(whole)))
            }
            Some(Layer::Gzip) => Box::new(GzipMembers(Some(GzDecoder::new(buffered(whole))))),
            Some(Layer::Zstd) => Box::new(zstd(buffered(whole))),
            Some(Layer::Xz) => Box::new(Xz(XzReader::new_mem_limit(buffered(whole), true, MAX_XZ_DICTIONARY_KB))),
            Some(Layer::ByteOrderMark) => {
                Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole))
            }
        };
    }
    Err(ImportError::PastLimit { what: "more than 4 layers of packing", offset: 0 })
}

/// Gives its error at every read.
pub struct Failing(pub io::Error);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(self.0.kind(), self.0.to_string()))
    }
}

/// Reads member after member, as flate2's `MultiGzDecoder` does, but takes the zeros that pad a file to a block size
/// for its end and not for damage.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let more = skip_zeros(member.get_mut())?;
            self.0 = self.0.take().filter(|_| more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// Whether anything follows the zeros.
fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let bytes = reader.fill_buf()?;
        match bytes.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!bytes.is_empty()),
            zeros => reader.consume(zeros),
        }
    }
}

/// Tells its own limit on memory from the tab's, which has the same kind of error.
struct Xz<R: Read>(XzReader<R>);

impl<R: Read> Read for Xz<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            if error.to_string().contains("mem_limit") { too_wide("xz", "512 MB", "xz -d") } else { error }
        })
    }
}

fn too_wide(method: &str, limit: &str, command: &str) -> io::Error {
    let text =
        format!("its {method} window is past the limit of {limit}; unpack it with `{command}`, and open the result");
    io::Error::new(ErrorKind::Unsupported, text)
}

/// Reads frame after frame, where ruzstd's own reader stops at the first.
pub fn zstd(source: impl BufRead) -> impl Read {
    ZstdFrames { source, frame: FrameDecoder::new(), failure: None }
}

struct ZstdFrames<R> {
    source: R,
    frame: FrameDecoder,
    failure: Option<ErrorKind>,
}

impl<R: BufRead> ZstdFrames<R> {
    fn decode_more(&mut self) -> Result<(), FrameDecoderError> {
        if !self.frame.is_finished() {
            return self.frame.decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1)).map(drop);
        }
        match self.frame.reset(&mut self.source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                let skipped = io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink());
                skipped.map(drop).map_err(|_| FrameDecoderError::FailedToSkipFrame)
            }
            other => other,
        }
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if let Some(kind) = self.failure {
                return Err(kind.into());
            }
            if self.frame.is_finished() {
                let stated = self.frame.get_checksum_from_data();
                if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                    return Err(ErrorKind::InvalidData.into());
                }
                if self.source.fill_buf()?.is_empty() {
                    return Ok(0);
                }
            }
            if let Err(error) = self.decode_more() {
                if matches!(error, FrameDecoderError::WindowSizeTooBig { .. }) {
                    return Err(too_wide("zstd", "128 MB", "zstd -d --long=31"));
                }
                let is_cut = self.source.fill_buf()?.is_empty();
                self.failure = Some(if is_cut { ErrorKind::UnexpectedEof } else { ErrorKind::InvalidData });
                // The decoder holds back a window of good bytes until the frame ends, so end it with an empty block.
                self.frame.decode_blocks(&[1, 0, 0, 0, 0, 0, 0][..], BlockDecodingStrategy::All).ok();
            }
        }
        self.frame.read(buffer)
    }
}
