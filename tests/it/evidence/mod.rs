//! Reports: reading each format, placing findings, and the rules that judge them.

mod baseline;
mod corpus;
mod damage;
mod formats;
mod lockfiles;
mod outputs;
mod placing;
mod rules;
pub mod samples;
