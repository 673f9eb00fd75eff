//! CycloneDX 1.2 to 1.7, as JSON or XML.

use std::mem::take;

use super::bill::{self, Advisory, Entry};
use super::format::File;
use super::json::{self, Scalar, objects};
use super::xml::{self, Document, Node};
use crate::base::{Result, limits};
use crate::evidence::Reading;

const NOT_STATED: &str = "NOASSERTION";

objects! { "camelCase";
    Bill { bom_format: Scalar<'a>, components: Vec<Listed<'a>>, vulnerabilities: Vec<Vulnerability<'a>>, }
    Vulnerability { id: Scalar<'a>, ratings: Vec<Rating<'a>>, analysis: Analysis<'a>, }
    Rating { severity: Scalar<'a>, }
    Analysis { state: Scalar<'a>, }
    Listed {
        r#type: Scalar<'a>,
        group: Scalar<'a>,
        name: Scalar<'a>,
        version: Scalar<'a>,
        purl: Scalar<'a>,
        licenses: Vec<Choice<'a>>,
        evidence: Found<'a>,
        components: Vec<Listed<'a>>,
    }
    Found { licenses: Vec<Choice<'a>>, }
    Choice { license: Licence<'a>, expression: Scalar<'a>, }
    Licence { id: Scalar<'a>, name: Scalar<'a>, }
}

pub fn read_json(file: File<'_>) -> Result<Option<Reading>> {
    let bill = json::parse::<Bill<'_>>(file.text, "bomFormat")?;
    let Some(bill) = bill.filter(|bill| bill.bom_format.text().is_some()) else { return Ok(None) };
    let mut waiting = bill.components;
    let findings = bill.vulnerabilities.iter().filter_map(|it| {
        let ratings = it.ratings.iter().map(|rating| rating.severity.string()).collect();
        Advisory { id: it.id.string(), state: it.analysis.state.string(), ratings }.finding()
    });
    let entries = std::iter::from_fn(|| {
        let listed = waiting.pop()?;
        let licence = |choice: &Choice<'_>| {
            let stated = choice.expression.text().or(choice.license.id.text());
            stated.or(choice.license.name.text()).unwrap_or(NOT_STATED.into()).into_owned()
        };
        let choices = listed.licenses.iter().chain(&listed.evidence.licenses);
        let entry = Entry {
            kind: listed.r#type.string(),
            group: listed.group.string(),
            name: listed.name.string(),
            version: listed.version.string(),
            has_purl: listed.purl.text().is_some(),
            licences: choices.map(licence).collect(),
        };
        waiting.extend(listed.components);
        Some(entry)
    });
    Ok(Some(bill::report(entries, findings.collect())))
}

pub fn read_xml(file: File<'_>) -> Result<Option<Reading>> {
    // The elements that are open, and the entries of those that are components.
    let (mut path, mut open): (Vec<String>, Vec<(usize, Entry)>) = Default::default();
    let (mut entries, mut text) = (Vec::new(), String::new());
    let (mut findings, mut advisory) = (Vec::new(), Advisory::default());
    for node in Document::new(file.text) {
        match node?.1 {
            Node::Open(tag) => {
                path.push(xml::name(&tag).to_owned());
                text.clear();
                let is_listed = |pair: &[String]| pair == ["components", "component"];
                if path.len() > 1 && path[1..].chunks(2).all(is_listed) {
                    let kind = xml::attribute(&tag, "type").unwrap_or_default().into_owned();
                    open.push((path.len(), Entry { kind, ..Entry::default() }));
                }
            }
            Node::Text(piece) => text.push_str(&piece),
            Node::Close => {
                if let Some((_, entry)) = open.pop_if(|(depth, _)| *depth == path.len()) {
                    entries.push(entry);
                    limits::REPORT_ENTRIES.check(entries.len() as u64)?;
                } else if let Some((depth, entry)) = open.last_mut() {
                    let inside: Vec<&str> = path.iter().skip(*depth).map(String::as_str).collect();
                    set(entry, &inside, text.trim().to_owned());
                } else if path.get(1).is_some_and(|section| section == "vulnerabilities") {
                    match path.iter().skip(2).map(String::as_str).collect::<Vec<_>>()[..] {
                        [_, "id"] => advisory.id = text.trim().to_owned(),
                        [_, "analysis", "state"] => advisory.state = text.trim().to_owned(),
                        [_, "ratings", _, "severity"] => advisory.ratings.push(text.clone()),
                        [_] => findings.extend(take(&mut advisory).finding()),
                        _ => {}
                    }
                    limits::REPORT_ENTRIES
                        .check((findings.len() + advisory.ratings.len()) as u64)?;
                }
                path.pop();
            }
        }
    }
    Ok(Some(bill::report(entries, findings)))
}

fn set(entry: &mut Entry, element: &[&str], value: String) {
    match element.strip_prefix(&["evidence"]).filter(|rest| rest.len() > 1).unwrap_or(element) {
        ["group"] => entry.group = value,
        ["name"] => entry.name = value,
        ["version"] => entry.version = value,
        ["purl"] => entry.has_purl = true,
        ["licenses", "expression"] | ["licenses", "license", "id" | "name"] => {
            entry.licences.push(value)
        }
        _ => {}
    }
}
