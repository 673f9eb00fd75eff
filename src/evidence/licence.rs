//! Holds a component's licences against a list of allowed ones, as SPDX expressions.

use spdx::identifiers::{EXCEPTIONS, LICENSES};
use spdx::{Expression, LicenseItem, LicenseReq, ParseMode};

use crate::base::{Error, Result, text};

/// Old ids and Cargo's old `MIT/Apache-2.0` are exact; a guess from `BSD` or `GPL` is not.
const MODE: ParseMode = ParseMode { allow_imprecise_license_names: false, ..ParseMode::LAX };

/// Far longer than a real expression. Bills also put a licence's whole text in its name.
pub(super) const LONGEST_EXPRESSION: usize = 2000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Allowed(Vec<Term>);

/// Worst last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Allowed,
    /// No licence is stated, or it is not an SPDX expression.
    Unknown,
    Refused,
}

/// One licence, the same under its old and its new id.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Term {
    id: String,
    or_later: bool,
    exception: Option<String>,
}

impl Allowed {
    /// Each entry is one id, such as `MIT`, `LicenseRef-Acme` or `Apache-2.0 WITH LLVM-exception`.
    pub fn parse(ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        ids.into_iter().map(|id| Term::parse(id.as_ref())).collect::<Result<_>>().map(Self)
    }

    /// A bill does not say whether a list means AND or OR, so every entry must be allowed.
    pub fn judge(&self, licences: &[String]) -> Standing {
        let standing = |licence: &String| match expression(licence) {
            None => Standing::Unknown,
            Some(terms) if terms.evaluate(|term| self.allows(&term.into())) => Standing::Allowed,
            Some(_) => Standing::Refused,
        };
        licences.iter().map(standing).max().unwrap_or(Standing::Unknown)
    }

    /// "Or later" and an exception only add to what the plain licence permits.
    fn allows(&self, offered: &Term) -> bool {
        self.0.iter().any(|allowed| {
            allowed.id == offered.id
                && (offered.or_later || !allowed.or_later)
                && (allowed.exception.is_none() || allowed.exception == offered.exception)
        })
    }
}

impl Term {
    fn parse(typed: &str) -> Result<Self> {
        let Some(expression) = expression(typed) else {
            let remedy = match text::closest(typed, LICENSES.iter().map(|licence| licence.name)) {
                Some(likely) => format!("did you mean `{likely}`?"),
                None => "use an id from https://spdx.org/licenses/, or LicenseRef-NAME".to_owned(),
            };
            return Err(
                Error::new(format_args!("`{typed}` is not an SPDX licence id")).remedy(remedy)
            );
        };
        let mut terms = expression.requirements();
        match (terms.next(), terms.next()) {
            (Some(only), None) => Ok((&only.req).into()),
            _ => Err(Error::new(format_args!("`{typed}` names more than one licence"))
                .remedy("give each licence its own entry in the list")),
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
            id: later.or(name.strip_suffix("-only")).unwrap_or(&name).to_owned(),
            or_later: plus || later.is_some(),
            exception: term.addition.as_ref().map(|addition| addition.to_string().to_lowercase()),
        }
    }
}

fn expression(written: &str) -> Option<Expression> {
    if written.len() > LONGEST_EXPRESSION {
        return None;
    }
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
