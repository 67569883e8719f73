//! Are the pauses too many or too long, when no deeper cause shows?

use tracedrop_report::{Finding, counted, grouped};
use tracedrop_trace::{Gauge, Nanos};

use super::subject::{Subject, bytes, duration, gravest, pause_chart, warning};
use super::waits::starvation;
use crate::derived::gc_profile::{LONG_PAUSE, Trigger};
use crate::rule::{Rule, Severity};
use crate::topics::gc::{SUMMARY, one_pause};
use crate::wording::{percent, time};

pub const HIGH_SHARE: f64 = 0.1;
/// This share is too high if the collections are also frequent.
pub const RAISED_SHARE: f64 = 0.05;
const FREQUENT_PER_SECOND: f64 = 20.0;
/// Less than this in all is only the cost of starting a program.
const MIN_PAUSED: Nanos = Nanos(100_000_000);
/// The share of fewer pauses mostly shows where the log was cut.
pub const MIN_PAUSES: usize = 5;
/// Young collections this long are slow rather than frequent.
const SLOW_YOUNG_PAUSE: Nanos = Nanos(100_000_000);
/// Two shares that differ by less than this are not worth telling apart.
const NOTABLE_DIFFERENCE: f64 = 0.02;
const VERY_LONG_PAUSE: Nanos = Nanos(1_000_000_000);
const MIN_LONG_PAUSES: u64 = 3;
const MIN_LONG_PART: f64 = 0.01;

const ON_FULL: usize = 5;
const ON_EXTERNAL_MEMORY: usize = 6;
const ON_EXPLICIT: usize = 7;
/// The advice for each runtime, and then that for three causes.
const COLLECT_LESS: [&str; 8] = [
    "Start with a larger heap (-Xms), or enlarge the young generation (-Xmn). Raise -Xmx too if the heap has reached that limit. An allocation profile, as from Java Flight Recorder, shows what allocates most.",
    "Raise GOGC, or find what allocates most with go tool pprof -sample_index=alloc_space.",
    "Enlarge the young generation (--max-semi-space-size), or find what allocates most with the allocation sampling of Chrome's DevTools.",
    "Find what allocates most (dotnet-trace collect --profile gc-verbose), or raise DOTNET_GCgen0size.",
    "Enlarge the heap, or find what allocates most with an allocation profile.",
    "Enlarge the heap (-Xmx for a JVM, --max-old-space-size for Node), or keep fewer objects alive for long.",
    "Reuse Buffers and ArrayBuffers, or allocate smaller ones. A larger heap will not help.",
    "If a profiler asked for these collections, as node --heap-prof does at the end, choose a range without them. Otherwise remove the request.",
];

pub const TIME_PAUSED: Rule = Rule::new("gc.time_paused", Severity::ByCost, |context| gravest(context, time_paused))
    .fires_when(|| {
        format!(
            "At least {MIN_PAUSES} pauses add up to {} and take {} of the run, or {} with {FREQUENT_PER_SECOND} collections per second. If the \
             collector is starved, only the pauses' CPU time counts.",
            time(MIN_PAUSED),
            percent(HIGH_SHARE),
            percent(RAISED_SHARE)
        )
    })
    .advising(&COLLECT_LESS)
    .replacing(&["gc.worst_pause"])
    .showing(pause_chart);

pub const WORST_PAUSE: Rule = Rule::new("gc.worst_pause", Severity::ByCost, |context| gravest(context, long_pauses))
    .fires_when(|| {
        format!(
            "One pause lasts {}, or at least {MIN_LONG_PAUSES} pauses and {} of all pauses last {}.",
            time(VERY_LONG_PAUSE),
            percent(MIN_LONG_PART),
            time(LONG_PAUSE)
        )
    })
    .advising(&["Compare the worst pause with a typical pause. Pauses grow with the live data that they visit, so keep fewer objects, or choose a concurrent collector such as ZGC if latency matters."])
    .showing(pause_chart);

fn time_paused(subject: &Subject<'_>) -> Option<Finding> {
    let (totals, profile, share) = (&subject.totals, subject.profile(), subject.totals.share?);
    let interval = subject.scope.length() / profile.collections.max(1) as f64;
    let least = if interval * FREQUENT_PER_SECOND <= 1e9 { RAISED_SHARE } else { HIGH_SHARE };
    let own_share = starvation(subject).map_or(share, |cpu| share * cpu.on_cpu as f64 / cpu.elapsed as f64);
    if own_share < least || totals.count < MIN_PAUSES || totals.paused < MIN_PAUSED.0.into() {
        return None;
    }
    let mut text = subject.pauses().trim_start().to_owned();
    if let Some(between) = totals.share_between.filter(|between| between - share >= NOTABLE_DIFFERENCE) {
        text +=
            &format!(" Between the first and the last pause, the program is paused {} of the time.", percent(between));
    }
    text += &subject.allocation();
    let (title, reason, advice) = reason(subject, interval);
    text += &(reason + &one_pause::worst_sentence(&subject.scope, totals));
    let finding = warning(title, text, SUMMARY, share).advising(COLLECT_LESS[advice]);
    Some(finding.with("total", totals.paused).with("count", totals.count).with("share", share))
}

/// The title, a sentence on where the time goes, and the position of the advice.
fn reason(subject: &Subject<'_>, interval: f64) -> (&'static str, String, usize) {
    let profile = subject.profile();
    let (young, full) = (profile.group(Trigger::Young).pauses, profile.full_pauses());
    let external = profile.group(Trigger::ExternalMemory);
    if external.pauses.sum * 2.0 > subject.paused() {
        let text = format!(
            " Memory outside the heap, such as that of Buffers, causes {} of the {}.",
            grouped(external.collections as i64),
            counted(profile.collections, "collection")
        );
        return ("Buffers outside the heap keep starting collections.", text, ON_EXTERNAL_MEMORY);
    }
    let explicit = profile.group(Trigger::Explicit);
    if explicit.pauses.sum * 2.0 > subject.paused() {
        let (sum, count) = (duration(explicit.pauses.sum), counted(explicit.collections, "collection"));
        let text = format!(" Most of the time, {sum}, goes to {count} that the program or a tool asked for.");
        return ("Requested collections take most of the time paused.", text, ON_EXPLICIT);
    }
    if full.sum * 2.0 > subject.paused() {
        let last = profile.group(Trigger::Full).last_event(subject.run());
        let lacks_cause = subject.run().runtime.title == "Node"
            && last.is_some_and(|it| subject.scope.text(it.label.cause).is_empty());
        let guess = match full.count {
            ..=2 => "",
            _ if lacks_cause => {
                ". The log does not say whether they come from a small heap or from calls of gc(), which --trace-gc would show"
            }
            _ => ", which suggests that the heap is too small for what survives",
        };
        let text = format!(
            " Most of the time, {}, goes to {}{guess}.",
            duration(full.sum),
            counted(full.count, "full collection")
        );
        return ("Full collections take too much of the time.", text, ON_FULL);
    }
    let mut text = format!(" A collection runs every {}", duration(interval));
    if let Some(promoted) = profile.gauge(Gauge::Promoted).recorded().filter(|it| it.sum > 0.0) {
        text += &format!(", and {}/s are promoted", bytes(subject.share(promoted.sum) * 1e9));
    }
    if young.sum * 2.0 <= subject.paused() {
        return (
            "GC pauses take too much of the time.",
            text + ". A larger heap would need fewer collections.",
            subject.runtime(),
        );
    }
    if young.mean() >= Some(SLOW_YOUNG_PAUSE.0 as f64) {
        text += ". The young collections are slow, which suggests that much of what is allocated survives them.";
    } else {
        let size = profile.gauge(Gauge::Young).mean().map(|size| format!(" of {}", bytes(size))).unwrap_or_default();
        text += &format!(". This suggests that the young generation{size} is too small for the allocation rate.");
    }
    ("Young collections take too much of the time.", text, subject.runtime())
}

fn long_pauses(subject: &Subject<'_>) -> Option<Finding> {
    let (scope, long) = (&subject.scope, subject.profile().long_pauses);
    let pause = scope.event_at(subject.totals.worst?)?;
    let are_many = long.count >= MIN_LONG_PAUSES && long.count as f64 >= subject.totals.count as f64 * MIN_LONG_PART;
    if !are_many && pause.event.duration < VERY_LONG_PAUSE {
        return None;
    }
    let text = format!(
        "The log has {} of {} or more.{}{}",
        counted(long.count, "long pause"),
        time(LONG_PAUSE),
        one_pause::worst_sentence(scope, &subject.totals),
        subject.pauses()
    );
    let (link, control) = one_pause::link();
    let link = link.choosing(control, one_pause::key(scope, pause));
    let title = format!("GC pauses last up to {}.", time(pause.event.duration));
    let finding = Finding::new(title, text, link).warning().costing(subject.share(long.sum)).with("count", long.count);
    Some(
        finding
            .with("number", pause.event.number)
            .with("pause", pause.event.duration.0)
            .with("cpu", pause.event.cpu.get()),
    )
}
