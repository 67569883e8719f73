//! The spans and the instants whose name, subject or script matches a search.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracedrop_trace::{Anchor, Label, Nanos, Span, TrackId};

use super::main_threads::code_of;
use super::timeline_layout::TimelineLayout;
use super::{Context, slots};
use crate::grouping::Filter;
use crate::producers::Role;
use crate::producers::chromium::{self, Activity};

pub struct Hits {
    /// The text, and the user's choice of threads.
    key: (String, Vec<String>),
    /// For each track, the start of each hit, in order.
    pub by_track: Vec<Vec<(Nanos, Anchor)>>,
    pub count: usize,
}

impl Hits {
    /// The last search is kept, since the timeline asks again for every scroll. No text is no search.
    /// `is_shown` tells the tracks that the choice of `threads` leaves on the screen.
    pub fn of(
        context: Context<'_>,
        text: &str,
        threads: &[String],
        is_shown: &dyn Fn(TrackId) -> bool,
    ) -> Option<Arc<Hits>> {
        let filter = Some(Filter::new(text, "")).filter(|filter| !filter.is_empty())?;
        let (mut last, key) =
            (context.analyzer.per_grouping.last_search.lock().ok()?, (text.to_owned(), threads.to_vec()));
        last.take_if(|hits| hits.key != key);
        Some(Arc::clone(last.get_or_insert_with(|| Arc::new(Hits::new(context, key, &filter, is_shown)))))
    }

    fn new(
        context: Context<'_>,
        key: (String, Vec<String>),
        filter: &Filter,
        is_shown: &dyn Fn(TrackId) -> bool,
    ) -> Hits {
        let (trace, passes) = (context.trace, |name: &str| filter.lets_pass(Default::default(), name));
        let by_label: Vec<_> = trace.labels.all().iter().map(|label| passes(&trace.names[label.name])).collect();
        let runs_script = |label: &Label| chromium::activity(&trace.names[label.name]) == Some(Activity::Script);
        let runs_script: Vec<_> = trace.labels.all().iter().map(runs_script).collect();
        let script = |id, span: &Span| runs_script[span.label.index()].then(|| code_of(trace, id))?;
        let (mut by_track, mut by_subject): (Vec<Vec<_>>, _) = (slots(trace.tracks.len()), FxHashMap::default());
        for (position, (track, hits)) in trace.tracks.iter().zip(&mut by_track).enumerate() {
            if !is_shown(TrackId::new(position)) {
                continue;
            }
            let (groups, on_track) = (&context.grouping().groups, context.grouping().on(track));
            trace.spans.on(track).for_each(|(id, span)| {
                let mut has_subject = |subject| *by_subject.entry(subject).or_insert_with(|| passes(subject));
                let matches = by_label[span.label.index()]
                    || context.about(id).or_else(|| script(id, span)).is_some_and(&mut has_subject);
                if matches && groups[on_track.index(id, span)].role != Role::LeftOut {
                    hits.push((span.start, Anchor::Span(id)));
                }
            });
            let marks = TimelineLayout::of(context).marks(TrackId::new(position)).iter();
            hits.extend(marks.filter(|mark| mark.1.label_and_start(trace).is_some_and(|it| by_label[it.0.index()])));
            hits.sort();
        }
        Hits { key, count: by_track.iter().map(Vec::len).sum(), by_track }
    }

    /// The position of a hit among all hits in order of time, or of where it would be.
    pub fn position(&self, hit: (Nanos, Anchor)) -> usize {
        self.by_track.iter().map(|hits| hits.partition_point(|other| *other < hit)).sum()
    }

    pub fn has(&self, track: TrackId, hit: (Nanos, Anchor)) -> bool {
        self.by_track[track.index()].binary_search(&hit).is_ok()
    }

    /// The hit after `from`. The first hit follows the last.
    pub fn next(&self, from: Option<(Nanos, Anchor)>) -> Option<(Nanos, Anchor)> {
        let after =
            |from| self.by_track.iter().filter_map(|it| it.get(it.partition_point(|hit| Some(*hit) <= from))).min();
        after(from).or_else(|| after(None)).copied()
    }

    /// The hit before `from`. The last hit comes before the first.
    pub fn previous(&self, from: Option<(Nanos, Anchor)>) -> Option<(Nanos, Anchor)> {
        let before =
            self.by_track.iter().filter_map(|it| it[..it.partition_point(|hit| Some(*hit) < from)].last()).max();
        before.or_else(|| self.by_track.iter().filter_map(|hits| hits.last()).max()).copied()
    }
}
