//! SPDX 2 as JSON.

use super::bill::{self, Entry};
use super::format::File;
use super::json::{self, Scalar, objects};
use crate::base::Result;
use crate::evidence::Reading;

objects! { "camelCase";
    Document { spdx_version: Scalar<'a>, packages: Vec<Package<'a>>, }
    Package {
        name: Scalar<'a>,
        version_info: Scalar<'a>,
        primary_package_purpose: Scalar<'a>,
        license_concluded: Scalar<'a>,
        license_declared: Scalar<'a>,
        external_refs: Vec<Reference<'a>>,
    }
    Reference { reference_type: Scalar<'a>, }
}

pub fn read(file: File<'_>) -> Result<Option<Reading>> {
    let document = json::parse::<Document<'_>>(file.text, "spdxVersion")?;
    let Some(document) = document.filter(|it| it.spdx_version.text().is_some()) else {
        return Ok(None);
    };
    let entries = document.packages.iter().map(|package| {
        let mut stated = [package.license_concluded, package.license_declared].into_iter();
        let licence =
            stated.find(|it| it.text().is_some() && !it.is("NOASSERTION") && !it.is("NONE"));
        Entry {
            kind: package.primary_package_purpose.string(),
            name: package.name.string(),
            version: package.version_info.string(),
            has_purl: package.external_refs.iter().any(|it| it.reference_type.is("purl")),
            licences: Vec::from_iter(licence.map(Scalar::string)),
            ..Entry::default()
        }
    });
    Ok(Some(bill::report(entries, Vec::new())))
}
