//! The outputs of the tools that tracedrop replaces, in their exact layouts.

mod slicetrace;

pub use slicetrace::slicetrace;
