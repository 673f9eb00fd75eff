//! Reports: reading each format, placing findings, and the rules that judge them.

mod corpus;
mod damage;
mod formats;
mod lockfiles;
mod placing;
mod samples;
