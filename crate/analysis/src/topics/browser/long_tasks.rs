//! Which tasks are long, what each spends its time on, and how a finding describes them.

use tracedrop_report::{Finding, Link, counted, grouped, shortened, shortened_from_left};
use tracedrop_trace::{Nanos, Ordered, Trace};

use super::section_id;
use crate::Context;
use crate::derived::main_threads::{LONG, MIN_THRASHING_LAYOUTS, MainThreads, Runtime, ScriptSamples, Task, Times};
use crate::producers::chromium::Activity;
use crate::stats::Tally;
use crate::wording::{percent, quoted, sum, time};

/// Long tasks are a problem from this count on, or from [`MIN_BLOCKING`] on.
const MIN_COUNT: usize = 3;
const MIN_BLOCKING: Nanos = Nanos(150_000_000);
/// A cause is named if its tasks take this share of the time of all long tasks.
const MIN_CAUSE_SHARE: f64 = 0.15;
/// Rendering or collecting is the cause of a task from this share on, even if the script that leads to it takes more.
pub const MIN_ACTIVITY_SHARE: f64 = 0.35;
/// The script that invalidates the layout each time takes a share too.
pub const MIN_FORCED_SHARE: f64 = 0.25;
/// A function is named if it has this share of the CPU samples.
const MIN_SAMPLE_SHARE: f64 = 0.3;
/// Names come from the longest tasks only.
pub const MAX_EXAMINED: usize = 200;

pub const RENDERING: &[Activity] =
    &[Activity::ForcedLayout, Activity::Style, Activity::Layout, Activity::Paint, Activity::Parsing];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    Thrashing,
    SyncCall,
    Rendering,
    Gc,
    Script,
}

impl Cause {
    pub fn of(task: &Task) -> Cause {
        let share = |activities: &[Activity]| task.times.of(activities) as f64 / task.length().0.max(1) as f64;
        if task.forced_layouts >= MIN_THRASHING_LAYOUTS && share(&[Activity::ForcedLayout]) >= MIN_FORCED_SHARE {
            Cause::Thrashing
        } else if share(&[Activity::SyncCall]) >= MIN_ACTIVITY_SHARE {
            Cause::SyncCall
        } else if share(RENDERING) >= MIN_ACTIVITY_SHARE {
            Cause::Rendering
        } else if share(&[Activity::Gc]) >= MIN_ACTIVITY_SHARE {
            Cause::Gc
        } else {
            Cause::Script
        }
    }
}

/// Whether the task would be as long on a machine that gives it a CPU at once.
pub fn lasts(task: &Task, least: Nanos) -> bool {
    own_length(task) >= least
}

fn own_length(task: &Task) -> Nanos {
    let whole = task.length() + task.outside;
    let working = whole.0 as f64 * task.cpu_share + task.times.of(&[Activity::SyncCall]) as f64;
    whole.min(Nanos(working as i64))
}

fn is_long(task: &Task) -> bool {
    !task.is_start_up && lasts(task, LONG)
}

pub fn condition() -> String {
    format!(
        "At least {MIN_COUNT} tasks are long, or the long tasks together exceed {long} each by {}. A long task lasts \
         {long}. Neither figure counts time in which a task waits for a CPU. Tasks with this cause take {} of the time of the long \
         tasks.",
        time(MIN_BLOCKING),
        percent(MIN_CAUSE_SHARE),
        long = time(LONG)
    )
}

/// Some tasks, the longest first.
pub struct Tasks<'a> {
    pub trace: &'a Trace,
    pub samples: &'a ScriptSamples,
    pub all: Vec<&'a Task>,
    /// How many long tasks there are, if these tasks are only some of them.
    pub among: Option<usize>,
}

impl<'a> Tasks<'a> {
    #[inline(never)]
    pub fn picked(context: Context<'a>, threads: &'a MainThreads, is_picked: &dyn Fn(&Task) -> bool) -> Tasks<'a> {
        let all = threads.tasks.iter().filter(|task| is_picked(task)).ordered_by_key(|task| -task.length().0);
        Tasks { trace: context.trace, samples: ScriptSamples::of(context), all: all.collect(), among: None }
    }

    pub fn long(context: Context<'a>, threads: &'a MainThreads) -> Tasks<'a> {
        Tasks::picked(context, threads, &is_long)
    }

    /// The long tasks that have one cause, if long tasks are a problem and this cause matters.
    pub fn blocked_by(context: Context<'a>, threads: &'a MainThreads, cause: Cause) -> Option<Tasks<'a>> {
        let mut tasks = Tasks::long(context, threads);
        let blocking = tasks.all.iter().fold(Nanos::ZERO, |sum, task| sum + own_length(task) - LONG);
        let (total, is_problem) = (tasks.total(), tasks.all.len() >= MIN_COUNT || blocking >= MIN_BLOCKING);
        tasks.all.retain(|task| Cause::of(task) == cause);
        (is_problem && tasks.total() as f64 >= MIN_CAUSE_SHARE * total as f64).then(|| tasks.among_long(threads))
    }

    /// Notes whether these are some of the long tasks, so that a finding agrees with the key figures.
    pub fn among_long(self, threads: &MainThreads) -> Tasks<'a> {
        let count = threads.tasks.iter().filter(|task| is_long(task)).count();
        let are_some = self.all.len() < count && self.all.iter().all(|task| is_long(task));
        Tasks { among: are_some.then_some(count), ..self }
    }

    pub fn total(&self) -> i128 {
        self.all.iter().map(|task| i128::from(task.length().0)).sum()
    }

    /// What the web calls total blocking time.
    pub fn blocking(&self) -> i128 {
        self.all.iter().map(|task| i128::from((task.length() - LONG).0.max(0))).sum()
    }

    pub fn times(&self) -> Times {
        let mut times = Times::default();
        self.all.iter().for_each(|task| times.add(&task.times));
        times
    }

    pub fn examined(&self) -> impl Iterator<Item = &'a Task> {
        self.all.iter().copied().take(MAX_EXAMINED)
    }

    /// The handler whose tasks take the most time, if any is known, and the longest of those tasks.
    pub fn main_handler(&self) -> (Option<&'a str>, &'a Task) {
        let handlers: Vec<_> = self.examined().map(|task| (task.handler(self.trace), task)).collect();
        let mut tally = Tally::default();
        handlers.iter().for_each(|(handler, task)| tally.add(handler.unwrap_or_default(), task.length().0));
        let top = tally.top().map(|(handler, _)| handler).filter(|handler| !handler.is_empty());
        handlers.into_iter().find(|(handler, _)| *handler == top).unwrap_or((None, self.all[0]))
    }

    /// The function in which many CPU samples fall, and the built-in that it mostly calls.
    pub fn hot_function(&self) -> Option<(&'a str, Option<&'a str>)> {
        let trace = self.trace;
        let samples = || self.examined().flat_map(|task| self.samples.during(task.thread, task.range));
        let (mut functions, mut builtins) = (Tally::default(), Tally::default());
        samples().for_each(|sample| functions.add(self.samples.code(sample), 1));
        let (code, _) = functions.top().filter(|&(_, share)| share >= MIN_SAMPLE_SHARE)?;
        for sample in samples().filter(|sample| self.samples.code(sample) == code) {
            builtins.add(sample.builtin.map_or("", |name| &trace.names[name]), 1);
        }
        Some((code, builtins.top().filter(|&(name, share)| share > 0.5 && !name.is_empty()).map(|(name, _)| name)))
    }

    pub fn forcer(&self) -> Option<&'a str> {
        let mut forcers = Tally::default();
        self.examined().for_each(|task| task.add_forcers(self.trace, self.samples, &mut forcers));
        forcers.top().map(|(code, _)| code)
    }

    /// Such as "3 of the 4 long tasks block the main thread for 900 ms in all. The longest takes 400 ms."
    pub fn blocking_sentence(&self, noun: &str, what: &str) -> String {
        let (count, longest) = (self.all.len() as u64, time(self.all[0].length()));
        let subject = match (count, self.among.map(|all| counted(all as u64, noun))) {
            (1, None) => format!("One {noun}"),
            (1, Some(all)) => format!("One of the {all}"),
            (_, None) => counted(count, noun),
            (_, Some(all)) => format!("{} of the {all}", grouped(count as i64)),
        };
        let cut = self.all.iter().find(|task| task.outside > Nanos::ZERO);
        let cut =
            cut.map(|it| format!(" The range cuts a {noun} that takes {} as a whole.", time(it.length() + it.outside)));
        let sentence = match count {
            1 => format!("{subject} blocks {what} for {longest}."),
            _ => format!("{subject} block {what} for {} in all. The longest takes {longest}.", sum(self.total())),
        };
        sentence + &cut.unwrap_or_default()
    }

    /// Says what starts the tasks and what they run. It is empty if the trace tells neither.
    pub fn origin_sentences(&self) -> String {
        let (handler, task) = self.main_handler();
        let origin = match (handler, task.trigger(self.trace)) {
            (Some(handler), Some(trigger)) => format!(" The time goes to {}, run by {trigger}.", code(handler)),
            (Some(handler), None) => format!(" The time goes to {}.", code(handler)),
            (None, Some(trigger)) => format!(" The time goes to {trigger}."),
            (None, None) => String::new(),
        };
        match self.hot_function() {
            Some((hot, Some(builtin))) => {
                format!("{origin} The most CPU samples are in {}, which calls {}.", code(hot), quoted(builtin))
            }
            Some((hot, None)) if Some(short(hot)) != handler.map(short) => {
                format!("{origin} The most CPU samples are in {}.", code(hot))
            }
            _ => origin,
        }
    }

    /// A warning that costs the time of these tasks, and leads to their table.
    pub fn warning(&self, context: Context<'_>, runtime: Runtime, title: String, text: String) -> Finding {
        let finding = Finding::new(title, text, link(runtime, "tasks")).warning().costing(context.share(self.total()));
        let finding = finding.with("count", self.all.len()).with("total", self.total());
        finding.with("longest", self.all[0].length().0).with("handler", self.main_handler().0)
    }
}

pub fn table_id(runtime: Runtime, table: &str) -> String {
    format!("{}.{table}", section_id(runtime))
}

pub fn link(runtime: Runtime, table: &str) -> Link {
    Link::to(section_id(runtime), &table_id(runtime, table))
}

/// `function (url:line)` or a URL, inside a sentence.
pub fn code(code: &str) -> String {
    match code.split_once(" (") {
        Some((function, place)) => format!("{} ({}", quoted(function), shortened_from_left(place, 90)),
        None => format!("“{}”", shortened_from_left(code, 90)),
    }
}

/// The function's name, or the last part of the URL if it has no name.
pub fn short(code: &str) -> String {
    let named = code.split_once(" (").map(|(function, _)| function).filter(|&function| function != "(anonymous)");
    shortened(named.unwrap_or_else(|| code.trim_end_matches([')', '/']).rsplit('/').next().unwrap_or(code)), 50)
}

/// " in “name”" for a title, or nothing.
pub fn within(code: Option<&str>) -> String {
    code.map(|code| format!(" in “{}”", short(code))).unwrap_or_default()
}
