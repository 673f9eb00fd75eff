//! A stand-in GitHub, written from GitHub's documentation and descriptions of its API.
//!
//! ```ignore
//! let github = GitHub::start();
//! let project = github.project("acme/shop"); // a ruleset on `main` requires the check `test`
//! // An agent's pull request that closes an issue. Its green run keeps JUnit and SAST reports
//! // and the agent's log.
//! let request = project.change().open();
//! // Run charter here, with `github.env()`.
//! assert_eq!(request.state(), "merged");
//! ```
//!
//! | Folder | Job |
//! |---|---|
//! | `handles/` | what a test holds |
//! | `world/` | GitHub's records and its rules for changing them |
//! | `api/` | REST, git, artifact storage and the rate limits |
//! | `graphql/` | an executor, and the fields of each type |
//! | `contract/` | checks requests, queries and answers against GitHub's descriptions |

mod api;
mod cast;
mod contract;
mod graphql;
mod handles;
mod world;

pub use api::limits::secondary_limit;
pub use cast::*;
pub use handles::change::Change;
pub use handles::github::GitHub;
pub use handles::project::Project;
pub use handles::request::{Issue, PullRequest};
pub use handles::run::Run;
pub use world::records::*;
pub use world::settings::*;

pub use crate::{Ci, Commit, Fault, Job, Junit, MergeOutcome, Response, Scan};
