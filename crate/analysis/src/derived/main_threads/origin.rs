//! Which code is behind a task?

use tracedrop_trace::{Argument, Nanos, Span, SpanId, Trace};

use super::{ScriptSamples, Task};
use crate::producers::chromium::{self, Activity};
use crate::producers::node;
use crate::stats::Tally;

/// A handler must take this share of its task.
const MIN_HANDLER_SHARE: f64 = 0.25;

/// The JavaScript that a span runs, or that forces it.
pub fn code_of(trace: &Trace, span: SpanId) -> Option<&str> {
    trace.arguments.text(Argument::CODE, trace.spans.file_offset(span), &trace.names)
}

impl Task {
    /// The thread's spans that overlap the task.
    pub fn spans<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = (SpanId, &'a Span)> {
        let (range, mut rows) = (self.range, trace.track(self.thread).spans.clone());
        let start = self.span.map_or(range.start, |span| trace.spans.get(span).start.min(range.start));
        rows = trace.spans.first_from(rows.clone(), start)..trace.spans.first_from(rows, range.end);
        trace.spans.rows(rows).filter(move |(_, span)| span.end() > range.start)
    }

    /// What starts the task, such as "a click event" or "a timer".
    pub fn trigger(&self, trace: &Trace) -> Option<String> {
        if let Some(callback) = self.callback {
            let resource = node::callback_of(trace.name_of(trace.spans.get(callback).label))?;
            return Some(node::trigger(resource).map_or_else(|| format!("a {resource} callback"), str::to_owned));
        }
        self.main_spans(trace).find_map(|(id, span)| {
            let name = trace.name_of(span.label);
            match trace.arguments.text(Argument::DOM_EVENT, trace.spans.file_offset(id), &trace.names) {
                Some(event) => Some(format!("the {event} event")),
                None => chromium::trigger(name).or_else(|| node::trigger(name)).map(str::to_owned),
            }
        })
    }

    /// The function or the script that the task calls for the longest time.
    pub fn handler<'a>(&self, trace: &'a Trace) -> Option<&'a str> {
        let (mut handlers, mut end, mut total) = (Tally::default(), Nanos::ZERO, Nanos::ZERO);
        for (id, span) in self.spans(trace) {
            if span.start >= end
                && chromium::activity(trace.name_of(span.label)) == Some(Activity::Script)
                && let Some(code) = code_of(trace, id)
            {
                handlers.add(code, span.duration.0);
                (end, total) = (span.end(), total + span.duration);
            }
        }
        let is_main = |share: f64| share * total.0 as f64 >= MIN_HANDLER_SHARE * self.range.length().0 as f64;
        handlers.top().filter(|&(_, share)| is_main(share)).map(|(code, _)| code)
    }

    fn main_spans<'a>(&self, trace: &'a Trace) -> impl Iterator<Item = (SpanId, &'a Span)> {
        let least = MIN_HANDLER_SHARE * self.range.length().0 as f64;
        self.spans(trace).filter(move |(_, span)| span.duration.0 as f64 >= least)
    }

    /// Adds the time of each forced layout to the function that its stack trace or a CPU sample names.
    pub fn add_forcers<'a>(&self, trace: &'a Trace, samples: &'a ScriptSamples, forcers: &mut Tally<'a>) {
        for (id, span) in self.spans(trace) {
            if matches!(chromium::activity(trace.name_of(span.label)), Some(Activity::Style | Activity::Layout))
                && let Some(code) = code_of(trace, id)
                    .or_else(|| Some(samples.code(samples.during(self.thread, span.range()).first()?)))
            {
                forcers.add(code, span.duration.0);
            }
        }
    }
}
