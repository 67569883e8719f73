//! How much was done by when?

use rustc_hash::FxHashMap;
use tracedrop_report::{Block, Choice, Control, grouped};
use tracedrop_trace::TrackKind;

use crate::blocks::chart_and_table;
use crate::derived::{Completions, Curve, Part};
use crate::topic::SectionSpec;
use crate::{Analyzer, Context};

pub const SECTION: SectionSpec = SectionSpec::new("cumulative", "Cumulative", Analyzer::has_spans, blocks);

const NAMES: &str = "cumulative.names";
const THREADS: &str = "cumulative.threads";

/// The names or the threads that the user can choose from.
struct Picker {
    control: Control,
    /// For each name or thread that was chosen, its position among the chosen.
    positions: FxHashMap<usize, usize>,
}

impl Picker {
    fn new(context: Context<'_>, id: &str, title: &str, parts: &[Part], choice: impl Fn(usize) -> Choice) -> Picker {
        let chosen = context.query.chosen(id).unwrap_or_default();
        let position = |part: &Part| {
            let value = choice(part.index).value;
            Some((part.index, chosen.iter().position(|chosen| *chosen == value)?))
        };
        let positions = parts.iter().filter(|_| !chosen.is_empty()).filter_map(position).collect();
        let options = parts.iter().map(|part| Choice { hint: grouped(part.count as i64), ..choice(part.index) });
        Picker { control: Control::several(id, title, options, chosen, context.query), positions }
    }

    /// `None` if others were chosen. Everything is at 0 if nothing was.
    #[inline]
    fn position(&self, index: usize) -> Option<usize> {
        if self.control.chosen.is_empty() { Some(0) } else { self.positions.get(&index).copied() }
    }
}

fn blocks(context: Context<'_>) -> Vec<Block> {
    let completions = Completions::new(context);
    let name = |index| Choice::new(completions.name(index), completions.name(index));
    let names = Picker::new(context, NAMES, "Names", &completions.counts.by_name, name);
    let threads = (completions.kind == TrackKind::Thread).then(|| {
        Picker::new(context, THREADS, "Threads", &completions.counts.by_thread, |index| completions.thread(index))
    });

    // A curve a chosen name; without any, a curve a chosen thread; without any of those, one for all.
    let by_thread = threads.as_ref().filter(|_| names.control.chosen.is_empty());
    let mut curves: Vec<_> = by_thread.unwrap_or(&names).control.chosen_labels().map(str::to_owned).collect();
    if curves.is_empty() {
        curves.push("All spans".to_owned());
    }
    let counted = if threads.iter().chain([&names]).all(|picker| picker.control.chosen.is_empty()) {
        vec![Curve::of_all(context, completions.kind)]
    } else {
        let mut ends = vec![Vec::new(); curves.len()];
        completions.for_each(|name, thread, end| {
            let thread = threads.as_ref().map_or(Some(0), |threads| threads.position(thread));
            if let (Some(name), Some(thread)) = (names.position(name), thread) {
                ends[if by_thread.is_some() { thread } else { name }].push(end);
            }
        });
        ends.into_iter().map(|ends| Curve::of(context, ends)).collect()
    };

    let controls = [completions.control, Some(names.control), threads.map(|threads| threads.control)];
    let (chart, table) = chart_and_table(context, ["spans.cumulative", "cumulative.milestones"], curves, counted);
    let controls = controls.into_iter().flatten().map(Block::from);
    controls.into_iter().chain([chart.into(), table.into()]).collect()
}
