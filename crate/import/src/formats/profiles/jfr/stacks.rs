//! Turns a chunk's stack traces into frames of the profile, each only once.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Function, Names};

use super::chunk::{Chunk, Value};
use super::encoding::number;
use super::spelling::method_name;
use crate::formats::profiles::builder::ProfileBuilder;

const UNKNOWN: &str = "[unknown]";
/// What perf calls the kernel.
const KERNEL: &str = "[kernel.kallsyms]";

#[derive(Clone, Copy)]
pub struct Stack {
    pub frame: u32,
    pub line: u32,
    pub is_cut: bool,
}

/// Keys mean other things in the next chunk, so each chunk has its own.
#[derive(Default)]
pub struct Stacks {
    /// `None` for a stack whose constants were lost.
    stacks: FxHashMap<u64, Option<Stack>>,
    methods: FxHashMap<u64, u32>,
    functions: Vec<u32>,
    row: Vec<u64>,
}

impl Stacks {
    /// `class` is that of stack traces. `None` if the stack is in a part of the chunk that was lost.
    #[inline]
    pub fn get(
        &mut self,
        chunk: &Chunk<'_>,
        (class, key): (usize, u64),
        profile: &mut ProfileBuilder,
        names: &mut Names,
    ) -> Option<Stack> {
        if let Some(&known) = self.stacks.get(&key) {
            return known;
        }
        let stack = chunk.whole_constant(class, key).and_then(|trace| self.resolve(trace, profile, names));
        let is_absent = key == 0 || !chunk.is_damaged;
        let stack =
            stack.or_else(|| is_absent.then(|| Stack { frame: profile.no_stack(names), line: 0, is_cut: false }));
        self.stacks.insert(key, stack);
        stack
    }

    #[inline(never)]
    fn resolve(&mut self, trace: Value<'_>, profile: &mut ProfileBuilder, names: &mut Names) -> Option<Stack> {
        let (mut frames, types) = (trace.get("frames")?, &trace.chunk.types);
        let class = &types.classes[frames.class];
        let (method, mut line) = (class.position("method")?, 0);
        self.functions.clear();
        for index in 0..number(&mut frames.bytes)? {
            let frame = frames;
            types.read_row(class, &mut frames.bytes, &mut self.row)?;
            if index == 0 {
                line = (frame.number("lineNumber").unwrap_or(0) as i32).max(0) as u32;
            }
            let known = self.methods.get(&self.row[method]).copied();
            let function = known.or_else(|| Some(profile.function(function(frame, names)?)))?;
            if known.is_none() {
                self.methods.insert(self.row[method], function);
            }
            self.functions.push(function);
        }
        let frame = profile.stack(self.functions.iter().rev().copied(), names);
        Some(Stack { frame, line, is_cut: trace.number("truncated") == Some(1) })
    }
}

/// A recording names no source files, so a method's outermost class stands for its file.
fn function(frame: Value<'_>, names: &mut Names) -> Option<Function> {
    let text = |path| frame.text(path).or_else(|| (!frame.chunk.is_damaged).then(Default::default));
    let (class, name, descriptor) = (text("method.type.name")?, text("method.name")?, text("method.descriptor")?);
    if let Some(name) = method_name(&class, &name, &descriptor) {
        let file = names.intern(class.split('$').next()?);
        return Some(Function { name: names.intern(&name), file, ..Function::default() });
    }
    // The class of native code is its library.
    let module = names.intern(if frame.text("type").is_some_and(|kind| kind == "Kernel") { KERNEL } else { &class });
    Some(Function { name: names.intern(if name.is_empty() { UNKNOWN } else { &name }), module, ..Function::default() })
}
