//! Which files of a drop are read, left out or reported.
