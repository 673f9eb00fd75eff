//! HTTP on loopback, and the ways in which it goes wrong.

pub mod faults;
pub mod git;
pub mod listener;
pub mod message;
pub mod tls;
