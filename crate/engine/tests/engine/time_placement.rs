//! Where files and stray events are placed in time.
