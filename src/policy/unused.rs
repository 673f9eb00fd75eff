//! Finds the entries of a valid charter that have no effect, so that `validate` can warn of them.

use super::{At, Pattern, Policy, built_in_protection};
use crate::base::text::listed;
use crate::base::{Error, RepoPath};

/// File extensions. The two spaces stand for none.
const MAY_STEER_CI: &str = "yml yaml  sh bash ps1 bat cmd py js mjs cjs ts rb php pl go";

impl Policy {
    /// Each pattern that matches none of the repository's `files`, in line order.
    pub fn unused_patterns(&self, files: &[RepoPath]) -> Vec<Error> {
        let exact =
            self.exact_patterns().filter(|(it, _)| !files.iter().any(|file| it.matches(file)));
        let any_case = (self.any_case_patterns())
            .filter(|(it, _)| !files.iter().any(|file| it.matches_any_case(file)));
        let mut unused: Vec<_> = exact.chain(any_case).collect();
        unused.sort_by_key(|(_, line)| *line);
        let unused = unused.into_iter().map(|(pattern, line)| {
            Error::new(format_args!("`{pattern}` matches no file"))
                .at_line(line)
                .remedy("correct it, or remove it if the files are gone")
        });
        unused.chain(self.needless_lifts(files)).collect()
    }

    /// The path patterns in which letter case counts, each with its line.
    pub(super) fn exact_patterns(&self) -> impl Iterator<Item = (&Pattern, u64)> {
        let paths = &self.paths;
        let mut exact: Vec<&At<Pattern>> = paths.allow.iter().flat_map(|allow| &allow.0).collect();
        exact.extend(&paths.uncounted.0);
        exact.extend(paths.unprotect.iter().map(|lifted| &lifted.path));
        exact.extend(self.exempt.iter().flat_map(|exemption| &exemption.paths.0));
        exact.extend(self.areas.listed().iter().flat_map(|area| &area.paths.0));
        for agent in &self.agents {
            exact.extend(agent.paths.iter().flat_map(|paths| &paths.0).chain(&agent.unprotect.0));
        }
        exact.into_iter().map(|pattern| (&pattern.value, pattern.line))
    }

    /// All other path patterns.
    pub(super) fn any_case_patterns(&self) -> impl Iterator<Item = (&Pattern, u64)> {
        let conditions =
            self.evidence.require.iter().flatten().flat_map(|required| &required.when_changed);
        (self.paths.protect.0.iter().chain(conditions.flat_map(|paths| &paths.0)))
            .map(|pattern| (&pattern.value, pattern.line))
            .chain(self.risk.sensitive.iter().map(|(pattern, points)| (pattern, points.line)))
    }

    fn needless_lifts(&self, files: &[RepoPath]) -> impl Iterator<Item = Error> {
        // Only the CI file or a change shows whether a file is an include, a flow or a script.
        let may_be_protected = |file: &RepoPath| {
            built_in_protection(file).is_some() || listed(MAY_STEER_CI, &file.extension())
        };
        self.paths.unprotect.iter().filter_map(move |lifted| {
            let mut matched = files.iter().filter(|file| lifted.path.matches(file)).peekable();
            (matched.peek().is_some() && !matched.any(may_be_protected)).then(|| {
                Error::new(format_args!(
                    "`{}` matches nothing that is protected by default",
                    *lifted.path
                ))
                .at_line(lifted.path.line)
                .remedy("remove this entry")
            })
        })
    }
}
