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
use self::run::{Listed, Outline, Row};
use self::signature::Signature;
use self::totals::Totals;
use super::terminal::{BAD, GOOD, paint};
use crate::base::text::{count, printable};
use crate::base::{Context, Error, Result};
use crate::ledger::{Ledger, LedgerContents, RunSummary, cap_accounts};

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
    rows: &'a [Row<'a>],
    number: usize,
    pages: usize,
    per_page: usize,
    newer: Option<String>,
    older: Option<String>,
}

pub fn build(ledger: &Ledger, today: NaiveDate, out: &Path) -> Result<(Built, LedgerContents)> {
    let (templates, folder) = (Templates::new()?, Folder(out));
    // A folder that holds another site is refused before anything is written to it.
    let mut names = Vec::from_iter(OTHER_FILES.map(str::to_owned));
    [folder::list_page(1)].iter().chain(&names).try_for_each(|name| folder.own(name).map(drop))?;

    // Each record's page is written as it is read, so that none is read twice or kept.
    let (contents, outlines) = LedgerContents::read_by(ledger, |id| {
        Ok(ledger.signed_entry(id)?.map(|signed| {
            let signature = Signature::new(&signed.signer, ledger.knows_signers());
            let page = ReceiptPage::new(&signed, &signature);
            let written = (templates.render("receipt.html", &page))
                .and_then(|html| folder.write(&folder::receipt_page(id), &html));
            let outline = written.map(|()| Outline::new(&signed.entry, signature));
            (RunSummary::of(&signed.entry), outline)
        }))
    })?;
    let outlines: Vec<_> = outlines.into_iter().collect::<Result<_>>()?;
    let runs = contents.runs.par_iter().zip(&outlines);
    let runs: Vec<_> = runs.map(|(summary, outline)| Listed::new(summary, outline)).collect();
    let rows: Vec<_> = runs.par_iter().map(Row::new).collect();
    let (accounts, caps_fault) = match cap_accounts(ledger, &contents.runs, today) {
        Ok(accounts) => (accounts, None),
        Err(fault) => (Vec::new(), Some(fault)),
    };
    let caps = Caps::new(&accounts, today, &runs);
    let scripts = choice::all(&runs).into_par_iter();
    let scripts = scripts.map(|choice| write_totals(&choice, &caps, &templates, &folder));
    let scripts: Vec<_> = scripts.collect::<Result<_>>()?;

    let overview = Overview::new(&contents, &runs, &caps, caps_fault.as_ref());
    // The index lists the newest month alone, as its totals do.
    let newest = contents.runs.chunk_by(|a, b| a.month == b.month).next().unwrap_or_default();
    let (first, older) = rows.split_at(newest.len().min(RUNS_PER_PAGE));
    let lists = Vec::from_iter([first].into_iter().chain(older.chunks(RUNS_PER_PAGE)).zip(1..));
    let pages = lists.len();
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
    names.extend((1..=pages).map(folder::list_page));
    names.extend(scripts.into_iter().chain(rows.into_iter().map(|row| row.page)));
    folder.remove_pages_but(&names.iter().map(String::as_str).collect::<HashSet<_>>())?;

    let built = Built {
        index: out.join(folder::list_page(1)).display().to_string(),
        runs: overview.runs,
        unattended: overview.unattended,
        unreadable: contents.unreadable.len(),
        distrusted: overview.distrusted,
        caps_fault: caps_fault.clone(),
    };
    Ok((built, contents))
}

/// One script for a period and a project, with the HTML for each agent. Gives its name.
fn write_totals(
    choice: &Choice<'_>,
    caps: &Caps,
    templates: &Templates,
    folder: &Folder<'_>,
) -> Result<String> {
    let render = |agent: Option<&str>| {
        let totals = BTreeMap::from([("totals", Totals::new(choice, agent, caps))]);
        templates.render("totals.html", &totals)
    };
    let (agents, of_all) = (choice.agents(), render(None)?);
    let caps_of = |agent| caps.binding(choice, agent).len();
    let mut by_agent = Vec::new();
    for agent in [None].into_iter().chain(agents.iter().copied().map(Some)) {
        // The totals of an only agent are those of all, unless an idle one has a cap.
        let is_all = agent.is_none() || agents.len() == 1 && caps_of(agent) == caps_of(None);
        let totals = if is_all { &of_all } else { &render(agent)? };
        let heading = BTreeMap::from([("chosen", choice.heading(agent))]);
        let heading = templates.render("chosen.html", &heading)?;
        by_agent.push((agent.unwrap_or_default(), heading + totals));
    }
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
