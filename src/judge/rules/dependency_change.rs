//! `dependency-change`

use crate::base::Rule;
use crate::content::dependencies::{Bump, Edit, PackageEdit, Step};
use crate::judge::Breach;
use crate::judge::case::Case;
use crate::judge::dependencies::{Allowance, Ruling};
use crate::policy::BumpSize;

const REMEDY: &str = "keep the change to version bumps that `dependencies` allows, or have an owner review and accept it";

/// A lockfile that is written anew has thousands.
const MOST_PER_FILE: usize = 20;

pub fn check(case: &Case<'_>) -> Vec<Breach> {
    let open = case.dependencies.values().filter(|ruling| !ruling.is_closed);
    open.flat_map(|ruling| of_file(case, ruling)).collect()
}

fn of_file(case: &Case<'_>, ruling: &Ruling<'_>) -> Vec<Breach> {
    let file = ruling.file;
    let breach = |message: String, line| {
        Breach::new(Rule::DependencyChange, message, REMEDY).at(&file.path, line)
    };
    let of_edits = file.edits.iter().map(|edit| {
        let line = match *edit {
            Edit::Line { number } => Some(number),
            Edit::Unparsed { line } => line,
            _ => None,
        };
        let breach = breach(describe(edit), line);
        if let Edit::Package { name, .. } = edit { breach.value(name) } else { breach }
    });
    let of_bumps = file.bumps.iter().filter_map(|bump| {
        let allowance = ruling.exceeded_by(bump.step)?;
        Some(breach(too_large(bump, allowance), None).value(&bump.package).limit(allowance.bump))
    });
    let mut all = of_edits.chain(of_bumps);
    let mut breaches: Vec<_> = all.by_ref().take(MOST_PER_FILE).collect();
    let more = all.count();
    breaches.extend((more > 0).then(|| breach(format!("and {more} more"), None).value(more)));
    let set_by = ruling.line().and_then(|line| case.charter_line(line));
    breaches.into_iter().map(|breach| breach.set_by(set_by.clone())).collect()
}

fn too_large(Bump { package, from, to, step }: &Bump, allowance: Allowance) -> String {
    let why = match (step, allowance.bump) {
        (Step::ZeroMinor, BumpSize::Minor) => {
            "a 0.x minor, which is breaking without `zero_minor: compatible`".to_owned()
        }
        (Step::ZeroMinor, limit) => format!("a 0.x minor, over the limit of a {limit}"),
        (step, limit) => format!("a {step}, over the limit of a {limit}"),
    };
    format!("`{package}` goes from `{from}` to `{to}`: {why}")
}

fn describe(edit: &Edit) -> String {
    match edit {
        Edit::Package { name, edit } => format!("`{name}` {}", what_happens(edit)),
        Edit::Setting { key } if key.is_empty() => "more than versions change".into(),
        Edit::Setting { key } => format!("`{key}` changes, and only dependencies may be bumped"),
        Edit::Line { .. } => "this line changes, and charter cannot read that as a bump".into(),
        Edit::NotInPlace => "the file is added, deleted, moved or given another mode".into(),
        Edit::UnknownFormat => "charter cannot tell a bump in this kind of file".into(),
        Edit::Unparsed { .. } => "the file does not parse before or after the change".into(),
        Edit::NoBump => "the file changes, and no package is bumped".into(),
    }
}

fn what_happens(edit: &PackageEdit) -> String {
    let range =
        |text: &str| if text.is_empty() { "no version".into() } else { format!("`{text}`") };
    match edit {
        PackageEdit::Added => "is a new package".into(),
        PackageEdit::Removed => "is removed".into(),
        PackageEdit::Downgraded { from, to } => format!("is downgraded from `{from}` to `{to}`"),
        PackageEdit::PreRelease { from, to } => {
            format!("goes from `{from}` to `{to}`, and a pre-release promises nothing")
        }
        PackageEdit::Reshaped { from, to } => {
            format!("goes from {} to {}, which is no plain bump", range(from), range(to))
        }
        PackageEdit::FromGit => "changes, and comes from git".into(),
        PackageEdit::FromFolder => "changes, and comes from a local folder".into(),
        PackageEdit::OtherSource => "comes from another registry, archive or package".into(),
        PackageEdit::HashChanged => "has a new hash for the same version".into(),
        PackageEdit::HashDropped => "loses a hash".into(),
        PackageEdit::Field { key } if key.is_empty() => "changes in more than its version".into(),
        PackageEdit::Field { key } => format!("changes its `{key}`"),
        PackageEdit::Disagrees => "is locked at something else than what is asked for".into(),
    }
}
