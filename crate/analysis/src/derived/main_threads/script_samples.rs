//! Which function of a script each thread was running at a time, which tells what a long task spends its time in.

use rustc_hash::FxHashMap;
use tracedrop_trace::{Function, NameId, Nanos, Order, SampledRuntime, TimeRange, Trace, TrackId, TrackKind};

use crate::Context;

#[derive(Default)]
pub struct ScriptSamples {
    /// The samples that fall in a script, by thread and then by time.
    samples: Vec<ScriptSample>,
    /// Functions, written like the code that a span names: `function (url:line)`.
    codes: Vec<String>,
}

/// What ran at one moment.
#[derive(Clone, Copy)]
pub struct ScriptSample {
    thread: TrackId,
    time: Nanos,
    /// The index of the innermost function that is in a script.
    code: u32,
    /// The built-in function that it was calling, if any.
    pub builtin: Option<NameId>,
}

impl ScriptSamples {
    pub fn of(context: Context<'_>) -> &ScriptSamples {
        context.analyzer.per_trace.script_samples.get_or_init(|| ScriptSamples::new(context.trace))
    }

    fn new(trace: &Trace) -> ScriptSamples {
        let group = |source: tracedrop_trace::SourceId| trace.sources[source.index()].group;
        let threads =
            trace.tracks_of(TrackKind::Thread).map(|(id, it)| ((group(it.source), it.key.pid, it.key.tid), id));
        let threads: FxHashMap<_, _> = threads.collect();
        let mut all = ScriptSamples::default();
        for table in trace.samples.iter().filter(|table| table.runtime == SampledRuntime::JavaScript) {
            let first_code = all.codes.len() as u32;
            all.codes.extend(table.functions.iter().map(|function| code(trace, function)));
            let mut running: Vec<Option<(u32, Option<NameId>)>> = Vec::with_capacity(table.frames.len());
            for frame in &table.frames {
                let Function { name, file, .. } = table.functions[frame.function as usize];
                running.push(if file == NameId::default() {
                    let caller = frame.parent.and_then(|parent| running[parent as usize]);
                    caller.map(|(code, builtin)| (code, builtin.or(Some(name))))
                } else {
                    Some((first_code + frame.function, None))
                });
            }
            let thread_of: Vec<_> =
                table.tags.iter().map(|it| threads.get(&(group(table.source), it.pid, it.tid))).collect();
            let measure = &table.measures[table.default_measure];
            all.samples.extend(measure.timed.iter().filter_map(|sample| {
                let stack = &measure.stacks[sample.stack as usize];
                let (code, builtin) = running[stack.frame as usize]?;
                Some(ScriptSample { thread: *thread_of[stack.tag as usize]?, time: sample.time, code, builtin })
            }));
        }
        all.samples.order_by_key(|sample| (sample.thread.index(), sample.time));
        all
    }

    /// A thread's samples from the start of `range` up to its end.
    pub fn during(&self, thread: TrackId, range: TimeRange) -> &[ScriptSample] {
        let first_from =
            |time| self.samples.partition_point(|it| (it.thread.index(), it.time) < (thread.index(), time));
        &self.samples[first_from(range.start)..first_from(range.end)]
    }

    pub fn code(&self, sample: &ScriptSample) -> &str {
        &self.codes[sample.code as usize]
    }
}

/// A sampled function's name reads `function (file:line:column)`.
fn code(trace: &Trace, function: &Function) -> String {
    let (name, url) = (&trace.names[function.name], &trace.names[function.file]);
    let place = name.strip_suffix(')').and_then(|it| it.split_once(" (")).filter(|_| !url.is_empty());
    let Some((bare_name, place)) = place else { return name.to_owned() };
    let numbers = place.rsplit(':').take(2).take_while(|part| part.parse::<u32>().is_ok());
    format!("{bare_name} ({url}:{})", numbers.last().unwrap_or_default())
}
