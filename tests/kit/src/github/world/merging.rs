//! When GitHub merges or refuses, and the merge itself.

use serde_json::{Map, Value};

use super::World;
use super::checks::app_id;
use super::records::{MergeAttempt, Merged};
use super::settings::{METHODS, Rules};
use crate::handles::Settle;
use crate::world::records::MergeOutcome;

/// The committer of whatever GitHub itself commits.
const WEB_FLOW: &str = "noreply@github.com";

impl Settle for World {
    /// Carries out the auto-merges whose time has come, whatever the head is by now.
    fn settle(&mut self) {
        let armed = self
            .topics
            .rows
            .iter()
            .filter_map(|it| Some((it.id, it.pull.as_ref()?.auto_merge.clone()?)));
        for (id, user) in armed.collect::<Vec<_>>() {
            if self.obstacle(id, None).is_some() {
                continue;
            }
            if self.has_queue(id) {
                let pull = self.pull_mut(id);
                pull.queued = pull.auto_merge.take();
            } else if let Some(method) = self.methods(id).first() {
                self.merge(id, &user, method);
            }
        }
    }
}

impl World {
    /// The commit that landed, or a status and a message.
    pub fn ask_to_merge(
        &mut self,
        id: u64,
        user: &str,
        params: &Map<String, Value>,
    ) -> Result<String, (u16, String)> {
        let text = |name| params.get(name).and_then(Value::as_str);
        let pin = text("sha").filter(|_| !self.server.ignore_pin);
        let method = text("merge_method").unwrap_or("merge");
        let refusal = self.refusal(id, user, pin, method);
        let (topic, pull) = (&self.topics[id], self.pull(id));
        let charter = self.git_of(id).read(&self.base_tip(id), "CHARTER.yml");
        self.merge_attempts.push(MergeAttempt {
            project: topic.project,
            number: topic.number,
            user: user.to_owned(),
            params: params.clone(),
            pin: pin.map(str::to_owned),
            head: pull.head.clone(),
            target_branch: pull.base.clone(),
            charter: charter.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
            outcome: refusal
                .as_ref()
                .map_or(MergeOutcome::Merged, |it| MergeOutcome::Refused(it.0)),
        });
        match refusal {
            Some(refusal) => Err(refusal),
            None => Ok(self.merge(id, user, method)),
        }
    }

    fn refusal(
        &mut self,
        id: u64,
        user: &str,
        pin: Option<&str>,
        method: &str,
    ) -> Option<(u16, String)> {
        if self.topics[id].state == "open" && pin.is_some_and(|pin| pin != self.source_tip(id)) {
            return Some((409, "Head branch was modified. Review and try the merge again.".into()));
        }
        let why = if self.pull(id).head != self.source_tip(id) {
            "Head branch is out of date. Review and try the merge again.".to_owned()
        } else if self.binding(id, Some(user)).any(|rules| rules.merge_queue) {
            "Repository rule violations found\n\nChanges must be made through the merge queue\n\n"
                .to_owned()
        } else if self.pull(id).stack.is_some() {
            "Merging stacked pull requests is not supported by this endpoint.".to_owned()
        } else if !self.methods(id).contains(&method) {
            format!("The method {method} is not allowed on this repository.")
        } else {
            self.obstacle(id, Some(user))?.1
        };
        Some((405, why))
    }

    /// The tip of the branch that the pull request comes from.
    pub fn source_tip(&self, id: u64) -> String {
        let pull = self.pull(id);
        let tip = self.git_of(id).branch(&pull.branch).filter(|_| pull.fork.is_none());
        tip.unwrap_or(&pull.head).clone()
    }

    fn binding<'a>(&'a self, id: u64, user: Option<&'a str>) -> impl Iterator<Item = &'a Rules> {
        let rules = self.settings_of(id).rules_for(&self.pull(id).base);
        rules.filter(move |rules| user.is_none_or(|user| !rules.bypass.contains(&user)))
    }

    pub fn has_queue(&self, id: u64) -> bool {
        self.binding(id, None).any(|rules| rules.merge_queue)
    }

    /// Those that both the repository and the rules allow.
    pub fn methods(&self, id: u64) -> Vec<&'static str> {
        let allowed = |method: &&str| {
            self.settings_of(id).merge_methods.contains(method)
                && self.binding(id, None).all(|rules| {
                    rules.merge_methods.as_ref().is_none_or(|own| own.contains(method))
                        && !(rules.linear_history && *method == "merge")
                })
        };
        METHODS.into_iter().filter(allowed).collect()
    }

    pub fn has_conflict(&mut self, id: u64) -> bool {
        let (base, head) = (self.base_tip(id), self.pull(id).head.clone());
        self.projects[self.topics[id].project].git.merge(&base, &head).is_none()
    }

    /// What holds the merge: its `mergeStateStatus`, and the message of a refusal.
    fn obstacle(&mut self, id: u64, user: Option<&str>) -> Option<(&'static str, String)> {
        let violation = |what: &str| format!("Repository rule violations found\n\n{what}\n\n");
        if self.topics[id].state != "open" || self.pull(id).mergeability_unknown {
            return Some(("UNKNOWN", "Pull Request is not mergeable".to_owned()));
        } else if self.has_conflict(id) {
            return Some(("DIRTY", "Pull Request has merge conflicts".to_owned()));
        }
        let pull = self.pull(id);
        if pull.draft {
            return Some(("BLOCKED", "Pull Request is still a draft".to_owned()));
        }
        for rules in self.binding(id, user) {
            if rules.restricted {
                return Some(("BLOCKED", violation("Cannot update this protected ref.")));
            }
            if rules.strict && !self.git_of(id).contains(&pull.head, &self.base_tip(id)) {
                return Some(("BEHIND", violation("The head is not up to date with the base.")));
            }
            let mut required = rules.required_checks.iter();
            if let Some((name, _)) = required.find(|(name, app)| !self.is_met(id, name, *app)) {
                return Some((
                    "BLOCKED",
                    violation(&format!("Required status check \"{name}\" is expected.")),
                ));
            }
            if rules.pull_request && self.review_decision(id).is_some_and(|it| it != "APPROVED") {
                return Some(("BLOCKED", violation("An approving review is required.")));
            }
        }
        pull.blocked_by.map(|why| ("BLOCKED", violation(why)))
    }

    /// A check run and a status of the same name must both pass. Anyone's status will do.
    fn is_met(&self, id: u64, name: &str, app: Option<u64>) -> bool {
        let (project, head) = (self.topics[id].project, &self.pull(id).head);
        let latest = [self.check_runs(project, head, true), self.latest_statuses(project, head)]
            .map(|all| {
                let from =
                    |by: &str| app.is_none_or(|app| app == app_id(by.trim_end_matches("[bot]")));
                all.into_iter().rfind(|it| it.name == name && from(&it.by))
            });
        latest.iter().any(Option::is_some) && latest.iter().flatten().all(|it| it.passes())
    }

    pub fn merge_state(&mut self, id: u64) -> &'static str {
        if let Some((state, _)) = self.obstacle(id, None) {
            return state;
        }
        let (project, head) = (self.topics[id].project, &self.pull(id).head);
        let all = [self.check_runs(project, head, true), self.latest_statuses(project, head)];
        if all.iter().flatten().all(|it| it.passes()) { "CLEAN" } else { "UNSTABLE" }
    }

    /// Merges whatever the checks say, and returns the commit that landed.
    pub fn merge(&mut self, id: u64, user: &str, method: &str) -> String {
        let (topic, pull, base) =
            (self.topics[id].clone(), self.pull(id).clone(), self.base_tip(id));
        let (merger, author) =
            (self.account(user).email.clone(), self.account(&topic.author).email.clone());
        let project = &mut self.projects[topic.project];
        let from = format!("{}/{}", project.owner(), pull.branch);
        let (git, title, number) = (&mut project.git, &topic.title, topic.number);
        let files = git.merge(&base, &pull.head).expect("the pull request has no conflict");
        let commits = match method {
            // GitHub makes new commits even where a fast-forward would do.
            "rebase" => git.rebase(&base, &pull.head, &merger),
            "squash" => vec![git.commit(
                files,
                vec![base],
                &format!("{title} (#{number})"),
                (&author, WEB_FLOW),
            )],
            _ => {
                let message = format!("Merge pull request #{number} from {from}\n\n{title}");
                vec![git.commit(
                    files,
                    vec![base, pull.head.clone()],
                    &message,
                    (&merger, WEB_FLOW),
                )]
            }
        };
        let landed = commits.last().expect("the pull request has a commit").clone();
        self.mark_merged(id, user, method, commits);
        self.move_branch(topic.project, &pull.base, &landed, user);
        let record = self.projects[topic.project].activity.last_mut().expect("the base moved");
        record.kind = if pull.queued.is_some() { "merge_queue_merge" } else { "pr_merge" };
        if self.settings_of(id).delete_branch_on_merge && pull.fork.is_none() {
            self.push(topic.project, &pull.branch, None, user);
            let above = self
                .pulls(topic.project)
                .filter(|(it, own)| it.state == "open" && own.base == pull.branch);
            for above in above.map(|(it, _)| it.id).collect::<Vec<_>>() {
                self.retarget(above, &pull.base, "AutomaticBaseChangeSucceededEvent", user);
            }
        }
        landed
    }

    pub fn mark_merged(&mut self, id: u64, user: &str, method: &str, commits: Vec<String>) {
        self.set_state(id, "merged", user);
        let at = self.topics[id].updated_at;
        self.pull_mut(id).merged =
            Some(Merged { user: user.to_owned(), at, method: method.to_owned(), commits });
        for issue in self.closed_by(id).to_vec() {
            self.set_state(issue, "closed", user);
        }
    }
}
