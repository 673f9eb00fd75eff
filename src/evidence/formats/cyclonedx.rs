//! CycloneDX JSON, 1.2 to 1.7.

use super::Format;
use super::json::{self, Scalar, objects};
use crate::base::{EvidenceKind, Result};
use crate::evidence::{Body, Component, Reading, Report, redact};

pub const FORMAT: Format = Format {
    name: "cyclonedx",
    owns_name: |name| name.ends_with(".cdx.json"),
    may_start: json::may_start,
    read,
};

/// Far longer than a real expression. Bills also put a licence's whole text in its name; cut short,
/// it ends in `…` and so can never pass for an expression.
const LONGEST_EXPRESSION: usize = 2000;

objects! { "camelCase";
    Bill { bom_format: Scalar<'a>, components: Vec<Entry<'a>>, }
    Entry {
        r#type: Scalar<'a>,
        group: Scalar<'a>,
        name: Scalar<'a>,
        version: Scalar<'a>,
        purl: Scalar<'a>,
        licenses: Vec<Choice<'a>>,
        components: Vec<Entry<'a>>,
    }
    Choice { license: Licence<'a>, expression: Scalar<'a>, }
    Licence { id: Scalar<'a>, name: Scalar<'a>, }
}

fn read(_: &str, text: &str) -> Result<Option<Reading>> {
    let bill = json::parse::<Bill<'_>>(text, "bomFormat")?;
    let Some(bill) = bill.filter(|bill| bill.bom_format.text().is_some()) else { return Ok(None) };
    let (mut components, mut waiting) = (Vec::new(), bill.components);
    while let Some(entry) = waiting.pop() {
        components.push(entry.component());
        waiting.extend(entry.components);
    }
    Ok(Some(Report::new([EvidenceKind::Sbom], Body::Components(components)).into()))
}

impl Entry<'_> {
    fn component(&self) -> Component {
        let mut licences: Vec<String> = self.licenses.iter().map(Choice::text).collect();
        licences.sort_unstable();
        licences.dedup();
        let group = self.group.text().map(|group| format!("{group}/")).unwrap_or_default();
        let name = self.name.text().unwrap_or("unnamed".into());
        let version = self.version.text().map(|version| format!("@{version}")).unwrap_or_default();
        Component {
            name: redact::short(&format!("{group}{name}{version}")),
            needs_licence: !licences.is_empty() || !self.is_scanned_thing(),
            licences,
        }
    }

    /// Syft lists the files that it read, and Trivy each lockfile and the image's system.
    fn is_scanned_thing(&self) -> bool {
        let unversioned = self.version.text().is_none();
        self.purl.text().is_none()
            && (self.r#type.is("file")
                || self.r#type.is("operating-system")
                || (self.r#type.is("application") && unversioned))
    }
}

impl Choice<'_> {
    fn text(&self) -> String {
        match self.expression.text().or(self.license.id.text()).or(self.license.name.text()) {
            Some(text) if text.len() > LONGEST_EXPRESSION => redact::short(&text),
            Some(text) => text.trim().to_owned(),
            None => "NOASSERTION".to_owned(),
        }
    }
}
