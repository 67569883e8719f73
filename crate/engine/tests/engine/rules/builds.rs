//! The rules on compilers and builds.
