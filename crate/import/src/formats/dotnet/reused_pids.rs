//! Tells apart the processes that had one id, one after the other.

use tracedrop_trace::Nanos;

use super::events::{Event, Process};

/// Gives each process with its events in time order, and with the time at which it took over the id.
#[inline(never)]
pub fn split(mut all: Process) -> Vec<(Option<Nanos>, Process)> {
    all.events.sort_by_key(|&(time, ..)| time);
    let takeovers = takeovers(&all);
    let name_at = |time: Option<Nanos>| {
        let later = all.starts.partition_point(|&(start, _)| Some(start) <= time);
        all.starts.get(later.saturating_sub(1)).map_or(&all.name, |(_, name)| name).clone()
    };
    let firsts = [all.events.first().map(|event| event.0)].into_iter().chain(takeovers.iter().copied().map(Some));
    let names: Vec<_> = firsts.map(name_at).collect();
    if let [name] = &names[..] {
        return vec![(None, Process { name: name.clone(), ..all })];
    }
    let since = [None].into_iter().chain(takeovers.iter().copied().map(Some));
    let mut users: Vec<_> =
        since.zip(names).map(|(since, name)| (since, Process { name, ..Process::default() })).collect();
    let user_at = |time: Nanos| takeovers.partition_point(|&since| since <= time);
    for event in all.events {
        users[user_at(event.0)].1.events.push(event);
    }
    for (thread, joins) in all.joins {
        for join in joins.into_rows() {
            users[user_at(join.time)].1.joins.entry(thread).or_default().push(join);
        }
    }
    users
}

/// The kernel may say that a process starts. Otherwise a collection's number shows it, since a runtime only counts up.
fn takeovers(all: &Process) -> Vec<Nanos> {
    let (mut takeovers, mut starts) = (Vec::new(), all.starts.iter().map(|&(time, _)| time).peekable());
    // The latest collection's number, whether that collection has ended, and when the runtime last suspended.
    let (mut latest, mut has_ended, mut suspended) = (None, false, None);
    for (index, &(time, _, event)) in all.events.iter().enumerate() {
        let start = std::iter::from_fn(|| starts.next_if(|&start| start <= time)).last();
        if let Some(start) = start.filter(|_| index > 0) {
            takeovers.push(start);
            (latest, suspended) = (None, None);
        }
        match event {
            Event::SuspendBegin { is_for_a_gc: true } => suspended = Some(time),
            Event::End { number } => has_ended |= latest == Some(number),
            Event::Start { number, .. } => {
                let suspended = suspended.take();
                // .NET Framework 4.5.2 logs each start twice, within one suspension.
                let is_repeated = latest == Some(number) && (has_ended || suspended.is_some());
                if latest > Some(number) || is_repeated {
                    takeovers.push(suspended.unwrap_or(time));
                }
                (latest, has_ended) = (Some(number), false);
            }
            _ => {}
        }
    }
    takeovers
}
