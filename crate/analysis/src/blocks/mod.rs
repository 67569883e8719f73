//! Parts of sections that several topics share.

pub mod ranking;
