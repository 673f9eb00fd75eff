//! An owner's word that a change may go on despite its breaches.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use super::Breach;
use crate::base::{Error, Family, Result, Rule, Username};

/// An unedited note that is nothing but `charter accept <digest> <reason>`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acceptance {
    pub by: Username,
    pub digest: Digest,
    pub reason: String,
    pub note_id: u64,
    /// It was given for a target that the request has since been moved away from.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_old_target: bool,
}

/// An owner's acceptance that no longer fits, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lapse {
    pub by: Username,
    pub cause: String,
}

/// Names a change and its breaches, in hex: the change, then the breaches that follow from the
/// diff, from the reports and from spend. With the parts apart, a lapse can name its cause, and a
/// job that sees no spend or no reports can compare the rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

/// What the command that judges can see, besides the change.
#[derive(Debug, Clone, Copy)]
pub(super) struct Known {
    pub reports: bool,
    pub spend: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Change,
    Diff,
    Reports,
    Spend,
}

impl Part {
    const ALL: [Self; 4] = [Self::Change, Self::Diff, Self::Reports, Self::Spend];

    /// The change's part is long enough that its author cannot make two changes that share it.
    fn digits(self) -> std::ops::Range<usize> {
        match self {
            Self::Change => 0..40,
            Self::Diff => 40..48,
            Self::Reports => 48..56,
            Self::Spend => 56..64,
        }
    }

    /// The floor goes with spend, as only the gate sees either.
    fn of(&Breach { rule, of_floor, .. }: &Breach) -> Self {
        match rule {
            _ if of_floor || rule.is_about_spend() => Self::Spend,
            Rule::BudgetRisk => Self::Reports,
            _ if rule.family() == Family::Evidence => Self::Reports,
            _ => Self::Diff,
        }
    }

    /// `guard` sees no reports and cannot always tell who pushed what, so it compares the change.
    /// A job that leaves spend to the gate sees other reports than the gate does: one file of each
    /// name, and nothing of a scanner that failed. So it leaves those to the gate too.
    fn can_be_told_from(self, known: Known) -> bool {
        match self {
            Self::Change => true,
            Self::Diff => known.reports,
            Self::Reports => known.reports && known.spend,
            Self::Spend => known.spend,
        }
    }

    fn cause(self, has_floor: bool) -> &'static str {
        match self {
            Self::Change => "the change is no longer the one that was accepted",
            Self::Diff => {
                "the breaches of paths, size or tripwires are no longer those that were accepted"
            }
            Self::Reports => {
                "the reports or the risk score give other breaches than those that were accepted"
            }
            Self::Spend if has_floor => {
                "spend or the floor gives other breaches than those that were accepted"
            }
            Self::Spend => "spend gives other breaches than those that were accepted",
        }
    }
}

impl Digest {
    pub(super) fn of(change_digest: &str, breaches: &[Breach]) -> Self {
        let digits = |part: Part| {
            let mut items: Vec<String> = match part {
                Part::Change => vec![change_digest.to_owned()],
                _ => breaches
                    .iter()
                    .filter(|breach| Part::of(breach) == part)
                    .map(|it| if it.of_floor { "floor" } else { "" }.to_owned() + &identity(it))
                    .collect(),
            };
            items.sort();
            let mut hex = hex::encode(Sha256::digest(items.concat()));
            hex.truncate(part.digits().len());
            hex
        };
        Self(Part::ALL.into_iter().map(digits).collect())
    }

    fn first_difference(&self, other: &Self, known: Known) -> Option<Part> {
        Part::ALL.into_iter().find(|part| {
            part.can_be_told_from(known) && self.0.get(part.digits()) != other.0.get(part.digits())
        })
    }
}

/// Leaves out what a rebase or a retried job moves: line numbers, and carbon, which grows with
/// every second of CI.
fn identity(breach: &Breach) -> String {
    let value = breach.value.as_deref().filter(|_| breach.rule != Rule::BudgetCarbon);
    let path = breach.path.as_ref().map(|path| path.as_str());
    let fields = [Some(breach.rule.into()), path, value, breach.limit.as_deref()];
    // A breach without a cause keeps the digest that owners accepted under release 0.1.0.
    let fields = fields.into_iter().map(Option::unwrap_or_default).chain(breach.cause.as_deref());
    fields.map(|field| format!("{}:{field}", field.len())).collect()
}

impl Acceptance {
    /// Reads a note's body. Whether its author counts is decided later.
    pub fn parse(body: &str, by: Username, note_id: u64) -> Option<Self> {
        // Indentation makes a code block, which is a quotation.
        let line = body.trim_start_matches(['\r', '\n']).trim_end();
        if line.contains(['\n', '\r']) || line.starts_with("    ") || line.starts_with('\t') {
            return None;
        }
        let mut words = line.split_whitespace();
        let commanded = words.next()?.eq_ignore_ascii_case("charter")
            && words.next()?.eq_ignore_ascii_case("accept");
        let digest = words.next()?.parse().ok()?;
        let reason = words.collect::<Vec<_>>().join(" ");
        (commanded && !reason.is_empty() && reason != Self::REASON_PLACEHOLDER).then_some(Self {
            by,
            digest,
            reason,
            note_id,
            for_old_target: false,
        })
    }

    /// Why it does not fit the change and breaches that have this digest.
    pub(super) fn difference(
        &self,
        digest: &Digest,
        known: Known,
        has_floor: bool,
    ) -> Option<&'static str> {
        let moved =
            "the target branch was changed, so post the line again if it holds for this one";
        let in_digest = self.digest.first_difference(digest, known);
        in_digest.map(|part| part.cause(has_floor)).or(self.for_old_target.then_some(moved))
    }

    const REASON_PLACEHOLDER: &str = "<reason>";

    /// The line that an owner pastes.
    pub fn line(digest: &Digest) -> String {
        format!("charter accept {digest} {}", Self::REASON_PLACEHOLDER)
    }
}

impl FromStr for Digest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() == Part::Spend.digits().end
            && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            Ok(Self(text.to_ascii_lowercase()))
        } else {
            Err(Error::new("a digest is 64 hex digits"))
        }
    }
}

impl TryFrom<String> for Digest {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_note_that_is_nothing_but_the_line_is_an_acceptance() {
        let digest = "a".repeat(64);
        let parse =
            |body: &str| Acceptance::parse(&body.replace("DIGEST", &digest), "ada".into(), 1);
        assert_eq!(
            parse("Charter accept DIGEST  read it twice\r\n").unwrap().reason,
            "read it twice"
        );
        for body in [
            "charter accept DIGEST",
            "charter accept DIGEST <reason>",
            "> charter accept DIGEST fine",
            "    charter accept DIGEST fine",
            "`charter accept DIGEST fine`",
            "do not charter accept DIGEST fine",
            "charter accept DIGEST fine\nbut not yet",
            "charter accept aaaaaaaa fine",
        ] {
            assert_eq!(parse(body), None, "{body}");
        }
    }
}
