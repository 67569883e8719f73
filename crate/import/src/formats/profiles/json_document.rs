//! What the profiles that are one JSON object share: how they are fed, and ended early.

use tracedrop_trace::{Fragment, ProblemKind};

use crate::ImportError;
use crate::format::{Importer, Input};
use crate::parse::json::walk::{End, Visitor, Walker};

const TRUNCATED: ProblemKind =
    ProblemKind::truncated("The profile is cut short. What comes before the cut was read; the rest is missing.");
const DAMAGED: ProblemKind = ProblemKind::damaged(
    "The profile stops being valid JSON. What comes before that place was read; the rest is missing.",
);
pub const UNKNOWN_FRAMES: ProblemKind = ProblemKind::distorted(
    "unknown_frames",
    "samples with broken stacks",
    "Samples refer to frames that the profile does not define. They keep their weight, but not their whole stack.",
);
pub const SKIPPED: ProblemKind =
    ProblemKind::skipped("Samples were skipped because they lack a usable time or weight.");

/// A profile that is being read.
pub trait Document: Visitor {
    /// Adds what has been read to the fragment, even if the document has not ended.
    fn finish(self: Box<Self>, fragment: &mut Fragment);
}

pub fn importer(format: &'static str, input: &Input<'_>, document: Box<dyn Document>) -> Box<dyn Importer> {
    let mut walker = Walker::default();
    walker.offset = input.offset;
    Box::new(Feeder { walker, document, fragment: Fragment::new(input.source, format) })
}

struct Feeder {
    walker: Walker,
    document: Box<dyn Document>,
    fragment: Fragment,
}

impl Importer for Feeder {
    fn push(&mut self, chunk: &[u8]) -> Result<(), ImportError> {
        self.walker.push(chunk, &mut *self.document, &mut self.fragment.names);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Vec<Fragment>, ImportError> {
        let Feeder { mut walker, mut document, mut fragment } = *self;
        let (problem, without_samples) = match walker.finish(&mut *document, &mut fragment.names) {
            End::Whole => (None, "is a profile without any samples; record for longer, while the program is at work"),
            End::Cut => {
                (Some(&TRUNCATED), "is a profile that is cut short too early to be read; copy or record it again")
            }
            End::Damaged => (Some(&DAMAGED), "is a profile that is too damaged to be read; copy or record it again"),
            End::PastLimit(what) => return Err(ImportError::PastLimit { what, offset: walker.offset }),
        };
        if let Some(problem) = problem {
            fragment.problems.record(problem, fragment.file_offset(walker.offset));
        }
        document.finish(&mut fragment);
        if fragment.samples.is_empty() {
            let is_whole = problem.is_none() && fragment.problems.count(SKIPPED.id) == 0;
            return Err(if is_whole {
                ImportError::NoSamples(without_samples)
            } else {
                ImportError::Damaged(without_samples.to_owned())
            });
        }
        Ok(vec![fragment])
    }
}
