//! What people should hear of, as a message that Slack and Mattermost both take.

use serde::Serialize;

use crate::base::term;
use crate::base::text::printable;
use crate::forge::Request;

const LONGEST_TEXT: usize = 500;

term! {
    NewsKind { Escalation, CapWarning, Suspension }
}

#[derive(Debug, Clone)]
pub struct News {
    pub kind: NewsKind,
    /// The request or session, by name.
    pub subject: String,
    pub url: Option<String>,
    /// A sentence, which may hold anybody's words.
    pub what: String,
}

#[derive(Serialize)]
pub struct Message {
    text: String,
    /// For programs. Chats ignore it.
    event: NewsKind,
}

impl News {
    pub fn of(kind: NewsKind, project: &str, request: &Request, what: &str) -> Self {
        let subject = format!("{project}{} {}", request.id.reference(), request.title);
        Self { kind, subject, url: Some(request.web_url.clone()), what: what.to_owned() }
    }

    pub fn message(&self) -> Message {
        let heading = match self.kind {
            NewsKind::Escalation => "needs a person for",
            NewsKind::CapWarning => "has nearly used up a cap, with",
            NewsKind::Suspension => "has suspended an agent, and holds",
        };
        let url = self.url.as_deref().and_then(|url| url::Url::parse(url).ok());
        let url = url.filter(|url| url.scheme().starts_with("http")).map(String::from);
        let (subject, what) = (code(&self.subject), code(&self.what));
        let text = format!("charter {heading} {subject}\n{what}\n{}", url.unwrap_or_default());
        Message { text, event: self.kind }
    }
}

/// Mattermost makes nothing of a code span. Slack reads `<!channel>` even there, and may read
/// `@channel`, so look-alikes take the place of those signs.
fn code(text: &str) -> String {
    let inert = |c: char| match c {
        '`' => '\'',
        '<' => '‹',
        '>' => '›',
        '&' => '＆',
        '@' => '＠',
        c => c,
    };
    format!("`{}`", String::from_iter(printable(text).chars().take(LONGEST_TEXT).map(inert)))
}
