//! The registry: a static site made from the ledger. Every total is summed here, and the site's
//! script only picks the one that the address asks for.

mod breakdown;
mod caps;
mod chart;
mod choice;
mod folder;
mod html;
mod merges;
mod overview;
mod receipt;
mod rules;
mod run;
mod signature;
mod totals;
mod workings;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use chrono::NaiveDate;
use rayon::prelude::*;
use serde::Serialize;

use self::caps::Caps;
use self::choice::Choice;
use self::folder::Folder;
use self::html::Templates;
use self::overview::Overview;
use self::receipt::ReceiptPage;
use self::run::{Listed, Row};
use self::signature::Signature;
use self::totals::Totals;
use super::terminal::{BAD, GOOD, paint};
use crate::base::text::{count, printable};
use crate::base::{Context, Error, Result};
use crate::ledger::{Entry, Ledger, LedgerContents, Signer, cap_accounts};

const RUNS_PER_PAGE: usize = 100;
const OTHER_FILES: [&str; 4] = ["badge.svg", "site.css", "site.js", "runs.js"];
const STYLE: &str = include_str!("../../../templates/site/site.css");
const SCRIPT: &str = include_str!("../../../templates/site/site.js");

#[derive(Debug, Serialize)]
pub struct Built {
    pub index: String,
    pub runs: u64,
    pub unattended: u64,
    pub unreadable: usize,
    /// Records whose signature is broken, or that none of the given keys signed.
    pub distrusted: u64,
    /// Why the site shows no caps.
    #[serde(skip)]
    pub caps_fault: Option<Error>,
}

/// One page of the list. The first is the index, and has the overview too.
#[derive(Serialize)]
struct ListPage<'a> {
    overview: Option<&'a Overview<'a>>,
    rows: &'a [Row],
    number: usize,
    pages: usize,
    per_page: usize,
    newer: Option<String>,
    older: Option<String>,
}

pub fn build(
    ledger: &Ledger,
    contents: &LedgerContents,
    today: NaiveDate,
    out: &Path,
) -> Result<Built> {
    let (templates, folder) = (Templates::new()?, Folder(out));
    // The index lists the newest month alone, as its totals do.
    let month = contents.entries.first().map(Entry::month);
    let newest = contents.entries.iter().take(RUNS_PER_PAGE);
    let on_index = newest.take_while(|entry| Some(entry.month()) == month).count();
    let pages = 1 + (contents.entries.len() - on_index).div_ceil(RUNS_PER_PAGE);
    // A folder that holds another site is refused before anything is written to it.
    let names = (1..=pages).map(folder::list_page).chain(OTHER_FILES.map(str::to_owned));
    let mut names = Vec::from_iter(names);
    names.iter().try_for_each(|name| folder.own(name).map(drop))?;

    let runs: Vec<_> = (contents.entries.par_iter().zip(contents.project_paths()))
        .map(|(entry, project)| {
            Ok(Listed::new(entry, project, write_receipt(ledger, entry, &templates, &folder)?))
        })
        .collect::<Result<_>>()?;
    let rows: Vec<_> = runs.par_iter().map(Row::new).collect();
    let (accounts, caps_fault) = match cap_accounts(ledger, &contents.entries, today) {
        Ok(accounts) => (accounts, None),
        Err(fault) => (Vec::new(), Some(fault)),
    };
    let caps = Caps::new(&accounts, today, &runs);
    let scripts = choice::all(&runs).into_par_iter();
    let scripts = scripts.map(|choice| write_totals(&choice, &caps, &templates, &folder));
    let scripts: Vec<_> = scripts.collect::<Result<_>>()?;

    let overview = Overview::new(contents, &runs, &caps, caps_fault.as_ref());
    let (first, older) = rows.split_at(on_index);
    let lists = Vec::from_iter([first].into_iter().chain(older.chunks(RUNS_PER_PAGE)).zip(1..));
    lists.into_par_iter().try_for_each(|(rows, number)| {
        let page = ListPage {
            overview: Some(&overview).filter(|_| number == 1),
            rows,
            number,
            pages,
            per_page: RUNS_PER_PAGE,
            newer: (number > 1).then(|| folder::list_page(number - 1)),
            older: (number < pages).then(|| folder::list_page(number + 1)),
        };
        folder.write(&folder::list_page(number), &templates.render("list.html", &page)?)
    })?;
    let badge = templates.render("badge.svg", &overview)?;
    for (name, content) in OTHER_FILES.iter().zip([&badge, STYLE, SCRIPT, &data(&rows)?]) {
        folder.write(name, content)?;
    }
    names.extend(scripts.into_iter().chain(rows.into_iter().map(|row| row.page)));
    folder.remove_pages_but(&names.iter().map(String::as_str).collect::<HashSet<_>>())?;

    Ok(Built {
        index: out.join(folder::list_page(1)).display().to_string(),
        runs: overview.runs,
        unattended: overview.unattended,
        unreadable: contents.unreadable.len(),
        distrusted: overview.distrusted,
        caps_fault: caps_fault.clone(),
    })
}

/// The page shows the bytes whose signature was checked. Only they hold the rates, too.
fn write_receipt(
    ledger: &Ledger,
    entry: &Entry,
    templates: &Templates,
    folder: &Folder<'_>,
) -> Result<Signature> {
    let id = entry.run.id;
    let (record, signer) =
        ledger.record_and_signer(id).unwrap_or_else(|why| (None, Signer::Broken(why.problem)));
    let signature = Signature::new(&signer, ledger.knows_signers());
    let page = ReceiptPage::new(entry, record.as_ref(), &signature);
    folder.write(&folder::receipt_page(id), &templates.render("receipt.html", &page)?)?;
    Ok(signature)
}

/// One script for a period and a project, with the HTML for each agent. Gives its name.
fn write_totals(
    choice: &Choice<'_>,
    caps: &Caps,
    templates: &Templates,
    folder: &Folder<'_>,
) -> Result<String> {
    let html = |agent: Option<&str>| {
        let totals = BTreeMap::from([("totals", Totals::new(choice, agent, caps))]);
        Ok((agent.unwrap_or_default().to_owned(), templates.render("totals.html", &totals)?))
    };
    let agents = [None].into_iter().chain(choice.agents().into_iter().map(Some));
    let by_agent: Vec<_> = agents.map(html).collect::<Result<_>>()?;
    let name = folder::totals_script(&choice.period.key, choice.project);
    folder.write(&name, &data(&by_agent)?)?;
    Ok(name)
}

/// As a script, since a page that is opened from disk may not fetch JSON.
fn data(value: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string(value).context("cannot write the site's data")?;
    Ok(format!("document.currentScript.data = {json};\n"))
}

pub fn text(built: &Built) -> String {
    let (index, runs) = (printable(&built.index), count(built.runs, "run"));
    let doubt = match built.distrusted {
        0 => String::new(),
        some => paint(BAD, format_args!("; no trusted signature on {}", count(some, "record"))),
    };
    let unattended = built.unattended;
    format!("{}  {index}: {runs}, {unattended} merged unattended{doubt}\n", paint(GOOD, "BUILT"))
}
