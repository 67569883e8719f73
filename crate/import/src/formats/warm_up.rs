//! Synthetic traces that an idle page reads, so that the browser optimises the code. Each stands for a family of formats
//! that share most of the code that reads and sums them.

/// A trace comes in this many parts, so that its text is never held whole.
const PARTS: usize = 40;

/// A trace that repeats one record, just often enough for the loops over its rows to count as hot.
pub struct WarmUpTrace {
    head: &'static str,
    /// `#` stands for the record's number, `@` for a number that varies, and `%` for one of three digits.
    record: &'static str,
    count: usize,
    tail: &'static str,
}

/// One thread posts a task, and another thread runs it. These are the events that producers write most.
const TASK: &str = r##"{"ph":"X","cat":"cuda_runtime","name":"launch @","pid":1,"tid":1%,"ts":#02.5,"dur":1%,"args":{"correlation":#}},
{"ph":"I","cat":"toplevel","name":"step @","pid":1,"tid":1%,"ts":#20,"s":"t","args":{}},
{"ph":"X","cat":"toplevel","name":"step @","pid":1,"tid":1%,"ts":#00,"dur":40,"tdur":30,"args":{"dims":[[@,3]],"k%":"v"}},
{"ph":"X","cat":"kernel","name":"step @","pid":1,"tid":2%,"ts":#50.25,"dur":2%,"args":{"correlation":#}},
{"ph":"f","cat":"toplevel.flow","name":"post","id":#,"pid":1,"tid":2%,"ts":#51,"bp":"e"},
{"ph":"s","cat":"toplevel.flow","name":"post","id":#,"pid":1,"tid":1%,"ts":#20},
{"ph":"B","cat":"app","name":"step @","pid":1,"tid":2%,"ts":#80,"args":{"key #":0}},
{"ph":"E","pid":1,"tid":2%,"ts":#90},
{"ph":"b","cat":"net","name":"fetch","id":"0x#","pid":1,"tid":1%,"ts":#60},
{"ph":"e","cat":"net","name":"fetch","id":"0x#","pid":1,"tid":1%,"ts":#70},
"##;

const COLLECTION: &str = "\
[#.250s][info][gc,phases] GC(#)   Evacuate Collection Set: %.5ms
[#.250s][info][gc] GC(#) Pause Young (Normal) (G1 Evacuation Pause) 1@M->1%M(2048M) 1@.125ms
";

const CALLS: &str = r#"10% 18000#.001000 read(3, "abc"..., 4096) = 1@ <0.0001%0>
10% 18000#.002000 write(4, "abc"..., 512) = 512 <0.000100>
10% 18000#.003000 futex(0x7f0000001000, FUTEX_WAIT_BITSET_PRIVATE, 0, NULL) = 0 <0.000900>
"#;

const KERNEL_EVENTS: &str = "\
app-10% [00%] .... #.001000: sys_read(fd: 3, buf: 7f00, count: 200)
app-10% [00%] d... #.002000: sched_switch: prev_comm=app prev_pid=10% prev_prio=120 prev_state=S ==> next_comm=io next_pid=20% next_prio=120
io-20% [00%] d... #.003000: sched_waking: comm=app pid=10% prio=120 target_cpu=00%
io-20% [00%] d... #.004000: sched_switch: prev_comm=io prev_pid=20% prev_prio=120 prev_state=S ==> next_comm=app next_pid=10% next_prio=120
app-10% [00%] .... #.005000: sys_read -> 0x@
";

/// The most common traces come first, since a dropped file ends the warm-up.
pub const WARM_UP_TRACES: [WarmUpTrace; 4] = [
    WarmUpTrace { head: "[", record: TASK, count: 12_000, tail: "{}]" },
    WarmUpTrace { head: "", record: COLLECTION, count: 48_000, tail: "" },
    WarmUpTrace { head: "", record: CALLS, count: 24_000, tail: "" },
    WarmUpTrace { head: "", record: KERNEL_EVENTS, count: 14_000, tail: "" },
];

impl WarmUpTrace {
    /// The trace's text, part by part.
    pub fn parts(&self) -> impl Iterator<Item = Vec<u8>> {
        let (pieces, per_part): (Vec<_>, _) =
            (self.record.split_inclusive(['#', '@', '%']).collect(), self.count / PARTS);
        // Numbers of five digits make the times of the calls count from the epoch.
        let firsts = (10_000..).step_by(per_part).take(PARTS);
        let parts = firsts.map(move |first| {
            let mut text = Vec::new();
            (first..first + per_part).for_each(|number| add_record(&pieces, number, &mut text));
            text
        });
        [self.head.into()].into_iter().chain(parts).chain([self.tail.into()])
    }
}

#[inline(never)]
fn add_record(pieces: &[&str], number: usize, text: &mut Vec<u8>) {
    let values = [number, number % 97, number % 3].map(|value| value.to_string());
    for piece in pieces {
        let (literal, value) = match piece.as_bytes() {
            [literal @ .., b'#'] => (literal, &*values[0]),
            [literal @ .., b'@'] => (literal, &*values[1]),
            [literal @ .., b'%'] => (literal, &*values[2]),
            literal => (literal, ""),
        };
        text.extend_from_slice(literal);
        text.extend_from_slice(value.as_bytes());
    }
}
