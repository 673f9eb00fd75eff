//! Answers, and keeping them so that asking for one again costs nothing while it is unchanged.

use std::collections::HashMap;
use std::sync::Mutex;

use reqwest::header::{ETAG, HeaderMap};
use url::Url;

use crate::base::threads::locked;

/// Past this all are forgotten, which only costs calls.
const MOST_BYTES: usize = 32 << 20;

#[derive(Debug, Clone)]
pub struct Answer {
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

#[derive(Debug, Default)]
pub(super) struct KnownAnswers(Mutex<(HashMap<Url, Answer>, usize)>);

impl KnownAnswers {
    pub fn get(&self, url: &Url) -> Option<Answer> {
        locked(&self.0).0.get(url).cloned()
    }

    pub fn keep(&self, url: &Url, answer: &Answer) {
        let (answers, bytes) = &mut *locked(&self.0);
        if *bytes > MOST_BYTES {
            (*answers, *bytes) = Default::default();
        }
        if answer.headers.contains_key(ETAG) {
            *bytes += answer.body.len();
            answers.insert(url.clone(), answer.clone());
        }
    }
}
