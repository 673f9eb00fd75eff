//! The loop and the output of `--all`, for `gate` and `receipt` alike.

use serde::Serialize;

use crate::base::text::count;
use crate::base::{Error, Result};
use crate::cli::{Answer, output};
use crate::forge::Request;

/// Words for one result.
pub type Line<'a, T> = &'a dyn Fn(&T) -> Result<String>;

/// One entry of a sweep's result.
#[derive(Serialize)]
#[serde(untagged)]
enum Swept<T> {
    Done(T),
    Failed { url: Option<String>, error: Error },
}

/// Visits each request, whatever became of those before it. `line` is printed as each is done; with
/// none, all is printed as JSON at the end. Only an error fails a sweep.
pub fn sweep_over<T: Serialize>(
    (requests, unlisted): (Vec<Request>, Vec<Error>),
    noun: &str,
    line: Option<Line<T>>,
    mut visit: impl FnMut(&Request) -> Result<T>,
) -> Result<Answer> {
    unlisted.iter().for_each(output::error);
    let mut failed = unlisted.len() as u64;
    let mut results: Vec<_> =
        unlisted.into_iter().map(|error| Swept::Failed { url: None, error }).collect();
    for request in &requests {
        match (visit(request), line) {
            (Ok(done), Some(line)) => output::print(&line(&done)?)?,
            (Ok(done), None) => results.push(Swept::Done(done)),
            (Err(error), _) => {
                let problem = format!("{}: {error}", request.web_url);
                output::error(&Error { problem, place: None, ..error.clone() });
                results.push(Swept::Failed { url: Some(request.web_url.clone()), error });
                failed += 1;
            }
        }
    }
    match line {
        Some(_) => output::print(&format!("{}\n", count(requests.len() as u64, noun)))?,
        None => output::print_json(&results)?,
    }
    match failed {
        0 => Ok(Answer::Yes),
        _ => Err(Error::new(format_args!("the sweep met {}", count(failed, "error")))
            .remedy("each is shown above; the other requests were handled")),
    }
}
