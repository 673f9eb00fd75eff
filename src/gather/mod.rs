//! Collects the facts that the judge needs, from a repository and from its host.

mod acceptances;
mod artifacts;
mod change;
mod charters;
mod evidence;
mod origin;
mod owners;
mod parents;
mod record;
mod request;
mod run;
mod target;
mod target_branch;
mod usage_links;
mod workspace;

pub use acceptances::{acceptance, acceptance_hash, acceptances, voided_acceptances};
pub use artifacts::{read_baseline, read_jobs};
pub use change::{change_facts, ci_files};
pub use charters::Charters;
pub use evidence::{Tested, place_reports};
pub use origin::{add_origin, is_by_people};
pub use owners::{add_code_owners, add_memberships, code_owners, member_marker, memberships};
pub use parents::{
    ChangedCharter, OtherProjects, add_parent_problems, default_charter, load_at, read_parent,
};
pub use record::record_input;
pub use request::RequestFacts;
pub use run::run_under;
pub use target::TargetCharter;
pub use target_branch::{TargetBranch, lists_branch};
pub use workspace::Workspace;
