//! Recognises equal content under two names, so that no trace counts twice.

use std::collections::BTreeMap;
use std::hash::Hasher;
use tracedrop_trace::Order;

use itertools::Itertools;
use twox_hash::XxHash64;

use crate::file_set_format::HeldFile;
use crate::unpack::{base_name, folder_of};

/// Stands for a file's unpacked content.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint {
    pub length: u64,
    hash: u64,
}

#[derive(Default)]
pub struct Fingerprinter(XxHash64);

impl Fingerprinter {
    pub fn add(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn finish(&self) -> Fingerprint {
        Fingerprint { length: self.0.total_len(), hash: self.0.finish() }
    }
}

/// The name of something that was left out, and the name of its equal that was read.
pub struct Duplicate {
    pub copy: String,
    pub original: String,
}

/// Takes out the copies among the files that wait for their sets. Two threads or streams may well have equal content,
/// so a copy is either a file that also has the same name, packed or not, or all the set files of a folder.
pub fn remove_copies(held: &mut Vec<HeldFile>, is_in_a_set: impl Fn(&HeldFile) -> bool) -> Vec<Duplicate> {
    let mut duplicates = Vec::new();
    let mut is_copy = vec![false; held.len()];
    let mut folders = BTreeMap::<&str, Vec<usize>>::new();

    let mut files_by_outline = BTreeMap::new();
    for (index, file) in held.iter().enumerate().filter(|(_, file)| is_in_a_set(file)) {
        let folder = folder_of(&file.name);

        let original = *files_by_outline.entry((folder, outline(file))).or_insert(index);
        if original != index && fingerprint(file).is_some_and(|it| Some(it) == fingerprint(&held[original])) {
            duplicates.push(Duplicate { copy: file.name.clone(), original: held[original].name.clone() });
            is_copy[index] = true;
        } else {
            folders.entry(folder).or_default().push(index);
        }
    }

    // Only folders whose files agree in names and sizes are worth reading twice.
    let mut folders_by_outline = BTreeMap::<Vec<_>, Vec<_>>::new();
    for (folder, mut files) in folders {
        files.order_by_key(|&index| outline(&held[index]));
        let outlines = files.iter().map(|&index| outline(&held[index])).collect_vec();
        folders_by_outline.entry(outlines).or_default().push((folder, files));
    }
    for similar in folders_by_outline.into_values().filter(|similar| similar.len() > 1) {
        let mut originals = BTreeMap::new();
        for (folder, files) in similar {
            let content: Option<Vec<_>> = files.iter().map(|&index| fingerprint(&held[index])).collect();
            let Some(content) = content else { continue };
            let original = *originals.entry(content).or_insert(folder);
            if original != folder {
                let original = if original.is_empty() { "the files in no folder" } else { original };
                duplicates.push(Duplicate { copy: folder.to_owned(), original: original.to_owned() });
                for index in files {
                    is_copy[index] = true;
                }
            }
        }
    }
    let mut is_copy = is_copy.into_iter();
    held.retain(|_| is_copy.next() == Some(false));
    duplicates
}

fn outline(file: &HeldFile) -> (&str, u64) {
    (base_name(&file.name), file.bytes.size)
}

/// `None` if the file cannot be read, which the reader of its set then reports.
fn fingerprint(file: &HeldFile) -> Option<Fingerprint> {
    let mut fingerprinter = Fingerprinter::default();
    file.bytes
        .for_each_chunk(|chunk| {
            fingerprinter.add(chunk);
            Ok(())
        })
        .ok()?;
    Some(fingerprinter.finish())
}
