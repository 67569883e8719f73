//! The Common Trace Format, 1.8 and 2: a folder with a `metadata` file that says how to decode the streams beside it.

mod compiler;
mod decoder;
mod dotnet;
mod earliest_stream;
mod fixed_layout;
mod json_metadata;
mod kernel;
mod losses;
mod machines;
mod metadata;
mod stream;
mod trace_plan;
mod tsdl_blocks;
mod tsdl_tokens;
mod tsdl_types;
mod wanted_fields;

use std::collections::{BTreeMap, BTreeSet};

use tracedrop_trace::Order;

use crate::ImportError;
use crate::file_set_format::{Destination, HeldFile, RemainingWork, SetFormat};
use crate::limits::MAX_RECORD_BYTES;
use crate::unpack::{base_name, folder_of};
use machines::{Machine, Machines};
use trace_plan::TracePlan;

pub const SET: SetFormat = SetFormat { id: "ctf", title: "CTF", wants: |name, _| is_metadata(name), read };

const METADATA_HEADER_BYTES: usize = 37;
const INDEX_MAGIC: &[u8] = b"\xc1\xf1\xdc\xc1";
const ONLY_METADATA: &str = "is the metadata of a CTF trace, without its streams; drop the whole folder that holds it";

pub fn is_metadata(path: &str) -> bool {
    base_name(path) == "metadata"
}

pub fn has_stream_magic(head: &[u8]) -> bool {
    matches!(head, [0xc1, 0x1f, 0xfc, 0xc1, ..] | [0xc1, 0xfc, 0x1f, 0xc1, ..])
}

/// The folders in which every file may be a stream.
pub fn trace_folders(files: &[HeldFile]) -> BTreeSet<String> {
    files.iter().filter(|file| is_metadata(&file.name)).map(|file| folder_of(&file.name).to_owned()).collect()
}

fn read(held: &mut Vec<HeldFile>, destination: &mut dyn Destination) -> RemainingWork {
    let all_metadata: Vec<_> = held.extract_if(.., |file| is_metadata(&file.name)).collect();
    if all_metadata.is_empty() {
        return None;
    }
    let mut streams: BTreeMap<_, _> = all_metadata.iter().map(|file| (folder_of(&file.name), Vec::new())).collect();
    for file in std::mem::take(held) {
        match streams.get_mut(folder_of(&file.name)) {
            Some(_) if file.bytes.size == 0 || base_name(&file.name).starts_with('.') => {}
            Some(files) => files.push(file),
            None if file.bytes.head().starts_with(INDEX_MAGIC) => {}
            None => held.push(file),
        }
    }
    let mut machines = BTreeMap::<String, Machine>::new();
    for metadata in &all_metadata {
        let (folder, mut files) = streams.remove_entry(folder_of(&metadata.name)).unwrap_or_default();
        files.order_by(|a, b| a.name.cmp(&b.name));
        match compile(metadata) {
            Ok(_) if files.is_empty() && folder.is_empty() => {
                destination.keep(&metadata.name, Err(ImportError::Unusable(ONLY_METADATA.to_owned())));
            }
            Ok((trace, is_cut)) => {
                let host = trace.metadata.environment.get("hostname").cloned().unwrap_or_default();
                let machine = machines.entry(host).or_default();
                machine.files.extend(files.into_iter().map(|file| (machine.traces.len(), file)));
                machine.traces.push(trace);
                if is_cut {
                    machine.cut_metadata.push(metadata.name.clone());
                }
                machine.folders.push(folder.to_owned());
            }
            Err(cause) => destination.keep(&metadata.name, Err(cause)),
        }
    }
    Some(Box::new(Machines::new(machines.into_values())))
}

/// Also gives whether the file ends inside a packet.
fn compile(file: &HeldFile) -> Result<(TracePlan, bool), ImportError> {
    if file.bytes.size > MAX_RECORD_BYTES as u64 {
        return Err(ImportError::PastLimit { what: "metadata longer than 64 MB", offset: MAX_RECORD_BYTES as u64 });
    }
    let mut bytes = Vec::new();
    file.bytes.copy(0, file.bytes.size as usize, &mut bytes)?;
    let (bytes, is_cut) = out_of_packets(&bytes).unwrap_or((bytes, false));
    let text = String::from_utf8_lossy(&bytes);
    let metadata = if text.trim_ascii_start().starts_with(json_metadata::SEPARATOR) {
        json_metadata::parse(&text)
    } else {
        tsdl_blocks::parse(&text)
    };
    metadata.and_then(TracePlan::new).map(|trace| (trace, is_cut)).map_err(|cause| {
        let cause = if is_cut { metadata::CUT_SHORT } else { &cause };
        ImportError::Damaged(format!("is not CTF metadata that can be read: {cause}"))
    })
}

/// The text of metadata that comes in packets, and whether the last packet is cut.
fn out_of_packets(mut bytes: &[u8]) -> Option<(Vec<u8>, bool)> {
    let read: fn([u8; 4]) -> u32 = match bytes {
        [0x57, 0x1d, 0xd1, 0x75, ..] => u32::from_le_bytes,
        [0x75, 0xd1, 0x1d, 0x57, ..] => u32::from_be_bytes,
        _ => return None,
    };
    let mut text = Vec::new();
    while let Some(header) = bytes.first_chunk::<METADATA_HEADER_BYTES>() {
        let words = header.as_chunks().0;
        let [content, total] = [words[6], words[7]].map(|bits| read(bits) as usize / 8);
        // CTF 2 has a longer header, and states its size.
        let stated = bytes.get(40..).and_then(<[u8]>::first_chunk).filter(|_| header[35] == 2);
        let start = stated.map_or(header.len(), |&bits| read(bits) as usize / 8);
        text.extend(bytes.get(start..content.min(bytes.len())).unwrap_or_default());
        if content > bytes.len() {
            return Some((text, true));
        }
        bytes = bytes.get(total.max(content).max(header.len())..).unwrap_or_default();
    }
    Some((text, !bytes.is_empty()))
}
