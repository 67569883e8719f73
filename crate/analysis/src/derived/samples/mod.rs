//! What the sections and rules on sampled profiles share.

mod duration;
mod selection;
mod tree;

pub use selection::{Activity, MeasureSpec, Picked, Selection, Sums, weight_in_range};
pub use tree::{SampleNode, SampleTree, SampledFunction};
