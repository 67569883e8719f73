//! Links a profile's nodes, and turns those that have samples into frames.

use tracedrop_trace::{Fragment, Function, LineHits, NameId, Names, Order};

use super::recording::{Node, Recording};
use crate::formats::profiles::builder::ProfileBuilder;
use crate::formats::profiles::function_names::function_in_file;
use crate::formats::profiles::json_document::UNKNOWN_FRAMES;
use crate::parse::id_map::IdMap;

pub struct CallTree<'a> {
    recording: &'a Recording,
    pub profile: &'a mut ProfileBuilder,
    pub fragment: &'a mut Fragment,
    indices: IdMap<u32>,
    parents: Vec<Option<u32>>,
    states: Vec<State>,
    /// The nodes between a sampled one and the nearest that has its frame.
    path: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unvisited,
    OnPath,
    /// The root has no frame.
    Framed(Option<u32>),
}

impl<'a> CallTree<'a> {
    pub fn new(recording: &'a Recording, profile: &'a mut ProfileBuilder, fragment: &'a mut Fragment) -> CallTree<'a> {
        let mut indices = IdMap::default();
        for (node, index) in recording.nodes.iter().zip(0..) {
            if let Some(id) = node.id {
                indices.insert(id.into(), index);
            }
        }
        let parent = |node: &Node| node.holder.or_else(|| indices.get(node.parent_id?.into()));
        let mut parents: Vec<_> = recording.nodes.iter().map(parent).collect();
        for &(parent, id) in &recording.children {
            if let Some(child) = indices.get(id.into()) {
                parents[child as usize] = Some(parent);
            }
        }
        let states = vec![State::Unvisited; parents.len()];
        CallTree { recording, profile, fragment, indices, parents, states, path: Vec::new() }
    }

    pub fn index_of(&self, id: u32) -> Option<usize> {
        self.indices.get(id.into()).map(|index| index as usize)
    }

    /// The frame of a sample's leaf.
    pub fn frame_of_id(&mut self, id: u32) -> u32 {
        match self.index_of(id) {
            Some(index) => self.frame(index),
            None => {
                self.fragment.problems.record(&UNKNOWN_FRAMES, None);
                self.profile.no_stack(&mut self.fragment.names)
            }
        }
    }

    /// An index past the last node stands for no stack.
    pub fn frame(&mut self, index: usize) -> u32 {
        let mut next = Some(index).filter(|&index| index < self.states.len());
        let mut frame = loop {
            let Some(index) = next else { break None };
            match self.states[index] {
                State::Framed(frame) => break frame,
                State::OnPath => {
                    self.fragment.problems.record(&UNKNOWN_FRAMES, None);
                    break None;
                }
                State::Unvisited => self.states[index] = State::OnPath,
            }
            self.path.push(index);
            next = self.parents[index].map(|parent| parent as usize);
        };
        while let Some(index) = self.path.pop() {
            let node = &self.recording.nodes[index];
            if frame.is_some() || &self.fragment.names[node.name] != "(root)" {
                let function = function(node, self.recording.is_heap, self.profile, &mut self.fragment.names);
                frame = Some(self.profile.frame(frame, function));
            }
            self.states[index] = State::Framed(frame);
        }
        frame.unwrap_or_else(|| self.profile.no_stack(&mut self.fragment.names))
    }

    /// Adds up the hot lines of each function's nodes.
    pub fn add_line_hits(&mut self) {
        if self.recording.ticks.is_empty() {
            return;
        }
        let mut hits = std::mem::take(&mut self.profile.table.line_hits);
        for ticks in self.recording.ticks.iter().filter(|ticks| ticks.line > 0 && ticks.count > 0) {
            let frame = self.frame(ticks.node as usize);
            let function = self.profile.table.frames[frame as usize].function;
            hits.push(LineHits { function, line: ticks.line, hits: ticks.count.into() });
        }
        hits.order_by_key(|it| (it.function, it.line));
        hits.dedup_by(|next, kept| {
            let is_same = (next.function, next.line) == (kept.function, kept.line);
            kept.hits += if is_same { next.hits } else { 0 };
            is_same
        });
        self.profile.table.line_hits = hits;
    }
}

fn function(node: &Node, is_heap: bool, profile: &mut ProfileBuilder, names: &mut Names) -> u32 {
    let name = if node.name == NameId::default() { names.intern("(anonymous)") } else { node.name };
    let has_url = node.url != NameId::default();
    if has_url && node.line > 0 {
        let column = if node.column > 0 { format!(":{}", node.column) } else { String::new() };
        let name = names[name].to_owned();
        return function_in_file(profile, &name, node.url, &format!(":{}{column}", node.line), names);
    }
    // Heap profiles lose the URLs of the program's own scripts. Their functions must not pass for built-in ones.
    let file = if has_url || node.script == 0 { node.url } else { names.intern("(unnamed script)") };
    let is_nameless = is_heap && !has_url && node.script != 0 && node.name == NameId::default();
    let name = if is_nameless { names.intern(&format!("(anonymous) (script {})", node.script)) } else { name };
    profile.function(Function { name, file, ..Function::default() })
}
