//! The rules on garbage collection.
