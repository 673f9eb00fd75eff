//! Whether a record is true: its bytes, its signature, its sums, its verdict and the repository. Offline.

use std::collections::BTreeSet;
use std::path::Path;

use semver::Version;
use serde::Serialize;
use serde_json::{Value, json};
use ssh_key::HashAlg;

use super::file::{self, Fault};
use super::signature::Signed;
use super::{AllowedSigners, Record, arithmetic, first_release};
use crate::base::{Error, Result, limits, term, text};
use crate::change::{ChangedFile, Repo, Span};
use crate::content::background::{Background, HostCache};
use crate::judge::{Examination, Facts, Outcome, Spend, Verdict, examine, judge};

#[derive(Debug, Serialize)]
pub struct Verification {
    pub valid: bool,
    /// Whether an allowed signer signed it. Anybody can write a record that is only valid.
    pub vouched_for: bool,
    /// Such as `acme/shop!7`; `None` if the file is altered or not a record.
    pub run: Option<String>,
    pub checks: Vec<Check>,
    /// As judged again; `None` if other rules wrote the record.
    pub verdict: Option<Verdict>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub result: Finding,
    pub detail: String,
}

term! {
    Finding { Passed, Failed, Skipped }
}

use Finding::{Failed, Passed, Skipped};

pub fn verify(
    path: &Path,
    signers: Option<&AllowedSigners>,
    repo: Option<&Repo>,
) -> Result<Verification> {
    let bytes = text::read_file(path, limits::RECORD)?;
    let check = |name, (result, detail)| Check { name, result, detail };
    let signed = check("signature", signed(path, &bytes, signers)?);
    let is_vouched_for = signers.is_some() && signed.result == Passed;
    let record = match file::decode(&bytes) {
        Ok(record) => record,
        Err(Fault::Unreadable(error)) if signed.result != Failed => {
            return Err(error.in_file(path.display()));
        }
        Err(fault) => {
            let checks = vec![check("checksum", (Failed, Error::from(fault).problem)), signed];
            return Ok(Verification {
                valid: false,
                vouched_for: false,
                run: None,
                checks,
                verdict: None,
            });
        }
    };
    let has_other_rules = has_other_rules(&record, is_vouched_for);
    let release = &record.run.judged_by;
    let is_doubtful = has_other_rules && !is_vouched_for && is_too_lenient(&record);
    let (verdict, judged) = match has_other_rules {
        // Anybody can write another release's number into a record to escape being judged.
        true if is_doubtful && signed.result != Passed => {
            let why = format!(
                "it is not signed, and this release escalates what it says that charter {release} passed"
            );
            (None, (Failed, why))
        }
        true if is_doubtful => {
            let doubt = "passed it and this release would not, so check who signed it";
            (None, (Skipped, format!("it says that charter {release} {doubt}")))
        }
        true => (None, (Skipped, format!("charter {release} judged it, by its own rules"))),
        false => judged_again(&record),
    };
    let checks = vec![
        check("checksum", (Passed, "every byte is as it was written".to_owned())),
        signed,
        check("verdict", judged),
        check("repository", compared(&record, repo, has_other_rules)?),
        check("arithmetic", summed(&record)),
    ];
    let failed: Vec<&Check> = checks.iter().filter(|check| check.result == Failed).collect();
    // A record that a trusted key has signed is honest, whichever build wrote it.
    if let [only] = failed[..]
        && only.name == "verdict"
        && is_vouched_for
    {
        return Err(Error::new(&only.detail)
            .in_file(path.display())
            .remedy(format_args!("verify it with charter {release}, as built for the gate")));
    }
    let (valid, run) = (failed.is_empty(), Some(record.run.name()));
    Ok(Verification { valid, vouched_for: is_vouched_for, run, checks, verdict })
}

/// Whether to believe that another release judged it. Unless a trusted key says so, the claim must
/// be possible: release 0.1.0 kept no job ids.
fn has_other_rules(record: &Record, is_vouched_for: bool) -> bool {
    let release = &record.run.judged_by;
    let has_job_ids = match &record.facts.spend {
        Spend::Run(run) => run.jobs.iter().any(|job| job.id.is_some()),
        Spend::Deferred => false,
    };
    let is_possible = Version::parse(release)
        .is_ok_and(|release| !has_job_ids || release >= Version::new(0, 2, 0));
    release != env!("CARGO_PKG_VERSION") && (is_vouched_for || is_possible)
}

fn is_too_lenient(record: &Record) -> bool {
    let Ok(charter) = record.charter.load() else { return false };
    let (now, is_first) =
        (judge(&charter, &record.facts), record.run.judged_by == first_release::VERSION);
    let refused_then = |breach| !is_first || first_release::would_refuse(breach, &record.facts);
    (record.verdict.outcome, now.outcome) == (Outcome::Pass, Outcome::Escalate)
        && now.breaches.iter().any(refused_then)
}

/// A failure that names its possible innocent cause: weights, lists and rules are not recorded.
fn or_other_build(difference: String) -> (Finding, String) {
    let cause = "may have had other built-in risk weights, protected paths or rules";
    (Failed, format!("{difference}; if it is honest, the build that wrote it {cause}"))
}

fn summed(record: &Record) -> (Finding, String) {
    match &arithmetic::faults(record)[..] {
        [] => (Passed, "its sums, budgets and outcome agree with each other".to_owned()),
        faults => (Failed, faults.join("; ")),
    }
}

fn signed(
    path: &Path,
    bytes: &[u8],
    signers: Option<&AllowedSigners>,
) -> Result<(Finding, String)> {
    const UNSIGNED: &str = "no `.sig` file is beside it, so anybody may have written it";
    let key = match Signed::read(path, bytes)? {
        Signed::By(key) => key,
        Signed::Broken(why) => return Ok((Failed, why.problem)),
        Signed::No if signers.is_some() => return Ok((Failed, UNSIGNED.to_owned())),
        Signed::No => return Ok((Skipped, UNSIGNED.to_owned())),
    };
    let print = key.fingerprint(HashAlg::Sha256);
    let (result, whose) = match signers.map(|signers| signers.principals_of(&key)) {
        Some(Some(principals)) => (Passed, format!("{principals}, {print}")),
        Some(None) => (Failed, format!("{print}, which is not an allowed signer today")),
        None => (Passed, format!("{print}; give `--allowed-signers` to check whose key that is")),
    };
    Ok((result, format!("signed by {whose}")))
}

fn judged_again(record: &Record) -> (Option<Verdict>, (Finding, String)) {
    let charter = match record.charter.load() {
        Ok(charter) => charter,
        Err(why) => return (None, or_other_build(format!("its charter is not valid: {why}"))),
    };
    let verdict = judge(&charter, &record.facts);
    let mut differing: Vec<&str> =
        (substance(&record.verdict).into_iter().zip(substance(&verdict)))
            .filter_map(|((name, recorded), (_, again))| (recorded != again).then_some(name))
            .collect();
    if let Some(merge) = &record.run.merge {
        let then = merge.later.verdict_without(&charter, &record.facts);
        if (then.outcome, &then.accepted) != (merge.outcome, &merge.accepted) {
            differing.push("the merge");
        }
    }
    let finding = match differing.join(", ").as_str() {
        "" => (Passed, format!("its facts and charter give `{}` again", verdict.outcome)),
        parts => or_other_build(format!("its facts and charter give another verdict: {parts}")),
    };
    (Some(verdict), finding)
}

/// All that a verdict decides and counts, without its wording, which a later release may improve.
fn substance(verdict: &Verdict) -> [(&'static str, Value); 10] {
    let Verdict { change, evidence, spend, carbon, .. } = verdict;
    let size = change.size;
    let budgets = verdict.budgets.iter().map(|it| json!([it.rule, it.used, it.limit, it.state]));
    let breaches =
        verdict.breaches.iter().map(|it| json!([it.rule, it.path, it.line, it.value, it.limit]));
    let lines = verdict.cost.iter().flat_map(|cost| &cost.lines).map(|line| {
        json!([line.source.agent, line.standing, line.model, line.calls, line.credits, line.usd])
    });
    let tests = evidence.tests.as_ref().map(|tests| [tests.total, tests.failed, tests.skipped]);
    let findings = evidence.findings.as_ref().map(|it| [it.in_diff, it.outside_diff, it.unlocated]);
    [
        ("outcome", json!([verdict.outcome, verdict.mode, verdict.accepted])),
        ("actor", json!(verdict.actor)),
        ("commits", json!([verdict.head, verdict.target, verdict.target_branch])),
        ("change", json!([size.files, size.added, size.deleted, change.digest])),
        ("risk", json!(verdict.risk.score)),
        ("evidence", json!([tests, findings])),
        ("spend", json!([spend.calls, spend.credits, spend.usd, Vec::from_iter(lines)])),
        ("carbon", json!([carbon.g, carbon.low_g, carbon.high_g])),
        ("budgets", budgets.collect()),
        ("breaches", breaches.collect()),
    ]
}

fn compared(
    record: &Record,
    repo: Option<&Repo>,
    has_other_rules: bool,
) -> Result<(Finding, String)> {
    let (Some(repo), Some(span)) = (repo, &record.facts.span) else {
        return Ok((Skipped, "there is no repository here; name a clone with `--repo`".to_owned()));
    };
    let charter_commit = record.run.charter_commit.as_ref().unwrap_or(&span.target);
    for commit in [&span.head, &span.base, &span.target, charter_commit] {
        if repo.resolve(commit.as_str())?.is_none() {
            return Ok((Skipped, format!("this repository lacks commit {}", commit.short())));
        }
    }
    let own = (record.charter.name.as_str().into(), &record.charter.text);
    let parents = record.charter.parents.iter().filter(|it| it.file.project.is_none());
    let mut is_recorded = true;
    for (path, recorded) in parents.map(|it| (it.file.path.clone(), &it.text)).chain([own]) {
        let file = repo.read_file(charter_commit, &path, limits::YAML_FILE)?;
        is_recorded &= file.is_some_and(|bytes| text::decode(&bytes) == *recorded);
    }
    if record.run.charter_commit.is_some() && !is_recorded {
        let at = charter_commit.short();
        return Ok((Failed, format!("the charter at {at} is not the recorded one")));
    }
    let recorded = &record.facts.change;
    let has_files = |files: &[ChangedFile]| match has_other_rules {
        true => is_alike(files, &recorded.files),
        false => files == recorded.files,
    };
    let (mut change, mut examined) = repo.read_diff(&span.base, &span.head, examine)?;
    if !has_files(&change.files) {
        // A head with several merge bases gives another diff, and finding them needs the history.
        (change, examined) = repo.read_change(span, examine)?;
    }
    // An acceptance names the request's own diff, whose digest the record then keeps.
    let has_own_digest = record.facts.acceptances.is_empty() && !has_other_rules;
    let head = span.head.short();
    // These may rest on another project's files.
    let parent_problems = record.facts.examination.parent_problems.clone();
    let seen = Examination { parent_problems, ..Examination::from_iter(examined) };
    Ok(if !has_files(&change.files) || has_own_digest && change.digest != recorded.digest {
        (Failed, format!("{head} changes other files or lines than the record says"))
    } else if has_other_rules {
        let skipped = "file kinds, the digest and the tripwires depend on rules, and were skipped";
        (Passed, format!("the charter and the changed files of {head} match; {skipped}"))
    } else if json!(seen) != json!(record.facts.examination) {
        or_other_build(format!("the content of {head} is not what the record says was seen"))
    } else if !has_same_background(&record.facts, repo, span)? {
        or_other_build(format!("the target or the commits of {head} are not what the record says"))
    } else {
        (Passed, format!("the charter and the change of {head} match"))
    })
}

/// The hosts that the target names, and the secrets in the change's earlier commits.
fn has_same_background(facts: &Facts, repo: &Repo, span: &Span) -> Result<bool> {
    let mut change = facts.change.clone();
    // A record could leave out the commit that holds a secret.
    if !repo.is_shallow() && change.commits.len() as u64 <= limits::COMMITS.max {
        change.commits = repo.commits(Some(&span.target), &span.head)?;
    }
    let (then, scan) = (&facts.background, &facts.examination.scan);
    let now = Background::read(repo, span, &change, scan, &HostCache::default())?;
    // A search that failed, then or now, has found only some of the hosts.
    let has_same_hosts = now.search_failed
        || then.known_hosts.iter().all(|host| now.known_hosts.contains(host))
            && (then.search_failed || then.known_hosts == now.known_hosts);
    Ok(has_same_hosts && then.past_secrets == now.past_secrets)
}

/// The same paths, and the same numbers of lines in each file that both take for the same kind.
fn is_alike(files: &[ChangedFile], recorded: &[ChangedFile]) -> bool {
    let [paths, recorded_paths] = [files, recorded]
        .map(|files| BTreeSet::from_iter(files.iter().flat_map(ChangedFile::paths)));
    let has_other_lines = |old: &ChangedFile| {
        let new = files.binary_search_by(|file| file.path.cmp(&old.path)).map(|at| &files[at]);
        new.is_ok_and(|new| {
            (new.kind, &new.status) == (old.kind, &old.status)
                && (new.added, new.deleted) != (old.added, old.deleted)
        })
    };
    paths == recorded_paths && !recorded.iter().any(has_other_lines)
}
