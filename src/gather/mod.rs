//! Collects the facts that the judge needs, from a repository and from GitLab.

mod artifacts;
mod change;
mod charters;
mod evidence;
mod guard;
mod head_pipeline;
mod landed;
mod origin;
mod pipelines;
mod run;
mod sessions;
mod target;
mod trail;
mod usage_links;
mod workspace;

pub use artifacts::{declared_reports, read_baseline, read_job};
pub use change::{change_facts, ci_files};
pub use charters::Charters;
pub use evidence::{Tested, place_reports};
pub use guard::Guard;
pub use head_pipeline::{CHECK_JOB, HeadPipeline, PipelineState, WAKE_JOB};
pub use landed::Landed;
pub use origin::{acceptances, add_origin, is_bot, voided_acceptances};
pub use pipelines::{RequestPipeline, request_pipelines};
pub use run::{RunSources, RunTraces, add_run};
pub use sessions::Sessions;
pub use target::TargetCharter;
pub use trail::{Deliveries, DeliveryOutline, plan_notes};
pub use workspace::Workspace;
