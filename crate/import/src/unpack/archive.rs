//! The files inside zip and tar archives. Those that are not compressed are read in place.

use std::io::{self, ErrorKind, Read};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::layers::Failing;
use super::stored::Slice;
use crate::ImportError;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Archive {
    Zip,
    Tar,
}

/// The bytes of a file.
pub enum Content<'a> {
    Stored(Slice),
    /// Stored, with the CRC-32 that it should have.
    Checksummed(Slice, u32),
    Stream(&'a mut dyn Read),
    Unreadable(ImportError),
}

/// Takes an entry's path and content, and says whether to go on.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Content<'_>) -> bool;

pub const TAR_BLOCK_BYTES: u64 = 512;

const NO_ZIP_DIRECTORY: &str =
    "is a zip archive that is cut short or damaged; copy or download it again, or repair it with `zip -FF`";
const ENCRYPTED: &str = "is encrypted; unpack the archive with its password, and open what is inside";
const ODD_METHOD: &str = "is zipped by a method other than Deflate; unpack the archive, and open what is inside";

pub fn archive_of(head: &[u8]) -> Option<Archive> {
    match head {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Archive::Zip),
        _ => head.get(257..263).filter(|magic| matches!(*magic, b"ustar\0" | b"ustar ")).map(|_| Archive::Tar),
    }
}

pub fn visit_zip(file: &Slice, visit: Visit<'_>) -> Result<(), ImportError> {
    let unreadable = |text: &str| ImportError::Damaged(text.to_owned());
    let mut archive = ZipArchive::new(file.reader_with(1 << 16)).map_err(|_| unreadable(NO_ZIP_DIRECTORY))?;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|_| io::Error::from(ErrorKind::InvalidData))?;
        if !entry.is_file() {
            continue;
        }
        let (name, is_encrypted) = (String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"), entry.encrypted());
        let in_place = entry.data_start().filter(|_| entry.compression() == CompressionMethod::Stored);
        let in_place =
            in_place.map(|start| Content::Checksummed(file.part(start, entry.compressed_size()), entry.crc32()));
        drop(entry);
        let goes_on = match (is_encrypted, in_place) {
            (true, _) => visit(&name, Content::Unreadable(unreadable(ENCRYPTED))),
            (false, Some(content)) => visit(&name, content),
            (false, None) => match archive.by_index(index) {
                Ok(mut entry) => visit(&name, Content::Stream(&mut entry)),
                Err(ZipError::Io(error)) => return Err(error.into()),
                Err(_) => visit(&name, Content::Unreadable(unreadable(ODD_METHOD))),
            },
        };
        if !goes_on {
            break;
        }
    }
    Ok(())
}

pub fn crc32(file: &Slice) -> io::Result<u32> {
    let mut reader = flate2::CrcReader::new(file.reader());
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}

pub fn visit_stored_tar(file: &Slice, visit: Visit<'_>) -> io::Result<()> {
    // A header or the mark of the end follows each entry, so a file with room for neither is cut short.
    let check_room_after = |end: u64| match file.size.saturating_sub(end) {
        ..TAR_BLOCK_BYTES => Err(io::Error::from(ErrorKind::UnexpectedEof)),
        _ => Ok(()),
    };
    for entry in tar::Archive::new(file.clone()).entries_with_seek()? {
        let is_whole = file.size.is_multiple_of(TAR_BLOCK_BYTES);
        let mut entry = entry.map_err(|error| if is_whole { error } else { ErrorKind::UnexpectedEof.into() })?;
        let (name, kind, start) = (path_of(&entry), entry.header().entry_type(), entry.raw_file_position());
        let size = if kind.is_gnu_sparse() { entry.header().entry_size()? } else { entry.size() };
        if kind.is_gnu_sparse() && !visit(&name, Content::Stream(&mut entry))
            || kind.is_file() && !visit(&name, Content::Stored(file.part(start, size)))
        {
            break;
        }
        check_room_after(start.saturating_add(size))?;
    }
    Ok(())
}

pub fn visit_streamed_tar(stream: &mut dyn Read, visit: Visit<'_>) -> io::Result<()> {
    let mut stream = Unending { stream, failure: None };
    let mut visit_all = || {
        for entry in tar::Archive::new(&mut stream).entries()? {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if (kind.is_file() || kind.is_gnu_sparse()) && !visit(&path_of(&entry), Content::Stream(&mut entry)) {
                return Ok(false);
            }
        }
        io::Result::Ok(true)
    };
    if visit_all()? {
        // The checksum of a compressed archive comes after the padding that ends it.
        io::copy(&mut stream.stream.take(1 << 20), &mut io::sink())?;
    }
    Ok(())
}

/// A tar archive marks its own end, so its stream must not end while it is read. The first error is repeated, because
/// a decoder that has failed gives some other error next.
struct Unending<'a> {
    stream: &'a mut dyn Read,
    failure: Option<Failing>,
}

impl Read for Unending<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(failure) = &mut self.failure {
            return failure.read(buffer);
        }
        let error = match self.stream.read(buffer) {
            Ok(0) if !buffer.is_empty() => ErrorKind::UnexpectedEof.into(),
            Err(error) if error.kind() != ErrorKind::Interrupted => error,
            outcome => return outcome,
        };
        self.failure.insert(Failing(error)).read(buffer)
    }
}

fn path_of(entry: &tar::Entry<'_, impl Read>) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned()
}
