//! strace's logs, in the spellings that its options give.
