//! Finds the files behind the paths that were given, each file once.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tracedrop_engine::Loader;
use walkdir::WalkDir;

use super::file_id::FileId;
use crate::failure::Failure;

pub const STANDARD_INPUT: &str = "-";

/// The file that this command is going to replace.
static OUTPUT: OnceLock<FileId> = OnceLock::new();

pub struct ListedFile {
    /// The name that the page would give the file.
    pub name: String,
    pub path: PathBuf,
    pub kind: FileKind,
}

pub enum FileKind {
    /// A regular file, with its size when it was listed.
    File(u64),
    /// Standard input, a pipe, or a file that states no size, as those under /proc do.
    Stream,
    Unreadable(io::Error),
    /// An entry that holds nothing to read. The text says why, and continues a sentence that starts with the name.
    PassedOver(&'static str),
}

/// Keeps the command's output from being read with the folder that holds it.
pub fn leave_out(output: FileId) {
    OUTPUT.get_or_init(|| output);
}

/// Lists every file in the order that the page uses, so that the command and the page give the same report.
pub fn list(paths: &[PathBuf]) -> Result<Vec<ListedFile>, Failure> {
    let (mut files, mut folders) = (Vec::new(), HashSet::new());
    for root in paths {
        if root == STANDARD_INPUT {
            files.push(ListedFile { name: "standard input".to_owned(), path: root.clone(), kind: FileKind::Stream });
        } else {
            walk(root, &mut files, &mut folders)?;
        }
    }
    if let ([], [folder, ..]) = (&files[..], paths) {
        let advice = "check that the program wrote its trace there, or give another folder";
        return Err(Failure::Input(format!("{} holds no files to read; {advice}.", folder.display())));
    }
    // Of the names of one file, one that is no link is kept.
    files.sort_by_cached_key(|file| file.path.is_symlink());
    let mut seen = HashSet::new();
    files.retain(|file| {
        // CTF traces may share their metadata through links, and each trace needs it.
        let folder = file.path.ends_with("metadata").then(|| FileId::of(&file.path.with_file_name(".")));
        FileId::of(&file.path).is_none_or(|file_id| seen.insert((file_id, folder)))
    });
    files.sort_by(|a, b| a.name.encode_utf16().cmp(b.name.encode_utf16()));
    Ok(files)
}

/// `folders` holds the folders that were walked already.
fn walk(root: &Path, files: &mut Vec<ListedFile>, folders: &mut HashSet<FileId>) -> Result<(), Failure> {
    let unreadable = |cause: io::Error| Failure::Input(format!("{} could not be read: {cause}.", root.display()));
    root.metadata().map_err(unreadable)?;
    let outputs = [OUTPUT.get().cloned(), FileId::of_stream(io::stdout())];
    // A link to a folder above the root is a loop too, and would bring in the root's neighbours.
    let real_root = root.canonicalize().unwrap_or_default();
    let above: Vec<_> = real_root.ancestors().skip(1).filter_map(FileId::of).collect();
    let mut is_new = |folder: &Path| FileId::of(folder).is_none_or(|it| !above.contains(&it) && folders.insert(it));
    let entries = WalkDir::new(root)
        .follow_links(true)
        .sort_by_key(|entry| (entry.path_is_symlink(), entry.file_name().to_owned()))
        .into_iter()
        .filter_entry(|entry| !entry.file_type().is_dir() || is_new(entry.path()));
    for entry in entries {
        let (path, kind) = match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
            Ok((metadata, entry)) => {
                // A pipe is read only if it was named, since one that lies in a folder may never end.
                let is_wanted = match entry.depth() {
                    0 => !metadata.is_dir(),
                    _ => metadata.is_file() && !FileId::of(entry.path()).is_some_and(|it| outputs.contains(&Some(it))),
                };
                if !is_wanted {
                    continue;
                }
                let has_size = metadata.is_file() && metadata.len() > 0;
                (entry.into_path(), if has_size { FileKind::File(metadata.len()) } else { FileKind::Stream })
            }
            Err(error) if error.loop_ancestor().is_some() => continue,
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                let Some(cause) = error.into_io_error() else { continue };
                let kind = kind_of_unreadable(&path, cause);
                (path, kind)
            }
        };
        let name = path.strip_prefix(root.parent().unwrap_or(root)).unwrap_or(&path);
        let name = name.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        files.push(ListedFile { name, path, kind });
        Loader::check_count(files.len())?;
    }
    Ok(())
}

fn kind_of_unreadable(path: &Path, cause: io::Error) -> FileKind {
    if path.is_symlink() && cause.kind() != io::ErrorKind::PermissionDenied {
        FileKind::PassedOver("is a link that leads to no file; restore its target, or remove the link")
    } else if path.ends_with("lost+found") {
        FileKind::PassedOver("belongs to the file system, and may not be read")
    } else {
        FileKind::Unreadable(cause)
    }
}
