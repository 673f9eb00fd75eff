//! Lists, read to their last page.

use reqwest::header::{HeaderMap, LINK};
use serde::de::DeserializeOwned;
use url::Url;

use super::{Call, Failure, Result};
use crate::base::limits;

const PER_PAGE: usize = 100;

impl Call<'_> {
    pub fn list<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.find(|item| {
            all.push(item);
            None::<()>
        })?;
        Ok(all)
    }

    /// Reads only as many pages as it takes for `pick` to return something.
    pub fn find<T: DeserializeOwned, U>(
        self,
        mut pick: impl FnMut(T) -> Option<U>,
    ) -> Result<Option<U>> {
        let first = self.query("per_page", PER_PAGE);
        let mut call = first.clone();
        for page in 1..=limits::API_PAGES.max {
            let answer = call.repeat()?;
            let items: Vec<T> = call.parse(&answer.body)?;
            let is_full = items.len() == PER_PAGE;
            if let Some(picked) = items.into_iter().find_map(&mut pick) {
                return Ok(Some(picked));
            }
            let next =
                match (answer.headers.get("x-next-page"), next_link(&call.url, &answer.headers)) {
                    (Some(next), _) if !next.is_empty() => {
                        first.clone().query("page", String::from_utf8_lossy(next.as_bytes())).url
                    }
                    (_, Some(link)) => link,
                    // A proxy has dropped the headers, and only an unfilled page shows the end.
                    (None, None) if is_full && !answer.headers.contains_key(LINK) => {
                        first.clone().query("page", page + 1).url
                    }
                    _ => return Ok(None),
                };
            if next == call.url {
                return Err(call.error(Failure::Unusable, "a page names itself as the next one"));
            }
            call.url = next;
        }
        Err(call.error(Failure::Unusable, limits::API_PAGES.exceeded()))
    }
}

/// Takes only the query from the link. The token then cannot be led to another host, and paging
/// works where the host believes it has another name.
fn next_link(current: &Url, headers: &HeaderMap) -> Option<Url> {
    let values = headers.get_all(LINK).into_iter().filter_map(|value| value.to_str().ok());
    let (target, _) = values
        .flat_map(|value| value.split('<'))
        .filter_map(|link| link.split_once('>'))
        .find(|(_, parameters)| parameters.replace('"', "").contains("rel=next"))?;
    let mut next = current.clone();
    next.set_query(target.split_once('?').map(|(_, query)| query));
    Some(next)
}
