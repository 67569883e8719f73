//! What is known about the programs that write traces, as one small table each.

mod bazel;
pub mod bigslice;
pub mod chromium;
mod clang;
mod cmake;
mod code;
mod go;
mod linked;
mod mpe;
pub mod node;
mod py_spy;
pub mod pytorch;
pub mod sampled;
mod system_calls;
mod tsc;
mod viztracer;

use std::borrow::Cow;

use tracedrop_trace::{LabelId, SYSTEM_CALL, Source, SpanId, Trace, WantedArgument};

pub use bazel::{ACTION, BAZEL, CRITICAL_PATH, PHASE, QUEUES};
pub use bigslice::BIGSLICE;
pub use clang::CLANG;
pub use code::{Activity, Origin, activity_by_words, has_word, is_among, words_of};
pub use go::GO;
pub use py_spy::PY_SPY;
pub use system_calls::{SYSTEM_CALLS, is_build_tool, is_kernel_thread, is_launcher, is_tracer};
pub use tsc::{TSC, tsc_build};
pub use viztracer::{VIZTRACER, code as python_code, is_interpreted};

/// Where two recognise a file, the earlier wins.
const PRODUCERS: &[Producer] = &[
    CLANG,
    BAZEL,
    pytorch::PYTORCH,
    BIGSLICE,
    go::GO,
    cmake::CMAKE,
    tsc::TSC,
    viztracer::VIZTRACER,
    PY_SPY,
    chromium::CHROMIUM,
    node::NODE,
    mpe::MPE,
    SYSTEM_CALLS,
    linked::REQUESTS,
    linked::NINJA,
    linked::CARGO,
];

pub struct Producer {
    pub title: &'static str,
    /// Any of these signs gives a file away.
    signs: &'static [Sign],
    /// The first match gives a span its role. Without one it is work.
    roles: &'static [(Pattern, Role)],
    /// From a name and a category, what spans of one kind have in common.
    pub subject: for<'a> fn(&'a str, &'a str) -> Cow<'a, str>,
    /// The first of these that a span has says what the span is about.
    wanted: &'static [WantedArgument],
    /// Whether its threads share one job, so that an idle one is a waste.
    pub shares_work: bool,
    /// What to try next. May be empty.
    pub advice: &'static str,
}

/// An unknown producer, and the rows that a known one's table need not fill.
pub const PLAIN: Producer = Producer {
    title: "",
    signs: &[],
    roles: &[],
    subject: |name, _| name.into(),
    wanted: &[],
    shares_work: false,
    advice: "",
};

/// What a span's time means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The thread does something.
    Work,
    /// A GPU does something.
    Gpu,
    /// The thread does something, but the name only says that it was asked to.
    Task,
    /// The thread waits for something else.
    Wait,
    /// It only marks a stretch, so its self time is whatever no other span explains.
    Wrapper,
    /// The producer added it to sum up others.
    Summary,
    /// The user does not want to see it.
    LeftOut,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Role::Work => "work",
            Role::Wait => "wait",
            Role::Wrapper => "wrapper",
            Role::Summary => "summary",
            Role::Gpu => "GPU work",
            Role::Task => "task wrapper",
            Role::LeftOut => "left out",
        }
    }

    #[inline]
    pub fn is_busy(self) -> bool {
        matches!(self, Role::Work | Role::Gpu | Role::Task)
    }

    #[inline]
    pub fn is_shown(self) -> bool {
        !matches!(self, Role::Summary | Role::LeftOut)
    }

    /// The role in the plain view. Only summaries keep theirs, since they would count everything twice.
    pub fn plain(self) -> Role {
        if self == Role::Summary { self } else { Role::Work }
    }
}

enum Sign {
    /// The file states all of these facts.
    Facts(&'static [&'static str]),
    /// It has such a span.
    Span(Pattern),
    /// It has a thread of one of these names.
    Thread(&'static [&'static str]),
    /// The file is of one of these formats.
    Formats(&'static [&'static str]),
    SystemCalls,
}

enum Pattern {
    Category(&'static str),
    Name(&'static str),
    Names(&'static [&'static str]),
    NameStart(&'static str),
    NameEnd(&'static str),
    /// A test of the name and the category.
    Test(fn(&str, &str) -> bool),
}

impl Pattern {
    fn matches(&self, name: &str, category: &str) -> bool {
        match *self {
            Pattern::Category(text) => category == text,
            Pattern::Name(text) => name == text,
            Pattern::Names(texts) => texts.contains(&name),
            Pattern::NameStart(text) => name.starts_with(text),
            Pattern::NameEnd(text) => name.ends_with(text),
            Pattern::Test(test) => test(name, category),
        }
    }
}

impl Producer {
    /// Whether the rules on any program apply, since no topic knows its traces better.
    pub fn is_general(&self) -> bool {
        self.records_programs() || [go::GO.title, cmake::CMAKE.title].contains(&self.title)
    }

    /// Whether its spans are calls in the user's program. The steps of a build are unequal by nature.
    pub fn records_programs(&self) -> bool {
        [PLAIN.title, VIZTRACER.title].contains(&self.title)
    }

    pub fn role(&self, name: &str, category: &str) -> Role {
        self.roles.iter().find(|(pattern, _)| pattern.matches(name, category)).map_or(Role::Work, |&(_, role)| role)
    }

    /// What a span is about, such as the file that it reads.
    pub fn about<'a>(&self, trace: &'a Trace, span: SpanId) -> Option<&'a str> {
        self.wanted
            .iter()
            .find_map(|wanted| trace.arguments.text(wanted.key, trace.spans.file_offset(span), &trace.names))
    }
}

/// The arguments that any known producer needs, so that one reading of a file is enough.
pub fn wanted_arguments() -> Vec<WantedArgument> {
    PRODUCERS.iter().flat_map(|producer| producer.wanted).copied().collect()
}

/// The producer of each source.
pub fn recognise(trace: &Trace) -> Vec<&'static Producer> {
    let mut found = vec![None; trace.sources.len()];
    for producer in PRODUCERS {
        for sign in producer.signs {
            for (found, _) in found.iter_mut().zip(sources_with(trace, sign)).filter(|&(_, has_sign)| has_sign) {
                found.get_or_insert(producer);
            }
        }
    }
    // A file that continues or repeats another file may show no sign itself.
    let of_group = |source: &Source| found[source.group.index()];
    found.iter().zip(&trace.sources).map(|(own, source)| own.or(of_group(source)).unwrap_or(&PLAIN)).collect()
}

#[inline(never)]
fn sources_with(trace: &Trace, sign: &Sign) -> Vec<bool> {
    let pattern = match sign {
        Sign::Facts(keys) => {
            let states_all = |source: &Source| keys.iter().all(|key| source.fact(key).is_some());
            return trace.sources.iter().map(states_all).collect();
        }
        Sign::Formats(ids) => return trace.sources.iter().map(|source| ids.contains(&source.format)).collect(),
        Sign::SystemCalls => {
            let mut sources = vec![false; trace.sources.len()];
            trace.io.iter().for_each(|log| sources[log.source.index()] = log.has_calls);
            return sources;
        }
        Sign::Thread(names) => {
            let mut sources = vec![false; trace.sources.len()];
            for track in &trace.tracks {
                // A trace of a machine's system calls has the threads of whatever runs there.
                sources[track.source.index()] |= track.name.is_some_and(|name| names.contains(&&trace.names[name]))
                    && trace.spans.on(track).any(|(_, span)| trace.category_of(span.label) != SYSTEM_CALL);
            }
            return sources;
        }
        Sign::Span(pattern) => pattern,
    };
    let labels = (0..trace.labels.all().len()).map(LabelId::new);
    let matching: Vec<_> =
        labels.map(|label| pattern.matches(trace.name_of(label), trace.category_of(label))).collect();
    let mut sources = vec![false; trace.sources.len()];
    if matching.contains(&true) {
        for track in &trace.tracks {
            sources[track.source.index()] |= trace.spans.on(track).any(|(_, span)| matching[span.label.index()]);
        }
        for instant in trace.instants.iter() {
            sources[trace.track(instant.track).source.index()] |= matching[instant.label.index()];
        }
    }
    sources
}

pub fn first_word(name: &str) -> &str {
    name.split(' ').next().unwrap_or(name)
}
