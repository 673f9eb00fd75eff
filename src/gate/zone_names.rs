//! The zone of a deploy freeze. Besides the tz database's names, the host may take those of Rails'
//! `ActiveSupport::TimeZone`, and return them as they were given.

use jiff::tz::TimeZone;

use crate::policy::Zone;

/// The names that are not the last part of their zone's own name, as Berlin is of Europe/Berlin.
const OTHER_NAMES: &[(&str, &[&str])] = &[
    ("Africa/Algiers", &["West Central Africa"]),
    ("Africa/Johannesburg", &["Pretoria"]),
    ("America/Chicago", &["Central Time (US & Canada)"]),
    ("America/Denver", &["Mountain Time (US & Canada)"]),
    ("America/Guatemala", &["Central America"]),
    ("America/Guyana", &["Georgetown"]),
    ("America/Halifax", &["Atlantic Time (Canada)"]),
    ("America/Indiana/Indianapolis", &["Indiana (East)"]),
    ("America/Lima", &["Quito"]),
    ("America/Los_Angeles", &["Pacific Time (US & Canada)"]),
    ("America/Mexico_City", &["Guadalajara"]),
    ("America/New_York", &["Eastern Time (US & Canada)"]),
    ("America/Sao_Paulo", &["Brasilia"]),
    ("Asia/Bangkok", &["Hanoi"]),
    ("Asia/Colombo", &["Sri Jayawardenepura"]),
    ("Asia/Karachi", &["Islamabad"]),
    ("Asia/Kolkata", &["Chennai", "Mumbai", "New Delhi"]),
    ("Asia/Muscat", &["Abu Dhabi"]),
    ("Asia/Shanghai", &["Beijing"]),
    ("Asia/Tokyo", &["Osaka", "Sapporo"]),
    ("Asia/Yekaterinburg", &["Ekaterinburg"]),
    ("Europe/London", &["Edinburgh"]),
    ("Europe/Moscow", &["St. Petersburg"]),
    ("Europe/Zurich", &["Bern"]),
    // The tz database's Pacific/Samoa is American Samoa, a day behind.
    ("Pacific/Apia", &["Samoa"]),
    ("Pacific/Auckland", &["Wellington"]),
];

pub fn zone(name: &str) -> Option<TimeZone> {
    let named = |name: &str| Zone::try_from(name.to_owned()).ok().map(|Zone(zone)| zone);
    let listed = OTHER_NAMES.iter().find(|(_, names)| names.contains(&name));
    named(listed.map_or(name, |(zone, _)| zone)).or_else(|| {
        let place = format!("/{}", name.replace(' ', "_"));
        named(jiff::tz::db().available().find(|it| it.as_str().ends_with(&place))?.as_str())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rails_names_are_read() {
        let listed = OTHER_NAMES.iter().map(|(zone, names)| (names[0], Some(*zone)));
        for (name, expected) in listed.chain([
            ("Berlin", Some("Europe/Berlin")),
            ("Kuala Lumpur", Some("Asia/Kuala_Lumpur")),
            ("Asia/Tokyo", Some("Asia/Tokyo")),
            ("lin", None),
            ("", None),
        ]) {
            assert_eq!(zone(name).as_ref().and_then(TimeZone::iana_name), expected, "{name}");
        }
    }
}
