//! The GC logs of JDK 8, for every collector.
