//! The carbon intensity of electricity, by cloud region or country.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::embedded::rows;
use crate::base::quantity::Number;
use crate::base::text::suggest;

const COUNTRIES: &str = include_str!("data/grid-countries.csv");
const REGIONS: [(&str, &str); 3] = [
    (include_str!("data/grid-gcp.csv"), "Google, 2025"),
    (include_str!("data/grid-aws.csv"), "Cloud Carbon Footprint for AWS, up to 2024"),
    (include_str!("data/grid-azure.csv"), "Cloud Carbon Footprint for Azure, up to 2024"),
];

/// A grid as a charter states it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Grid {
    Stated(Number),
    Named(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Intensity {
    pub g_per_kwh: f64,
    pub source: String,
}

type Region = (String, f64);
type Country = (String, f64, String, u16);

/// Countries come first: Azure also has a `france`, with an older figure.
pub(super) fn find(name: &str) -> Option<Intensity> {
    let is_name = |cell: &str| !cell.is_empty() && cell.eq_ignore_ascii_case(name);
    let named = |row: &csv::StringRecord| [0, 2].iter().any(|&at| row.get(at).is_some_and(is_name));
    if let Some((country, g_per_kwh, _, year)) = rows::<Country>(COUNTRIES, named).pop() {
        return Some(Intensity { g_per_kwh, source: format!("{country}: Ember, {year}") });
    }
    REGIONS.iter().find_map(|(table, source)| {
        let (region, g_per_kwh) = rows::<Region>(table, named).pop()?;
        Some(Intensity { g_per_kwh, source: format!("{region}: {source}") })
    })
}

fn names() -> Vec<String> {
    let countries = rows::<Country>(COUNTRIES, |_| true).into_iter();
    let regions = REGIONS.iter().flat_map(|(table, _)| rows::<Region>(table, |_| true));
    countries.flat_map(|(name, _, code, _)| [name, code]).chain(regions.map(|row| row.0)).collect()
}

impl<'de> Deserialize<'de> for Grid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = String::deserialize(deserializer)?;
        let typed = typed.trim();
        if !typed.starts_with(char::is_alphabetic) {
            return typed.parse().map(Self::Stated).map_err(de::Error::custom);
        }
        if find(typed).is_some() {
            return Ok(Self::Named(typed.to_owned()));
        }
        let forms = "give g/kWh, a cloud region such as us-east1, or a country such as DEU";
        let advice = suggest(typed, names().iter().map(String::as_str), forms);
        Err(de::Error::custom(format_args!("unknown grid `{typed}`; {advice}")))
    }
}

impl JsonSchema for Grid {
    fn schema_name() -> Cow<'static, str> {
        "Grid".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Grams of CO2e per kWh, a cloud region, or a country's name or three-letter code.",
            "type": ["number", "string"],
            "minimum": 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tables::embedded::every_row;

    #[test]
    fn every_grid_can_be_found_and_none_is_free() {
        let regions = REGIONS.iter().flat_map(|(table, _)| every_row::<Region>(table));
        for name in regions.chain(every_row::<Country>(COUNTRIES)) {
            assert!(find(name).unwrap().g_per_kwh > 0.0, "{name}");
        }
    }

    #[test]
    fn a_country_goes_by_name_or_code_in_any_case() {
        assert_eq!(find("france"), find("FRA"));
        assert_eq!(find("usa").unwrap().g_per_kwh, 383.55);
        assert_eq!(find(""), None);
    }
}
