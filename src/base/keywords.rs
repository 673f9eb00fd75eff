//! Names that both a charter and the readers of outside things use.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Defines an enum of keywords. They are read in any letter case, and written in lower case.
macro_rules! term {
    ($(#[$meta:meta])* $name:ident { $($body:tt)* }) => {
        $crate::base::term! { "snake_case", $(#[$meta])* $name { $($body)* } }
    };
    ($case:literal, $(#[$meta:meta])* $name:ident { $($body:tt)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, schemars::JsonSchema, strum::Display, strum::EnumIter)]
        #[derive(strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
        #[serde(rename_all = $case)]
        #[strum(serialize_all = $case, ascii_case_insensitive)]
        pub enum $name { $($body)* }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let word = <String as serde::Deserialize>::deserialize(from)?;
                let known = <Self as strum::VariantNames>::VARIANTS;
                word.parse().map_err(|_| serde::de::Error::unknown_variant(&word, known))
            }
        }
    };
}
pub(crate) use term;

term! {
    /// A kind of report that a charter can require.
    EvidenceKind { Junit, Sast, Secrets, Dependencies, Container, Sbom, Coverage }
}

impl EvidenceKind {
    pub fn is_scan(self) -> bool {
        matches!(self, Self::Sast | Self::Secrets | Self::Dependencies | Self::Container)
    }
}

term! {
    /// A finding's severity, lightest first. One that the scanner did not rate is not harmless.
    Severity { Info, Low, Unknown, Medium, High, Critical }
}

term! {
    /// The nine stages of a receipt, in order.
    Stage { Plan, Create, Verify, Secure, Package, Release, Configure, Monitor, Govern }
}

term! {
    /// What a flow may be granted. The last two are charter's own: GitLab includes them in
    /// `read_write_gitlab`, but charter wants them granted by name.
    Privilege {
        ReadOnlyFiles,
        ReadWriteFiles,
        ReadOnlyGitlab,
        ReadWriteGitlab,
        RunCommands,
        UseGit,
        RunMcpTools,
        StartFlows,
        UpdateMergeRequests,
        DismissVulnerabilities,
    }
}

/// A GitLab account's name. GitLab ignores its letter case, and people type it with an `@`.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "String")]
pub struct Username(String);

const APP_SUFFIX: &str = "[bot]";

impl Username {
    /// Whether a host could have an account of this name.
    pub fn is_well_formed(&self) -> bool {
        let name = self.0.strip_suffix(APP_SUFFIX).unwrap_or(&self.0);
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    }

    /// A GitHub App's, such as `renovate[bot]`.
    pub fn is_of_app(&self) -> bool {
        self.0.ends_with(APP_SUFFIX)
    }

    /// The same for an owner, which may also be a group such as `acme/web-team`.
    pub fn is_account_or_group(&self) -> bool {
        let is_name = |part: &str| Self(part.to_owned()).is_well_formed();
        !self.is_of_app()
            && self.0.split('/').all(|part| is_name(part) && !matches!(part, "." | ".."))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Username {
    fn from(typed: &str) -> Self {
        Self(typed.trim().trim_start_matches('@').to_ascii_lowercase())
    }
}

impl From<String> for Username {
    fn from(typed: String) -> Self {
        typed.as_str().into()
    }
}

impl fmt::Display for Username {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
