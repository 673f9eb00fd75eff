//! `CHARTER.yml`, read and validated.

mod agents;
mod budgets;
mod caps;
mod charter;
mod delivery;
mod dependencies;
mod evidence;
mod extends;
mod floor;
mod flows;
mod merge;
mod mistyped;
mod nested;
mod paths;
mod pattern;
mod protected;
mod protected_list;
mod risk;
mod stages;
mod syntax;
mod top_level;
mod unused;
mod validate;
mod windows;

pub use agents::{Agent, Metering};
pub use budgets::{Budgets, Ceiling};
pub use caps::{Cap, Measure, OnFailure, Per};
pub use charter::Charter;
pub use delivery::{Canary, Guard};
pub use dependencies::{BumpSize, Dependencies, ZeroMinor};
pub use evidence::{Licences, Requirement};
pub use extends::{Parent, ParentFile};
pub use flows::{Chronicle, Flow, Repair};
pub use merge::Setting;
pub use nested::ignored_charters;
pub use paths::{Exemption, Lifted, Paths};
pub use pattern::{NamePattern, Pattern, Patterns};
pub use protected::{Protection, built_in_protection, is_charter, is_dependency_file};
pub use risk::Risk;
pub use stages::Stages;
pub use syntax::At;
pub use top_level::{Mode, Policy};
pub use windows::{Windows, Zone};

pub const FILE_NAME: &str = "CHARTER.yml";
