//! The functions of a program, as the names of its spans tell them.

use rustc_hash::FxHashMap;
use tracedrop_trace::{LabelId, Span, Trace, TrackId};

use super::tasks::threads_of_tasks;
use crate::grouping::{normalized, shared_name};
use crate::producers::{Activity, Origin, Producer, Role, VIZTRACER, activity_by_words, is_interpreted, python_code};

/// This many names that differ only in their numbers are one function. Fewer may be the stages of a program.
const MIN_NUMBERED_NAMES: usize = 6;

pub struct Function {
    pub name: String,
    pub activity: Activity,
    pub origin: Origin,
    pub is_interpreted: bool,
}

pub struct Functions {
    pub all: Vec<Function>,
    pub is_python: bool,
    /// Whether any function stands for several names that differ in their numbers.
    pub has_numbered_names: bool,
    /// The thread that runs each track that is only a task of an event loop.
    pub threads_of_tasks: FxHashMap<TrackId, TrackId>,
    by_label: Vec<u32>,
}

impl Functions {
    pub fn new(trace: &Trace, producer: &Producer) -> Functions {
        let is_python = producer.title == VIZTRACER.title;
        let texts = |label| (trace.name_of(LabelId::new(label)), trace.category_of(LabelId::new(label)));
        let labels = 0..trace.labels.all().len();
        let subjects: Vec<_> = labels.map(texts).map(|(name, category)| (producer.subject)(name, category)).collect();
        let mut families = FxHashMap::<String, Vec<usize>>::default();
        for (label, subject) in subjects.iter().enumerate() {
            families
                .entry(if is_python { texts(label).0.into() } else { normalized(subject) })
                .or_default()
                .push(label);
        }
        let threads_of_tasks = if is_python { threads_of_tasks(trace) } else { FxHashMap::default() };
        let by_label = vec![0; subjects.len()];
        let mut functions =
            Functions { all: Vec::new(), is_python, has_numbered_names: false, threads_of_tasks, by_label };
        for family in families.values() {
            let is_numbered = family.len() >= MIN_NUMBERED_NAMES;
            let shared = is_numbered.then(|| shared_name(family.iter().map(|&label| &*subjects[label])));
            functions.has_numbered_names |= shared.as_ref().is_some_and(|shared| *shared != subjects[family[0]]);
            let first = functions.all.len();
            for &label in family {
                let name = shared.as_deref().unwrap_or(&subjects[label]);
                let known = functions.all[first..].iter().position(|function| function.name == name);
                functions.by_label[label] = known.map_or(functions.all.len(), |known| first + known) as u32;
                if known.is_none() {
                    let (whole_name, category) = texts(label);
                    let (activity, origin) = match producer.role(whole_name, category) {
                        _ if is_python => python_code(whole_name),
                        Role::Wrapper | Role::Wait => (Activity::Idle, Origin::User),
                        _ => (activity_by_words(name), Origin::User),
                    };
                    let is_interpreted = is_python && is_interpreted(whole_name);
                    functions.all.push(Function { name: name.to_owned(), activity, origin, is_interpreted });
                }
            }
        }
        functions
    }

    /// The position of a span's function.
    #[inline]
    pub fn of(&self, span: &Span) -> usize {
        self.by_label[span.label.index()] as usize
    }
}
