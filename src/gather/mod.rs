//! Collects the facts that the judge needs, from a repository and from GitLab.

mod acceptances;
mod artifacts;
mod change;
mod charters;
mod evidence;
mod guard;
mod head_pipeline;
mod landed;
mod origin;
mod pipeline_state;
mod pipelines;
mod pushers;
mod run;
mod sessions;
mod target;
mod trail;
mod usage_links;
mod workspace;

pub use acceptances::{acceptances, last_retarget, retarget_mark, voided_acceptances};
pub use artifacts::{declared_reports, read_baseline, read_job};
pub use change::{change_facts, ci_files};
pub use charters::Charters;
pub use evidence::{Tested, place_reports};
pub use guard::Guard;
pub use head_pipeline::{CHECK_JOB, HeadPipeline, WAKE_JOB};
pub use landed::Landed;
pub use origin::{add_origin, is_bot};
pub use pipeline_state::PipelineState;
pub use pipelines::{RequestPipeline, listed_pipelines, request_pipelines};
pub use pushers::{pushes_around, roots, source_pushes};
pub use run::{RunSources, RunTraces, add_run};
pub use sessions::{Sessions, linked_sessions};
pub use target::TargetCharter;
pub use trail::{Deliveries, DeliveryOutline, plan_notes};
pub use workspace::Workspace;
