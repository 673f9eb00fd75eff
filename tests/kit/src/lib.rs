//! Scratch repositories and stand-ins for GitLab and GitHub, for charter's tests, tour and benchmarks.
//!
//! Nothing here imports charter, so the two cannot share a mistake.
//!
//! ```ignore
//! let gitlab = GitLab::start();
//! let project = gitlab.project("acme/shop"); // `CHARTER` and a small app on `main`
//! // An agent's change that closes an issue, with a green pipeline that keeps JUnit and SAST
//! // reports, and a finished Duo session of 16 calls.
//! let request = project.change().open();
//! // Run charter here, with `gitlab.env()` and `gitlab.api_url()`.
//! assert_eq!(request.state(), "merged");
//!
//! // Each part varies in one line.
//! project.change().file("infra/main.tf", "# new\n").open();
//! project.change().ci(Ci::red()).session(Session::finished(90)).open();
//! project.commit("main", Commit::new("chore: tighten").file("CHARTER.yml", "version: 1\n"));
//! project.settings(|settings| settings.merge_method = MergeMethod::FastForward);
//!
//! // Faults and races.
//! gitlab.on("POST */notes").lose_answer();
//! gitlab.on("GET */jobs").times(2).fail(503);
//! gitlab.on("PUT */merge").before(move || request.retarget("stable"));
//!
//! // After the merge.
//! let pipeline = project.run("main", Ci::of([Job::new("build"), Job::new("deploy")]));
//! project.release("v1.0.0", &pipeline.sha());
//! pipeline.deploy("deploy", "production", "success");
//! ```
//!
//! | Folder | Job |
//! |---|---|
//! | `fixtures/` | descriptions of commits, pipelines, reports and sessions |
//! | `handles/` | what a test holds: they set the scene and look at the result |
//! | `world/` | GitLab's records and its rules for changing them |
//! | `api/` | REST, GraphQL and git over HTTP |
//! | `contract/` | checks REST requests and answers against GitLab's description of its API |
//! | `github/` | the stand-in GitHub, with its own handles, world, API and contract |
//! | `model/` | a scripted model, for the real agent programs |
//! | `net/` | the listener, TLS and scripted faults |

mod api;
mod contract;
mod fixtures;
pub mod github;
mod handles;
mod model;
mod net;
mod repo;
mod world;

pub use contract::{Description, Operation};
pub use fixtures::cast::*;
pub use fixtures::ci::{Ci, Job};
pub use fixtures::commit::Commit;
pub use fixtures::duo::{Checkpoint, Link, Session};
pub use fixtures::reports::{Junit, Scan};
pub use handles::change::Change;
pub use handles::gitlab::{GitLab, Options};
pub use handles::pipeline::{DuoSession, Pipeline};
pub use handles::project::Project;
pub use handles::request::{Issue, MergeRequest};
pub use model::{MAIN_TASK, Model, SUB_TASK, Served, Turn};
pub use net::faults::{Fault, Script, Wire};
pub use net::message::{Exchange, Request, Response};
pub use repo::{HUMAN_EMAIL, Repo, git_command};
pub use world::records::*;
pub use world::settings::*;
