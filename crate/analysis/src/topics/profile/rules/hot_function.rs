//! Which function of the program keeps the threads busy?

use tracedrop_report::Finding;
use tracedrop_trace::{MeasureKind, MeasureUnit};

use super::super::hot_spot::{HotSpot, hot_spots};
use super::super::sentences::{self, margin, whole, whole_percent};
use super::busy::{collecting, is_sparse, load_of};
use super::idleness::{self, MOSTLY_IDLE, MOSTLY_WAITS, little_work, longest_rest};
use super::python::{self, is_parked};
use super::{
    MIN_PEER_SHARE, MIN_SAMPLES, MIN_SHARE, MIN_SHARE_OF_DURATION, MIN_WAIT_SHARE, MIN_WAIT_TO_WORK, MIN_WARNING_SHARE,
    chart, is_default, on_function, paused_share, sampled_time, share_and_callees, waits,
};
use crate::Context;
use crate::derived::samples::{Activity, Selection};
use crate::rule::{Rule, Severity};
use crate::stats::ratio;
use crate::wording::{percent, quoted};

const MIN_SHARE_BESIDE_SPANS: f64 = 0.01;

const OPTIMISE: &str =
    "Make this function do less work, or call it less often. Its hot lines and callees show where the work is.";
const CALL_LESS: &str =
    "Call the hottest callee less often, such as by keeping its result, or use a cheaper way to the same result.";
const ALLOCATE_LESS: &str =
    "Most of this function's time goes to allocation. Reuse its buffers and objects, or make fewer of them.";
const UNBLOCK: &str =
    "This synchronous call blocks the event loop. Use its asynchronous form, or move the work to a worker thread.";
const WITHOUT_IDLE: &str = "Record again without py-spy's --idle, so that only running threads are sampled.";
const SAMPLE_MORE: &str = "Record for longer, or take samples more often.";
const UNDER_LOAD: &str = "Faster code will gain little. If the program should have been busy, record it under load, or find out what it waits for.";

pub const RULE: Rule = Rule::new("profile.hot_spot", Severity::ByCost, hot_spot)
        .fires_when(|| format!(
            "One of the program's own functions has {} of the busy samples, with the library functions that it calls. From {} \
             on this is a warning, unless there are few samples, the trace also has spans, or all work takes under {} of the \
             recording's duration. Nor is it a warning beside `profile.waiting`, or in a JVM or a process of .NET that keeps under {} CPUs busy. With fewer than {MIN_SAMPLES} samples, the title names no hot spot. \
             Nor does it name one among three functions of about equal weight. In a trace with spans, the function must take {} of the range.",
            percent(MIN_SHARE), percent(MIN_WARNING_SHARE), percent(MIN_SHARE_OF_DURATION), idleness::MIN_WARNING_CORES, percent(MIN_SHARE_BESIDE_SPANS)
        ))
        .advising(&[OPTIMISE, CALL_LESS, ALLOCATE_LESS, UNBLOCK, WITHOUT_IDLE, UNDER_LOAD, SAMPLE_MORE])
        .replacing(&["spans.most_time"])
        .showing(chart);

/// Why the hottest function may be no problem.
enum Doubt {
    /// The program hardly works, as this sentence says.
    Idle(String),
    /// The threads mostly wait, as this sentence says.
    Waits(String),
    FewSamples,
    /// The function's thread never leaves one line.
    Parked,
}

fn hot_spot(context: Context<'_>) -> Option<Finding> {
    let all = sampled_time(context)?;
    let busy = all.busy();
    let (spots, weight) = (hot_spots(&busy, 3), busy.weight());
    let is_hot = |spot: &HotSpot| ratio(spot.charged, weight) >= MIN_SHARE;
    let worker = spots.iter().position(|it| is_hot(it) && !is_parked(&all, it));
    let (parked, spots) = spots.split_at(worker.unwrap_or(0));
    let (spot, others) = spots.split_first().filter(|it| is_hot(it.0))?;
    // Beside spans, the samples of a page that hardly runs only add noise.
    let is_timed = all.measure.unit == MeasureUnit::Nanoseconds && !context.analyzer.has_only_gc_pauses();
    (!is_timed || context.share(spot.total) >= MIN_SHARE_BESIDE_SPANS).then_some(())?;
    (!is_sparse(&all) || idleness::mostly_waits(context).is_none()).then_some(())?;
    let hottest = Hottest { all: &all, busy: &busy, spot, others, parked, is_parked: worker.is_none() };

    let waited = all.only(&|it| it.activity == Activity::Waiting).weight();
    let waits_longer = waited as f64 >= MIN_WAIT_TO_WORK * weight as f64;
    let is_beside_waits = waits_longer && waits::waiting(context).is_some();
    let (share, doubt) = (ratio(spot.charged, weight), hottest.doubt());
    let cost = if waits_longer { ratio(spot.charged, weight + waited) } else { share };
    // Spans have rules that know whether this much time is a problem.
    let stands_alone = context.analyzer.has_only_gc_pauses() && is_default(&all);
    (!is_beside_waits || cost >= MIN_SHARE || !stands_alone).then_some(())?;
    // No thread runs the program's code during a pause.
    let cost = cost * (1.0 - paused_share(context));
    // However little the program works, its time says more than its allocations do.
    let cost = match doubt {
        None | Some(Doubt::Parked) => (cost * load_of(&busy)).max(cost.min(MIN_WAIT_SHARE)),
        Some(_) => cost.min(MIN_WAIT_SHARE),
    };
    let is_sure = busy.count().is_none_or(|count| margin(share, count) <= MIN_WARNING_SHARE / 2.0);
    let is_warning = share >= MIN_WARNING_SHARE && is_sure && stands_alone && !is_beside_waits && doubt.is_none();
    let finding = on_function(&busy, spot, hottest.title(doubt.as_ref()), hottest.text(doubt.as_ref()));
    let finding = finding.advising(hottest.advice(doubt.as_ref())).with("share", share_and_callees(spot, weight).0);
    Some(finding.costing(cost).warning_if(is_warning))
}

struct Hottest<'a> {
    all: &'a Selection<'a>,
    busy: &'a Selection<'a>,
    spot: &'a HotSpot,
    others: &'a [HotSpot],
    /// Hotter functions whose threads never leave one line.
    parked: &'a [HotSpot],
    is_parked: bool,
}

impl Hottest<'_> {
    fn doubt(&self) -> Option<Doubt> {
        let context = self.all.context;
        // Spans say more about a program's idle time than its samples do.
        let idle = little_work(context, Some(self.busy)).filter(|_| context.analyzer.has_only_gc_pauses());
        let waits = || idleness::mostly_waits(context).filter(|_| self.all.measure.kind == MeasureKind::Cpu);
        idle.map(|sentence| Doubt::Idle(sentence + &longest_rest(context).unwrap_or_default()))
            .or_else(|| waits().map(Doubt::Waits))
            .or(is_sparse(self.all).then_some(Doubt::FewSamples))
            .or(self.is_parked.then_some(Doubt::Parked))
    }

    /// The callee that has most of the function's time.
    fn main_callee(&self) -> Option<usize> {
        self.spot.callee.filter(|&(_, weight)| 2 * weight > self.spot.total).map(|it| it.0)
    }

    fn title(&self, doubt: Option<&Doubt>) -> String {
        let Hottest { busy, spot, .. } = *self;
        let name = quoted(busy.name(spot.function));
        let is_even = self.others.get(1).is_some_and(|third| ratio(third.charged, spot.charged) >= MIN_PEER_SHARE);
        match doubt {
            Some(Doubt::Idle(_)) => MOSTLY_IDLE.to_owned(),
            Some(Doubt::Waits(_)) => MOSTLY_WAITS.to_owned(),
            Some(Doubt::FewSamples) => "The profile has too few samples to show a hot spot.".to_owned(),
            Some(Doubt::Parked) => format!("The profile does not show whether {name} works or waits."),
            None if is_even => "Several functions take about the same time.".to_owned(),
            None => match self.main_callee().filter(|_| !sentences::hidden_caller(busy, spot).is_empty()) {
                Some(callee) => format!("{} is the hot spot, somewhere under {name}.", quoted(busy.name(callee))),
                None => format!("{name} is the hot spot."),
            },
        }
    }

    fn text(&self, doubt: Option<&Doubt>) -> String {
        let Hottest { all, busy, spot, .. } = *self;
        let (name, weight, idle) = (quoted(busy.name(spot.function)), busy.weight(), sentences::idle(all));
        let (shown, with_callees) = share_and_callees(spot, weight);
        let of_whole = whole(busy, if weight < all.weight() { "busy " } else { "" });
        let of_all = match ratio(weight, all.weight()) {
            busy_share if !idle.is_empty() => {
                let scope = if all.context.is_whole() { "profile" } else { "range" };
                format!(", and {} of the whole {scope}", whole_percent(shown * busy_share))
            }
            _ => String::new(),
        };
        let parked = self.parked.iter().map(|it| {
            let (name, share) = (quoted(busy.name(it.function)), whole_percent(ratio(it.charged, weight)));
            format!(" {name} has {share}, but its thread never leaves one line, so it may only be waiting there.")
        });
        let sentences = [
            match doubt {
                Some(Doubt::Idle(sentence) | Doubt::Waits(sentence)) => format!("{sentence} "),
                _ => String::new(),
            },
            format!("{name}{} takes {} of {of_whole}{of_all}.", sentences::caller(busy, spot), whole_percent(shown)),
            with_callees,
            sentences::inside(busy, spot, weight),
            sentences::hidden_caller(busy, spot),
            python::event_loop(busy, spot),
            sentences::safepoint_bias(busy, spot),
            self.main_callee().map_or_else(|| sentences::inlining(busy, spot), |_| String::new()),
            sentences::runners_up(busy, self.others),
            parked.collect(),
            idle,
            match self.parked {
                _ if self.is_parked => format!(" The thread of {name} never leaves one line."),
                [] => python::doubt_about_waits(all, spot),
                _ => String::new(),
            },
            sentences::stack_faults(busy),
            sentences::trust(busy, shown),
        ];
        sentences.concat()
    }

    fn advice(&self, doubt: Option<&Doubt>) -> &'static str {
        let Hottest { busy, spot, .. } = *self;
        let library = self.main_callee().filter(|&callee| !busy.tree.is_own(callee));
        let allocating = || collecting(busy).only(&|it| busy.owner(it) == Some(spot.function)).weight();
        match doubt {
            Some(Doubt::Idle(_) | Doubt::Waits(_)) => UNDER_LOAD,
            Some(Doubt::FewSamples) => SAMPLE_MORE,
            Some(Doubt::Parked) => WITHOUT_IDLE,
            None => match library.map(|callee| busy.tree.symbol(busy.context.trace, callee)) {
                Some(callee) if callee.bare_name().ends_with("Sync") && callee.file.starts_with("node:") => UNBLOCK,
                // What another library allocates is best saved by calling that library less often.
                Some(callee) if callee.name.starts_with("runtime.") && 2 * allocating() > spot.charged => ALLOCATE_LESS,
                Some(_) => CALL_LESS,
                None => OPTIMISE,
            },
        }
    }
}
