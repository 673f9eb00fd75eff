//! What the formats of a software bill of materials share.

use crate::base::EvidenceKind;
use crate::evidence::{Body, Component, Reading, Report, Reported, redact};

/// Far longer than a real expression. Bills also put a licence's whole text in its name; cut short,
/// it ends in `…` and so can never pass for an expression.
const LONGEST_EXPRESSION: usize = 2000;

const CLASSIFIER: &str = "License :: ";

/// Python's classifiers, by how they end, and the SPDX id of each. One that ends in `-` names a
/// family of licences, and does not say which.
const CLASSIFIERS: [(&str, &str); 24] = [
    ("MIT License", "MIT"),
    ("(MIT-0)", "MIT-0"),
    ("Apache Software License", "Apache-"),
    ("BSD License", "BSD-"),
    ("(0BSD)", "0BSD"),
    ("(ISCL)", "ISC"),
    ("(MPL 2.0)", "MPL-2.0"),
    ("(MPL 1.1)", "MPL-1.1"),
    ("Python Software Foundation License", "PSF-2.0"),
    ("(Unlicense)", "Unlicense"),
    ("zlib/libpng License", "Zlib"),
    ("(HPND)", "HPND"),
    ("(BSL-1.0)", "BSL-1.0"),
    ("(EPL-2.0)", "EPL-2.0"),
    ("Public Domain Dedication", "CC0-1.0"),
    ("Zope Public License", "ZPL-"),
    ("(GPL)", "GPL-"),
    ("(GPLv2)", "GPL-2.0"),
    ("(GPLv2+)", "GPL-2.0-or-later"),
    ("(GPLv3)", "GPL-3.0"),
    ("(GPLv3+)", "GPL-3.0-or-later"),
    ("(LGPL)", "LGPL-"),
    ("(LGPLv3)", "LGPL-3.0"),
    ("(LGPLv3+)", "LGPL-3.0-or-later"),
];

/// One entry, as its bill states it.
#[derive(Default)]
pub struct Entry {
    pub kind: String,
    pub group: String,
    pub name: String,
    pub version: String,
    pub has_purl: bool,
    pub licences: Vec<String>,
}

/// A vulnerability, as its bill states it.
#[derive(Default)]
pub struct Advisory {
    pub id: String,
    pub state: String,
    pub ratings: Vec<String>,
}

impl Advisory {
    /// It is unlocated, since a bill names no file. The gravest rating counts. `None` for one that
    /// somebody has analysed and set aside.
    pub fn finding(self) -> Option<Reported> {
        let closed = ["not_affected", "false_positive", "resolved", "resolved_with_pedigree"];
        let severity = self.ratings.iter().filter_map(|word| word.trim().parse().ok()).max();
        let kind = EvidenceKind::Dependencies;
        let finding = Reported::new(kind, severity, redact::title(kind, None, Some(&self.id)));
        (!closed.contains(&self.state.as_str())).then_some(finding)
    }
}

pub fn report(entries: impl IntoIterator<Item = Entry>, findings: Vec<Reported>) -> Reading {
    let components = entries.into_iter().map(Entry::component).collect();
    Report::new([EvidenceKind::Sbom], Body::Bill { components, findings }).into()
}

impl Entry {
    fn component(self) -> Component {
        let mut licences: Vec<String> =
            self.licences.iter().filter_map(|stated| self.licence(stated.trim())).collect();
        licences.sort_unstable();
        licences.dedup();
        let slash = if self.group.is_empty() { "" } else { "/" };
        let at = if self.version.is_empty() { "" } else { "@" };
        let name = if self.name.is_empty() { "unnamed" } else { &self.name };
        Component {
            name: redact::short(&format!("{}{slash}{name}{at}{}", self.group, self.version)),
            needs_licence: !licences.is_empty() || !self.is_scanned_thing(),
            licences,
        }
    }

    /// `None` for a classifier that only repeats another of the entry's licences.
    fn licence(&self, stated: &str) -> Option<String> {
        if stated.len() > LONGEST_EXPRESSION {
            return Some(redact::short(stated));
        }
        if !stated.starts_with(CLASSIFIER) {
            return Some(stated.to_owned());
        }
        let others = self.licences.iter().filter(|other| !other.starts_with(CLASSIFIER));
        let mut ids = others.flat_map(|other| other.split([' ', '(', ')']));
        let known = CLASSIFIERS.iter().find(|(ending, _)| stated.ends_with(ending));
        match known.map(|(_, id)| *id) {
            Some(id) if ids.any(|other| other.starts_with(id)) => None,
            Some(id) if !id.ends_with('-') => Some(id.to_owned()),
            None if stated.ends_with("OSI Approved") && self.licences.len() > 1 => None,
            _ => Some(stated.to_owned()),
        }
    }

    /// Syft lists the files that it read, and Trivy each lockfile and the image's system.
    fn is_scanned_thing(&self) -> bool {
        let is = |kind: &str| self.kind.eq_ignore_ascii_case(kind);
        !self.has_purl
            && (is("file")
                || is("operating-system")
                || is("application") && self.version.is_empty())
    }
}
