//! The rules on browsers and Node.
