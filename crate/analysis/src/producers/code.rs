//! What the name of a span says about the code that ran, in programs that no other topic knows.

/// What a thread does while a span is innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Work,
    /// It sleeps, or waits for something outside the trace. The wait is part of its task.
    Blocked,
    /// It waits for other threads or for its next task.
    Idle,
    /// It waits for a lock.
    Lock,
}

/// Whose code a span stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    User,
    /// A part of the user's function around it, such as a list comprehension.
    Inline,
    Library,
    /// One turn of a library's event loop.
    EventLoop,
}

/// Whether `name` holds one of the `words`, which are in lower case with spaces between them. `db_query`, `dbQuery`
/// and `DB.query` all hold `db`. What follows ` (` is a place in a file, and does not count.
#[inline(never)]
pub fn has_word(name: &str, words: &str) -> bool {
    let name = name.split(" (").next().unwrap_or(name);
    words_of(name).any(|own| own.len() > 1 && is_among(own, words))
}

/// The words of a name. A capital after a small letter starts a word, and each byte that is no letter stands alone.
pub fn words_of(name: &str) -> impl Iterator<Item = &[u8]> {
    name.as_bytes().chunk_by(|a, b| {
        a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    })
}

/// Whether `word` is one of `words`, which have spaces between them. Letter case is ignored.
pub fn is_among(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// What a span that someone named by hand seems to do.
pub fn activity_by_words(name: &str) -> Activity {
    let has = |words| has_word(name, words);
    // A join of tables is work.
    let joins_threads = name.eq_ignore_ascii_case("join") || has("join") && has("thread threads worker workers all");
    // The barriers of a collector or a processor are work.
    let meets_threads = has("barrier") && !has("read write load store memory gc");
    if has("lock mutex rwlock semaphore") && !has("held hold holding file") {
        Activity::Lock
    } else if has("sleep backoff") {
        Activity::Blocked
    } else if has("wait waiting await idle park") || meets_threads || joins_threads {
        Activity::Idle
    } else {
        Activity::Work
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_whole_words_say_what_a_span_does() {
        let names =
            ["Mutex::lock", "readBlock", "lock held", "retrySleep", "join_workers", "hash_join", "f (wait.py:1)"];
        use Activity::{Blocked, Idle, Lock, Work};
        assert_eq!(names.map(activity_by_words), [Lock, Work, Work, Blocked, Idle, Work, Work]);
        assert_eq!(["pthread_barrier", "gc_write_barrier", "LoadBarrier"].map(activity_by_words), [Idle, Work, Work]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_word_is_found_after_a_separator_but_not_inside_another(before in "[a-cü]{0,5}[a-c]", mark in "[_.:/ 7é]") {
            let [apart, camel, joined] = [format!("{before}{mark}lock"), before.clone() + "Lock", before + "lock"];
            prop_assert!(has_word(&apart, "db lock") && has_word(&camel, "lock") && !has_word(&joined, "lock"));
        }
    }
}
