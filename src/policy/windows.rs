//! The `windows` section: the hours in which the gate merges.

use jiff::civil::{DateTime, Weekday};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::text::suggest;

const DAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const MINUTES_IN_DAY: u16 = 24 * 60;

/// The gate merges only at these times.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Windows {
    /// A name from the tz database, such as `Europe/Berlin`. UTC by default.
    #[serde(default = "Zone::utc")]
    #[schemars(with = "Option<String>", skip_serializing)]
    pub timezone: Zone,
    /// Days, hours or both, such as "Mon-Thu 09:00-16:00".
    #[schemars(with = "Vec<String>")]
    pub allow: Vec<Window>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Zone(pub TimeZone);

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Window {
    /// The days on which it opens, Monday first.
    days: [bool; 7],
    /// In minutes after midnight. One that closes no later than it opens runs into the next day.
    opens: u16,
    closes: u16,
}

impl Windows {
    /// By the clock on the wall there.
    pub fn are_open(&self, local: DateTime) -> bool {
        let minute = (i16::from(local.hour()) * 60 + i16::from(local.minute())).unsigned_abs();
        let today = local.weekday();
        self.allow.iter().any(|window| {
            let opens_on = |day: Weekday| window.days[day.to_monday_zero_offset() as usize];
            let (has_opened, has_closed) = (minute >= window.opens, minute >= window.closes);
            match window.opens < window.closes {
                true => opens_on(today) && has_opened && !has_closed,
                false => opens_on(today) && has_opened || opens_on(today.previous()) && !has_closed,
            }
        })
    }
}

impl Zone {
    fn utc() -> Self {
        Self(TimeZone::UTC)
    }
}

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let zone = TimeZone::get(name.trim()).ok().filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| {
            let known: Vec<String> = jiff::tz::db().available().map(|it| it.to_string()).collect();
            let remedy =
                suggest(&name, known.iter().map(String::as_str), "write one such as Europe/Berlin");
            format!("there is no time zone `{name}`; {remedy}")
        })
    }
}

impl TryFrom<String> for Window {
    type Error = String;

    fn try_from(typed: String) -> Result<Self, String> {
        Self::parse(&typed).ok_or_else(|| {
            format!("expected days and hours such as \"Mon-Thu 09:00-16:00\", found `{typed}`")
        })
    }
}

impl Window {
    fn parse(typed: &str) -> Option<Self> {
        let text = typed.to_lowercase().replace(['–', '—'], "-");
        let (days, hours) =
            text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
        let (opens, closes) = match hours.split_once('-') {
            Some((opens, closes)) => (minutes(opens)?, minutes(closes)?),
            None if hours.is_empty() && !days.trim().is_empty() => (0, MINUTES_IN_DAY),
            None => return None,
        };
        let mut window = Self { days: [days.trim().is_empty(); 7], opens, closes };
        for range in days.split(',').filter(|_| !days.trim().is_empty()) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last) = (day(first)?, day(last)?);
            (0..=(last + 7 - first) % 7).for_each(|later| window.days[(first + later) % 7] = true);
        }
        (opens != closes && opens < MINUTES_IN_DAY).then_some(window)
    }
}

fn day(typed: &str) -> Option<usize> {
    DAYS.iter().position(|day| typed.trim().len() >= 3 && day.starts_with(typed.trim()))
}

fn minutes(typed: &str) -> Option<u16> {
    let (hour, minute) = typed.trim().split_once(':').filter(|(_, minute)| minute.len() == 2)?;
    let (hour, minute) =
        (hour.parse::<u8>().ok()?, minute.parse::<u8>().ok().filter(|it| *it < 60)?);
    Some(u16::from(hour) * 60 + u16::from(minute)).filter(|it| *it <= MINUTES_IN_DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_holds_its_start_and_not_its_end() {
        // 4 January 2027 is a Monday.
        for (typed, open, closed) in [
            ("Mon-Thu 09:00-16:00", ["04T09:00", "07T15:59"], ["07T16:00", "08T12:00"]),
            ("monday, WED 9:00 – 24:00", ["04T23:59", "06T09:00"], ["05T00:00", "06T08:59"]),
            ("Fri-Mon", ["10T00:00", "04T23:59"], ["05T00:00", "07T23:59"]),
            ("Sun 22:00-06:00", ["10T22:00", "04T05:59"], ["10T05:00", "04T22:00"]),
            ("12:00-13:00", ["04T12:00", "09T12:30"], ["04T11:59", "09T13:00"]),
        ] {
            let allow = vec![Window::parse(typed).unwrap()];
            let windows = Windows { timezone: Zone::utc(), allow };
            let is_open = |at: &str| windows.are_open(format!("2027-01-{at}").parse().unwrap());
            assert_eq!(
                (open.map(is_open), closed.map(is_open)),
                ([true; 2], [false; 2]),
                "{typed}"
            );
        }
    }

    #[test]
    fn a_doubtful_window_is_refused() {
        for typed in [
            "",
            "Mo",
            "Mon 9-17",
            "Mon 09:00",
            "Mon 09:00-09:00",
            "Mon 09:00-24:01",
            "Mon,",
            "9:00-5:00 pm",
        ] {
            assert_eq!(Window::parse(typed), None, "{typed}");
        }
    }
}
