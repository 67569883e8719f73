//! Puts the machines of one trace on one time axis. Each machine's rows keep the times of its own clock.

use itertools::Itertools;
use tracedrop_trace::{Clock, Nanos, ProblemKind};

use super::clocks::{BOOTTIME, Clocks, REALTIME};
use super::packets::Machine;
use crate::parse::protobuf::Field;

/// Two exchanges that are further apart than this many nanoseconds are not one round trip.
const MAX_ROUND_TRIP: i128 = 30_000_000_000;

const UNSYNCHRONISED: ProblemKind = ProblemKind::repaired(
    "unsynchronised_machines",
    "The trace does not say how the clocks of its machines relate. Times within a machine are exact. \
     Each machine was placed by its wall clock, or by its own timestamps if it states no wall clock.",
);

/// The boot clocks in a `RemoteClockSync`. In each exchange the guest reads its clock, and then the host does.
#[derive(Default)]
pub struct Exchanges(Vec<Readings>);

#[derive(Clone, Copy)]
struct Readings {
    guest: i128,
    host: i128,
}

impl Exchanges {
    /// The guest's readings are also the only snapshots of its clocks that the tracing service writes.
    pub fn take(&mut self, sync: Field<'_>, sequence: usize, clocks: &mut Clocks) {
        let boot_time = |snapshot: Field<'_>| {
            snapshot.fields().all(1).find(|clock| clock.id(1) as u64 == BOOTTIME).map(|clock| i128::from(clock.id(2)))
        };
        for exchange in sync.fields().all(1) {
            let (Some(guest), Some(host)) = (exchange.fields().get(2), exchange.fields().get(3)) else { continue };
            clocks.add_snapshot(sequence, guest);
            self.0.extend(boot_time(guest).zip(boot_time(host)).map(|(guest, host)| Readings { guest, host }));
        }
    }

    /// One moment on the guest's boot clock and on the host's. Messages are taken to be equally fast both ways.
    fn simultaneous(&self) -> Option<[u64; 2]> {
        let (mut sum, mut count) = (0, 0);
        for (ping, update) in self.0.iter().tuple_windows() {
            if (0..MAX_ROUND_TRIP).contains(&(update.guest - ping.guest)) {
                sum += (ping.guest + update.guest) / 2 - ping.host + update.guest - (ping.host + update.host) / 2;
                count += 2;
            }
        }
        let first = self.0.first()?;
        let guest = if count == 0 { first.guest } else { first.host + sum / count };
        Some([guest as u64, first.host as u64])
    }
}

/// Makes every machine's file start at the same moment and end at the same moment, so that all share their zero.
pub fn align(machines: &mut [Machine]) {
    let host = machines.iter().position(|machine| machine.id == Some(0)).unwrap_or(0);
    let leads = (0..machines.len()).map(|guest| if guest == host { 0 } else { lead(machines, guest, host) });
    let leads: Vec<_> = leads.collect();
    let ends = machines.iter().zip(&leads).filter_map(|(machine, &lead)| {
        let extent = machine.clocks.extent?;
        Some([extent.start, extent.end].map(|time| i128::from(time.0) - lead))
    });
    let ends = ends.flatten().minmax().into_option();
    let clocks = &mut machines[host].clocks;
    let wall_lead = clocks
        .first_reading(REALTIME)
        .and_then(|reading| Some(i128::from(reading) - i128::from(clocks.time(0, Some(REALTIME), reading)?.0)));
    let checked = |time: i128| i64::try_from(time).ok().and_then(Nanos::checked);
    for (machine, lead) in machines.iter_mut().zip(leads) {
        if let Some(base) = wall_lead.and_then(|wall_lead| checked(wall_lead - lead)) {
            machine.fragment.source.clock = Clock::Wall(base);
        }
        machine.fragment.source.facts.push(("perfetto.machine".to_owned(), machine.id.unwrap_or(0).to_string()));
        for time in ends.iter().flat_map(|&(first, last)| [first, last]) {
            if let Some(time) = checked(time + lead) {
                machine.fragment.cover(time);
            }
        }
    }
}

/// By how many nanoseconds the guest's trace time is ahead of the host's.
fn lead(machines: &mut [Machine], guest: usize, host: usize) -> i128 {
    let (clock, readings) = match machines[guest].exchanges.simultaneous() {
        Some(readings) => (BOOTTIME, Some(readings)),
        None => {
            let machine = &mut machines[guest];
            if machine.clocks.extent.is_some() {
                let detail = format!("One is machine {}.", machine.id.unwrap_or(0));
                machine.fragment.problems.describe(&UNSYNCHRONISED, None, detail);
            }
            let [guest_reading, host_reading] = [guest, host].map(|it| machines[it].clocks.first_reading(REALTIME));
            (REALTIME, guest_reading.and(host_reading).map(|reading| [reading; 2]))
        }
    };
    let mut time =
        |machine: usize, reading| Some(i128::from(machines[machine].clocks.time(0, Some(clock), reading)?.0));
    readings.and_then(|[on_guest, on_host]| Some(time(guest, on_guest)? - time(host, on_host)?)).unwrap_or(0)
}
