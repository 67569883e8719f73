//! The stacks of all profiles as one tree, with whose code each frame is.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tracedrop_trace::{Function, NameId, SampleTable, SampledRuntime, Trace, Track};

use crate::derived::{Context, ROOT};
use crate::producers::chromium::is_browser_window;
use crate::producers::sampled::{Dialect, Origin, State, Symbol};

/// If the program's own code is on less than this share of the stacks, a library is the program.
const MIN_OWN_SHARE: f64 = 0.1;
const MIN_SAMPLES: u64 = 30;

pub struct SampleTree {
    /// In preorder, so that a node's descendants follow it. The first node is the root, and has no function.
    pub nodes: Vec<SampleNode>,
    pub functions: Vec<SampledFunction>,
    /// For each profile, the node of each frame.
    pub(super) node_of: Vec<Vec<u32>>,
    /// The processes in which Chromium draws its own window. Their samples are set aside.
    pub(super) browser_processes: Vec<NameId>,
    by_name: FxHashMap<NameId, u32>,
    /// The functions of this origin, and of those before it, count as the program's own.
    own_origin: Origin,
}

#[derive(Clone, Copy)]
pub struct SampleNode {
    pub parent: u32,
    pub function: u32,
    /// The index after its last descendant.
    pub end: u32,
    /// The nearest node of the program's own code among this node and its callers, or the root.
    pub owner: u32,
    /// What the library functions below the owner say that the thread is doing.
    pub state: State,
}

pub struct SampledFunction {
    pub names: Function,
    pub origin: Origin,
    pub runtime: SampledRuntime,
    state: State,
}

impl SampleTree {
    pub fn of(context: Context<'_>) -> &SampleTree {
        context.analyzer.per_trace.sample_tree.get_or_init(|| SampleTree::new(context.trace))
    }

    fn new(trace: &Trace) -> SampleTree {
        let (functions, node_of, by_name) = Default::default();
        let root = SampleNode { parent: 0, function: u32::MAX, end: 0, owner: 0, state: State::Running };
        let is_browser = |track: &&Track| track.process_name.is_some_and(|name| is_browser_window(&trace.names[name]));
        let mut browser_processes: Vec<_> = trace.tracks.iter().filter(is_browser).map(|track| track.key.pid).collect();
        browser_processes.dedup();
        let mut tree =
            SampleTree { nodes: vec![root], functions, node_of, browser_processes, by_name, own_origin: Origin::Own };
        let mut by_parent_and_function = FxHashMap::default();
        for table in &trace.samples {
            let (functions, mut nodes) = (tree.add_functions(trace, table), Vec::with_capacity(table.frames.len()));
            for frame in &table.frames {
                let (parent, function) =
                    (frame.parent.map_or(0, |it| nodes[it as usize]), functions[frame.function as usize]);
                let mut add = || {
                    tree.nodes.push(SampleNode { parent, function, ..root });
                    tree.nodes.len() as u32 - 1
                };
                // The frames of one profile are already distinct.
                let is_alone = trace.samples.len() == 1;
                nodes.push(if is_alone {
                    add()
                } else {
                    *by_parent_and_function.entry((parent, function)).or_insert_with(add)
                });
            }
            tree.node_of.push(nodes);
        }
        tree.sort_in_preorder();
        for origin in [Origin::Own, Origin::Dependency, Origin::Standard] {
            tree.own_origin = origin;
            tree.find_owners();
            if tree.owned_share(trace) >= MIN_OWN_SHARE || tree.has_only_stray_samples(trace) {
                break;
            }
        }
        tree
    }

    fn add_functions(&mut self, trace: &Trace, table: &SampleTable) -> Vec<u32> {
        let dialect = Dialect::of(table.runtime, table.functions.iter().map(|&names| symbol(trace, names)));
        let index = |&names: &Function| {
            *self.by_name.entry(names.name).or_insert_with(|| {
                let (origin, state) = dialect.classify(symbol(trace, names));
                self.functions.push(SampledFunction { names, origin, state, runtime: dialect.runtime });
                self.functions.len() as u32 - 1
            })
        };
        table.functions.iter().map(index).collect()
    }

    fn sort_in_preorder(&mut self) {
        let count = self.nodes.len();
        let mut sizes = vec![1; count];
        (1..count).rev().for_each(|node| sizes[self.nodes[node].parent as usize] += sizes[node]);
        // Each node's new index, and the index for its next child.
        let (mut moved, mut next, mut sorted) = (vec![0; count], vec![1; count], self.nodes.clone());
        sorted[ROOT].end = count as u32;
        for (index, &node) in self.nodes.iter().enumerate().skip(1) {
            let at = next[node.parent as usize];
            next[node.parent as usize] += sizes[index];
            (moved[index], next[index]) = (at, at + 1);
            sorted[at as usize] = SampleNode { parent: moved[node.parent as usize], end: at + sizes[index], ..node };
        }
        self.nodes = sorted;
        self.node_of.iter_mut().flatten().for_each(|node| *node = moved[*node as usize]);
    }

    fn find_owners(&mut self) {
        for index in 1..self.nodes.len() {
            let SampleNode { parent, function, .. } = self.nodes[index];
            let (outer, own_state) = (self.nodes[parent as usize], self.functions[function as usize].state);
            let outer =
                if outer.state == State::Fetching { SampleNode { state: State::Running, ..outer } } else { outer };
            let is_inside = matches!(outer.state, State::Kernel | State::Halted | State::Collecting);
            (self.nodes[index].owner, self.nodes[index].state) = match outer.state {
                _ if self.is_own(function as usize) && !is_inside && own_state == State::Running => {
                    // A library that is taken for the program still waits in its own functions.
                    let is_library = self.functions[function as usize].origin != Origin::Own;
                    if is_library && outer.state != State::Running {
                        (outer.owner, outer.state)
                    } else {
                        (index as u32, own_state)
                    }
                }
                State::Running => (outer.owner, own_state),
                State::Kernel if own_state == State::Halted => (outer.owner, own_state),
                // A condition variable unlocks its mutex as it starts to wait, which Go's mutex profile records.
                State::Idle
                    if own_state == State::Locked
                        && self.functions[function as usize].runtime == SampledRuntime::Go =>
                {
                    (outer.owner, own_state)
                }
                state => (outer.owner, state),
            };
        }
    }

    /// Whether the program's own code is only in other measures, since the default one has too few samples to tell.
    fn has_only_stray_samples(&self, trace: &Trace) -> bool {
        let is_sparse = |table: &SampleTable| {
            let count: u64 = table.measures[table.default_measure].stacks.iter().map(|it| it.count).sum();
            table.measures.len() > 1 && (1..MIN_SAMPLES).contains(&count)
        };
        trace.samples.iter().all(is_sparse) && self.functions.iter().any(|it| it.origin == Origin::Own)
    }

    /// Among the default measures' samples that are not idle, the share that has an owner.
    fn owned_share(&self, trace: &Trace) -> f64 {
        let (mut owned, mut all) = (0, 0);
        for (table, nodes) in trace.samples.iter().zip(&self.node_of) {
            for stack in &table.measures[table.default_measure].stacks {
                let node = self.nodes[nodes[stack.frame as usize] as usize];
                let is_idle = node.state != State::Running || table.tags[stack.tag as usize].is_asleep;
                let is_named = self.functions[node.function as usize].origin < Origin::Unnamed;
                owned += if node.owner == 0 { 0 } else { stack.weight };
                all += if node.owner == 0 && (is_idle || !is_named) { 0 } else { stack.weight };
            }
        }
        if all == 0 { 1.0 } else { owned as f64 / all as f64 }
    }

    /// The node of a frame of the profile at `table`.
    pub fn node(&self, table: usize, frame: u32) -> SampleNode {
        self.nodes[self.node_of[table][frame as usize] as usize]
    }

    /// For each node, whether its stack holds a function that `is_wanted` picks.
    pub fn nodes_under(&self, is_wanted: &dyn Fn(usize) -> bool) -> Vec<bool> {
        let (wanted, mut under) =
            (Vec::from_iter((0..self.functions.len()).map(is_wanted)), vec![false; self.nodes.len()]);
        for (index, node) in self.nodes.iter().enumerate().skip(1) {
            under[index] = under[node.parent as usize] || wanted[node.function as usize];
        }
        under
    }

    /// The innermost function of a stack that is no library's, and the function that it calls.
    pub fn own_call(&self, node: u32) -> Option<(usize, usize)> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node as usize].parent));
        let mut calls =
            nodes.map_while(|node| self.function_at(node)).tuple_windows().map(|(callee, caller)| (caller, callee));
        calls.find(|&(caller, _)| self.functions[caller].origin == Origin::Own)
    }

    pub fn is_own(&self, function: usize) -> bool {
        self.functions[function].origin <= self.own_origin
    }

    /// A node's function. The root has none.
    pub fn function_at(&self, node: u32) -> Option<usize> {
        (node != 0).then(|| self.nodes[node as usize].function as usize)
    }

    pub fn find(&self, trace: &Trace, name: &str) -> Option<usize> {
        self.by_name.get(&trace.names.find(name)?).map(|&function| function as usize)
    }

    pub fn symbol<'a>(&self, trace: &'a Trace, function: usize) -> Symbol<'a> {
        symbol(trace, self.functions[function].names)
    }
}

fn symbol(trace: &Trace, Function { name, file, module }: Function) -> Symbol<'_> {
    Symbol { name: &trace.names[name], file: &trace.names[file], module: &trace.names[module] }
}
