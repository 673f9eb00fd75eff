//! After the merge: what may be deployed, its version and release, and whether it is healthy.

pub mod canary;
pub mod guard;
pub mod release;
pub mod text;
pub mod version;
