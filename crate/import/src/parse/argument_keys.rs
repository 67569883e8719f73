//! Notes which argument keys a file has, from a sample of its events that does not depend on how it is read.

use tracedrop_trace::{FileOffset, Fragment, LabelId};

/// The sample is the first event of each label, and those whose offset is a multiple of this.
const INTERVAL: u64 = 1021;
const MAX_LABELS: usize = 10_000;
const MAX_KEYS: usize = 200;
const MAX_KEY_BYTES: usize = 200;

#[derive(Clone, Default)]
pub struct KeySampler {
    has_met: Vec<bool>,
}

impl KeySampler {
    /// Whether the event is in the sample, even if it is not its label's first.
    #[inline]
    pub fn is_due(file_offset: FileOffset) -> bool {
        file_offset.offset().is_multiple_of(INTERVAL)
    }

    /// Whether an event that has arguments is in the sample.
    #[inline]
    pub fn takes(&mut self, label: LabelId, file_offset: FileOffset) -> bool {
        self.has_met.resize(self.has_met.len().max(label.index() + 1).min(MAX_LABELS), false);
        self.has_met.get_mut(label.index()).is_some_and(|has_met| !std::mem::replace(has_met, true))
            || KeySampler::is_due(file_offset)
    }

    pub fn note(key: String, fragment: &mut Fragment) {
        let keys = &mut fragment.source.argument_keys;
        if keys.len() < MAX_KEYS && key.len() <= MAX_KEY_BYTES {
            keys.insert(key);
        }
    }
}
