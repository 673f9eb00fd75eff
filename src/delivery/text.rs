//! What `guard`, `release` and `canary` print, and a release's description.

use super::canary::{CanaryResult, Health, Measure};
use super::guard::{GuardResult, Landing, Outcome, Route, Since};
use super::release::{Action, Entry, Released};
use crate::base::text::{count, printable};
use crate::forge::Host;
use crate::judge::{Acceptance, Breach};
use crate::policy::FILE_NAME;
use crate::render::markdown;
use crate::render::terminal::{BAD, CAUTION, FAINT, GOOD, STRONG, paint, table};

/// So that one huge change cannot bury the others in a job's log. JSON has them all.
const SHOWN_BREACHES: usize = 20;

pub fn guard(report: &GuardResult) -> String {
    let since = match &report.since {
        Since::NoCharter => {
            return format!("{}  there is no {FILE_NAME} to guard by\n", label(Outcome::Pass));
        }
        Since::Deployment { commit, environment } => {
            format!("{} was deployed to {environment}", commit.short())
        }
        Since::Baseline { commit } => format!("the baseline {}", commit.short()),
        Since::CharterAdded => "the charter was added".to_owned(),
    };
    let changes = count(report.landings.len() as u64, "change");
    let heading = format!("{changes} to {} since {since}", report.branch);
    let mut out = format!("{}  {}\n", label(report.outcome), printable(&heading));
    let rows: Vec<_> = report.landings.iter().map(|it| landing_row(it, report.host)).collect();
    out += &table(&rows);
    for landing in report.landings.iter().filter(|landing| landing.outcome != Outcome::Pass) {
        out += &explain(landing, report.host);
    }
    if report.outcome == Outcome::Refused {
        out += &format!(
            "\nTo clear all of it, review it and merge a request that puts this in {FILE_NAME}:\n  \
             guard: {{baseline: \"{}\"}}\n",
            report.head
        );
    }
    out
}

fn label(outcome: Outcome) -> String {
    let style = match outcome {
        Outcome::Pass => GOOD,
        Outcome::Accepted | Outcome::Observed => CAUTION,
        Outcome::Refused => BAD,
    };
    paint(style, outcome.to_string().to_uppercase())
}

fn landing_row(landing: &Landing, host: Host) -> Vec<String> {
    let request = landing.merge_request.as_ref().map(|request| host.reference(request.iid));
    let (commit, title) = (paint(FAINT, landing.commit.short()), printable(&landing.title));
    vec![label(landing.outcome), commit, request.unwrap_or_default(), title.into()]
}

fn explain(landing: &Landing, host: Host) -> String {
    let what = match landing.route {
        Route::Merged => "breaks the charter that stood before it",
        Route::MergedLocally => &format!("was merged outside {} and pushed", host.name()),
        Route::Pushed => &format!("was pushed, and did not come through a {}", host.request_noun()),
        Route::Rewritten => "was deployed, and a force push has taken it off the branch",
    };
    let line = |breach: &Breach| {
        let place = breach.place().map(|place| place + ": ").unwrap_or_default();
        format!("{}: {place}{}", breach.rule, breach.message)
    };
    let mut lines: Vec<_> = landing.breaches.iter().take(SHOWN_BREACHES).map(line).collect();
    if landing.breaches.len() > SHOWN_BREACHES {
        lines.push(format!("and {} more", landing.breaches.len() - SHOWN_BREACHES));
    }
    if let Some(lapse) = &landing.lapse {
        lines.push(format!("The acceptance by {} has lapsed: {}.", lapse.by, lapse.cause));
    }
    let in_part = |said: &Acceptance| format!("Accepted in part by {}: {}", said.by, said.reason);
    lines.extend(landing.accepted_in_part.iter().map(in_part).chain(landing.still_needed.clone()));
    match (&landing.acceptance, &landing.digest, landing.outcome) {
        (Some(accepted), ..) => {
            lines.push(format!("Accepted by {}: {}", accepted.by, accepted.reason))
        }
        (None, Some(digest), Outcome::Refused) => {
            let request = landing.merge_request.as_ref();
            let place = request.map_or("any request merged after it", |request| &request.url);
            lines.push(format!("An owner can accept it with this comment on {place}"));
            lines.push(format!("  {}", Acceptance::line(digest)));
        }
        (None, _, Outcome::Observed) => {
            lines.push("In observe mode this stops nothing.".to_owned())
        }
        _ => {}
    }
    let lines: String = lines.iter().map(|line| format!("  {}\n", printable(line))).collect();
    format!("\n{} {what}\n{lines}", paint(STRONG, landing.commit.short()))
}

pub fn released(released: &Released) -> String {
    let Released { next, commit, url, .. } = released;
    let (tag, commit) = (next.tag.as_deref().unwrap_or_default(), commit.short());
    let headline = match released.action {
        Action::Created => format!("Released {commit} as {tag}: {}", next.reason),
        Action::Planned => format!("Would release {commit} as {tag}: {}", next.reason),
        Action::Existing => format!("{commit} is released as {tag} already"),
        Action::Skipped => format!("No release: {}", next.reason),
    };
    [&headline].into_iter().chain(url).map(|line| format!("{}\n", printable(line))).collect()
}

pub fn release_notes(changes: &[Entry]) -> String {
    let line = |Entry { title, request }: &Entry| {
        let reference = request.as_ref().map(|request| format!(" ({})", request.id.reference()));
        format!("- {}{}\n", markdown::code(title), reference.unwrap_or_default())
    };
    changes.iter().map(line).collect()
}

pub fn canary(report: &CanaryResult) -> String {
    let (style, word) = match report.outcome {
        Health::Healthy => (GOOD, "HEALTHY"),
        Health::Unhealthy => (BAD, "UNHEALTHY"),
        Health::NeverReady => (BAD, "NEVER READY"),
    };
    let row = |name: &str, measure: Measure, show: fn(f64) -> String, detail: String| {
        let amount = format!("{} / {}", show(measure.value?), show(measure.limit));
        let state = if measure.within { paint(GOOD, "ok") } else { paint(BAD, "OVER") };
        Some(vec![name.to_owned(), amount, state, paint(FAINT, detail)])
    };
    let failed = format!("{} of {} failed", report.errors, count(report.requests, "request"));
    let rows = [
        row("errors", report.error_rate, |share| format!("{}%", rounded(share * 100.0)), failed),
        row("p95", report.p95_ms, |ms| format!("{} ms", rounded(ms)), String::new()),
    ];
    let causes = report.causes.iter().map(|(cause, times)| match report.outcome {
        Health::NeverReady => format!("  last try: {}\n", printable(cause)),
        _ => format!("  {times} × {}\n", printable(cause)),
    });
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    format!("{}  {}\n{}{}", paint(style, word), report.url, table(&rows), String::from_iter(causes))
}

fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}
