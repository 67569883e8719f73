//! Builds a profile's table from samples, so that equal functions, frames, tags and stacks are held once.

use rustc_hash::FxHashMap;
use tracedrop_trace::{
    Fragment, Function, Measure, MeasureKind, MeasureUnit, NameId, Names, Nanos, STEPS_PER_WEIGHT, SampleTable,
    SampleTag, SampledRuntime, StackFrame, TimedSample, WeightedStack,
};

const NO_STACK: &str = "[no stack]";

pub struct ProfileBuilder {
    pub table: SampleTable,
    functions: FxHashMap<NameId, u32>,
    /// By parent and function.
    frames: FxHashMap<(Option<u32>, u32), u32>,
    tags: FxHashMap<SampleTag, u32>,
    /// For each measure, by frame, line and tag.
    stacks: Vec<FxHashMap<[u32; 3], u32>>,
}

/// One sample, or several that a file has already added up.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub frame: u32,
    /// The leaf's line, or 0.
    pub line: u32,
    /// The default is the tag that says nothing.
    pub tag: u32,
    pub weight: i128,
    /// How many samples lie behind the weight, or 0 if the file does not say.
    pub count: u32,
    /// In one measure, either every sample has a time or none has.
    pub time: Option<Nanos>,
}

impl ProfileBuilder {
    pub fn new(runtime: SampledRuntime) -> ProfileBuilder {
        let (functions, frames, tags, stacks) = Default::default();
        let table = SampleTable { runtime, ..SampleTable::default() };
        let mut builder = ProfileBuilder { table, functions, frames, tags, stacks };
        builder.tag(SampleTag::default());
        builder
    }

    /// Functions of one name are one function, with the file and the module of the first.
    pub fn function(&mut self, function: Function) -> u32 {
        *self.functions.entry(function.name).or_insert_with(|| {
            self.table.functions.push(function);
            self.table.functions.len() as u32 - 1
        })
    }

    #[inline]
    pub fn known_function(&self, name: NameId) -> Option<u32> {
        self.functions.get(&name).copied()
    }

    #[inline]
    pub fn frame(&mut self, parent: Option<u32>, function: u32) -> u32 {
        *self.frames.entry((parent, function)).or_insert_with(|| {
            self.table.frames.push(StackFrame { parent, function });
            self.table.frames.len() as u32 - 1
        })
    }

    /// The leaf's frame for some functions, which come root first.
    pub fn stack(&mut self, functions: impl Iterator<Item = u32>, names: &mut Names) -> u32 {
        let leaf = functions.fold(None, |parent, function| Some(self.frame(parent, function)));
        leaf.unwrap_or_else(|| self.no_stack(names))
    }

    /// The frame that keeps the weight of samples without a stack.
    pub fn no_stack(&mut self, names: &mut Names) -> u32 {
        let function = self.function(Function { name: names.intern(NO_STACK), ..Function::default() });
        self.frame(None, function)
    }

    pub fn tag(&mut self, tag: SampleTag) -> u32 {
        *self.tags.entry(tag).or_insert_with_key(|tag| {
            self.table.tags.push(tag.clone());
            self.table.tags.len() as u32 - 1
        })
    }

    /// The index of the measure of this name, which is added if it is new.
    pub fn measure(&mut self, name: NameId, unit: MeasureUnit, kind: MeasureKind) -> usize {
        self.table.measures.iter().position(|known| known.name == name).unwrap_or_else(|| {
            self.table.measures.push(Measure { name, unit, kind, ..Measure::default() });
            self.stacks.push(FxHashMap::default());
            self.stacks.len() - 1
        })
    }

    #[inline]
    pub fn add(&mut self, measure: usize, Sample { frame, line, tag, weight, count, time }: Sample) {
        let Measure { stacks, timed, .. } = &mut self.table.measures[measure];
        let stack = *self.stacks[measure].entry([frame, line, tag]).or_insert_with(|| {
            stacks.push(WeightedStack { frame, line, tag, ..WeightedStack::default() });
            stacks.len() as u32 - 1
        });
        let weight = if time.is_some() { weight.clamp(i64::MIN.into(), i64::MAX.into()) } else { weight };
        stacks[stack as usize].weight += weight;
        stacks[stack as usize].count += u64::from(count);
        if let Some(time) = time {
            timed.push(TimedSample { time, weight: weight as i64, stack, count });
        }
    }

    /// Adds the table to the fragment, without the measures that have no samples. A table without any is left out.
    pub fn finish(self, fragment: &mut Fragment) {
        let mut table = SampleTable { source: fragment.source_id, ..self.table };
        let default = table.measures.get(table.default_measure).map(|measure| measure.name);
        table.measures.retain(|measure| !measure.stacks.is_empty());
        table.default_measure = table.measures.iter().position(|it| Some(it.name) == default).unwrap_or(0);
        if !table.measures.is_empty() {
            fragment.samples.push(table);
        }
    }
}

/// The weight that stands for a value without a unit.
pub fn unitless(value: f64) -> i128 {
    let value = value.clamp(-(u64::MAX as f64), u64::MAX as f64);
    value as i128 * STEPS_PER_WEIGHT + (value.fract() * STEPS_PER_WEIGHT as f64).round() as i128
}
