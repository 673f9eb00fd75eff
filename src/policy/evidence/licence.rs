//! The `licences` section, which holds a component's licences against a list as SPDX expressions.

use schemars::JsonSchema;
use serde::Deserialize;
use spdx::identifiers::{EXCEPTIONS, LICENSES};
use spdx::{Expression, LicenseItem, LicenseReq, ParseMode};

use crate::base::text;
use crate::policy::syntax::Reason;
use crate::policy::{At, NamePattern};

/// Old ids and Cargo's old `MIT/Apache-2.0` are exact; a guess from `BSD` or `GPL` is not.
const MODE: ParseMode = ParseMode { allow_imprecise_license_names: false, ..ParseMode::LAX };

/// The licences that the components of an SBOM may have.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Licences {
    /// SPDX ids, such as `MIT`, `LicenseRef-Acme` or `Apache-2.0 WITH LLVM-exception`.
    pub allow: At<Vec<Term>>,
    /// Packages that a person has cleared, whatever licence they state.
    #[serde(default)]
    pub except: Vec<Cleared>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Cleared {
    /// `name` or `name@version`; `*` stands for any text.
    pub package: At<NamePattern>,
    pub reason: Reason,
}

/// One licence, the same under its old and its new id.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, with = "String")]
pub struct Term {
    shown: String,
    id: String,
    or_later: bool,
    exception: Option<String>,
}

impl Licences {
    /// A bill does not say whether a list means AND or OR, so every entry must be allowed. `None`
    /// when that cannot be told: nothing is stated, or something that is not an SPDX expression.
    pub fn allows(&self, stated: &[String]) -> Option<bool> {
        let allowed =
            |text: &String| Some(expression(text)?.evaluate(|term| self.lists(&term.into())));
        let each: Vec<bool> = stated.iter().map(allowed).collect::<Option<_>>()?;
        each.into_iter().reduce(|all, one| all && one)
    }

    /// `component` is `name@version`, or a name alone.
    pub fn clears(&self, component: &str) -> bool {
        let name = component.rsplit_once('@').map(|(name, _)| name).filter(|name| !name.is_empty());
        self.except.iter().any(|cleared| {
            cleared.package.matches(component)
                || name.is_some_and(|name| cleared.package.matches(name))
        })
    }

    pub fn listed(&self) -> String {
        self.allow.iter().map(|term| term.shown.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// "Or later" and an exception only add to what the plain licence permits.
    fn lists(&self, offered: &Term) -> bool {
        self.allow.iter().any(|allowed| {
            allowed.id == offered.id
                && (offered.or_later || !allowed.or_later)
                && (allowed.exception.is_none() || allowed.exception == offered.exception)
        })
    }
}

impl TryFrom<String> for Term {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        let Some(expression) = expression(&typed) else {
            let likely = text::closest(&typed, LICENSES.iter().map(|licence| licence.name));
            let likely = likely.unwrap_or("MIT");
            return Err(format!("expected an SPDX licence id such as `{likely}`, found `{typed}`"));
        };
        let mut terms = expression.requirements();
        match (terms.next(), terms.next()) {
            (Some(only), None) => Ok((&only.req).into()),
            _ => Err(format!("expected one licence in each entry, found `{typed}`")),
        }
    }
}

impl From<&LicenseReq> for Term {
    fn from(term: &LicenseReq) -> Self {
        let (name, plus) = match &term.license {
            LicenseItem::Spdx { id, or_later } => (id.name.to_lowercase(), *or_later),
            other => (other.to_string().to_lowercase(), false),
        };
        let later = name.strip_suffix("-or-later").or(name.strip_suffix('+'));
        Self {
            shown: term.to_string(),
            id: later.or(name.strip_suffix("-only")).unwrap_or(&name).to_owned(),
            or_later: plus || later.is_some(),
            exception: term.addition.as_ref().map(|addition| addition.to_string().to_lowercase()),
        }
    }
}

fn expression(written: &str) -> Option<Expression> {
    let is_separator = |c: char| c.is_whitespace() || "()+/".contains(c);
    let mut exact = String::with_capacity(written.len());
    for piece in written.trim().split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        exact.extend([in_listed_case(word), piece.strip_prefix(word)?]);
    }
    Expression::parse_mode(&exact, MODE).ok().filter(|_| exact != "NOASSERTION")
}

/// SPDX ids ignore letter case, but the parser does not.
fn in_listed_case(word: &str) -> &str {
    let licences = LICENSES.iter().map(|licence| licence.name);
    let exceptions = EXCEPTIONS.iter().map(|exception| exception.name);
    let mut listed = ["AND", "OR", "WITH"].into_iter().chain(licences).chain(exceptions);
    listed.find(|listed| listed.eq_ignore_ascii_case(word)).unwrap_or(word)
}
