//! Takes compression and text encodings off a file. Unlike importers, unpacking pulls its bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use crate::ImportError;

/// How much of a file's start is looked at to tell what it is.
pub const HEAD_BYTES: usize = 4096;

const MOST_LAYERS: usize = 4;

#[derive(Clone, Copy)]
enum Layer {
    Gzip,
    ByteOrderMark,
}

fn layer(head: &[u8]) -> Option<Layer> {
    match head {
        [0x1f, 0x8b, ..] => Some(Layer::Gzip),
        [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Some(Layer::ByteOrderMark),
        _ => None,
    }
}

/// Whether a file that starts with `head` must go through [`crate::Loader::read`]. Any other may be pushed as it is.
pub fn is_packed(head: &[u8]) -> bool {
    layer(head).is_some()
}

/// The file's content with every layer taken off.
pub fn unpacked<'a>(mut reader: Box<dyn Read + 'a>) -> Result<Box<dyn Read + 'a>, ImportError> {
    for _ in 0..=MOST_LAYERS {
        let mut head = Vec::new();
        reader.by_ref().take(3).read_to_end(&mut head)?;
        let layer = layer(&head);
        let whole = Cursor::new(head).chain(reader);
        reader = match layer {
            None => return Ok(Box::new(whole)),
            Some(Layer::Gzip) => Box::new(GzipMembers(Some(GzDecoder::new(BufReader::with_capacity(1 << 18, whole))))),
            Some(Layer::ByteOrderMark) => {
                Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole))
            }
        };
    }
    Err(ImportError::PastLimit { what: "more than 4 layers of packing", offset: 0 })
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
