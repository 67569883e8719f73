//! Finds the stream whose next event is earliest. Which one that is changes at random, so this uses no branch on it
//! as a heap would.

use std::hint::select_unpredictable;

/// The time of a stream that has ended.
pub const NEVER: i64 = i64::MAX;

/// Node `n` holds the earlier of nodes `2n` and `2n + 1`. The leaves are the streams, and of equals the first wins.
pub struct TournamentTree {
    nodes: Vec<(i64, usize)>,
}

impl TournamentTree {
    pub fn new(streams: usize) -> TournamentTree {
        TournamentTree { nodes: vec![(NEVER, 0); 2 * streams.next_power_of_two()] }
    }

    #[inline]
    pub fn earliest(&self) -> Option<usize> {
        let (time, stream) = self.nodes[1];
        (time != NEVER).then_some(stream)
    }

    #[inline]
    pub fn set(&mut self, stream: usize, mut time: i64) {
        let (mut node, mut winner) = (self.nodes.len() / 2 + stream, stream);
        self.nodes[node] = (time, winner);
        while node > 1 {
            let (other_time, other) = self.nodes[node ^ 1];
            let loses = (other_time < time) | ((other_time == time) & (node & 1 == 1));
            (time, winner) =
                (select_unpredictable(loses, other_time, time), select_unpredictable(loses, other, winner));
            node /= 2;
            self.nodes[node] = (time, winner);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn streams_come_by_time_and_then_by_number() {
        let mut tournament = TournamentTree::new(5);
        [7, 3, NEVER, 3, i64::MIN].into_iter().enumerate().for_each(|(stream, time)| tournament.set(stream, time));
        let order = std::iter::from_fn(|| tournament.earliest().inspect(|&stream| tournament.set(stream, NEVER)));
        assert_eq!(order.collect::<Vec<_>>(), [4, 1, 3, 0]);
    }
}
