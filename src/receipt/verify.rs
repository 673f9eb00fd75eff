//! Whether a record is true: its bytes, its signature, its verdict and the repository. Offline.

use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use ssh_key::HashAlg;

use super::file::{self, Fault};
use super::ledger::read_if_present;
use super::{AllowedSigners, Record, signature};
use crate::base::{Error, Result, limits, term, text};
use crate::change::Repo;
use crate::judge::{Examination, Verdict, examine, judge};
use crate::policy::Charter;

#[derive(Debug, Serialize)]
pub struct Report {
    pub valid: bool,
    /// Such as `acme/shop!7`; `None` if the file cannot be believed so far.
    pub run: Option<String>,
    pub checks: Vec<Check>,
    /// As judged again.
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
) -> Result<Report> {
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
            return Ok(Report { valid: false, run: None, checks, verdict: None });
        }
    };
    let (verdict, judged) = judged_again(&record);
    let checks = vec![
        check("checksum", (Passed, "every byte is as it was written".to_owned())),
        signed,
        check("verdict", judged),
        check("repository", compared(&record, repo)?),
    ];
    let failed: Vec<&Check> = checks.iter().filter(|check| check.result == Failed).collect();
    // Rules are refined between releases, and an honest record must not be called false for that.
    // One that a trusted key has signed is honest, whichever build wrote it.
    if let [only] = failed[..]
        && only.name == "verdict"
        && (!is_by_this_release(&record) || is_vouched_for)
    {
        let release = &record.run.judged_by;
        return Err(Error::new(&only.detail)
            .in_file(path.display())
            .remedy(format_args!("verify it with charter {release}, as built for the gate")));
    }
    Ok(Report { valid: failed.is_empty(), run: Some(record.run.name()), checks, verdict })
}

fn is_by_this_release(record: &Record) -> bool {
    record.run.judged_by == env!("CARGO_PKG_VERSION")
}

/// The innocent cause of a difference. The weights, lists and rules are built in, not recorded.
fn or_other_rules(difference: &str, record: &Record) -> (Finding, String) {
    let release = &record.run.judged_by;
    let writer = if is_by_this_release(record) { "a build of charter" } else { "charter" };
    let cause = "may have had other built-in risk weights, protected paths or rules";
    (Failed, format!("{difference}; {writer} {release} wrote it, and {cause}"))
}

fn signed(
    path: &Path,
    bytes: &[u8],
    signers: Option<&AllowedSigners>,
) -> Result<(Finding, String)> {
    let Some(signature) = read_if_present(&signature::path_beside(path))? else {
        let result = if signers.is_some() { Failed } else { Skipped };
        return Ok((
            result,
            "no `.sig` file is beside it, so anybody may have written it".to_owned(),
        ));
    };
    let key = match signature::signer(bytes, &signature) {
        Ok(key) => key,
        Err(why) => return Ok((Failed, why.problem)),
    };
    let print = key.fingerprint(HashAlg::Sha256);
    Ok(match signers.map(|signers| signers.principals_of(&key)) {
        Some(Some(principals)) => (Passed, format!("signed by {principals}, {print}")),
        Some(None) => (Failed, format!("signed by {print}, which is not an allowed signer today")),
        None => (
            Passed,
            format!("signed by {print}; give `--allowed-signers` to check whose key that is"),
        ),
    })
}

fn judged_again(record: &Record) -> (Option<Verdict>, (Finding, String)) {
    let charter = match Charter::load(&record.charter.name, record.charter.text.as_bytes()) {
        Ok(charter) => charter,
        Err(why) => {
            return (None, or_other_rules(&format!("its charter is not valid: {why}"), record));
        }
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
    let finding = match differing[..] {
        [] => (Passed, format!("its facts and charter give `{}` again", verdict.outcome)),
        _ => or_other_rules(
            &format!("its facts and charter now give another verdict: {}", differing.join(", ")),
            record,
        ),
    };
    (Some(verdict), finding)
}

/// All that a verdict decides and counts, without its wording, which a later release may improve.
fn substance(verdict: &Verdict) -> [(&'static str, Value); 10] {
    let Verdict { change, evidence, spend, carbon, .. } = verdict;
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
        (
            "change",
            json!([change.size.files, change.size.added, change.size.deleted, change.digest]),
        ),
        ("risk", json!(verdict.risk.score)),
        ("evidence", json!([tests, findings])),
        ("spend", json!([spend.calls, spend.credits, spend.usd, Vec::from_iter(lines)])),
        ("carbon", json!([carbon.g, carbon.low_g, carbon.high_g])),
        ("budgets", budgets.collect()),
        ("breaches", breaches.collect()),
    ]
}

fn compared(record: &Record, repo: Option<&Repo>) -> Result<(Finding, String)> {
    let (Some(repo), Some(span)) = (repo, &record.facts.span) else {
        return Ok((Skipped, "there is no repository here; name a clone with `--repo`".to_owned()));
    };
    let charter_commit = record.run.charter_commit.as_ref().unwrap_or(&span.target);
    let is_other = |bytes: Option<Vec<u8>>| {
        record.run.charter_commit.is_some()
            && bytes.is_none_or(|bytes| text::decode(&bytes) != record.charter.text)
    };
    for commit in [&span.head, &span.base, &span.target, charter_commit] {
        if repo.resolve(commit.as_str())?.is_none() {
            return Ok((Skipped, format!("this repository lacks commit {}", commit.short())));
        }
    }
    let charter =
        repo.read_file(charter_commit, &record.charter.name.as_str().into(), limits::YAML_FILE)?;
    let (change, examined) = repo.read_diff(&span.base, &span.head, examine)?;
    let (change, examined) = match change.files == record.facts.change.files {
        true => (change, examined),
        // Only a head with several merge bases reads otherwise, which takes history to tell.
        false => repo.read_change(span, examine)?,
    };
    let seen = |examination: &Examination| json!(examination);
    // An acceptance names the request's own diff, whose digest the record then keeps.
    let has_own_digest = record.facts.acceptances.is_empty();
    let difference = if is_other(charter) {
        return Ok((
            Failed,
            format!("the charter at {} is not the recorded one", charter_commit.short()),
        ));
    } else if change.files != record.facts.change.files
        || has_own_digest && change.digest != record.facts.change.digest
    {
        format!("{} changes other files or lines than the record says", span.head.short())
    } else if is_by_this_release(record)
        && seen(&examined.into_iter().collect()) != seen(&record.facts.examination)
    {
        format!("the content of {} is not what the record says was seen", span.head.short())
    } else {
        return Ok((Passed, format!("the charter and the change of {} match", span.head.short())));
    };
    Ok(or_other_rules(&difference, record))
}
