//! The rules on MPI and bigslice.
