//! Scripted faults, and hooks that change the world in the middle of a run.

use std::sync::{Arc, Mutex, RwLock};

use super::listener::Reply;
use super::message::{Exchange, Request, Response};

/// What happens to a request in place of an ordinary answer.
pub enum Fault {
    /// This answer is sent, and the request has no effect.
    Answer(Response),
    /// The request takes effect, but this answer is sent, as by a proxy that gave up.
    AnswerAfterEffect(Response),
    /// The connection closes, and the request has no effect.
    Disconnect,
    /// The request takes effect, and the connection closes.
    LoseAnswer,
    /// No effect and no answer, until the client gives up.
    Hang,
    /// This runs while the request waits and others are served. Then the request takes effect.
    Before(Box<dyn FnOnce()>),
    /// The request takes effect, and this runs before the answer is sent.
    After(Box<dyn FnOnce()>),
}

impl Fault {
    /// A status with the body that it has in life: 429 is plain text, and 502 to 504 are HTML.
    pub fn status(status: u16, retry_after: Option<u32>) -> Self {
        let response = match status {
            429 => Response::new(status, "text/plain", "Retry later\n"),
            502..=504 => Response::new(status, "text/html", "<html><h1>Try again</h1></html>"),
            _ => Response::error(status, format!("{status} Error")),
        };
        Self::Answer(match retry_after {
            Some(seconds) => response.header("retry-after", seconds),
            None => response,
        })
    }
}

type Interceptor = Arc<Mutex<dyn FnMut(&Request) -> Option<Fault> + Send>>;

/// Stands between the listener and the API: applies the faults and keeps the log.
#[derive(Default)]
pub struct Wire {
    interceptors: Mutex<Vec<Interceptor>>,
    log: Mutex<Vec<Exchange>>,
    /// Each request holds this for reading while it is carried out.
    busy: RwLock<()>,
}

impl Wire {
    /// Scripts requests by method and path: `PUT */merge`, `*/notes*`, `POST */graphql`, `*`.
    pub fn on(&self, pattern: &str) -> Script<'_> {
        Script::new(self, pattern)
    }

    /// Sees each request before it takes effect, and may give it a fault.
    pub fn intercept(&self, interceptor: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        self.interceptors.lock().unwrap().push(Arc::new(Mutex::new(interceptor)));
    }

    pub fn heal(&self) {
        self.interceptors.lock().unwrap().clear();
    }

    pub fn requests(&self) -> Vec<Exchange> {
        self.log.lock().unwrap().clone()
    }

    /// Returns the log and empties it.
    pub fn take_requests(&self) -> Vec<Exchange> {
        std::mem::take(&mut self.log.lock().unwrap())
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.log.lock().unwrap().iter().filter(|each| each.request.matches(pattern)).count()
    }

    /// The requests that could change something, as `METHOD path`.
    pub fn writes(&self) -> Vec<String> {
        let requests = self.requests().into_iter().map(|each| each.request);
        let writes = requests.filter(Request::is_write);
        writes.map(|request| format!("{} {}", request.method, request.path)).collect()
    }

    /// Returns once the requests that have arrived have had their effect.
    pub fn wait_until_idle(&self) {
        drop(self.busy.write());
    }

    pub(crate) fn carry(&self, request: Request, answer: impl Fn(&Request) -> Response) -> Reply {
        let _busy = self.busy.read();
        // A copy, so that a hook can add scripts of its own.
        let interceptors = self.interceptors.lock().unwrap().clone();
        let reply = match interceptors.iter().find_map(|each| each.lock().unwrap()(&request)) {
            None => Reply::Send(answer(&request)),
            Some(Fault::Answer(response)) => Reply::Send(response),
            Some(Fault::Disconnect) => Reply::Close,
            Some(Fault::Hang) => Reply::Hang,
            Some(Fault::AnswerAfterEffect(response)) => {
                answer(&request);
                Reply::Send(response)
            }
            Some(Fault::LoseAnswer) => {
                answer(&request);
                Reply::Close
            }
            Some(Fault::Before(hook)) => {
                hook();
                Reply::Send(answer(&request))
            }
            Some(Fault::After(hook)) => {
                let response = answer(&request);
                hook();
                Reply::Send(response)
            }
        };
        let status = if let Reply::Send(response) = &reply { Some(response.status) } else { None };
        self.log.lock().unwrap().push(Exchange { request, status });
        reply
    }
}

/// Picks requests, by default the first that matches, and then says what happens to them.
#[must_use = "a script does nothing until it is given a fault or a hook"]
pub struct Script<'a> {
    wire: &'a Wire,
    pattern: String,
    text: String,
    first: usize,
    times: usize,
}

impl<'a> Script<'a> {
    pub(crate) fn new(wire: &'a Wire, pattern: &str) -> Self {
        Self { wire, pattern: pattern.to_owned(), text: String::new(), first: 1, times: 1 }
    }

    /// Only requests with `text` in the query or the body.
    pub fn containing(self, text: &str) -> Self {
        Self { text: text.to_owned(), ..self }
    }

    /// Starts at the `n`th match, counted from 1.
    pub fn nth(self, n: usize) -> Self {
        Self { first: n, ..self }
    }

    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    pub fn fail(self, status: u16) {
        self.fault(move || Some(Fault::status(status, None)));
    }

    /// Fails with a `Retry-After` header.
    pub fn fail_for(self, status: u16, seconds: u32) {
        self.fault(move || Some(Fault::status(status, Some(seconds))));
    }

    pub fn answer(self, response: Response) {
        self.fault(move || Some(Fault::Answer(response.clone())));
    }

    pub fn hang(self) {
        self.fault(|| Some(Fault::Hang));
    }

    pub fn disconnect(self) {
        self.fault(|| Some(Fault::Disconnect));
    }

    pub fn lose_answer(self) {
        self.fault(|| Some(Fault::LoseAnswer));
    }

    /// Runs `hook` before the request takes effect.
    pub fn before<T>(self, mut hook: impl FnMut() -> T + Send + 'static) {
        self.fault(move || {
            hook();
            None
        });
    }

    /// Runs `hook` once the answer is made, so that the client gets one that is already stale.
    pub fn after<T>(self, hook: impl FnMut() -> T + Send + 'static) {
        let hook = Arc::new(Mutex::new(hook));
        self.fault(move || {
            let hook = hook.clone();
            Some(Fault::After(Box::new(move || drop(hook.lock().unwrap()()))))
        });
    }

    pub fn fault(self, mut fault: impl FnMut() -> Option<Fault> + Send + 'static) {
        let Self { wire, pattern, text, first, times } = self;
        let mut seen = 0;
        wire.intercept(move |request| {
            let has_text = || {
                request.query.contains(&text)
                    || String::from_utf8_lossy(&request.body).contains(&text)
            };
            if !(request.matches(&pattern) && has_text()) {
                return None;
            }
            seen += 1;
            (seen >= first && seen - first < times).then(&mut fault).flatten()
        });
    }
}
