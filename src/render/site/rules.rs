//! Each rule's name for a reader who has never seen a charter.

use crate::base::Rule::{self, *};

pub fn in_words(rule: Rule) -> &'static str {
    match rule {
        BudgetCredits => "over the credit budget",
        BudgetUsd => "over the dollar budget",
        BudgetCarbon => "over the carbon budget",
        BudgetRisk => "too risky",
        BudgetFiles => "too many files",
        BudgetLines => "too many lines",
        SpendUnknown => "unknown spend",
        CapReached => "a cap was reached",
        ProtectedPath => "a protected file",
        OutsideAllowed => "outside the allowed paths",
        SpecialFile => "a special kind of file",
        EmptyChange => "an empty change",
        NeedsReview => "work that needs review",
        DependencyChange => "a dependency change",
        SafeguardRemoved => "a removed safeguard",
        NewHost => "a new network host",
        InvalidCharter => "an invalid charter",
        EvidenceMissing => "missing evidence",
        TestsFailed => "failed tests",
        BlockingFinding => "a security finding",
        Licence => "a licence that is not allowed",
        DynamicCode => "code built at run time",
        EncodedBlob => "encoded data",
        DownloadAndRun => "a download that is run",
        InstallHook => "code that runs on install",
        ProcessSpawn => "starting another program",
        AppendedCode => "code placed out of sight",
        DisguisedFile => "a disguised file",
        HiddenText => "hidden text",
        Secret => "a secret in the change",
        FlowPrivilege => "a flow with too much power",
        TooLarge => "too large to read",
        Suppression => "a silenced check",
        TestWeakened => "a weakened test",
    }
}
