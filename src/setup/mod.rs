//! Setting charter up: the files that `init` writes, and what `doctor` says about live settings.

mod charter_file;
mod ci_file;
pub mod doctor;
mod fit;
mod scaffold;
mod write;

pub use scaffold::{Choices, Image, Scaffold};
pub use write::Written;
