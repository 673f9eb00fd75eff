//! The seam: a host in memory, the gate's decisions on it, and what every host must do alike.

mod contract;
mod decisions;
mod memory;
