//! Tells whether two paths lead to one file, by whatever links.

use std::path::Path;

/// A device and an inode.
#[cfg(unix)]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity(u64, u64);

#[cfg(unix)]
impl Identity {
    pub fn of(path: &Path) -> Option<Identity> {
        path.metadata().ok().map(Identity::from_metadata)
    }

    pub fn of_stream(stream: impl std::os::fd::AsFd) -> Option<Identity> {
        std::fs::File::from(stream.as_fd().try_clone_to_owned().ok()?).metadata().ok().map(Identity::from_metadata)
    }

    fn from_metadata(metadata: std::fs::Metadata) -> Identity {
        use std::os::unix::fs::MetadataExt;
        Identity(metadata.dev(), metadata.ino())
    }
}

/// A path without links, since the standard library gives no file ids on other systems.
#[cfg(not(unix))]
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity(std::path::PathBuf);

#[cfg(not(unix))]
impl Identity {
    pub fn of(path: &Path) -> Option<Identity> {
        path.canonicalize().ok().map(Identity)
    }

    pub fn of_stream<T>(_: T) -> Option<Identity> {
        None
    }
}
