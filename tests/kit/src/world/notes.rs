//! Notes, the quick actions in them, and labels.

use chrono::TimeDelta;

use super::World;
use super::records::{LabelEvent, Note, QuickAction};
use super::settings::Role;

pub const NOTE_LIMIT: usize = 1_000_000;

const COMMANDS: &str = "approve assign assign_reviewer cc close confidential draft label lock merge \
    milestone ready rebase relabel reopen spend subscribe target_branch title unapprove unassign \
    unlabel unlock";

/// The elements that start an HTML block, which lasts until a blank line.
const BLOCK_TAGS: &str = "blockquote details div p pre summary table";

impl World {
    /// Runs the quick actions and stores the rest, unless nothing is left.
    pub fn add_note(&mut self, topic: u64, user: &str, body: &str) -> Option<u64> {
        let body = self.run_quick_actions(topic, user, body);
        self.notify(topic, "", &body);
        (!body.is_empty()).then(|| self.store_note(topic, user, &body).id)
    }

    /// An edit that leaves only quick actions deletes the note.
    pub fn edit_note(&mut self, topic: u64, note: u64, user: &str, body: &str) {
        let (body, now) = (self.run_quick_actions(topic, user, body), self.now());
        let notes = &mut self.topic_mut(topic).notes;
        let note = notes.iter_mut().find(|each| each.id == note).expect("the note exists");
        let old = note.body.clone();
        if old != body {
            (note.body, note.updated_at) = (body.clone(), now);
        }
        notes.retain(|note| !note.body.is_empty());
        self.notify(topic, &old, &body);
        self.touch_for_note(topic);
    }

    /// An edit notifies only those whom the note did not mention before.
    fn notify(&mut self, topic: u64, old: &str, new: &str) {
        let mentions = |body: &str| -> Vec<String> {
            let names = body.split_whitespace().filter_map(|word| word.strip_prefix('@'));
            names.map(str::to_owned).collect()
        };
        let fresh = mentions(new).into_iter().filter(|name| !mentions(old).contains(name));
        self.topic_mut(topic).notified.extend(fresh);
    }

    pub fn system_note(&mut self, topic: u64, user: &str, body: &str) -> &mut Note {
        let note = self.store_note(topic, user, body);
        note.system = true;
        note
    }

    fn store_note(&mut self, topic: u64, user: &str, body: &str) -> &mut Note {
        let (id, now) = (self.serial(), self.now());
        let author = self.user(user).username.clone();
        self.touch_for_note(topic);
        let notes = &mut self.topic_mut(topic).notes;
        let (body, system, hidden) = (body.to_owned(), false, false);
        notes.push(Note { id, author, body, system, hidden, created_at: now, updated_at: now });
        notes.last_mut().expect("it was just added")
    }

    fn touch_for_note(&mut self, topic: u64) {
        let recent = self.now() - self.topic(topic).updated_at < TimeDelta::minutes(1);
        if !(recent && self.server.throttle_touch) {
            self.touch(topic);
        }
    }

    /// Without the right to label, nothing happens and nothing is said.
    pub fn set_label(&mut self, id: u64, user: &str, label: &str, added: bool) {
        let needed = if self.issues.get(id).is_some() { Role::Reporter } else { Role::Developer };
        let topic = self.topic(id);
        let present = topic.labels.iter().any(|each| each == label);
        if self.role(topic.project, user) < needed || present == added {
            return;
        }
        let scope = |label: &str| label.rsplit_once("::").map(|(scope, _)| scope.to_owned());
        if added && !self.server.free_tier && scope(label).is_some() {
            for sibling in topic.labels.clone().iter().filter(|each| scope(each) == scope(label)) {
                self.set_label(id, user, sibling, false);
            }
        }
        let at = self.now();
        let topic = self.topic_mut(id);
        topic.labels.retain(|each| each != label);
        topic.labels.extend(added.then(|| label.to_owned()));
        topic.label_events.push(LabelEvent { label: label.into(), added, user: user.into(), at });
        topic.updated_at = at;
    }

    /// Closes or reopens.
    pub fn set_state(&mut self, id: u64, state: &'static str, user: &str) {
        if self.topic(id).state == "merged" {
            return;
        }
        if self.requests.get(id).is_some() {
            self.disarm(id, user);
        }
        let now = self.now();
        let topic = self.topic_mut(id);
        (topic.state, topic.updated_at) = (state, now);
        topic.closed_at = (state == "closed").then_some(now);
    }

    fn run_quick_actions(&mut self, topic: u64, user: &str, body: &str) -> String {
        let body = body.replace('\r', "");
        let (commands, rest) = extract_commands(&body);
        for line in commands {
            self.quick_actions.push(QuickAction { user: user.to_owned(), line: line.to_owned() });
            let (name, argument) = line.split_once(' ').unwrap_or((line, ""));
            let is_request = self.requests.get(topic).is_some();
            match &*name.to_lowercase() {
                "/close" => self.set_state(topic, "closed", user),
                "/reopen" => self.set_state(topic, "opened", user),
                "/title" => self.topic_mut(topic).title = argument.to_owned(),
                "/unlabel" if argument.is_empty() => {
                    for label in self.topic(topic).labels.clone() {
                        self.set_label(topic, user, &label, false);
                    }
                }
                name @ ("/label" | "/unlabel") => {
                    for label in argument.split('~').skip(1) {
                        self.set_label(
                            topic,
                            user,
                            label.trim().trim_matches('"'),
                            name == "/label",
                        );
                    }
                }
                name @ ("/approve" | "/unapprove") if is_request => {
                    self.set_approval(topic, user, name == "/approve");
                }
                name @ ("/draft" | "/ready") if is_request => {
                    self.requests[topic].draft = name == "/draft";
                }
                _ => {}
            }
        }
        rest.join("\n").trim_end().to_owned()
    }
}

/// Splits the lines into commands and the rest. A command starts a line of a top-level paragraph.
fn extract_commands(body: &str) -> (Vec<&str>, Vec<&str>) {
    enum Block {
        Paragraph,
        Fence(char, usize),
        Comment,
        /// A quotation or HTML.
        UntilBlankLine,
    }
    let listed =
        |list: &str, word: &str| list.split(' ').any(|each| each.eq_ignore_ascii_case(word));
    let mut block = Block::Paragraph;
    body.split('\n').partition(|line| {
        let text = line.trim_start_matches(' ');
        let indented = line.len() - text.len() > 3;
        let run = |mark: char| text.chars().take_while(|&each| each == mark).count();
        let tag = text.strip_prefix('<').and_then(|rest| {
            rest.trim_start_matches('/')
                .split(['>', ' '])
                .next()
                .filter(|tag| listed(BLOCK_TAGS, tag))
        });
        block = match block {
            Block::Fence(mark, length) if !indented && run(mark) >= length => {
                let closes = text.trim_start_matches(mark).trim().is_empty();
                if closes { Block::Paragraph } else { Block::Fence(mark, length) }
            }
            Block::Comment if line.contains("-->") => Block::Paragraph,
            Block::UntilBlankLine if text.trim().is_empty() => Block::Paragraph,
            Block::Paragraph if indented => Block::Paragraph,
            Block::Paragraph if run('~') >= 3 => Block::Fence('~', run('~')),
            Block::Paragraph if run('`') >= 3 && !text.trim_start_matches('`').contains('`') => {
                Block::Fence('`', run('`'))
            }
            Block::Paragraph if text.starts_with("<!--") && !text.contains("-->") => Block::Comment,
            Block::Paragraph if text.starts_with('>') || tag.is_some() => Block::UntilBlankLine,
            Block::Paragraph => {
                let name = line.strip_prefix('/').and_then(|rest| rest.split(' ').next());
                return name.is_some_and(|name| listed(COMMANDS, name));
            }
            _ => return false,
        };
        false
    })
}
