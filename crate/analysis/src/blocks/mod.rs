//! Parts of sections that several topics share.

mod completion_chart;
pub mod counter_chart;
pub mod flame_graph;
pub mod grouping_controls;
pub mod instants;
pub mod links;
pub mod losses;
pub mod path;
mod ranked_bars;
mod ranking;
pub mod samples;
pub mod span_table;

pub use completion_chart::{chart_and_table, milestone_columns};
pub use instants::counts_by_name;
pub use links::{DETAIL, GROUP, SLOWEST, SPAN, TABLE_ID, to_detail};
pub use ranked_bars::ranked_bars;
pub use ranking::{COMPARISON, FAILURES, LATENCIES, Matching, Ranked, Ranking, TopicComparison};
