//! Reads V8's CPU samples as far as it takes to name the function that runs at a time.

use tracedrop_trace::{Fragment, NameId, Names, Nanos, ScriptProfile, ScriptSample, TrackId};

use super::microseconds;
use super::script_events::{CodeWriter, Frame, has_text};
use crate::parse::json::Value;

/// V8 samples several times as often, which a task of 50 ms does not need.
const MIN_INTERVAL: Nanos = Nanos(1_000_000);
const MAX_PROFILES: usize = 256;
/// V8 numbers the nodes of a profile in turn. A node that skips more numbers than this is left out.
const MAX_SKIPPED_IDS: usize = 256;

#[derive(Default)]
pub struct ScriptSamples {
    profiles: Vec<Profile>,
    writer: CodeWriter,
}

#[derive(Default)]
struct Profile {
    /// The process and the profile's id.
    key: (NameId, NameId),
    /// The thread and the time that the profile's first event states. Its chunks come from another thread.
    start: Option<(TrackId, Nanos)>,
    /// By the id of a node of the call tree: its innermost function in a script, and the built-in that this calls.
    nodes: Vec<Option<(NameId, Option<NameId>)>>,
    /// The time of the last sample. Like the times of `samples`, it counts from the start.
    elapsed: Nanos,
    samples: Vec<ScriptSample>,
}

impl ScriptSamples {
    /// Takes the `data` of a `Profile` or a `ProfileChunk`.
    pub fn add(&mut self, key: (NameId, NameId), thread: TrackId, data: Value<'_>, names: &mut Names) {
        let index = self.profiles.iter().position(|profile| profile.key == key).unwrap_or(self.profiles.len());
        if index == self.profiles.len() && index < MAX_PROFILES {
            self.profiles.push(Profile { key, ..Profile::default() });
        }
        let Some(profile) = self.profiles.get_mut(index) else { return };
        let (mut tree, mut samples, mut deltas) = Default::default();
        for (key, value) in data.members() {
            match &*key {
                b"startTime" => profile.start = microseconds::of(value.bytes).map(|time| (thread, time)),
                b"cpuProfile" => tree = value,
                b"timeDeltas" => deltas = value,
                _ => {}
            }
        }
        for (key, value) in Value::members(tree) {
            match &*key {
                b"nodes" => value.objects().for_each(|node| profile.add_node(node, &mut self.writer, names)),
                b"samples" => samples = value,
                _ => {}
            }
        }
        profile.add_samples(samples, deltas);
    }

    pub fn finish(self, fragment: &mut Fragment) {
        for Profile { start, mut samples, .. } in self.profiles {
            if let Some((track, start)) = start {
                samples.iter_mut().for_each(|sample| sample.time += start);
                fragment.script_profiles.push(ScriptProfile { track, samples });
            }
        }
    }
}

impl Profile {
    fn add_node(&mut self, node: Value<'_>, writer: &mut CodeWriter, names: &mut Names) {
        let (mut id, mut parent, mut frame) = (None, None, Frame::default());
        for (key, value) in node.members() {
            match &*key {
                b"id" => id = index(value.bytes),
                b"parent" => parent = index(value.bytes),
                b"callFrame" => frame = Frame::read(value),
                _ => {}
            }
        }
        let Some(id) = id.filter(|&id| id <= self.nodes.len() + MAX_SKIPPED_IDS) else { return };
        let (name, caller) = (writer.intern(&frame, 1, names), parent.and_then(|parent| *self.nodes.get(parent)?));
        self.nodes.resize(self.nodes.len().max(id + 1), None);
        self.nodes[id] = if has_text(&frame.url) {
            name.map(|code| (code, None))
        } else {
            caller.map(|(code, builtin)| (code, builtin.or(name)))
        };
    }

    fn add_samples(&mut self, samples: Value<'_>, deltas: Value<'_>) {
        for (node, delta) in numbers(samples).zip(numbers(deltas)) {
            let Some(time) = microseconds::of(delta).and_then(|delta| Nanos::checked((self.elapsed + delta).0)) else {
                return;
            };
            self.elapsed = time;
            if self.samples.last().is_none_or(|last| time - last.time >= MIN_INTERVAL)
                && let Some((code, builtin)) = index(node).and_then(|node| *self.nodes.get(node)?)
            {
                self.samples.push(ScriptSample { time, code, builtin });
            }
        }
    }
}

fn index(digits: &[u8]) -> Option<usize> {
    str::from_utf8(digits).ok()?.parse().ok()
}

/// The elements of a list of numbers. The JSON reader would take their commas for decimal commas.
fn numbers(list: Value<'_>) -> impl Iterator<Item = &[u8]> {
    let inner = list.bytes.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]")).unwrap_or_default();
    inner.split(|&byte| byte == b',').map(<[u8]>::trim_ascii)
}
