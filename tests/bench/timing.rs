//! Timing whole processes against each other.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::common::*;
use crate::{FLAGS, READ_ONLY};

/// One row of a table: steps that are taken in order, of which the timed ones are added up.
pub struct Run {
    name: String,
    steps: Vec<Step>,
}

struct Step {
    is_timed: bool,
    work: Box<dyn FnMut() -> Duration>,
}

impl Run {
    /// One process, with its stdin.
    pub fn new(name: &str, mut command: Command, stdin: &Value) -> Self {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, stdin.to_string()).unwrap();
        let work = move || {
            command.stdin(File::open(&file).unwrap()).stdout(Stdio::null());
            let started = Instant::now();
            assert!(command.status().unwrap().success(), "{command:?}");
            started.elapsed()
        };
        Self { name: name.to_owned(), steps: vec![Step { is_timed: true, work: Box::new(work) }] }
    }

    /// The hook as installed. Its reply is checked once, as a fallback would be quick too.
    pub fn hook(name: &str, world: &World, payload: &Value, expected: &str) -> Self {
        let reply = Hook::start(&mut world.command(FLAGS), payload.to_string().as_bytes()).finish();
        assert_eq!((reply.decision(), reply.to_person()), (expected, None));
        Self::new(name, world.command(FLAGS), payload)
    }

    /// The hook for a held call, at the desk, where it leaves the waiting to the host's dialog.
    pub fn held(name: &str, world: &World, payload: &Value) -> Self {
        let mut command = world.command(FLAGS);
        command.env(ATTENDED.0, ATTENDED.1);
        assert_eq!(Hook::start(&mut command, payload.to_string().as_bytes()).finish().decision(), "ask");
        Self::new(name, command, payload)
    }

    /// Without `LANG`, which would have it load a locale.
    pub fn cat(world: &World) -> Self {
        let mut cat = world.program("/bin/cat");
        cat.env_remove("LANG");
        Self::new("cat", cat, &captured(world, &world.bash(READ_ONLY)))
    }

    pub fn then(mut self, next: Self) -> Self {
        self.steps.extend(next.steps);
        self
    }

    /// Adds a step that is not timed.
    pub fn meanwhile(mut self, mut work: impl FnMut() + 'static) -> Self {
        let work = move || {
            work();
            Duration::ZERO
        };
        self.steps.push(Step { is_timed: false, work: Box::new(work) });
        self
    }

    pub fn timed_if(mut self, is_timed: bool) -> Self {
        self.steps.iter_mut().for_each(|step| step.is_timed &= is_timed);
        self
    }

    pub fn time(&mut self) -> Duration {
        self.steps.iter_mut().map(|step| (step.work)() * u32::from(step.is_timed)).sum()
    }
}

/// A call with all the fields that the real host sends.
pub fn captured(world: &World, call: &Value) -> Value {
    with(
        &with(&fixture("claude/pre_tool_use.bash.json"), call.clone()),
        json!({"transcript_path": world.home}),
    )
}

pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// Runs each once a round, in a new order every round, and prints medians as ratios to the first.
pub fn compare(rounds: usize, mut runs: Vec<Run>) {
    let mut times = vec![Vec::new(); runs.len()];
    let (mut order, mut random): (Vec<usize>, _) = ((0..runs.len()).collect(), fastrand::Rng::with_seed(1));
    for _ in 0..rounds {
        random.shuffle(&mut order);
        order.iter().for_each(|index| times[*index].push(runs[*index].time()));
    }
    let medians: Vec<f64> = times.into_iter().map(median).collect();
    for (run, time) in runs.iter().zip(&medians) {
        println!("{:<50} {time:>9.2} ms {:>7.2}x", run.name, time / medians[0]);
    }
}
