//! Issues and pull requests: their timelines, labels and reviews.

use super::World;
use super::records::*;
use super::settings::{Role, Settings};

impl World {
    pub fn add_topic(&mut self, project: u64, title: &str, author: &str) -> u64 {
        let (id, now) = (self.topics.next_id(), self.now());
        self.projects[project].topics.push(id);
        self.topics.rows.push(Topic {
            id,
            number: self.projects[project].topics.len() as u64,
            project,
            title: title.to_owned(),
            author: author.to_owned(),
            state: "open",
            created_at: now,
            updated_at: now,
            ..Topic::default()
        });
        id
    }

    /// Makes the topic a pull request.
    pub fn open_pull(&mut self, id: u64, pull: Pull) {
        let (head, closes, author) =
            (pull.head.clone(), pull.closes.clone(), self.topics[id].author.clone());
        self.topics[id].pull = Some(pull);
        self.set_head(id, &head);
        for issue in closes {
            self.add_event(issue, "CrossReferencedEvent", &author).source = id;
        }
    }

    pub fn find_topic(&self, project: u64, number: u64) -> Option<&Topic> {
        let id = self.projects[project].topics.get(number.checked_sub(1)? as usize)?;
        Some(&self.topics[*id])
    }

    /// Oldest first.
    pub fn pulls(&self, project: u64) -> impl Iterator<Item = (&Topic, &Pull)> {
        let topics = self.projects[project].topics.iter().map(|&id| &self.topics[id]);
        topics.filter_map(|topic| Some((topic, topic.pull.as_ref()?)))
    }

    pub fn pull(&self, id: u64) -> &Pull {
        self.topics[id].pull.as_ref().expect("it is a pull request")
    }

    pub fn pull_mut(&mut self, id: u64) -> &mut Pull {
        self.topics[id].pull.as_mut().expect("it is a pull request")
    }

    pub fn settings_of(&self, topic: u64) -> &Settings {
        &self.projects[self.topics[topic].project].settings
    }

    pub fn topic_url(&self, id: u64) -> String {
        let topic = &self.topics[id];
        let kind = if topic.pull.is_some() { "pull" } else { "issues" };
        format!("{}/{kind}/{}", self.web_url(topic.project), topic.number)
    }

    pub fn touch(&mut self, topic: u64) {
        self.topics[topic].updated_at = self.now();
    }

    pub fn add_event(&mut self, topic: u64, kind: &'static str, author: &str) -> &mut Event {
        let (id, created_at, author) =
            (self.serial(), self.now(), self.account(author).login.clone());
        let topic = &mut self.topics[topic];
        topic.updated_at = created_at;
        topic.timeline.push(Event { id, kind, author, created_at, ..Event::default() });
        topic.timeline.last_mut().expect("it was just added")
    }

    pub fn event_mut(&mut self, topic: u64, id: u64) -> &mut Event {
        self.topics[topic]
            .timeline
            .iter_mut()
            .find(|it| it.id == id)
            .expect("it is in the timeline")
    }

    pub fn add_comment(&mut self, topic: u64, author: &str, body: &str) -> u64 {
        let comment = self.add_event(topic, COMMENT, author);
        comment.body = body.to_owned();
        comment.id
    }

    /// Anyone who can write may edit anyone's comment, which keeps its author.
    pub fn edit_comment(&mut self, topic: u64, id: u64, editor: &str, body: &str) {
        self.touch(topic);
        let edited = Some((editor.to_owned(), self.topics[topic].updated_at));
        let comment = self.event_mut(topic, id);
        (comment.body, comment.edited) = (body.to_owned(), edited);
    }

    pub fn delete_comment(&mut self, topic: u64, id: u64) {
        self.topics[topic].timeline.retain(|event| event.id != id);
        self.touch(topic);
    }

    /// Says whether that changed anything.
    pub fn set_label(&mut self, topic: u64, user: &str, label: &str, on: bool) -> bool {
        let labels = &mut self.topics[topic].labels;
        if labels.iter().any(|own| own.eq_ignore_ascii_case(label)) == on {
            return false;
        }
        labels.retain(|own| !own.eq_ignore_ascii_case(label));
        labels.extend(on.then(|| label.to_owned()));
        self.add_event(topic, if on { "LabeledEvent" } else { "UnlabeledEvent" }, user);
        true
    }

    pub fn set_state(&mut self, id: u64, state: &'static str, user: &str) {
        let kind = match state {
            "open" => "ReopenedEvent",
            "merged" => "MergedEvent",
            _ => "ClosedEvent",
        };
        let at = self.add_event(id, kind, user).created_at;
        let topic = &mut self.topics[id];
        (topic.state, topic.closed_at) = (state, (state != "open").then_some(at));
        if let Some(pull) = &mut topic.pull {
            (pull.auto_merge, pull.queued) = (None, None);
        }
    }

    pub fn add_review(&mut self, id: u64, user: &str, state: &'static str) -> &mut Event {
        let head = self.pull(id).head.clone();
        let review = self.add_event(id, REVIEW, user);
        (review.state, review.commit) = (state, head);
        review
    }

    pub fn dismiss_review(&mut self, id: u64, review: u64, user: &str) {
        let before = std::mem::replace(&mut self.event_mut(id, review).state, "DISMISSED");
        self.add_event(id, "ReviewDismissedEvent", user).dismissed = Some((review, before));
    }

    /// Each reviewer's last word, if that is an approval or a request for changes.
    pub fn opinions(&self, id: u64) -> Vec<&Event> {
        let mut latest: Vec<&Event> = Vec::new();
        for review in self.topics[id].events(REVIEW).filter(|it| it.state != "COMMENTED") {
            latest.retain(|earlier| earlier.author != review.author);
            latest.extend((review.state != "DISMISSED").then_some(review));
        }
        latest
    }

    /// Only writers count, and only where a rule asks for a pull request.
    pub fn review_decision(&self, id: u64) -> Option<&'static str> {
        let rules = self.settings_of(id).rules_for(&self.pull(id).base);
        let needed = rules.filter(|it| it.pull_request).map(|it| it.approvals).max()?;
        let mut opinions = self.opinions(id);
        opinions.retain(|it| self.role(self.topics[id].project, &it.author) >= Role::Write);
        if opinions.iter().any(|it| it.state == "CHANGES_REQUESTED") {
            return Some("CHANGES_REQUESTED");
        }
        (needed > 0).then_some(if opinions.len() < needed { "REVIEW_REQUIRED" } else { "APPROVED" })
    }

    /// Only a pull request into the default branch closes issues.
    pub fn closed_by(&self, id: u64) -> &[u64] {
        let pull = self.pull(id);
        if pull.base == self.settings_of(id).default_branch { &pull.closes } else { &[] }
    }
}
