//! Cases, ops, the reference and the judging of results.
