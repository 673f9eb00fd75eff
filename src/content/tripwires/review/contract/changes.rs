//! What the comparison of two versions of a contract finds, in any format.

#[derive(Default)]
pub struct Changes {
    /// Each with its old line. One that is gained in another file has moved.
    pub lost: Vec<(u32, u64)>,
    pub gained: Vec<u64>,
    /// These are lines of the new version.
    pub demands: Vec<u32>,
    pub narrowed: Vec<u32>,
    pub altered: Vec<u32>,
    pub broken: Vec<u32>,
}
