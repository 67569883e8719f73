//! Tells whether two paths lead to one file, by whatever links.

use std::path::Path;

/// A device and an inode.
#[cfg(unix)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

#[cfg(unix)]
impl FileId {
    pub fn of(path: &Path) -> Option<FileId> {
        path.metadata().ok().map(FileId::from_metadata)
    }

    pub fn of_stream(stream: impl std::os::fd::AsFd) -> Option<FileId> {
        std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok().map(FileId::from_metadata)
    }

    fn from_metadata(metadata: std::fs::Metadata) -> FileId {
        use std::os::unix::fs::MetadataExt;
        FileId(metadata.dev(), metadata.ino())
    }
}

/// A path without links, since the standard library gives no file ids on other systems.
#[cfg(not(unix))]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileId(std::path::PathBuf);

#[cfg(not(unix))]
impl FileId {
    pub fn of(path: &Path) -> Option<FileId> {
        path.canonicalize().ok().map(FileId)
    }

    pub fn of_stream<T>(_: T) -> Option<FileId> {
        None
    }
}
