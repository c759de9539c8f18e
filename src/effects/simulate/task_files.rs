//! Plans a task over the files as they are by now, and adds its steps to the command's report.

use std::path::Path;
use std::time::SystemTime;

use super::script_files;
use super::simulation::Simulation;
use super::targets;
use crate::effects::harm::{Finding, Harm};
use crate::effects::operation::Action;
use crate::effects::tasks::{Files, Plan, ScriptFile, Surroundings, Task};
use crate::shell::is_known;

pub fn run(sim: &mut Simulation, task: &Task, guesses: Vec<Action>) {
    let (folder, context, command) = (targets::local(sim, "."), sim.places.context, sim.command);
    let home = context.home.as_deref().and_then(Path::to_str);
    let plan = match folder.as_deref().and_then(Path::to_str) {
        Some(folder) => task.plan(Surroundings { folder, home, environment: &command.environment }, sim),
        None => Plan::default(),
    };
    plan.sources.iter().for_each(|text| sim.add_to_digest(text));
    sim.state.products.extend(plan.products);
    sim.report.started.extend(plan.steps);
    if let Some((at, why)) = &plan.not_followed {
        sim.not_followed(Path::new(&*at.file), why);
    }
    let guesses = guesses.into_iter().map(Harm::Action);
    match plan.found.filter(|_| task.is_only_scripts()) {
        None => guesses.for_each(|harm| sim.found(harm)),
        script_line => {
            sim.report.unseen = None;
            sim.report.guesses = guesses
                .map(|harm| Finding { script_line: script_line.clone(), ..sim.finding(harm) })
                .collect();
        }
    }
}

impl Files for Simulation<'_> {
    fn read(&mut self, path: &str) -> Option<ScriptFile> {
        script_files::latest(self, Some(path).filter(|path| is_known(path))?)
    }

    fn exists(&self, path: &str) -> bool {
        self.view().may_exist(Path::new(path))
    }

    fn modified(&self, path: &str) -> Option<SystemTime> {
        self.view().must_be(Path::new(path)).and_then(|_| self.disk.modified(Path::new(path)))
    }

    fn glob(&self, pattern: &str) -> Option<Vec<String>> {
        let paths = self.view().glob(pattern)?;
        Some(paths.into_iter().filter_map(|path| path.into_os_string().into_string().ok()).collect())
    }
}
