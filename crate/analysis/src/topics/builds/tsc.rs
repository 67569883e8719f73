//! What makes the TypeScript compiler slow?

use crate::topic::Topic;

pub const TOPIC: Topic = Topic::new(&[], &[]);
