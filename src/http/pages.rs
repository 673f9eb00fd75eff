//! Lists, read to their last page.

use std::collections::HashMap;

use reqwest::header::{HeaderMap, LINK};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use url::Url;

use super::{Call, Failure, Result};
use crate::base::limits;

const PER_PAGE: usize = 100;

impl Call<'_> {
    pub fn items_in(self, field: &'static str) -> Self {
        Self { items_field: Some(field), ..self }
    }

    pub fn paged_by_cursor(self) -> Self {
        Self { has_cursor: true, ..self }
    }

    pub fn list<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.find(|item| {
            all.push(item);
            None::<()>
        })?;
        Ok(all)
    }

    /// One page, of at most 100.
    pub fn first<T: DeserializeOwned>(self, count: usize) -> Result<Vec<T>> {
        let call = self.query("per_page", count);
        call.items(&call.repeat()?.body)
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
            let items: Vec<T> = call.items(&answer.body)?;
            let is_full = items.len() == PER_PAGE && !call.has_cursor;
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

    fn items<T: DeserializeOwned>(&self, body: &[u8]) -> Result<Vec<T>> {
        let Some(field) = self.items_field else { return self.parse(body) };
        let fields: HashMap<String, Box<RawValue>> = self.parse(body)?;
        let missing = || self.error(Failure::Unusable, format_args!("it has no `{field}`"));
        self.parse(fields.get(field).ok_or_else(missing)?.get().as_bytes())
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
