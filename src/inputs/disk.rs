//! Inputs that the command line names: files, folders and globs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::content::{Content, Sorted};
use super::doubt;
use super::file::{File, Wanted};
use super::intake::Intake;
use super::unpack::Sorter;
use crate::base::files::{self, Found};
use crate::base::{Context, Error, Result};
use crate::evidence;
use crate::spend::{Standing, UsageSource};

/// Files read side by side before what they hold is taken in, which bounds what waits in memory.
const FILES_AT_ONCE: usize = 256;

/// Below this many bytes in all, starting threads costs more than it saves.
const WORTH_THREADS: u64 = 512 * 1024;

#[derive(Debug, Clone, Copy, Default)]
pub struct Paths<'a> {
    pub reports: &'a [PathBuf],
    pub logs: &'a [PathBuf],
    /// The target's own reports.
    pub baseline: &'a [PathBuf],
    /// The repository's root, if there is one.
    pub root: Option<&'a Path>,
}

impl Paths<'_> {
    /// `meters` is false when spend is left to the gate.
    pub fn read(self, meters: bool) -> Intake {
        let mut intake = Intake::new(meters, !self.baseline.is_empty());
        let mut seen = HashSet::new();
        for path in self.logs {
            let (origin, mut has_log) = (UsageSource::named(path.display()), false);
            let found = files::expand(std::slice::from_ref(path));
            self.sort(found, Wanted::Logs, |real, mut sorted| {
                // The meter counts a call once however often it is given, but a report would add up.
                if real.is_some_and(|real| !seen.insert(real)) {
                    sorted.retain(|(_, content)| {
                        matches!(content, Content::Log(_) | Content::UnreadableLog(_))
                    });
                }
                has_log |= intake.take(sorted, &origin, Standing::Measured);
            });
            if !has_log {
                let remedy = "give a Duo checkpoint, or a log of Claude Code, Codex, Gemini CLI, \
                              OpenCode, Copilot CLI, Cursor or OpenTelemetry GenAI spans; \
                              `charter inspect` shows what is read";
                intake
                    .add_unknown_usage(&origin, Error::new("no usage log is there").remedy(remedy));
            }
        }

        let mut found = files::expand(self.reports);
        found.retain(|file| file.as_ref().map_or(true, |file| seen.insert(file.real.clone())));
        let origin = UsageSource::named("a log among the reports");
        self.sort(found, Wanted::Reports, |_, sorted| {
            intake.take(sorted, &origin, Standing::Reported);
        });

        self.sort(files::expand(self.baseline), Wanted::Reports, |real, mut sorted| {
            if real.is_some_and(|real| seen.contains(&real)) {
                sorted.iter_mut().for_each(refuse_as_both);
            }
            intake.take_baseline(sorted, true);
        });
        intake
    }

    /// Hands over each file's real path and content, in order.
    fn sort(
        self,
        found: Vec<Result<Found>>,
        wanted: Wanted,
        mut take: impl FnMut(Option<PathBuf>, Sorted),
    ) {
        let one = |found: &Result<Found>| match found {
            Ok(found) => (Some(found.real.clone()), self.sort_file(found, wanted)),
            Err(error) => {
                let file =
                    File::called(error.place.as_ref().map_or("", |place| &place.file), wanted);
                let content = doubt::unreadable(&file, error.clone());
                (None, vec![(file, content)])
            }
        };
        for files in found.chunks(FILES_AT_ONCE) {
            let sizes = files.iter().flatten().filter_map(|file| file.path.metadata().ok());
            let is_large =
                files.len() > 1 && sizes.map(|file| file.len()).sum::<u64>() > WORTH_THREADS;
            let sorted: Vec<_> = match is_large {
                true => files.par_iter().with_max_len(1).map(one).collect(),
                false => files.iter().map(one).collect(),
            };
            sorted.into_iter().for_each(|(real, sorted)| take(real, sorted));
        }
    }

    fn sort_file(self, found: &Found, wanted: Wanted) -> Sorted {
        let in_repository = self.root.and_then(|root| found.real.strip_prefix(root).ok());
        let file = File {
            source: found.path.to_string_lossy().into_owned(),
            path: in_repository.unwrap_or(&found.below).to_string_lossy().into_owned(),
            job: found.below.to_string_lossy().into_owned(),
            wanted,
            named: found.named,
        };
        let only = |content| vec![(file.clone(), content)];
        match found.path.metadata() {
            Err(_) => return only(doubt::of_broken_link(&file, "is not there")),
            Ok(kind) if !kind.is_file() && !found.named => {
                return only(Content::Ignored("it is a pipe or a device"));
            }
            Ok(kind) if !kind.is_file() && wanted == Wanted::Either => {
                let error = Error::new("this is not a plain file")
                    .remedy("save it to a file, and inspect that");
                return only(doubt::unreadable(&file, error));
            }
            Ok(kind) if kind.len() == 0 && !found.named && is_own_output(&found.real) => {
                return only(Content::Ignored(doubt::OWN_OUTPUT));
            }
            Ok(_) => {}
        }
        let mut input = match std::fs::File::open(&found.path).context("cannot open it") {
            Ok(input) => input,
            Err(error) => {
                return only(doubt::unreadable(&file, error.remedy("check its permissions")));
            }
        };
        let sorted = Sorter::new(!self.baseline.is_empty()).sort(file.clone(), &mut input);
        let is_nothing = sorted.iter().all(|(_, content)| matches!(content, Content::Ignored(_)));
        let error = match wanted {
            Wanted::Reports if found.named && is_nothing => evidence::not_a_report(),
            Wanted::Either if found.named && is_nothing => Error::new(
                "this is neither a report nor a usage log that charter reads",
            )
            .remedy(format_args!("give an agent's own log, or {}", evidence::USE_A_KNOWN_FORMAT)),
            _ => return sorted,
        };
        only(Content::UnreadableReport(error.in_file(&file.source)))
    }
}

/// Every file behind the paths, for `inspect`. One that is named must be a report or a log.
pub fn sort_paths(paths: &[PathBuf]) -> Sorted {
    let mut all = Vec::new();
    Paths::default().sort(files::expand(paths), Wanted::Either, |_, sorted| all.extend(sorted));
    all
}

/// A report would inherit every finding from itself.
fn refuse_as_both((file, content): &mut (File, Content)) {
    if let Content::Report(_) = content {
        let error = Error::new("it is given both as the change's report and as the target's");
        let error = error.remedy("keep the files for --baseline and for --report in folders apart");
        *content = Content::UnreadableReport(error.in_file(&file.source));
    }
}

fn is_own_output(real: &Path) -> bool {
    let leads_here = |output| Path::new(output).canonicalize().is_ok_and(|it| it == real);
    leads_here("/dev/stdout") || leads_here("/dev/stderr")
}
