//! Finds the paths whose changes go wrong more often than their risk score says.
//!
//! The model is a logistic regression of the outcome on the score, with one extra term for each
//! path. Paths join one at a time, the best first. A path's term, divided by the score's, is the
//! number of points that it is worth.

use std::collections::{BTreeMap, BTreeSet};

use super::stats::Rate;
use crate::base::RepoPath;
use crate::change::role::Role;

const MOST_PATHS: usize = 8;
const FEWEST_CHANGES: usize = 15;
const POINTS: std::ops::RangeInclusive<f64> = 2.0..=15.0;

/// Standard errors by which a path must stand out. It is high because hundreds are tried.
const SIGNIFICANCE: f64 = 3.0;

/// Pulls each term towards zero, so that a few changes cannot earn many points.
const RIDGE: f64 = 2.0;
const ROUNDS: usize = 200;

pub struct Sample<'a> {
    pub risk: u32,
    pub paths: Vec<&'a RepoPath>,
    pub went_wrong: bool,
}

#[derive(Debug)]
pub struct Hotspot {
    /// As in `.gitignore`.
    pub pattern: String,
    pub points: u32,
    pub went_wrong: Rate,
}

/// One column of the regression: its weight, and its value for each sample where that is not 0.
struct Term {
    weight: f64,
    values: Vec<(usize, f64)>,
}

struct Model {
    outcomes: Vec<f64>,
    log_odds: Vec<f64>,
    terms: Vec<Term>,
}

impl Model {
    /// The slope and curvature of the penalised likelihood along one term.
    fn gradient(&self, term: &Term) -> (f64, f64) {
        term.values.iter().fold((-RIDGE * term.weight, RIDGE), |(slope, curve), &(n, value)| {
            let chance = 1.0 / (1.0 + (-self.log_odds[n]).exp());
            (
                slope + value * (self.outcomes[n] - chance),
                curve + value * value * chance * (1.0 - chance),
            )
        })
    }

    /// Adds a term, and fits them all again by Newton steps on one at a time.
    fn add(&mut self, term: Term) {
        self.terms.push(term);
        for index in (0..self.terms.len()).cycle().take(ROUNDS * self.terms.len()) {
            let (slope, curve) = self.gradient(&self.terms[index]);
            let step = (slope / curve).clamp(-1.0, 1.0);
            self.terms[index].weight += step;
            for &(n, value) in &self.terms[index].values {
                self.log_odds[n] += step * value;
            }
        }
    }
}

/// Leaves out the patterns for which `is_taken` holds.
pub fn hotspots(samples: &[Sample<'_>], is_taken: impl Fn(&str) -> bool) -> Vec<Hotspot> {
    let term = |values| Term { weight: 0.0, values };
    let outcomes = samples.iter().map(|sample| f64::from(u8::from(sample.went_wrong))).collect();
    let mut model = Model { outcomes, log_odds: vec![0.0; samples.len()], terms: Vec::new() };
    let mean =
        samples.iter().map(|sample| f64::from(sample.risk)).sum::<f64>() / samples.len() as f64;
    model.add(term(
        samples.iter().map(|sample| f64::from(sample.risk) - mean).enumerate().collect(),
    ));
    model.add(term((0..samples.len()).map(|n| (n, 1.0)).collect()));

    let mut candidates = BTreeMap::<String, Term>::new();
    for (n, sample) in samples.iter().enumerate() {
        for pattern in sample.paths.iter().flat_map(|path| patterns(path)).collect::<BTreeSet<_>>()
        {
            candidates.entry(pattern).or_insert(term(Vec::new())).values.push((n, 1.0));
        }
    }
    candidates.retain(|pattern, term| term.values.len() >= FEWEST_CHANGES && !is_taken(pattern));

    let mut chosen = Vec::new();
    while chosen.len() < MOST_PATHS {
        let strength = |term| {
            let (slope, curve) = model.gradient(term);
            slope / curve.sqrt()
        };
        let best = (candidates.iter().map(|(pattern, term)| (strength(term), pattern)))
            .filter(|(strength, _)| *strength >= SIGNIFICANCE)
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, pattern)| pattern.clone());
        let Some((pattern, term)) = best.and_then(|best| candidates.remove_entry(&best)) else {
            break;
        };
        model.add(term);
        chosen.push(pattern);
    }

    // Where the score itself tells nothing, a path that does is worth the most.
    let per_point = model.terms[0].weight.max(f64::EPSILON);
    let hotspot = |(pattern, term): (String, &Term)| {
        let points = (term.weight / per_point).round().min(*POINTS.end());
        let went_wrong = term.values.iter().map(|(n, _)| samples[*n].went_wrong).collect();
        POINTS.contains(&points).then_some(Hotspot { pattern, points: points as u32, went_wrong })
    };
    chosen.into_iter().zip(&model.terms[2..]).filter_map(hotspot).collect()
}

/// A source file and each folder above it, if the names need no escaping.
fn patterns(path: &RepoPath) -> Vec<String> {
    let name = path.as_str();
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "/._-@+".contains(c));
    if !is_plain || !matches!(Role::of(path), Role::Source | Role::Script) {
        return Vec::new();
    }
    let ends = name.match_indices('/').map(|(at, _)| at + 1).chain([name.len()]);
    ends.map(|end| format!("/{}", &name[..end])).collect()
}
