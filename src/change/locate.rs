//! Finds the change to judge: its head, its target and where the two part.

use std::collections::HashMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::fetch::{FetchFrom, refspec};
use super::{Remote, Repo};
use crate::base::threads::locked;
use crate::base::{Error, Oid, Result};

const ORIGIN: &str = "refs/remotes/origin/";
const LOCAL: &str = "refs/heads/";
const USUAL_NAMES: [&str; 5] = ["main", "master", "trunk", "develop", "default"];

/// A change is the difference from `base` to `head`. Its charter is the one at `target`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub target_name: String,
    pub target: Oid,
    pub base: Oid,
    pub head: Oid,
}

impl Span {
    /// One move of a branch.
    pub fn landed(branch: &str, before: Oid, head: Oid) -> Self {
        Self { target_name: branch.to_owned(), target: before.clone(), base: before, head }
    }

    /// There is no change, because the head is the target's own tip.
    pub fn is_target_tip(&self) -> bool {
        self.head == self.target
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    pub tip: Oid,
}

/// What a CI job knows about the change. The default says nothing.
#[derive(Debug, Clone, Default)]
pub struct CiHints {
    /// The request's target branch, else the project's default branch.
    pub target_branch: Option<String>,
    pub target_commit: Option<String>,
    pub head: Option<String>,
    /// The target project and git's user name there, in a pipeline whose `origin` is a fork of it.
    pub upstream: Option<(Remote, &'static str)>,
}

/// Some of the clone's refs, found by their full names so that no tag can stand in for a branch.
#[derive(Default)]
struct Refs {
    tips: HashMap<String, Oid>,
    /// The branch that `origin/HEAD` points at, if it was asked for.
    default_branch: Option<String>,
}

impl Refs {
    fn tip(&self, prefix: &str, name: &str) -> Option<Oid> {
        self.tips.get(&format!("{prefix}{name}")).cloned()
    }
}

impl Repo {
    /// Each end comes from its flag, else from CI, else from the clone itself.
    pub fn locate(&self, target: Option<&str>, head: Option<&str>, ci: &CiHints) -> Result<Span> {
        self.objects.warm(&self.git)?;
        self.diffs.warm(&self.git)?;
        self.use_ci(ci);
        if let (None, Some(Ok(id))) = (head, ci.head.as_deref().map(str::parse::<Oid>))
            && self.is_shallow()
        {
            // A checkout of the temporary merge alone lacks it.
            self.prefetch([&id]);
        }
        let head = head.or(ci.head.as_deref()).unwrap_or("HEAD");
        let ci_branch = ci.target_branch.as_deref();
        let target = match target.or(ci_branch) {
            Some(name) if Some(name) == ci_branch => self.ci_target(name, ci),
            Some(name) => self.named_target(name, Some(head)),
            None => self.default_target(Some(head)),
        };
        // Last, so that the git which lists branches starts without a wait for the others.
        let (head, target) = (self.find_head(head)?, target?);
        self.span(&target.name, target.tip, head)
    }

    /// Fetches as a CI job must: from the target project, in a checkout that root may own.
    pub fn use_ci(&self, ci: &CiHints) {
        if let Some((remote, user)) = ci.upstream.clone() {
            *locked(&self.fetch_from) = FetchFrom::Server { remote, user };
        } else if ci.target_branch.is_some() {
            *locked(&self.fetch_from) = FetchFrom::Origin { in_ci: true };
        }
    }

    pub fn span(&self, target_name: &str, target: Oid, head: Oid) -> Result<Span> {
        let Some(base) = self.merge_base(&target, &head)? else {
            let problem = format!("{} and `{target_name}` have no history in common", head.short());
            return Err(
                Error::new(problem).remedy("check the target, or rebase the change onto it")
            );
        };
        Ok(Span { target_name: target_name.to_owned(), target, base, head })
    }

    /// The branch that `origin` names as its default, else the first with a usual name.
    pub fn default_branch(&self) -> Result<Branch> {
        self.default_target(None)
    }

    /// The address of `origin`, if there is one. It may hold a password.
    pub fn origin_url(&self) -> Option<String> {
        let url = self.git.run(&["config", "--get", "remote.origin.url"]).ok()?;
        Some(String::from_utf8_lossy(&url).trim().to_owned())
    }

    /// A branch by that name, else whatever commit git takes the name for.
    pub fn branch(&self, name: &str) -> Result<Branch> {
        self.named_target(name, None)
    }

    fn find_head(&self, rev: &str) -> Result<Oid> {
        self.resolve(rev)?.ok_or_else(|| match rev {
            "HEAD" => Error::new("the current branch has no commit yet")
                .remedy("commit the change first; charter judges commits, not the work tree"),
            _ => Error::new(format_args!("cannot find the commit `{rev}`"))
                .remedy("check the name given to --head, or fetch the commit"),
        })
    }

    fn ci_target(&self, name: &str, ci: &CiHints) -> Result<Branch> {
        let branch = |tip| Branch { name: name.to_owned(), tip };
        if let Some(tip) = self.resolve(ci.target_commit.as_deref().unwrap_or_default())? {
            return Ok(branch(tip));
        }
        if ci.upstream.is_some() {
            let remedy =
                "run the pipeline in the target project, or let the fork's job token read it";
            let [tip] = self.fetch([&format!("{LOCAL}{name}")]).map_err(|error| {
                let problem =
                    format!("this is a fork, and `{name}` is in another project: {error}");
                Error::new(problem).remedy(remedy)
            })?;
            return Ok(branch(tip));
        }
        let refs = self.refs(&[name])?;
        let tracked = refs.tip(ORIGIN, name);
        // A shallow job fetches only its own commit, so the branch is one that an older job left.
        if let Some(tip) = tracked.clone().filter(|_| !self.is_shallow()) {
            return Ok(branch(tip));
        }
        self.fetch_branch(name)
            .or_else(|error| tracked.or(refs.tip(LOCAL, name)).ok_or(error))
            .map(branch)
    }

    fn named_target(&self, name: &str, head: Option<&str>) -> Result<Branch> {
        let mut tip = None;
        if name != "HEAD" && name.parse::<Oid>().is_err() && !name.contains(['~', '^']) {
            let refs = self.refs(&[name])?;
            tip = refs.tip("refs/remotes/", name).or_else(|| self.freshest(&refs, name, head));
        }
        if tip.is_none() {
            tip = self.resolve(name)?;
        }
        let tip = match tip {
            Some(tip) => tip,
            None if !self.is_shallow() => return Err(no_target(name, "")),
            // Such as `HEAD~3`, behind the boundary.
            None if name.contains(['~', '^']) => return Err(no_target(name, SHALLOW)),
            None => self.fetch_branch(name.strip_prefix("origin/").unwrap_or(name))?,
        };
        Ok(Branch { name: name.to_owned(), tip })
    }

    fn default_target(&self, head: Option<&str>) -> Result<Branch> {
        let mut refs = self.refs(&[&["HEAD"], &USUAL_NAMES[..]].concat())?;
        let stated = refs.default_branch.take();
        if let Some(name) = stated.as_deref().filter(|name| !USUAL_NAMES.contains(name)) {
            refs = self.refs(&[name])?;
        }
        let found = stated.as_deref().into_iter().chain(USUAL_NAMES).find_map(|name| {
            Some(Branch { name: name.to_owned(), tip: self.freshest(&refs, name, head)? })
        });
        let fetched = || {
            let [tip] = self.is_shallow().then(|| self.fetch(["HEAD"]))?.ok()?;
            Some(Branch { name: "origin/HEAD".to_owned(), tip })
        };
        found.or_else(fetched).ok_or_else(|| {
            if self.git.ids(&["rev-list", "-1", "--all"]).is_ok_and(|any| any.is_empty()) {
                return Error::new("this repository has no commit").remedy("commit or fetch first");
            }
            let shallow = if self.is_shallow() { SHALLOW } else { "" };
            Error::new(format_args!("cannot tell which branch is the default{shallow}")).remedy(
                "fetch it and name it with --target; in CI, set `GIT_DEPTH: 0` on the job (GitLab) or `fetch-depth: 0` on the checkout (GitHub)",
            )
        })
    }

    /// The branch as `origin` has it, unless the local one is ahead and is not the head to judge.
    fn freshest(&self, refs: &Refs, name: &str, head: Option<&str>) -> Option<Oid> {
        // A head that cannot be found is reported by `locate`.
        let head = || self.resolve(head?).ok()?;
        match (refs.tip(ORIGIN, name), refs.tip(LOCAL, name)) {
            (Some(tracked), Some(local)) if tracked != local && Some(&local) != head().as_ref() => {
                let args = ["rev-list", "-1", tracked.as_str(), "--not", local.as_str(), "--"];
                let behind = self.git.ids(&args);
                Some(if behind.is_ok_and(|commits| commits.is_empty()) { local } else { tracked })
            }
            (tracked, local) => tracked.or(local),
        }
    }

    fn fetch_branch(&self, name: &str) -> Result<Oid> {
        let tracking = format!("{ORIGIN}{name}");
        let shallow = if self.is_shallow() { SHALLOW } else { "" };
        self.fetch_refs([refspec(&format!("{LOCAL}{name}"), &tracking)?])
            .map_err(|error| no_target(name, &format!("{shallow}: {error}")))?;
        self.resolve(&tracking)?.ok_or_else(|| no_target(name, shallow))
    }

    fn refs(&self, names: &[&str]) -> Result<Refs> {
        let patterns = names.iter().flat_map(|name| {
            [ORIGIN, LOCAL, "refs/remotes/"].map(|prefix| format!("{prefix}{name}"))
        });
        let format = "--format=%(refname) %(objectname) %(symref)";
        let listed =
            super::git::run(self.git.reader().args(["for-each-ref", format]).args(patterns))?;
        let mut refs = Refs::default();
        for line in listed.to_str_lossy().lines() {
            let [name, id, points_at] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            refs.tips.insert(name.to_owned(), id.parse()?);
            if name.strip_prefix(ORIGIN) == Some("HEAD") {
                refs.default_branch = points_at.strip_prefix(ORIGIN).map(str::to_owned);
            }
        }
        Ok(refs)
    }
}

const SHALLOW: &str = " in this shallow clone";

fn no_target(name: &str, detail: &str) -> Error {
    let error = Error::new(format_args!("cannot find the target `{name}`{detail}"));
    error.remedy(if detail.is_empty() {
        "check the name given to --target, or fetch the branch"
    } else {
        "fetch the branch with its history (`git fetch --unshallow`); in CI, set `GIT_DEPTH: 0` on the job (GitLab) or `fetch-depth: 0` on the checkout (GitHub)"
    })
}
