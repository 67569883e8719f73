//! The GC logs of OpenJ9, Android's ART and GraalVM.
