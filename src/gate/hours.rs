//! Whether the charter's windows and the project's deploy freezes allow a merge now. Pure.

use std::str::FromStr;

use croner::Cron;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::base::{Context, Error, Result};
use crate::forge::{Closure, Freeze, Time};
use crate::policy::{Charter, Windows, Zone};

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
    let cron = |text: &str| Cron::from_str(text).map_err(|_| unreadable(text));
    let (start, end) = (cron(&freeze.freeze_start)?, cron(&freeze.freeze_end)?);
    let Zone(zone) =
        (freeze.cron_timezone.clone().try_into()).map_err(|_| unreadable(&freeze.cron_timezone))?;
    let local = zone.to_datetime(at);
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
