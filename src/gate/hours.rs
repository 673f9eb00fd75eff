//! Whether the charter's windows and the project's deploy freezes allow a merge now. Pure.

use croner::parser::CronParser;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::zone_names;
use crate::base::{Context, Error, Result};
use crate::forge::{Closure, Freeze, Time};
use crate::policy::{Charter, Windows};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);
/// Windows repeat each week, so only a freeze can close for longer.
const WEEK_AND_DAY: usize = 8 * 24 * 60;
/// How many windows and freezes may follow one another before the gate names no time.
const MOST_CLOSURES: usize = 60;

/// `None` while it is open.
pub fn closure(charter: &Charter, freezes: &[Freeze], now: Time) -> Result<Option<Closure>> {
    let windows: Vec<&Windows> = charter.layers().filter_map(|it| it.windows.as_deref()).collect();
    let now =
        Timestamp::from_second(now.timestamp() / 60 * 60).context("the clock is out of range")?;
    // Whether it is a freeze, when it ends, and on whose clocks.
    let closed_at = |at: Timestamp| -> Result<Option<(bool, Option<Timestamp>, TimeZone)>> {
        for freeze in freezes {
            if let Some((end, zone)) = end_of(freeze, at)? {
                return Ok(Some((true, end, zone)));
            }
        }
        let is_open =
            |at: &Timestamp| windows.iter().all(|it| it.are_open(it.timezone.0.to_datetime(*at)));
        let minutes = std::iter::successors(Some(at), |at| at.checked_add(MINUTE).ok());
        let zone = windows.first().filter(|_| !is_open(&at)).map(|it| it.timezone.0.clone());
        Ok(zone.map(|zone| (false, minutes.take(WEEK_AND_DAY).find(is_open), zone)))
    };
    let Some((is_freeze, mut end, mut zone)) = closed_at(now)? else { return Ok(None) };
    for _ in 0..MOST_CLOSURES {
        let Some(at) = end else { break };
        let Some(next) = closed_at(at)? else {
            let clock = zone.to_datetime(at).strftime("%A %-d %B at %H:%M").to_string();
            let until = format!("{clock}, {}", zone.iana_name().unwrap_or("UTC"));
            return Ok(Some(Closure { is_freeze, until: Some(until) }));
        };
        (_, end, zone) = next;
    }
    Ok(Some(Closure { is_freeze, until: None }))
}

/// `None` outside the freeze: it lasts from its latest start to the first end after that.
fn end_of(freeze: &Freeze, at: Timestamp) -> Result<Option<(Option<Timestamp>, TimeZone)>> {
    let unreadable = |what: &str| {
        Error::new(format_args!("charter cannot read `{what}` in the project's deploy freezes"))
            .remedy("write it as five cron fields and a zone such as Europe/Berlin")
    };
    // The host takes steps such as `0/30`.
    let parser = CronParser::builder().sloppy_ranges(true).build();
    let cron = |text: &str| parser.parse(text).map_err(|_| unreadable(text));
    let (start, end) = (cron(&freeze.freeze_start)?, cron(&freeze.freeze_end)?);
    let name = &freeze.cron_timezone;
    let zone = zone_names::zone(name).ok_or_else(|| unreadable(name))?;
    // Putting the clocks back does not undo a start that they have shown.
    let last_change = at.checked_add(MINUTE).ok().and_then(|soon| zone.preceding(soon).next());
    let before = last_change.and_then(|change| change.timestamp().checked_sub(MINUTE).ok());
    let local = zone.to_datetime(at).max(zone.to_datetime(before.unwrap_or(at)));
    let Ok(began) = start.find_previous_occurrence(&local, true) else { return Ok(None) };
    let ends = end.find_next_occurrence(&began, false).ok();
    // An hour that the clocks repeat is frozen up to the end's second coming.
    let instant = ends.and_then(|ends| zone.to_ambiguous_timestamp(ends).later().ok());
    Ok(instant.is_none_or(|instant| at < instant).then_some((instant, zone)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn until(windows: &str, freezes: &[[&str; 3]], now: &str) -> Option<Option<String>> {
        let charter = Charter::load("test", format!("version: 1\n{windows}").as_bytes()).unwrap();
        let freezes = Vec::from_iter(freezes.iter().map(|it| {
            let [freeze_start, freeze_end, cron_timezone] = it.map(str::to_owned);
            Freeze { freeze_start, freeze_end, cron_timezone }
        }));
        closure(&charter, &freezes, format!("{now}:30Z").parse().unwrap())
            .unwrap()
            .map(|it| it.until)
    }

    #[test]
    fn windows_follow_the_clocks_through_daylight_saving() {
        // Berlin's clocks go forward on 28 March 2027, and back on 31 October.
        for (window, now, opens) in [
            ("Mon-Thu 09:00-16:00", "2027-03-25T14:59", None),
            ("Mon-Thu 09:00-16:00", "2027-03-25T15:00", Some("Monday 29 March at 09:00")),
            ("Mon-Thu 09:00-16:00", "2027-03-29T06:59", Some("Monday 29 March at 09:00")),
            ("Mon-Thu 09:00-16:00", "2027-03-29T07:00", None),
            ("Mon-Thu 09:00-16:00", "2027-11-01T07:30", Some("Monday 1 November at 09:00")),
            ("Sun 02:30-04:00", "2027-03-28T00:59", Some("Sunday 28 March at 03:00")),
            ("Sun 02:00-02:30", "2027-10-31T01:15", None),
        ] {
            let windows = format!("windows: {{timezone: europe/berlin, allow: [\"{window}\"]}}");
            let expected = opens.map(|it| Some(format!("{it}, Europe/Berlin")));
            assert_eq!(until(&windows, &[], now), expected, "{window} at {now}");
        }
    }

    #[test]
    fn a_freeze_that_starts_in_a_repeated_hour_holds_through_it() {
        // At 01:00 UTC, Berlin's clocks go back from 03:00 to 02:00.
        let night = [["30 2 * * 0", "0 6 * * 0", "Europe/Berlin"]];
        let frozen = ["00:29", "00:30", "01:00", "01:15", "04:59", "05:00"]
            .map(|time| until("", &night, &format!("2027-10-31T{time}")).is_some());
        assert_eq!(frozen, [false, true, true, true, true, false]);
    }

    #[test]
    fn a_freeze_may_be_written_as_the_host_takes_it() {
        let weekend = [["0/30 18 * * 5", "0 7 * * 1", "Eastern Time (US & Canada)"]];
        let monday = Some(Some("Monday 15 March at 07:00, America/New_York".to_owned()));
        assert_eq!(until("", &weekend, "2027-03-13T12:00"), monday);
    }

    #[test]
    fn a_freeze_runs_from_its_start_to_its_end_and_on_to_the_next_window() {
        let weekend = [["0 23 * * 5", "0 7 * * MON", "America/New_York"]];
        let monday = Some(Some("Monday 15 March at 07:00, America/New_York".to_owned()));
        assert_eq!(until("", &weekend, "2027-03-13T03:59"), None);
        assert_eq!(until("", &weekend, "2027-03-13T04:00"), monday);
        assert_eq!(until("", &weekend, "2027-03-15T10:59"), monday);
        assert_eq!(until("", &weekend, "2027-03-15T11:00"), None);
        let tuesday = Some(Some("Tuesday 16 March at 00:00, UTC".to_owned()));
        assert_eq!(until("windows: {allow: [Tue, Sun]}", &weekend, "2027-03-13T12:00"), tuesday);
        assert_eq!(
            until("windows: {allow: [Sun]}", &weekend, "2027-03-13T12:00").map(|it| it.is_some()),
            Some(false)
        );
    }
}
