//! The reviewer: has it review a sample call, as the daemon would.

use std::time::{Duration, Instant};

use anyhow::Context;

use super::report::Report;
use crate::daemon::reviewer;
use crate::model::units;
use crate::state::Paths;
use crate::state::reviewer::{Reviewer, Role};

pub fn check(report: &mut Report, paths: &Paths, settings: &Reviewer) {
    let (model, started) = (&settings.model, Instant::now());
    let reviewed = reviewer::review_sample(paths, settings);
    let took = units::show_time(started.elapsed().max(Duration::from_millis(1)));
    let role = if settings.role == Role::Decide { "it may decide requests" } else { "it only advises" };
    let found = reviewed.map(|_| format!("{model} reviewed a sample call in {took}; {role}"));
    report.check("reviewer", found.with_context(|| format!("{model} could not review a sample call")));
}
