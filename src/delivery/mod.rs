//! After the merge: the next version and the canary.
