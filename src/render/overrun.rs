//! A session that is over its budget, for a comment and for the job's log.

use serde::Serialize;

use super::markdown;
use crate::base::{Result, Username};
use crate::forge::{Session, Stop};
use crate::judge::Breach;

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
    pub fn new(session: &Session, breaches: Vec<Breach>) -> Self {
        Self { session: session.clone(), breaches, owners: Vec::new(), stop: None }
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
        let done = self.done().unwrap_or_else(|| "The gate is stopping it".into());
        let template = ("overrun.md", include_str!("../../templates/overrun.md.j2"));
        markdown::render(&[template], &View { label, url, breaches, owners, done })
    }

    pub fn line(&self) -> String {
        let Session { label, web_url, .. } = &self.session;
        let over: Vec<&str> = self.breaches.iter().map(|it| it.message.as_str()).collect();
        let done = self.done().unwrap_or_else(|| "An enforcing gate would stop it".into());
        format!("{}: so far {}. {done}.", web_url.as_ref().unwrap_or(label), over.join("; "))
    }

    fn done(&self) -> Option<String> {
        self.stop.as_ref().map(|stop| match stop {
            Stop::Stopped => "The gate has stopped it".into(),
            Stop::PipelineCancelled => "The gate has cancelled its pipeline".into(),
            Stop::Refused(why) => {
                let next = why.remedy.as_ref().map(|it| format!(". Next: {it}"));
                format!("The gate could not stop it: {why}{}", next.unwrap_or_default())
            }
        })
    }
}
