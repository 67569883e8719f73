//! What is known about sampled functions: whose code each one is, and which ones mean that a thread waits.

mod origins;
mod states;

use tracedrop_trace::SampledRuntime;

pub use origins::package;

/// Whose code a function is. The variants come in order of how easily the user can change the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Own,
    Dependency,
    /// The standard library, the runtime or the kernel.
    Standard,
    /// Code whose name was not recorded.
    Unnamed,
    /// A frame that the profiler made up, such as a thread's name.
    MadeUp,
}

/// What a thread does in a function, and in the library functions that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// All that the function calls is the kernel's code.
    Kernel,
    /// Collects garbage, or allocates.
    Collecting,
    /// Waits for a lock.
    Locked,
    /// Sleeps, or waits for an answer.
    Waiting,
    /// Waits for work, or for another thread's end.
    Idle,
    /// Waits for work in the function itself, but works in all that the function calls.
    Fetching,
    /// The processor or the engine has nothing to run.
    Halted,
}

/// A function's name, source file and module.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub name: &'a str,
    pub file: &'a str,
    pub module: &'a str,
}

/// How to read the functions of one profile.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub runtime: SampledRuntime,
    /// Whether some script of the program has a URL. Then a function without one is built in.
    has_urls: bool,
    /// Whether the program is in Python. Then the machine code in its stacks is not its own.
    has_python: bool,
}

impl Dialect {
    pub fn of<'a>(runtime: SampledRuntime, mut symbols: impl Iterator<Item = Symbol<'a>> + Clone) -> Dialect {
        let told = |Symbol { name, file, .. }: Symbol<'_>| match name {
            _ if starts_with_any(name, "java/ java. jdk/ jdk.") => Some(SampledRuntime::Jvm),
            _ if starts_with_any(name, "runtime.main runtime.goexit runtime.mallocgc") => Some(SampledRuntime::Go),
            _ if name.starts_with("System.") => Some(SampledRuntime::DotNet),
            _ if name == "(program)" || file.starts_with("node:") => Some(SampledRuntime::JavaScript),
            _ => None,
        };
        let runtime = match runtime {
            SampledRuntime::Unknown => symbols.clone().find_map(told).unwrap_or(runtime),
            known => known,
        };
        let has_python = symbols.clone().any(|it| it.source_file().ends_with(".py"));
        Dialect {
            runtime,
            has_python,
            has_urls: symbols.any(|it| !it.file.is_empty() && !it.file.starts_with("node:")),
        }
    }

    pub fn classify(self, symbol: Symbol<'_>) -> (Origin, State) {
        let origin = origins::of(self, symbol);
        (origin, if origin == Origin::Own { State::Running } else { states::of(symbol) })
    }
}

impl<'a> Symbol<'a> {
    /// The name without its place or its parameters.
    pub fn bare_name(self) -> &'a str {
        let name = self.name.rsplit_once(" (").filter(|_| self.name.ends_with(')')).map_or(self.name, |it| it.0);
        match name.rsplit_once('(') {
            Some((method, _)) if name.ends_with(')') && !method.is_empty() => method,
            _ => name,
        }
    }

    pub fn is_in_system_library(self) -> bool {
        starts_with_any(self.module, "/usr/lib /lib/ /lib32/ /lib64/")
    }

    /// Whether its module is a program, and neither a library, the kernel, nor a map of compiled code.
    pub fn is_in_executable(self) -> bool {
        self.module.starts_with('/')
            && ![".so", ".ko", ".map", "vmlinu", "//anon"].iter().any(|it| self.module.contains(it))
    }

    /// Whether it is the outermost function of a whole native stack.
    pub fn starts_thread(self) -> bool {
        is_any(self.name, "_start clone clone3 __clone __clone3 __GI___clone3")
    }

    /// Whether an address or a module stands in for the name.
    pub fn is_unnamed(self) -> bool {
        let name = self.bare_name();
        (name.starts_with('[') && name.ends_with(']')) || name.starts_with("0x")
    }

    /// Whether the name says nothing without that of a caller.
    pub fn is_anonymous(self) -> bool {
        let name = self.bare_name();
        name == "(anonymous)" || (name.ends_with('>') && !name.contains("::")) || name.contains("$$Lambda")
    }

    /// The recorded file, or the one in a name such as `load (report.py)`.
    pub fn source_file(self) -> &'a str {
        let in_name = self.name.strip_suffix(')').and_then(|it| it.rsplit_once(" (")).map_or("", |it| it.1);
        if self.file.is_empty() { in_name } else { self.file }
    }
}

/// The lists of this module are words in one text, which is smaller in the page than an array of texts.
fn starts_with_any(text: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|word| text.starts_with(word))
}

fn is_any(text: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|word| text == word)
}
