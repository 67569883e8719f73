//! Collects the nodes and the samples of one profile, as the file lists them.

use tracedrop_trace::{NameId, Names, Nanos};

use crate::parse::decimal::scaled;
use crate::parse::json::Value;
use crate::parse::json::walk::Visitor;

/// Stands for an id that is missing or no number.
pub const NO_ID: u32 = u32::MAX;

#[derive(Default)]
pub struct Recording {
    pub nodes: Vec<Node>,
    /// The index of a node, and the id of one of its children.
    pub children: Vec<(u32, u32)>,
    pub ticks: Vec<Ticks>,
    /// The id of each sample's leaf.
    pub samples: Vec<u32>,
    /// Nanoseconds from the sample before.
    pub deltas: Vec<Option<i64>>,
    /// The line that each sample was running. Only traces have them.
    pub lines: Vec<u32>,
    pub start: Option<Nanos>,
    pub end: Option<Nanos>,
    /// Who asked for the profile. Only traces say.
    pub source: NameId,
    pub is_heap: bool,
    pub has_all_samples: bool,
    /// Whether the nodes are nested. A CPU profile of that layout is from before 2016.
    is_nested: bool,
    /// The times of that layout's samples.
    timestamps: Vec<Option<i64>>,
    /// `startTime` and `endTime`, if they are in seconds as in that layout.
    bounds_in_seconds: [Option<Nanos>; 2],
    places: Vec<Place>,
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub id: Option<u32>,
    pub parent_id: Option<u32>,
    /// The index of the node that this one is nested in.
    pub holder: Option<u32>,
    pub name: NameId,
    pub url: NameId,
    /// 0 for built-in functions.
    pub script: u32,
    /// From 1, or 0 if unknown.
    pub line: u32,
    pub column: u32,
    /// How many samples ended here, or how many bytes were allocated here.
    pub own: u64,
}

/// How often a line of a node's function was running.
#[derive(Clone, Copy, Default)]
pub struct Ticks {
    pub node: u32,
    pub line: u32,
    pub count: u32,
}

/// A container that is open. Those of a node hold its index.
#[derive(Clone, Copy)]
enum Place {
    Profile,
    Nodes,
    Node(u32),
    CallFrame(u32),
    Children(u32),
    TickList(u32),
    Ticks,
    Samples,
    HeapSample,
    Deltas,
    Timestamps,
    Lines,
}

impl Recording {
    pub fn has_times(&self) -> bool {
        self.has_all_samples && !self.samples.is_empty() && self.deltas.len() >= self.samples.len()
    }

    /// Keeps a chunk's missing or spare deltas and lines from shifting those of the next chunk.
    pub fn end_chunk(&mut self) {
        self.deltas.resize(self.samples.len(), None);
        self.lines.resize(self.samples.len(), 0);
        self.places.clear();
    }

    /// Brings a CPU profile from before 2016 into today's terms.
    pub fn modernize(&mut self) {
        if self.is_nested {
            [self.start, self.end] = self.bounds_in_seconds;
            let mut before = self.start.unwrap_or(Nanos::ZERO).0;
            let delta = |time: &Option<i64>| (*time)?.checked_sub(std::mem::replace(&mut before, (*time)?));
            self.deltas = self.timestamps.iter().map(delta).collect();
        }
    }

    fn add_node(&mut self, holder: Option<u32>) -> Place {
        self.is_nested |= holder.is_some();
        self.nodes.push(Node { holder, ..Node::default() });
        Place::Node(self.nodes.len() as u32 - 1)
    }
}

impl Visitor for Recording {
    fn open(&mut self, key: &[u8]) -> bool {
        let place = match (self.places.last().copied(), key) {
            (None, _) | (Some(Place::Profile), b"profile" | b"data" | b"cpuProfile") => Place::Profile,
            (Some(Place::Profile), b"nodes") => Place::Nodes,
            (Some(Place::Profile), b"samples") => Place::Samples,
            (Some(Place::Profile), b"timeDeltas") => Place::Deltas,
            (Some(Place::Profile), b"timestamps") => Place::Timestamps,
            (Some(Place::Profile), b"lines") => Place::Lines,
            (Some(Place::Profile), b"head") | (Some(Place::Nodes), _) => self.add_node(None),
            (Some(Place::Children(node)), _) => self.add_node(Some(node)),
            (Some(Place::Node(node)), b"callFrame") => Place::CallFrame(node),
            (Some(Place::Node(node)), b"children") => Place::Children(node),
            (Some(Place::Node(node)), b"positionTicks") => Place::TickList(node),
            (Some(Place::TickList(node)), _) => {
                self.ticks.push(Ticks { node, ..Ticks::default() });
                Place::Ticks
            }
            (Some(Place::Samples), _) => Place::HeapSample,
            _ => return false,
        };
        self.places.push(place);
        true
    }

    fn value(&mut self, key: &[u8], value: Value<'_>, names: &mut Names) {
        let time = |scale| scaled(value.bytes, scale).and_then(Nanos::checked);
        let Some(&place) = self.places.last() else { return };
        match (place, key) {
            (Place::Samples, _) | (Place::HeapSample, b"nodeId") => self.samples.push(value.index().unwrap_or(NO_ID)),
            (Place::Deltas, _) => self.deltas.push(scaled(value.bytes, 3)),
            (Place::Timestamps, _) => self.timestamps.push(scaled(value.bytes, 3)),
            (Place::Lines, _) => self.lines.push(value.index().unwrap_or(0)),
            (Place::Children(node), _) => self.children.extend(value.index().map(|id| (node, id))),
            (Place::Profile, b"startTime") => (self.start, self.bounds_in_seconds[0]) = (time(3), time(9)),
            (Place::Profile, b"endTime") => (self.end, self.bounds_in_seconds[1]) = (time(3), time(9)),
            (Place::Profile, b"source") => self.source = names.intern_bytes(value.bytes),
            (Place::Ticks, _) => match (self.ticks.last_mut(), key) {
                (Some(ticks), b"line") => ticks.line = value.index().unwrap_or(0),
                (Some(ticks), b"ticks") => ticks.count = value.index().unwrap_or(0),
                _ => {}
            },
            (Place::Node(index) | Place::CallFrame(index), _) => {
                let node = &mut self.nodes[index as usize];
                // The old layout has no call frames, and counts from 1.
                let first = u32::from(matches!(place, Place::CallFrame(_)));
                let position = || value.index().map_or(0, |it| it.saturating_add(first));
                match key {
                    b"id" => node.id = value.index(),
                    b"parent" => node.parent_id = value.index(),
                    b"functionName" => node.name = names.intern_bytes(&value.text()),
                    b"url" => node.url = names.intern_bytes(&value.text()),
                    b"scriptId" => node.script = value.index().unwrap_or(0),
                    b"lineNumber" => node.line = position(),
                    b"columnNumber" => node.column = position(),
                    b"hitCount" | b"selfSize" => {
                        node.own = scaled(value.bytes, 0).map_or(0, |it| it.max(0) as u64);
                        self.is_heap |= key == b"selfSize";
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn close(&mut self) {
        self.has_all_samples |= matches!(self.places.pop(), Some(Place::Samples));
    }
}
