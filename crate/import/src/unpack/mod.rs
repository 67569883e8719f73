//! Takes archives, compression and text encodings off a file. Unlike importers, unpacking pulls its bytes.

pub mod archive;
pub mod decompression_limit;
pub mod layers;
pub mod stored;
pub mod walk;

/// How much of a file's start is looked at to tell what it is.
pub const HEAD_BYTES: usize = 4096;

/// A file's name without its folders, and without the ending that compressing it added.
pub fn base_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    [".gz", ".zst", ".xz"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Empty for a file in no folder.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder)
}

/// `logs/out.*` and `12` for `logs/out.12`.
pub fn set_name(path: &str) -> Option<(String, &str)> {
    let (stem, ending) = base_name(path).rsplit_once('.')?;
    Some((format!("{}/{stem}.*", folder_of(path)).trim_start_matches('/').to_owned(), ending))
}
