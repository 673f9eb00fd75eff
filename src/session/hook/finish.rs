//! When the agent would finish: sends it back while its work is outside the charter.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::answer::{Answer, listed};
use super::input::Input;
use super::install;
use crate::base::{Context, RepoPath, Result};
use crate::judge::{Budget, Verdict};
use crate::policy::Mode;
use crate::session::Setting;

/// Each time buys more model calls, and only Claude Code has a limit of its own.
const MOST_TIMES: usize = 3;

pub fn answer(input: &Input<'_>, setting: &Setting) -> Result<Answer> {
    let checkout = input.checkout(setting)?;
    if checkout.limits.charter.mode == Mode::Observe {
        return Ok(Answer::Nothing);
    }
    let Verdict { mut breaches, budgets, .. } =
        checkout.judge_work(input.usage(&checkout.limits.charter))?;
    // Hooks that are installed and not merged yet are a person's change. The agent must not be
    // told to take them out.
    breaches.retain(|breach| {
        let is_settings = |path: &RepoPath| install::is_new_in(&checkout, path);
        !breach.rule.is_about_spend() && !breach.path.as_ref().is_some_and(is_settings)
    });

    let times = SentBack::in_session(checkout.repo.root(), &input.session_id);
    let is_spent = |budget: &&Budget| {
        budget.is_spend()
            && budget.used.zip(budget.limit).is_some_and(|(used, limit)| used >= limit)
    };
    if let Some(budget) = budgets.iter().find(is_spent) {
        let name = &budget.name;
        return Ok(Answer::Tell(format!(
            "charter: the budget `{name}` is spent. `charter check --working-tree` shows what is \
             left for a person."
        )));
    }
    if breaches.is_empty() {
        times.forget();
        return Ok(Answer::Nothing);
    }
    let breaches = listed(&breaches);
    Ok(match times.add_one()? {
        true => Answer::SendBack(format!(
            "The work is outside the project's charter, so it would not merge by itself:\n\
             {breaches}\nUndo or shrink what the task can do without; git can restore a file that \
             you may not edit. Leave what you did not change yourself and what the task needs, and \
             say that a person must review it."
        )),
        false => Answer::Tell(format!("charter: this work needs a person:\n{breaches}")),
    })
}

/// How often a session was sent back since its work last passed. It is kept as one empty file for
/// each time, in the system's temporary folder.
struct SentBack(Vec<PathBuf>);

impl SentBack {
    fn in_session(root: &Path, session: &str) -> Self {
        let key = hex::encode(&Sha256::digest(format!("{}\n{session}", root.display()))[..16]);
        let file = |time| std::env::temp_dir().join(format!("charter-sent-back-{key}-{time}"));
        Self((1..=MOST_TIMES).map(file).collect())
    }

    /// False once there have been enough.
    fn add_one(&self) -> Result<bool> {
        for file in &self.0 {
            match File::create_new(file) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => {
                    let attempt = format!("cannot write {}", file.display());
                    let remedy = "set TMPDIR to a folder that can be written";
                    return created.map(|_| true).context(attempt).map_err(|it| it.remedy(remedy));
                }
            }
        }
        Ok(false)
    }

    fn forget(&self) {
        for file in &self.0 {
            // One that stays means only that the agent is sent back less often.
            let _ = fs::remove_file(file);
        }
    }
}
