//! Collects the profiles. Their frames may come last, so their stacks first form a tree of frame numbers.

use rustc_hash::FxHashMap;
use tracedrop_trace::{NameId, Names};

use crate::parse::json::Value;
use crate::parse::json::walk::Visitor;

#[derive(Default)]
pub struct Speedscope {
    pub frames: Vec<Frame>,
    /// The parent and the frame number of each node. A parent comes before its children.
    pub nodes: Vec<(Option<u32>, u32)>,
    pub profiles: Vec<Profile>,
    pub exporter: NameId,
    /// How many events make no sense.
    pub skipped: u64,
    node_indices: FxHashMap<(Option<u32>, u32), u32>,
    /// The nodes of the last sample, which the next one mostly shares.
    last_stack: Vec<u32>,
    depth: usize,
    /// The innermost open frame of the sample or the events being read.
    leaf: Option<u32>,
    event: Event,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub name: NameId,
    pub file: NameId,
    pub line: u32,
}

#[derive(Default)]
pub struct Profile {
    pub name: NameId,
    pub unit: NameId,
    pub start: Option<f64>,
    pub end: Option<f64>,
    pub is_evented: bool,
    /// The leaf of each sample, or the innermost open frame after each event.
    pub leaves: Vec<Option<u32>>,
    /// The weight of each sample, or the time of each event.
    pub values: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
struct Event {
    opens: Option<bool>,
    frame: Option<u32>,
    at: Option<f64>,
}

#[derive(Clone, Copy)]
enum Place {
    Document,
    Shared,
    Frames,
    Frame,
    Profiles,
    Profile,
    Samples,
    Stack,
    Weights,
    Events,
    Event,
}

impl Speedscope {
    fn node(&mut self, frame: u32) -> u32 {
        *self.node_indices.entry((self.leaf, frame)).or_insert_with(|| {
            self.nodes.push((self.leaf, frame));
            self.nodes.len() as u32 - 1
        })
    }

    fn extend_stack(&mut self, frame: u32) {
        if self.last_stack.get(self.depth).is_none_or(|&node| self.nodes[node as usize].1 != frame) {
            let node = self.node(frame);
            self.last_stack.truncate(self.depth);
            self.last_stack.push(node);
        }
        (self.leaf, self.depth) = (Some(self.last_stack[self.depth]), self.depth + 1);
    }

    /// Gives the event's time.
    fn apply_event(&mut self) -> Option<f64> {
        let Event { opens, frame, at } = std::mem::take(&mut self.event);
        let at = at?;
        self.leaf = if opens? { Some(self.node(frame?)) } else { self.nodes[self.leaf? as usize].0 };
        Some(at)
    }
}

impl Visitor for Speedscope {
    fn open(&mut self, key: &[u8]) -> bool {
        let place = match (self.places.last(), key) {
            (None, _) => Place::Document,
            (Some(Place::Document), b"shared") => Place::Shared,
            (Some(Place::Document), b"profiles") => Place::Profiles,
            (Some(Place::Shared), b"frames") => Place::Frames,
            (Some(Place::Frames), _) => {
                self.frames.push(Frame::default());
                Place::Frame
            }
            (Some(Place::Profiles), _) => {
                self.profiles.push(Profile::default());
                self.leaf = None;
                Place::Profile
            }
            (Some(Place::Profile), b"samples") => Place::Samples,
            (Some(Place::Profile), b"weights") => Place::Weights,
            (Some(Place::Profile), b"events") => Place::Events,
            (Some(Place::Samples), _) => {
                (self.leaf, self.depth) = (None, 0);
                Place::Stack
            }
            (Some(Place::Events), _) => Place::Event,
            _ => return false,
        };
        self.places.push(place);
        true
    }

    fn value(&mut self, key: &[u8], value: Value<'_>, names: &mut Names) {
        let mut text = || names.intern_bytes(&value.text());
        match (self.places.last(), key, self.profiles.last_mut(), self.frames.last_mut()) {
            (Some(Place::Stack), ..) => self.extend_stack(value.index().unwrap_or(u32::MAX)),
            (Some(Place::Weights), _, Some(profile), _) => profile.values.push(value.number().unwrap_or(f64::NAN)),
            (Some(Place::Event), b"type", ..) => {
                self.event.opens = matches!(value.bytes, b"O" | b"C").then_some(value.bytes == b"O");
            }
            (Some(Place::Event), b"frame", ..) => self.event.frame = Some(value.index().unwrap_or(u32::MAX)),
            (Some(Place::Event), b"at", ..) => self.event.at = value.number(),
            (Some(Place::Frame), b"name", _, Some(frame)) => frame.name = text(),
            (Some(Place::Frame), b"file", _, Some(frame)) => frame.file = text(),
            (Some(Place::Frame), b"line", _, Some(frame)) => frame.line = value.index().unwrap_or(0),
            (Some(Place::Profile), b"name", Some(profile), _) => profile.name = text(),
            (Some(Place::Profile), b"unit", Some(profile), _) => profile.unit = text(),
            (Some(Place::Profile), b"startValue", Some(profile), _) => profile.start = value.number(),
            (Some(Place::Profile), b"endValue", Some(profile), _) => profile.end = value.number(),
            (Some(Place::Document), b"exporter", ..) => self.exporter = text(),
            _ => {}
        }
    }

    fn close(&mut self) {
        let place = self.places.pop();
        let at = if matches!(place, Some(Place::Event)) { self.apply_event() } else { None };
        match (place, at, self.profiles.last_mut()) {
            (Some(Place::Stack), _, Some(profile)) => profile.leaves.push(self.leaf),
            (Some(Place::Event), Some(at), Some(profile)) => {
                profile.is_evented = true;
                profile.leaves.push(self.leaf);
                profile.values.push(at);
            }
            (Some(Place::Event), ..) => self.skipped += 1,
            // What is left open lasts to the profile's end. In a cut file, nobody knows how long it lasts.
            (Some(Place::Profile), _, Some(profile)) if profile.is_evented => profile.values.extend(profile.end),
            _ => {}
        }
    }
}
