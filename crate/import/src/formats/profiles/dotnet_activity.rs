//! Tells whether a thread of .NET was running when it was sampled.
//!
//! A sample says whether its thread was in managed code. But a thread also works in native code, a thread that wakes up
//! counts as managed, and .NET 10 may mark hardly any sample as managed.

/// How the names start of the library's methods whose native code computes. Other native code mostly waits.
const NATIVE_WORK: &str = "System.IO.Compression. System.Security.Cryptography. System.Globalization. System.Buffer. \
                           Interop+ZLib. Interop+Brotli. Interop+Crypto. Interop+BCrypt. Interop+Globalization. \
                           System.Runtime.EH. System.Reflection.Emit.";
/// An idle thread of the pool spins and waits in `WorkerThreadStart`, into which those calls are inlined.
const WAITS: [&str; 5] = ["Sleep", "Wait", "Join", "Enter_Slowpath", "WorkerThreadStart"];
const MAY_BLOCK: [&str; 6] =
    ["System.IO.", "System.Net.", "System.Threading.", "System.Diagnostics.", "System.Console", "System.GC."];
/// A thread that is blocked keeps its addresses from one sample to the next. This share of a stack's samples must do so.
const MIN_STILL_SHARE: f64 = 0.9;
const MAX_MISSED_PER_MARK: u64 = 4;

/// What the innermost method of a stack says about its thread.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaf {
    Work,
    Wait,
    /// A call of native code, which may work or wait.
    Native,
    /// A method of the library that may have inlined a call that blocks.
    MayBlock,
    Other,
}

/// Whether running code calls this method only so that the sampler can stop its thread.
pub fn is_poll(method: &str) -> bool {
    method.starts_with("System.Threading.Thread.") && method.contains("PollGC")
}

impl Leaf {
    /// `method` is the last one that has a name. The stub that calls native code has none.
    pub fn of(method: &str, is_under_stub: bool) -> Leaf {
        let (is_library, name) = (method.starts_with("System."), method.rsplit('.').next().unwrap_or(method));
        if is_poll(method)
            || NATIVE_WORK.split(' ').any(|start| method.starts_with(start))
            || (is_library && name.starts_with("Throw"))
        {
            Leaf::Work
        } else if method.starts_with("System.Threading.") && WAITS.iter().any(|it| name.starts_with(it)) {
            Leaf::Wait
        } else if is_under_stub || method.starts_with("Interop") {
            Leaf::Native
        } else if MAY_BLOCK.iter().any(|start| method.starts_with(start)) {
            Leaf::MayBlock
        } else {
            Leaf::Other
        }
    }
}

/// What all samples together say about each stack.
pub struct Activity {
    leaves: Vec<Leaf>,
    /// By stack: its unmarked samples, and those of them that repeat their thread's previous one.
    counts: Vec<[u64; 2]>,
    last_stacks: Vec<Option<u32>>,
    marked: u64,
    /// The unmarked samples that show a thread on the move in ordinary code.
    missed: u64,
}

impl Activity {
    /// `leaves` are by stack. The threads are numbered from 0 up to `threads`.
    pub fn new(leaves: Vec<Leaf>, threads: usize) -> Activity {
        Activity { counts: vec![[0; 2]; leaves.len()], last_stacks: vec![None; threads], leaves, marked: 0, missed: 0 }
    }

    pub fn observe(&mut self, thread: u32, stack: u32, is_marked: bool) {
        if is_marked {
            self.marked += 1;
            return;
        }
        let is_repeat = self.last_stacks[thread as usize].replace(stack) == Some(stack);
        let [samples, repeats] = &mut self.counts[stack as usize];
        *samples += 1;
        *repeats += u64::from(is_repeat);
        self.missed += u64::from(!is_repeat && self.leaves[stack as usize] == Leaf::Other);
    }

    /// Whether the marks can be trusted.
    pub fn has_marks(&self) -> bool {
        self.marked * MAX_MISSED_PER_MARK > self.missed
    }

    pub fn is_running(&self, stack: u32, is_marked: bool) -> bool {
        let [samples, repeats] = self.counts[stack as usize];
        match self.leaves[stack as usize] {
            Leaf::Work => true,
            Leaf::Wait => false,
            _ if is_marked || self.has_marks() => is_marked,
            Leaf::Native => false,
            Leaf::MayBlock => repeats as f64 <= MIN_STILL_SHARE * samples as f64,
            Leaf::Other => true,
        }
    }
}
