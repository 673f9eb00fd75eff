//! The registry: a static site made from the ledger alone, so the same ledger gives the same bytes.

mod chart;
mod folder;
mod html;
mod merges;
mod overview;
mod run;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use self::folder::Folder;
use self::html::Templates;
use self::overview::Overview;
use self::run::{Fate, ReceiptPage, Row};
use super::terminal::{GOOD, paint};
use crate::base::text::{count, printable};
use crate::base::{Context, Result};
use crate::ledger::{LedgerContents, Sums};

const RUNS_PER_PAGE: usize = 100;
const STYLE: &str = include_str!("../../../templates/site/site.css");
const SCRIPT: &str = include_str!("../../../templates/site/site.js");

#[derive(Debug, Serialize)]
pub struct Built {
    pub index: String,
    pub runs: u64,
    pub unattended: u64,
    pub unreadable: usize,
}

/// One page of the list. The first is the index, and has the overview too.
#[derive(Serialize)]
struct ListPage<'a> {
    overview: Option<&'a Overview<'a>>,
    rows: &'a [Row],
    fates: &'a [(Fate, &'static str, u64)],
    number: usize,
    pages: usize,
    per_page: usize,
    newer: Option<String>,
    older: Option<String>,
}

pub fn build(contents: &LedgerContents, out: &Path) -> Result<Built> {
    let (templates, folder) = (Templates::new()?, Folder(out));
    let runs: Vec<_> = contents.entries.par_iter().map(|entry| (entry, Sums::of(entry))).collect();
    let rows: Vec<_> = runs.par_iter().map(|(entry, sums)| Row::new(entry, sums)).collect();
    let overview = Overview::new(contents, &runs);

    let pages = rows.len().div_ceil(RUNS_PER_PAGE).max(1);
    let list_page = |number: usize| {
        let page = ListPage {
            overview: Some(&overview).filter(|_| number == 1),
            rows: rows.chunks(RUNS_PER_PAGE).nth(number - 1).unwrap_or_default(),
            fates: &overview.fates,
            number,
            pages,
            per_page: RUNS_PER_PAGE,
            newer: (number > 1).then(|| folder::list_page(number - 1)),
            older: (number < pages).then(|| folder::list_page(number + 1)),
        };
        Ok((folder::list_page(number), templates.render("list.html", &page)?))
    };
    let mut files: Vec<_> = (1..=pages).into_par_iter().map(list_page).collect::<Result<_>>()?;
    let all_rows = serde_json::to_string(&rows).context("cannot write the list of runs")?;
    files.extend([
        ("badge.svg".to_owned(), templates.render("badge.svg", &overview)?),
        ("site.css".to_owned(), STYLE.to_owned()),
        ("site.js".to_owned(), SCRIPT.to_owned()),
        // A script, since a page that is opened from disk may not fetch JSON.
        ("runs.js".to_owned(), format!("const RUNS = {all_rows};\n")),
    ]);

    // A folder that holds another site is refused before anything is written to it.
    files.iter().try_for_each(|(name, _)| folder.own(name).map(drop))?;
    contents.entries.par_iter().zip(&rows).try_for_each(|(entry, row)| {
        folder.write(&row.page, &templates.render("receipt.html", &ReceiptPage::new(entry))?)
    })?;
    files.par_iter().try_for_each(|(name, content)| folder.write(name, content))?;
    let names = files.iter().map(|(name, _)| name).chain(rows.iter().map(|row| &row.page));
    folder.remove_pages_but(&names.map(String::as_str).collect::<HashSet<_>>())?;

    Ok(Built {
        index: out.join(folder::list_page(1)).display().to_string(),
        runs: overview.runs,
        unattended: overview.unattended,
        unreadable: contents.unreadable.len(),
    })
}

pub fn text(built: &Built) -> String {
    let (index, runs) = (printable(&built.index), count(built.runs, "run"));
    format!("{}  {index}: {runs}, {} merged unattended\n", paint(GOOD, "BUILT"), built.unattended)
}
