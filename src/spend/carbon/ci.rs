//! The carbon of CI jobs, from their durations and their runners' sizes.

use std::collections::BTreeMap;

use super::{Basis, CHARTER, Footing, Part, Worksheet, formulas};
use crate::spend::{CiJob, Unknown};
use crate::tables::{Grid, Runner, hosted_size};

struct Pool<'a> {
    runner: Runner,
    grid: Option<&'a Grid>,
    footing: Footing,
    count: u64,
    seconds: f64,
}

impl<'a> Worksheet<'a> {
    pub(super) fn add_jobs(&mut self) -> Result<(), Unknown> {
        let mut pools = BTreeMap::new();
        for job in self.run.jobs.iter().filter(|job| job.seconds > 0.0) {
            let (name, pool) = self.pool_of(job);
            let pool = pools.entry(name).or_insert(pool);
            pool.count += 1;
            pool.seconds += job.seconds;
        }
        for (name, Pool { runner, grid, footing, count, seconds }) in pools {
            let default = &self.run.tables.method.ci_grid;
            let g_per_kwh = match grid {
                Some(_) => self.grid(&format!("grid of {name}"), grid, default)?,
                None => self.grid("CI grid", self.settings.ci_grid.as_ref(), default)?,
            };
            let hour = formulas::job(&runner, 3600.0);
            let value = format!(
                "{} vCPU, {} GB, {:.2} W, {:.2} g/h embodied",
                runner.vcpu, runner.memory_gb, hour.wh, hour.embodied_g
            );
            let source = match footing {
                Footing::Stated => CHARTER,
                _ => "Cloud Carbon Footprint, 2024, GCP n2d",
            };
            self.cite(name, value, source, footing);
            let impact = formulas::job(&runner, seconds);
            self.parts.push(Part {
                name: format!("CI on {name}"),
                basis: Basis::Jobs { count, seconds, runner },
                wh: impact.wh,
                g_per_kwh,
                embodied_g: impact.embodied_g,
                low_g: impact.grams(g_per_kwh),
                high_g: impact.grams(g_per_kwh),
            });
        }
        Ok(())
    }

    /// The charter's profile for a tag, else GitLab.com's size for one, else the default.
    fn pool_of(&self, job: &'a CiJob) -> (&'a str, Pool<'a>) {
        let small = &self.run.tables.method.runner;
        let pool = |runner, grid, footing| Pool { runner, grid, footing, count: 0, seconds: 0.0 };
        let stated = |tag: &'a str| {
            let profile = self.settings.runners.get(tag)?;
            Some((tag, pool(small.with_profile(profile), profile.grid.as_ref(), Footing::Stated)))
        };
        let hosted = |tag: &'a str| {
            Some((tag, pool(small.with_vcpu(hosted_size(tag)?), None, Footing::Modelled)))
        };
        let tags = || job.tags.iter().map(String::as_str);
        (tags().find_map(stated).or_else(|| tags().find_map(hosted)).or_else(|| stated("default")))
            .unwrap_or_else(|| ("a small runner", pool(small.clone(), None, Footing::Assumed)))
    }
}
