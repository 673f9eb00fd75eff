//! The rules, one file each. Each finds its shapes in one version of one file.

mod appended_code;
mod disguised_file;
mod download_and_run;
mod dynamic_code;
mod encoded_blob;
mod hidden_text;
mod install_hook;
mod process_spawn;
pub mod secret;
mod shape;
mod suppression;
mod test_weakened;

pub use self::shape::Shape;
use super::source::SourceFile;
use crate::base::Rule;

type Finder = fn(&SourceFile<'_>) -> Vec<Shape>;

pub const ALL: &[(Rule, Finder)] = &[
    (Rule::DynamicCode, dynamic_code::find),
    (Rule::EncodedBlob, encoded_blob::find),
    (Rule::DownloadAndRun, download_and_run::find),
    (Rule::InstallHook, install_hook::find),
    (Rule::ProcessSpawn, process_spawn::find),
    (Rule::AppendedCode, appended_code::find),
    (Rule::DisguisedFile, disguised_file::find),
    (Rule::HiddenText, hidden_text::find),
    (Rule::Secret, secret::find),
    (Rule::Suppression, suppression::find),
    (Rule::TestWeakened, test_weakened::find),
];
