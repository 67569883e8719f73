//! What do the sampled threads wait for?

use tracedrop_report::Finding;
use tracedrop_trace::{MeasureKind, MeasureUnit, Nanos};

use super::super::groups::label;
use super::super::hot_spot::hot_spots;
use super::super::sentences;
use super::super::sentences::{whole, whole_percent};
use super::dotnet_threads::sampled_cores;
use super::{
    MIN_OTHER_SAMPLES, MIN_SHARE, MIN_WAIT_SHARE, MIN_WAIT_TO_WORK, MIN_WARNING_SHARE, MIN_WARNING_WAIT_SHARE, MOST,
    is_default, of_kind, on_function, sampled_time,
};
use crate::Context;
use crate::blocks::samples::{noun, thread_name, weights_by};
use crate::derived::samples::{Activity, MeasureSpec, Picked, Selection};
use crate::producers::sampled::State;
use crate::stats::ratio;
use crate::wording::{quoted, time};

/// A profile does not say how long its program ran, but shorter waits matter in hardly any run.
pub const MIN_WAIT: Nanos = Nanos(10_000_000);

/// A thread also has some samples as it starts.
const MIN_PARKED_SHARE: f64 = 0.8;
/// One such port may also be that of a server in the same program.
const MIN_CLIENTS: usize = 2;
const FIRST_EPHEMERAL_PORT: u16 = 32768;

const NO_CONTENTION: &str = "If the program should have been busy, record it under load.";
const FULL_CHANNEL: &str = "If the channel limits how many threads use a resource, enlarge it or give its slots back sooner. Otherwise speed up its receivers.";
pub const LOCK_ADVICE: [&str; 4] = [
    "Hold this lock for less time, move slow calls out of it, or split the data among several locks.",
    "If these threads wait for a connection or another pooled resource, enlarge the pool or return the resource sooner. If they only wait for work, nothing needs to change.",
    FULL_CHANNEL,
    NO_CONTENTION,
];

pub fn lock(context: Context<'_>) -> Option<Finding> {
    let Some(all) = of_kind(context, &[MeasureKind::Blocked]) else { return lock_in_wall_profile(context) };
    let at_locks = all.busy();
    let is_lock = ratio(at_locks.weight(), all.weight()) >= MIN_SHARE;
    let samples = if is_lock { &at_locks } else { &all };
    let spot = hot_spots(samples, 1).pop()?;
    let (name, amount, share) =
        (quoted(all.name(spot.function)), all.format(spot.charged), ratio(spot.charged, all.weight()));
    let callee = spot.callee.map(|(callee, _)| all.name(callee));
    let lock = sentences::main_label(samples, spot.function, "lock").map(|class| format!("the lock {class}"));
    let place = lock.or(callee.map(quoted)).unwrap_or_else(|| "a lock".to_owned());
    let of_all = format!("{} of all {}", whole_percent(share), noun(context, all.measure));
    let mut text = match callee {
        Some(callee) if callee.ends_with("nlock") => {
            format!("The mutex that {name} releases made others wait for {amount}, which is {of_all}.")
        }
        _ => format!("In {name}, threads were blocked at {place} for {amount}, which is {of_all}."),
    };
    let length = all.duration().filter(|_| all.measure.unit == MeasureUnit::Nanoseconds);
    let what = if context.is_whole() { "recording" } else { "range" };
    text.extend(length.map(|length| format!(" The {what} lasts {}.", time(length))));
    if is_lock && ratio(at_locks.weight(), all.weight()) < MOST {
        text +=
            &format!(" Of the waits for locks alone, it is {}.", whole_percent(ratio(spot.charged, at_locks.weight())));
    }
    if callee.is_some_and(|callee| callee.starts_with("sync.") && callee.ends_with("Lock")) {
        text += " A block profile shows who waits, and a mutex profile shows who holds the lock.";
    }
    if let Some(cpu) =
        sampled_time(context).map(|it| it.busy()).filter(|it| it.count().is_none_or(|count| count >= MIN_OTHER_SAMPLES))
    {
        // A thread also runs while it spins for the lock.
        let working = cpu.only(&|it| !matches!(cpu.tree.nodes[it.node as usize].state, State::Locked | State::Waiting));
        let share = ratio(working.by_function()[spot.function].total, cpu.weight());
        text.extend((share >= MOST).then(|| {
            format!(
                " The same function has {} of {}, which suggests that it works while it holds the lock.",
                whole_percent(share),
                whole(&cpu, "")
            )
        }));
    }
    if length.is_none() && all.measure.unit == MeasureUnit::Nanoseconds && spot.charged < MIN_WAIT.0.into() {
        let title = if is_lock { "Threads hardly wait for locks." } else { "Threads hardly wait." };
        return is_default(&all)
            .then(|| on_function(&all, &spot, title.to_owned(), text).with("share", share).advising(NO_CONTENTION));
    }
    // Beside locks, a block profile has the threads that only wait for work.
    let cost = ratio(spot.charged, length.map_or(samples.weight(), |length| length.0.into()));
    // Nobody need hold a semaphore that counts pieces of work.
    let is_semaphore = place.contains("Semaphore");
    let is_full_channel = place.contains("runtime.chansend");
    let title = if is_full_channel {
        format!("Threads wait to send on a full channel in {name}.")
    } else if is_semaphore {
        format!("Threads wait for the permits of a semaphore in {name}.")
    } else if is_lock {
        format!("Threads contend for a lock in {name}.")
    } else {
        format!("Threads wait most in {name}.")
    };
    let finding = on_function(&all, &spot, title, text).with("share", share).costing(cost);
    let finding = finding.advising(if is_full_channel {
        FULL_CHANNEL
    } else {
        LOCK_ADVICE[usize::from(!is_lock || is_semaphore)]
    });
    (cost >= MIN_WAIT_SHARE || is_default(&all)).then(|| finding.warning_if(is_lock && cost >= MIN_WARNING_WAIT_SHARE))
}

fn lock_in_wall_profile(context: Context<'_>) -> Option<Finding> {
    let all = of_kind(context, &[MeasureKind::Wall, MeasureKind::Unknown])?;
    let (busy, active) = (all.busy(), all.only(&|it| it.activity != Activity::Idle));
    let spot = hot_spots(&all.only(&|it| it.activity == Activity::Locked), 1).pop()?;
    sampled_cores(context).is_none_or(|cores| cores >= MIN_WAIT_SHARE).then_some(())?;
    // Taking a free lock may be slow too, but contention needs a second thread.
    (active.thread_count() > 1 || thread_name(context, active.stacks.first()?).is_none()).then_some(())?;
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, busy.weight()));
    let running = hot_spots(&all.only(&|it| it.activity == Activity::Running), 1).pop().map_or(String::new(), |it| {
        format!(
            " The threads run most in {}, with {}.",
            quoted(all.name(it.function)),
            whole_percent(ratio(it.total, busy.weight()))
        )
    });
    let text = format!(
        "In {name}, threads are blocked on a lock for {} of {}.{running}{}{}",
        whole_percent(share),
        whole(&busy, "busy "),
        sentences::idle(&all),
        sentences::trust(&busy, share)
    );
    let finding = on_function(&all, &spot, format!("Threads contend for a lock in {name}."), text).with("share", share);
    // The function's samples are also a hot spot, which says less.
    (share >= MIN_SHARE).then(|| finding.costing(share + MIN_SHARE).warning_if(share >= MIN_WARNING_SHARE))
}

/// The main thread of a server may sleep until the end, while other threads do the work.
fn without_parked_thread(all: Selection<'_>) -> Selection<'_> {
    let sleeping = all.under(&|name| name.ends_with("Thread.Sleep") || name.ends_with("Thread.sleep"));
    let Some(longest) = sleeping.stacks.iter().max_by_key(|it| it.weight) else { return all };
    let others = all.only(&|it| it.tag.tid != longest.tag.tid);
    let working = others.busy().only(&|it| all.owner(it).is_some());
    let is_parked = ratio(longest.weight, all.weight() - others.weight()) >= MIN_PARKED_SHARE;
    if is_parked && working.count() >= Some(MIN_OTHER_SAMPLES) { others } else { all }
}

pub fn waiting(context: Context<'_>) -> Option<Finding> {
    let all = without_parked_thread(of_kind(context, &[MeasureKind::Wall, MeasureKind::Unknown])?);
    let (spot, work) = (hot_spots(&all.only(&|it| it.activity == Activity::Waiting), 1).pop()?, all.busy().weight());
    let active = all.only(&|it| it.activity != Activity::Idle);
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, active.weight()));
    let has_others = spot.callee.is_some_and(|it| ratio(it.1, spot.charged) < 1.0 - MIN_SHARE);
    let others = if has_others { " and other calls" } else { "" };
    let text = format!(
        "{name}{} waits in {}{others} for {} of {}. All work together takes {}.{}",
        sentences::caller(&all, &spot),
        spot.callee.map_or("a library".to_owned(), |(callee, _)| quoted(all.name(callee))),
        whole_percent(share),
        whole(&active, ""),
        whole_percent(ratio(work, active.weight())),
        sentences::trust(&active, share)
    );
    let finding = on_function(&all, &spot, format!("The program mostly waits in {name}."), text).with("share", share);
    (spot.charged as f64 >= MIN_WAIT_TO_WORK * work as f64).then(|| finding.costing(share).warning_if(is_default(&all)))
}

pub fn pinned(context: Context<'_>) -> Option<Finding> {
    let all = Selection::named(context, "pinned")?;
    let (spot, length) = (hot_spots(&all, 1).pop()?, all.duration()?);
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, length.0.into()));
    let text = format!(
        "In {name}, virtual threads wait for {} without leaving their carrier threads, within {}. Those carriers \
         run no other virtual thread meanwhile.",
        all.format(spot.charged),
        time(length)
    );
    let finding = on_function(&all, &spot, format!("Virtual threads are pinned in {name}."), text).with("share", share);
    (share >= MIN_WAIT_SHARE).then(|| finding.costing(share).warning_if(share >= MIN_WARNING_WAIT_SHARE))
}

pub fn slow_io(context: Context<'_>) -> Option<Finding> {
    let measures = MeasureSpec::all(context)
        .into_iter()
        .filter(|it| (it.kind, it.unit) == (MeasureKind::Io, MeasureUnit::Nanoseconds));
    let all = measures.map(|it| without_clients(Selection::new(context, it))).max_by_key(Selection::weight)?;
    let (spot, length) = (hot_spots(&all, 1).pop()?, all.duration()?);
    let (name, share) = (quoted(all.name(spot.function)), ratio(spot.charged, length.0.into()));
    let subject = ["path", "peer"].iter().find_map(|key| sentences::main_label(&all, spot.function, key));
    let text = format!(
        "{name} waits {} in {} calls{}, in a recording of {}. Only calls above the recorder's threshold are counted.",
        all.format(spot.charged),
        context.trace.names[all.measure.name].replace('_', " "),
        subject.map_or(String::new(), |subject| format!(" on {subject}")),
        time(length)
    );
    let finding = on_function(&all, &spot, format!("{name} waits for I/O."), text).with("share", share);
    (share >= MIN_WAIT_SHARE).then(|| finding.costing(share).warning_if(share >= MIN_WARNING_WAIT_SHARE))
}

/// A server that waits for a client's next request is idle. Each client has another ephemeral port.
fn without_clients(all: Selection<'_>) -> Selection<'_> {
    let client = |it: &Picked<'_>| {
        label(&all, it, "peer")
            .filter(|peer| peer.rsplit(':').next().and_then(|port| port.parse().ok()) >= Some(FIRST_EPHEMERAL_PORT))
    };
    let is_reading = &all.context.trace.names[all.measure.name] == "socket_read";
    let is_accept =
        |name: &str| name.ends_with("Net.accept") || name.ends_with("accept0") || name.ends_with("socketAccept");
    let is_server = || Selection::named(all.context, "native").is_some_and(|it| it.under(&is_accept).weight() > 0);
    if is_reading && weights_by(&all, &client).len() >= MIN_CLIENTS && is_server() {
        all.only(&|it| client(it).is_none())
    } else {
        all
    }
}
