//! Writes a file so that it is either whole or as it was before.

use std::fs::{File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use super::interruption;

/// Linux follows this many symbolic links in one path.
const MAX_LINKS: usize = 40;

pub fn replace(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let Some(target) = file_behind(path)? else {
        // Appending keeps what a shell's `>>` has put behind /dev/stdout.
        return write_buffered(File::options().append(true).open(path)?, content);
    };
    // A rename would replace even a file that may not be written.
    let earlier = match File::options().write(true).open(&target) {
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    interruption::with_signals_postponed(|check| {
        let (draft, is_beside) = match draft_beside(&target) {
            Err(error) if earlier.is_some() && is_fixed_in_place(&error) => (NamedTempFile::new()?, false),
            draft => (draft?, true),
        };
        if let Some(earlier) = &earlier {
            copy_permissions(earlier, draft.as_file());
        }
        write_buffered(InterruptibleFile { file: draft.as_file(), check }, content)?;
        draft.as_file().sync_all()?;
        check()?;
        if !is_beside {
            return overwrite(&target, &draft);
        }
        match draft.persist(&target) {
            Err(failed) if is_fixed_in_place(&failed.error) => overwrite(&target, &failed.file),
            outcome => outcome.map(drop).map_err(|failed| failed.error),
        }
    })
}

pub fn write_buffered(out: impl Write, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    content(&mut out).and_then(|()| out.flush())
}

/// Where the links lead, though no file may be there yet. `None` for a device, a pipe or an open descriptor.
fn file_behind(path: &Path) -> io::Result<Option<PathBuf>> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Ok(None);
    }
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return Ok(None);
        }
        match path.read_link() {
            Ok(target) => path = folder.join(target),
            Err(_) => break,
        }
    }
    Ok(Some(path))
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    // A temporary file's own permissions would keep other users from reading the output.
    Builder::new().make_in(target.parent().unwrap_or(target), |path| File::create_new(path))
}

/// Whether the file can only be overwritten: its folder may not be changed, or it is mounted into a container.
fn is_fixed_in_place(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy)
}

fn overwrite(target: &Path, draft: &NamedTempFile) -> io::Result<()> {
    io::copy(&mut draft.reopen()?, &mut File::create(target)?).map(drop)
}

/// Only root can give a file away, and some file systems have no permissions, so a failure is no error.
fn copy_permissions(earlier: &Metadata, draft: &File) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(draft, None, Some(earlier.gid())).and(fchown(draft, Some(earlier.uid()), None)).ok();
    }
    draft.set_permissions(earlier.permissions()).ok();
}

/// Stops writing once the command is interrupted.
struct InterruptibleFile<'a> {
    file: &'a File,
    check: &'a dyn Fn() -> io::Result<()>,
}

impl Write for InterruptibleFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (self.check)()?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
