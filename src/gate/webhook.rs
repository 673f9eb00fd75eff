//! Posts news to a chat. Its address is a secret, and no failure here changes a decision.

use std::path::PathBuf;
use std::time::Duration;

use url::Url;

use crate::base::{Error, Result};
use crate::http::http_client;
use crate::render::news::News;

const TIMEOUT: Duration = Duration::from_secs(5);

pub struct Webhook {
    /// `None` posts nothing.
    pub address: Option<String>,
    pub ca_file: Option<PathBuf>,
    pub warn: fn(&str),
}

impl Webhook {
    /// It is sent once, since a chat cannot tell a second copy from new news.
    pub fn post(&self, news: &News) {
        if let Some(Err(why)) = self.address.as_ref().map(|address| self.send(address, news)) {
            (self.warn)(&format!("nothing was posted to CHARTER_WEBHOOK: {why}"));
        }
    }

    /// Neither a library's error nor the server's answer is shown: both may repeat the address.
    fn send(&self, address: &str, news: &News) -> Result<()> {
        let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::new("it is not an http or https address"))?;
        let client = http_client(url.scheme() == "https", self.ca_file.as_deref())?.build();
        match client.and_then(|it| it.post(url).timeout(TIMEOUT).json(&news.message()).send()) {
            Ok(answer) if answer.status().is_success() => Ok(()),
            Ok(answer) => Err(Error::new(format_args!("it answered {}", answer.status()))),
            Err(cause) if cause.is_timeout() => Err(Error::new("it took too long")),
            Err(_) => Err(Error::new("it cannot be reached, or its certificate is not trusted")),
        }
    }
}
