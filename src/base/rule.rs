//! The rule ids. `docs/rules.md` has an entry for each.

super::term! {
    "kebab-case",
    Rule {
        BudgetCredits, BudgetUsd, BudgetCarbon, BudgetRisk, BudgetFiles, BudgetLines, SpendUnknown,
        CapReached,
        ProtectedPath, OutsideAllowed, SpecialFile, EmptyChange,
        NeedsReview, DependencyChange, SafeguardRemoved, NewHost,
        InvalidCharter,
        EvidenceMissing, TestsFailed, BlockingFinding, Licence,
        DynamicCode, EncodedBlob, DownloadAndRun, InstallHook, ProcessSpawn, AppendedCode,
        DisguisedFile, HiddenText, Secret, FlowPrivilege, TooLarge,
        Suppression, TestWeakened,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Budget,
    Path,
    /// Ordinary work in which a mistake costs so much that a person should read it first.
    Review,
    /// Applies to people too, because an invalid charter would block every later request.
    Charter,
    Evidence,
    Tripwire,
    Silencing,
}

impl Rule {
    pub fn family(self) -> Family {
        use Rule::*;
        match self {
            BudgetCredits | BudgetUsd | BudgetCarbon | BudgetRisk | BudgetFiles | BudgetLines
            | SpendUnknown | CapReached => Family::Budget,
            ProtectedPath | OutsideAllowed | SpecialFile | EmptyChange => Family::Path,
            NeedsReview | DependencyChange | SafeguardRemoved | NewHost => Family::Review,
            InvalidCharter => Family::Charter,
            EvidenceMissing | TestsFailed | BlockingFinding | Licence => Family::Evidence,
            DynamicCode | EncodedBlob | DownloadAndRun | InstallHook | ProcessSpawn
            | AppendedCode | DisguisedFile | HiddenText | Secret | FlowPrivilege | TooLarge => {
                Family::Tripwire
            }
            Suppression | TestWeakened => Family::Silencing,
        }
    }

    /// Whether the rule needs the spend, which only the gate sees in full.
    pub fn is_about_spend(self) -> bool {
        matches!(
            self,
            Self::BudgetCredits
                | Self::BudgetUsd
                | Self::BudgetCarbon
                | Self::SpendUnknown
                | Self::CapReached
        )
    }

    pub fn can_be_exempted(self) -> bool {
        matches!(self.family(), Family::Review | Family::Tripwire | Family::Silencing)
            || matches!(self, Self::SpecialFile | Self::BlockingFinding)
    }

    pub fn binds_humans(self) -> bool {
        matches!(self.family(), Family::Tripwire | Family::Charter)
    }
}
