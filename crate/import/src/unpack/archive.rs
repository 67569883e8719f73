//! The files inside zip and tar archives. Those that are not compressed are read in place.

use std::io::{self, ErrorKind, Read};

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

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
    Stream(&'a mut dyn Read),
    Unreadable(ImportError),
}

/// Takes an entry's path and content, and says whether to go on.
pub type Visit<'a> = &'a mut dyn FnMut(&str, Content<'_>) -> bool;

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
    let unusable = |text: &str| ImportError::Unusable(text.to_owned());
    let mut archive = ZipArchive::new(file.reader_with(1 << 16)).map_err(|_| unusable(NO_ZIP_DIRECTORY))?;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(|_| io::Error::from(ErrorKind::InvalidData))?;
        if !entry.is_file() {
            continue;
        }
        let (name, is_encrypted) = (String::from_utf8_lossy(entry.name_raw()).replace('\\', "/"), entry.encrypted());
        let in_place = entry.data_start().filter(|_| entry.compression() == CompressionMethod::Stored);
        let in_place = in_place.map(|start| file.part(start, entry.compressed_size()));
        drop(entry);
        let goes_on = match (is_encrypted, in_place) {
            (true, _) => visit(&name, Content::Unreadable(unusable(ENCRYPTED))),
            (false, Some(part)) => visit(&name, Content::Stored(part)),
            (false, None) => match archive.by_index(index) {
                Ok(mut entry) => visit(&name, Content::Stream(&mut entry)),
                Err(ZipError::Io(error)) => return Err(error.into()),
                Err(_) => visit(&name, Content::Unreadable(unusable(ODD_METHOD))),
            },
        };
        if !goes_on {
            break;
        }
    }
    Ok(())
}

pub fn visit_stored_tar(file: &Slice, visit: Visit<'_>) -> io::Result<()> {
    for entry in tar::Archive::new(file.clone()).entries_with_seek()? {
        let mut entry = entry?;
        let (name, part) = (path_of(&entry), file.part(entry.raw_file_position(), entry.size()));
        let (kind, is_cut) = (entry.header().entry_type(), part.size < entry.size());
        if kind.is_gnu_sparse() && !visit(&name, Content::Stream(&mut entry))
            || kind.is_file() && !visit(&name, Content::Stored(part))
        {
            break;
        }
        if kind.is_file() && is_cut {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(())
}

pub fn visit_streamed_tar(stream: &mut dyn Read, visit: Visit<'_>) -> io::Result<()> {
    for entry in tar::Archive::new(&mut *stream).entries()? {
        let mut entry = entry?;
        let kind = entry.header().entry_type();
        if (kind.is_file() || kind.is_gnu_sparse()) && !visit(&path_of(&entry), Content::Stream(&mut entry)) {
            return Ok(());
        }
    }
    // The checksum of a compressed archive comes after the padding that ends it.
    io::copy(&mut stream.take(1 << 20), &mut io::sink()).map(drop)
}

fn path_of(entry: &tar::Entry<'_, impl Read>) -> String {
    String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./").to_owned()
}
