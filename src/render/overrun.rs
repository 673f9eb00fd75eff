//! A session that is over its budget, for a comment and for the job's log.

use serde::Serialize;

use super::markdown;
use super::news::{News, NewsKind};
use super::reason::with_remedy;
use crate::base::{Result, Username};
use crate::forge::{Session, Stop};
use crate::judge::Breach;
use crate::policy::Charter;

#[derive(Debug)]
pub struct Overrun {
    pub session: Session,
    pub breaches: Vec<Breach>,
    /// Those who are called in.
    pub owners: Vec<Username>,
    /// `None` until the host has been asked.
    pub stop: Option<Stop>,
}

impl Overrun {
    pub fn new(session: &Session, breaches: Vec<Breach>, charter: &Charter) -> Self {
        let concerned =
            charter.layers().filter(|it| breaches.iter().any(|b| b.of_floor == it.is_floor));
        let owners = concerned.flat_map(|it| &it.owners).map(|it| it.value.clone()).collect();
        Self { session: session.clone(), breaches, owners, stop: None }
    }

    pub fn comment(&self) -> Result<String> {
        #[derive(Serialize)]
        struct View<'a> {
            label: &'a str,
            url: &'a Option<String>,
            breaches: &'a [Breach],
            owners: &'a [Username],
            done: String,
        }
        let Self { session: Session { label, web_url: url, .. }, breaches, owners, .. } = self;
        let done = self.done().unwrap_or_else(|| "The gate stops it now".into());
        let template = ("overrun.md", include_str!("../../templates/overrun.md.j2"));
        markdown::render(&[template], &View { label, url, breaches, owners, done })
    }

    pub fn line(&self) -> String {
        let Session { label, web_url, .. } = &self.session;
        let over: Vec<&str> = self.breaches.iter().map(|it| it.message.as_str()).collect();
        let done = self.done().unwrap_or_else(|| "An enforcing gate would stop it".into());
        format!("{}: so far {}. {done}.", web_url.as_ref().unwrap_or(label), over.join("; "))
    }

    pub fn news(&self) -> News {
        let Session { label, web_url, .. } = self.session.clone();
        News { kind: NewsKind::Escalation, subject: label, url: web_url, what: self.line() }
    }

    fn done(&self) -> Option<String> {
        self.stop.as_ref().map(|stop| match stop {
            Stop::Stopped => "The gate has stopped it".into(),
            Stop::PipelineCancelled => "The gate has cancelled its pipeline".into(),
            Stop::Refused(why) => format!("The gate could not stop it: {}", with_remedy(why)),
        })
    }
}
