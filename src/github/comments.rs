//! Comments and labels, over REST.

use std::collections::HashSet;

use reqwest::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::GitHub;
use crate::forge::{Comments, Number, Posted, ProjectId, Topic};
use crate::http::{Call, Result, found, segment};

/// GitHub refuses more than 65,536 characters. A character is at least one byte.
const LONGEST_COMMENT: usize = 65_000;
const LEFT_OUT: &str =
    "\n\nSome lines are left out here, since GitHub limits the size of a comment.\n\n";

const WRITES: &str = "write access to pull requests and issues";

/// A pull request is an issue too.
fn place(on: Topic) -> (ProjectId, Number) {
    match on {
        Topic::Request(id) => (id.project, id.number),
        Topic::Issue(id) => (id.project, id.number),
    }
}

/// Cuts whole lines from the middle. The verdict is at the start, and the line that accepts it and
/// the gate's hidden state are at the end.
pub fn within_limit(body: String) -> String {
    if body.len() <= LONGEST_COMMENT {
        return body;
    }
    let half = (LONGEST_COMMENT - LEFT_OUT.len()) / 2;
    let start = &body[..body.floor_char_boundary(half)];
    let end = &body[body.ceil_char_boundary(body.len() - half)..];
    let (start, end) =
        (start.rsplit_once('\n').unwrap_or_default().0, end.split_once('\n').unwrap_or_default().1);
    format!("{start}{LEFT_OUT}{end}")
}

impl Comments for GitHub {
    fn own_comments(&self, on: Topic, marker: &str) -> Result<Vec<Posted>> {
        Ok(Posted::among(self.read_timeline(on)?, marker, self.current_account()?.id))
    }

    fn creation(&self, on: Topic) -> Result<Call<'_>> {
        let (project, number) = place(on);
        Ok(self.post(project, format_args!("issues/{number}/comments"))?.needs(WRITES))
    }

    fn edit_and_deletion(&self, on: Topic, comment: u64) -> Result<(Call<'_>, Call<'_>)> {
        let call =
            |method| self.call(method, place(on).0, format_args!("issues/comments/{comment}"));
        Ok((call(Method::PATCH)?.needs(WRITES), call(Method::DELETE)?.needs(WRITES)))
    }
}

impl GitHub {
    /// The ids of those that no App posted in somebody's name. Only REST tells.
    pub(super) fn direct_comments(&self, on: Topic) -> Result<HashSet<u64>> {
        #[derive(Deserialize)]
        struct Listed {
            id: u64,
            performed_via_github_app: Option<IgnoredAny>,
        }
        let (project, number) = place(on);
        let all: Vec<Listed> =
            self.get(project, format_args!("issues/{number}/comments"))?.list()?;
        Ok(all.iter().filter(|it| it.performed_via_github_app.is_none()).map(|it| it.id).collect())
    }

    pub(super) fn change_label(&self, on: Topic, label: &str, wanted: bool) -> Result<()> {
        let (project, number) = place(on);
        let route = format!("issues/{number}/labels");
        if wanted {
            return self.post(project, route)?.needs(WRITES).json(json!({"labels": [label]})).run();
        }
        let call =
            self.call(Method::DELETE, project, format_args!("{route}/{}", segment(label)))?;
        found(call.needs(WRITES).run()).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_comment_keeps_both_ends_and_only_whole_lines() {
        let body = format!("<!-- a -->\n{}<!-- z -->", "- `@ädä`\n".repeat(20_000));
        let cut = within_limit(body);
        assert!(cut.len() <= LONGEST_COMMENT && cut.len() > LONGEST_COMMENT - 100);
        let odd = Vec::from_iter(cut.lines().filter(|line| !["- `@ädä`", ""].contains(line)));
        assert_eq!(odd, ["<!-- a -->", LEFT_OUT.trim(), "<!-- z -->"]);
    }
}
