//! The samples of one measure in a range, and their sums by function or by any other key.

use rustc_hash::{FxHashMap, FxHashSet};
use tracedrop_report::{Cell, Unit};
use tracedrop_trace::{
    Measure, MeasureKind, MeasureUnit, NameId, Nanos, SampleTag, SampledRuntime, SourceId, TimeRange, TimedSample,
    WeightedStack,
};

use super::{SampleNode, SampleTree};
use crate::derived::{Context, ROOT};
use crate::producers::sampled::{Origin, State};
use crate::stats::Scale;

/// A measure that one or more profiles have.
#[derive(Clone, Copy, PartialEq)]
pub struct MeasureSpec {
    pub name: NameId,
    pub unit: MeasureUnit,
    pub kind: MeasureKind,
}

#[derive(Clone)]
pub struct Selection<'a> {
    pub context: Context<'a>,
    pub tree: &'a SampleTree,
    pub measure: MeasureSpec,
    pub stacks: Vec<Picked<'a>>,
}

/// The selected samples that share a stack, a line and a tag.
#[derive(Clone, Copy)]
pub struct Picked<'a> {
    pub node: u32,
    pub line: u32,
    pub source: SourceId,
    pub tag: &'a SampleTag,
    pub activity: Activity,
    pub count: u64,
    pub weight: i128,
}

/// What a sampled thread is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Running,
    /// The program's own code waits for a lock.
    Locked,
    /// The program's own code sleeps, or waits for an answer.
    Waiting,
    Idle,
}

#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub self_weight: i128,
    /// A sample counts once, however often its stack holds the key.
    pub total: i128,
}

impl MeasureSpec {
    fn of(measure: &Measure) -> MeasureSpec {
        MeasureSpec { name: measure.name, unit: measure.unit, kind: measure.kind }
    }

    /// The measures of all profiles, with the default first. Measures of one name and unit are one measure.
    pub fn all(context: Context<'_>) -> Vec<MeasureSpec> {
        let tables = &context.trace.samples;
        // Time says most about a program, and a known unit says more than a bare weight.
        let is_time = |kind| matches!(kind, MeasureKind::Cpu | MeasureKind::Wall | MeasureKind::Unknown);
        let defaults = tables.iter().map(|table| &table.measures[table.default_measure]);
        let default = defaults.min_by_key(|it| (!is_time(it.kind), it.unit == MeasureUnit::Unknown));
        let mut all: Vec<MeasureSpec> = Vec::new();
        for measure in default.into_iter().chain(tables.iter().flat_map(|table| &table.measures)) {
            if !all.iter().any(|known| known.covers(measure)) {
                all.push(MeasureSpec::of(measure));
            }
        }
        all
    }

    pub fn covers(self, measure: &Measure) -> bool {
        (self.name, self.unit) == (measure.name, measure.unit)
    }

    pub fn scale(self) -> Scale {
        match self.unit {
            MeasureUnit::Nanoseconds => Scale::whole(Unit::Ns),
            MeasureUnit::Bytes => Scale::whole(Unit::Bytes),
            MeasureUnit::Count => Scale::whole(Unit::Count),
            MeasureUnit::Unknown => Scale::fractional(Unit::Number),
        }
    }

    pub fn activity(self, node: SampleNode, tag: &SampleTag) -> Activity {
        let samples_waits = matches!(self.kind, MeasureKind::Wall | MeasureKind::Unknown);
        match node.state {
            State::Halted => Activity::Idle,
            State::Idle if self.kind == MeasureKind::Blocked && tag.labels.is_empty() => Activity::Idle,
            _ if !samples_waits => Activity::Running,
            State::Locked if node.owner != 0 => Activity::Locked,
            State::Waiting if node.owner != 0 => Activity::Waiting,
            State::Locked | State::Waiting | State::Idle | State::Fetching => Activity::Idle,
            _ if tag.is_asleep => Activity::Idle,
            _ => Activity::Running,
        }
    }
}

impl<'a> Selection<'a> {
    /// The range applies to the samples that have times.
    pub fn new(context: Context<'a>, measure: MeasureSpec) -> Selection<'a> {
        let (tree, mut stacks) = (SampleTree::of(context), Vec::new());
        for (table, nodes) in context.trace.samples.iter().zip(&tree.node_of) {
            let Some(own) = table.measures.iter().find(|it| measure.covers(it)) else { continue };
            let in_range = (!context.is_whole() && !own.timed.is_empty()).then(|| stacks_in_range(context, own));
            let all = in_range.as_ref().unwrap_or(&own.stacks).iter().filter(|it| it.weight != 0 || it.count > 0);
            stacks.extend(all.map(|&WeightedStack { frame, line, tag, count, weight }| {
                let (node, tag) = (nodes[frame as usize], &table.tags[tag as usize]);
                let is_browser = tree.browser_processes.contains(&tag.pid);
                let activity =
                    if is_browser { Activity::Idle } else { measure.activity(tree.nodes[node as usize], tag) };
                Picked { node, line, source: table.source, tag, activity, count, weight }
            }));
        }
        Selection { context, tree, measure, stacks }
    }

    /// The samples of the measure of this name, if the range has any.
    pub fn named(context: Context<'a>, measure: &str) -> Option<Selection<'a>> {
        let measure = MeasureSpec::all(context).into_iter().find(|it| &context.trace.names[it.name] == measure)?;
        Some(Selection::new(context, measure)).filter(|samples| !samples.stacks.is_empty())
    }

    /// How many threads have samples.
    pub fn thread_count(&self) -> usize {
        self.stacks.iter().map(|it| (it.tag.pid, it.tag.tid, it.tag.thread)).collect::<FxHashSet<_>>().len()
    }

    /// The samples whose stacks hold a function of a name that `is_wanted` picks.
    pub fn under(&self, is_wanted: &dyn Fn(&str) -> bool) -> Selection<'a> {
        let under =
            self.tree.nodes_under(&|function| is_wanted(self.tree.symbol(self.context.trace, function).bare_name()));
        self.only(&|it| under[it.node as usize])
    }

    #[inline(never)]
    pub fn only(&self, is_kept: &dyn Fn(&Picked<'a>) -> bool) -> Selection<'a> {
        Selection { stacks: self.stacks.iter().filter(|it| is_kept(it)).copied().collect(), ..*self }
    }

    /// The samples in which a thread runs, or waits for a lock.
    pub fn busy(&self) -> Selection<'a> {
        self.only(&|it| matches!(it.activity, Activity::Running | Activity::Locked))
    }

    /// A JVM charges a thread's first allocation sample with all that the thread allocated before the recording. Takes
    /// those samples out, and gives their weight.
    pub fn drop_first_jvm_allocations(&mut self) -> i128 {
        let mut dropped = 0;
        for (table, nodes) in self.context.trace.samples.iter().zip(&self.tree.node_of) {
            let is_affected = table.runtime == SampledRuntime::Jvm && self.measure.kind == MeasureKind::Allocated;
            let Some(own) = table.measures.iter().find(|it| is_affected && self.measure.covers(it)) else { continue };
            let mut firsts = FxHashMap::default();
            for sample in own.timed.iter() {
                let first =
                    firsts.entry(table.tags[own.stacks[sample.stack as usize].tag as usize].tid).or_insert(sample);
                *first = if sample.time < first.time { sample } else { *first };
            }
            for first in firsts.into_values().filter(|it| self.context.range.contains(it.time)) {
                let WeightedStack { frame, line, tag, .. } = own.stacks[first.stack as usize];
                let (node, tag, weight) = (nodes[frame as usize], &table.tags[tag as usize], -i128::from(first.weight));
                self.stacks.push(Picked {
                    node,
                    line,
                    source: table.source,
                    tag,
                    activity: Activity::Running,
                    count: 0,
                    weight,
                });
                dropped -= weight;
            }
        }
        dropped
    }

    #[inline(never)]
    pub fn weight(&self) -> i128 {
        self.stacks.iter().map(|it| it.weight).sum()
    }

    /// The number of samples, if the file says.
    pub fn count(&self) -> Option<u64> {
        Some(self.stacks.iter().map(|it| it.count).sum()).filter(|&count| count > 0)
    }

    pub fn format(&self, weight: i128) -> String {
        self.measure.scale().format(weight)
    }

    pub fn cell(&self, weight: i128) -> Cell {
        self.measure.scale().cell(weight)
    }

    pub fn name(&self, function: usize) -> &'a str {
        self.tree.symbol(self.context.trace, function).name
    }

    /// The function of the program's own code that a sample is charged to. In a list of threads, a library's own thread
    /// goes to its first function, because the program may still have left that thread behind.
    pub fn owner(&self, picked: &Picked<'_>) -> Option<usize> {
        let nodes = &self.tree.nodes;
        self.tree.function_at(nodes[picked.node as usize].owner).or_else(|| {
            let leaf = (self.measure.kind == MeasureKind::Threads).then_some(picked.node);
            let callers = std::iter::successors(leaf, |&node| Some(nodes[node as usize].parent));
            let functions = callers.map_while(|node| self.tree.function_at(node));
            functions
                .filter(|&it| self.tree.functions[it].origin != Origin::MadeUp && self.name(it) != "runtime.goexit")
                .last()
        })
    }

    /// The self weight and the total of each node.
    pub fn by_node(&self) -> Vec<Sums> {
        let mut sums = vec![Sums::default(); self.tree.nodes.len()];
        self.stacks.iter().for_each(|it| sums[it.node as usize].self_weight += it.weight);
        for node in (0..sums.len()).rev() {
            sums[node].total += sums[node].self_weight;
            if node != ROOT {
                sums[self.tree.nodes[node].parent as usize].total += sums[node].total;
            }
        }
        sums
    }

    /// The sums for each of `count` keys, which `key` gives to some nodes.
    #[inline(never)]
    pub fn by_key(&self, count: usize, key: &dyn Fn(&SampleNode) -> Option<usize>) -> Vec<Sums> {
        let (mut sums, mut counted_until) = (vec![Sums::default(); count], vec![0; count]);
        for (index, (node, own)) in self.tree.nodes.iter().zip(self.by_node()).enumerate().skip(1) {
            let Some(key) = key(node) else { continue };
            sums[key].self_weight += own.self_weight;
            if index as u32 >= counted_until[key] {
                sums[key].total += own.total;
                counted_until[key] = node.end;
            }
        }
        sums
    }

    pub fn by_function(&self) -> Vec<Sums> {
        self.by_key(self.tree.functions.len(), &|node| Some(node.function as usize))
    }

    /// For each function, its self weight and that of the library functions that it calls.
    pub fn charged(&self) -> Vec<i128> {
        let mut weights = vec![0; self.tree.functions.len()];
        for picked in &self.stacks {
            if let Some(owner) = self.owner(picked) {
                weights[owner] += picked.weight;
            }
        }
        weights
    }

    /// The function that is charged with most of the weight, if any is, and its weight.
    pub fn main_owner(&self) -> Option<(usize, i128)> {
        let all = self.weight();
        self.charged().into_iter().enumerate().find(|&(_, weight)| 2 * weight > all)
    }

    /// For each function, the weight of the samples in which it calls `callee` directly.
    pub fn callers(&self, callee: usize) -> Vec<i128> {
        let key = |node: &SampleNode| self.tree.function_at(node.parent).filter(|_| node.function as usize == callee);
        self.by_key(self.tree.functions.len(), &key).iter().map(|it| it.total).collect()
    }

    /// For each function, the weight of the samples in which `caller` calls it directly.
    pub fn callees(&self, caller: usize) -> Vec<i128> {
        let key =
            |node: &SampleNode| (self.tree.function_at(node.parent) == Some(caller)).then_some(node.function as usize);
        self.by_key(self.tree.functions.len(), &key).iter().map(|it| it.total).collect()
    }
}

fn stacks_in_range(context: Context<'_>, measure: &Measure) -> Vec<WeightedStack> {
    let mut stacks: Vec<_> = measure.stacks.iter().map(|&it| WeightedStack { weight: 0, count: 0, ..it }).collect();
    for sample in measure.timed.iter() {
        let Some(weight) = weight_in_range(context, measure, sample) else { continue };
        stacks[sample.stack as usize].weight += i128::from(weight);
        stacks[sample.stack as usize].count += u64::from(sample.count);
    }
    stacks
}

/// A recorded wait lasts from its time on, so the range may cut it. Any other sample lies at one moment.
pub fn weight_in_range(context: Context<'_>, measure: &Measure, sample: &TimedSample) -> Option<i64> {
    let is_wait = matches!(measure.kind, MeasureKind::Blocked | MeasureKind::Io | MeasureKind::Resting);
    if !is_wait || measure.unit != MeasureUnit::Nanoseconds || sample.weight <= 0 {
        return context.range.contains(sample.time).then_some(sample.weight);
    }
    let wait = TimeRange { start: sample.time, end: Nanos(sample.time.0.saturating_add(sample.weight)) };
    context.range.clip(wait).map(|inside| inside.length().0).filter(|&length| length > 0)
}
