//! `charter calibrate`

use std::path::Path;

use clap::ValueEnum;

use super::backtest::{History, warn_of_unread, with_progress};
use super::{Answer, output};
use crate::base::quantity::{Count, Share};
use crate::base::{Result, limits, text};
use crate::history::{Aim, Target};
use crate::policy::FILE_NAME;
use crate::{history, render};

/// Propose limits and risk weights from history, as a diff to the charter
///
/// It fits on the older changes, reports on the newer ones, and never edits the charter.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  charter calibrate --merge 50%")]
pub struct Args {
    /// The share of all changes that should merge unattended
    #[arg(long, value_name = "SHARE", default_value = "50%")]
    merge: Share,
    /// Aim instead at this share of the changes that went wrong being stopped
    #[arg(long, value_name = "SHARE", conflicts_with = "merge")]
    stop: Option<Share>,
    /// How many changes to learn from
    #[arg(long, value_name = "N", default_value = "1500")]
    last: Count,
    #[command(flatten)]
    history: History,
    /// How to print the proposal
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    /// The patch alone, for `git apply`
    Diff,
}

pub fn run(args: Args) -> Result<Answer> {
    let repo = args.history.repo.open()?;
    let charter = args.history.charter(&repo)?;
    let replay = args.history.replay(&repo, args.last, None)?;
    let changes = with_progress(&replay, |tick| replay.run(|facts| facts, tick))?;
    warn_of_unread(
        changes
            .iter()
            .filter_map(|change| Some((change.commit.short(), change.kept.as_ref().err()?))),
    );
    // `git apply` reads the paths of a patch from the top of the work tree.
    let on_disk = args.history.charter.as_ref().and_then(|path| path.canonicalize().ok());
    let file = on_disk
        .as_ref()
        .map_or(Path::new(FILE_NAME), |path| path.strip_prefix(repo.root()).unwrap_or(path));
    let (aim, share) = args.stop.map_or((Aim::Merge, args.merge), |share| (Aim::Stop, share));
    let result = history::calibrate(
        &changes,
        &replay.files()?,
        &charter,
        &file.to_string_lossy(),
        Target { aim, share: share.float() },
        &replay.overruns,
    )?;
    let saved = text::read_file(&repo.root().join(file), limits::YAML_FILE).unwrap_or_default();
    if !result.diff.is_empty() && text::decode(&saved).as_bytes() != saved {
        output::warn(&format!(
            "`git apply` may refuse the diff until {} is saved as UTF-8 with no byte order mark",
            file.display()
        ));
    }
    match args.format {
        Format::Text => output::print(&render::history::calibration(&result)),
        Format::Json => output::print_json(&result),
        Format::Diff => {
            result.kept.iter().for_each(|why| output::note(&format!("kept {why}")));
            output::print(&result.diff)
        }
    }?;
    Ok(Answer::Yes)
}
