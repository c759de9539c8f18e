//! Task runners: which shell lines `npm test`, `make clean` or `just deploy` would run.
//!
//! [`Task::of`] reads a runner's command line, and [`Task::plan`] reads the runner's files through
//! [`Files`] into a [`Plan`] of steps for the shell. Nothing is ever run to find out: even `make -n` runs
//! `$(shell …)`. What only running would tell stands in a step as a gap.

mod just;
mod make;
mod package;
mod plan;

pub use self::plan::{Files, Plan, ScriptFile, Surroundings};

pub enum Task {
    Package(package::Call),
    Make(make::Call),
    Just(just::Call),
}

impl Task {
    pub fn of(program: &str, words: &[String]) -> Option<Self> {
        match program {
            "make" | "gmake" => make::Call::of(words).map(Self::Make),
            "just" => just::Call::of(words).map(Self::Just),
            _ => package::Call::of(program, words).map(Self::Package),
        }
    }

    /// Whether the command does nothing but run scripts that it names, unlike `npm publish`.
    pub fn is_only_scripts(&self) -> bool {
        !matches!(self, Self::Package(call) if call.is_lifecycle())
    }

    pub fn plan(&self, around: Surroundings, files: &mut dyn Files) -> Plan {
        match self {
            Self::Package(call) => package::plan(call, around, files),
            Self::Make(call) => make::plan(call, around, files),
            Self::Just(call) => just::plan(call, around, files),
        }
    }
}
