//! Tells whether a thread of .NET was running when it was sampled.
//!
//! A sample says whether its thread was in managed code. But a thread also works in native code, a thread that wakes up
//! counts as managed, and .NET 10 may mark no sample as managed at all.

/// How the names start of the library's methods whose native code computes. Other native code mostly waits.
const NATIVE_WORK: &str = "System.IO.Compression. System.Security.Cryptography. System.Globalization. System.Buffer. \
                           Interop+ZLib. Interop+Brotli. Interop+Crypto. Interop+BCrypt. Interop+Globalization. \
                           System.Runtime.EH. System.Reflection.Emit.";
const WAITS: [&str; 4] = ["Sleep", "Wait", "Join", "Enter_Slowpath"];
const MAY_BLOCK: [&str; 6] =
    ["System.IO.", "System.Net.", "System.Threading.", "System.Diagnostics.", "System.Console", "System.GC."];
/// A thread that is blocked keeps its addresses from one sample to the next. This share of a stack's samples must do so.
const MIN_STILL_SHARE: f64 = 0.9;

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

    /// `is_managed` is the sample's own mark, unless the trace marks no sample as managed.
    pub fn is_running(self, is_managed: Option<bool>, stillness: Stillness) -> bool {
        match (self, is_managed) {
            (Leaf::Work, _) => true,
            (Leaf::Wait, _) | (Leaf::Native, None) => false,
            (_, Some(is_managed)) => is_managed,
            (Leaf::Other, None) => true,
            (Leaf::MayBlock, None) => stillness.repeats as f64 <= MIN_STILL_SHARE * stillness.samples as f64,
        }
    }
}

/// How many samples have one stack, and how many of them repeat the previous sample of their thread.
#[derive(Clone, Copy, Default)]
pub struct Stillness {
    pub samples: u64,
    pub repeats: u64,
}
