//! Writes a profile's table as text, so that a test can state all that an importer has recorded.

use proptest::sample::Index;
use tracedrop_engine::Engine;

use crate::support::{Ask, open_in_chunks};

/// One sorted line per weighted stack: `measure root;leaf:line weight/count`, and then what its tag says.
pub fn listing(engine: &Engine) -> Vec<String> {
    let (trace, mut lines) = (engine.trace(), Vec::new());
    for table in &trace.samples {
        for (measure, stack) in table.measures.iter().flat_map(|it| it.stacks.iter().map(move |stack| (it, stack))) {
            let frames = std::iter::successors(Some(stack.frame), |&it| table.frames[it as usize].parent);
            let name = |frame: u32| &trace.names[table.functions[table.frames[frame as usize].function as usize].name];
            let mut path: Vec<_> = frames.map(name).collect();
            path.reverse();
            let (measure, tag) = (&trace.names[measure.name], &table.tags[stack.tag as usize]);
            let mut line = format!("{measure} {}:{} {}/{}", path.join(";"), stack.line, stack.weight, stack.count);
            let ids = [("pid", tag.pid), ("tid", tag.tid), ("thread", tag.thread)];
            for (key, value) in ids.into_iter().chain(tag.labels.iter().map(|&(key, value)| (&trace.names[key], value)))
            {
                if !trace.names[value].is_empty() {
                    line += &format!(" {key}={}", &trace.names[value]);
                }
            }
            line.extend([(tag.is_asleep, " asleep"), (tag.is_cut, " cut")].iter().filter(|it| it.0).map(|it| it.1));
            lines.push(line);
        }
    }
    lines.sort();
    lines
}

/// A function's file and module.
pub fn origin<'a>(engine: &'a Engine, function: &str) -> [&'a str; 2] {
    let trace = engine.trace();
    let found = trace.samples[0].functions.iter().find(|it| &trace.names[it.name] == function).unwrap();
    [&trace.names[found.file], &trace.names[found.module]]
}

/// Changes some bytes and perhaps cuts the file. It must give one report or one sentence, however its chunks are cut.
pub fn assert_survives(mut file: Vec<u8>, changes: &[(Index, u8)], end: Option<Index>, chunk_size: usize) {
    for (at, byte) in changes {
        *at.get_mut(&mut file) = *byte;
    }
    file.truncate(end.map_or(file.len(), |end| end.index(file.len()) + 1));
    let read = |size| {
        let engine = open_in_chunks(&file, size).map_err(|error| error.to_string());
        engine.map(|mut engine| (listing(&engine), engine.answer()))
    };
    let whole = read(file.len());
    assert!(whole.as_ref().err().is_none_or(|sentence| sentence.starts_with("trace ")), "{whole:?}");
    assert_eq!(read(chunk_size), whole);
}
