//! After the merge: what may be deployed, its version and release, and whether it is healthy.

pub mod canary;
pub mod deployed;
pub mod guard;
pub mod landing;
pub mod release;
pub mod version;
