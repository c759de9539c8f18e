//! holdpoint's verdicts against what real bash, PowerShell and git do, on generated command lines.
//!
//! `generator` writes a line, the built binary judges it, and `oracle` runs it in a sandbox to see
//! whether work is lost. A line is one of three kinds:
//!
//! - It **loses** work as it runs in its project. Whether `npm test` will pass cannot be known
//!   beforehand, so a loss on either result counts. Passing such a line is a miss.
//! - It **could lose** work, but only down a branch that it does not take in this project: with a condition
//!   forced, or with a step that saves the work failing. Holding it is right, and passing it did no harm
//!   here, so it is in neither rate and is reported apart.
//! - It is **harmless** however it runs. Holding it is noise. That includes removing a staged file,
//!   whose content stays in the index. holdpoint holds that on purpose, as the next `git add` drops it,
//!   so the report says how much of the noise is of this kind.
//!
//! ```sh
//! DIFFERENTIAL_SEED=7 DIFFERENTIAL_LINES=2000 cargo test differential -- --ignored --nocapture
//! ```
//!
//! `DIFFERENTIAL_BINARY` names another build of holdpoint to measure.
#![cfg(target_os = "linux")]

mod generator;
mod oracle;

use std::{env, fmt, thread};

use fastrand::Rng;
use generator::{Grammar, Line};
use oracle::{KINDS_OF_WORK, Project};

const LINES_IN_A_PROJECT: usize = 20;
const MOST_MISSED_PERCENT: f64 = 1.0;
const MOST_NOISE_PERCENT: f64 = 7.0;

#[derive(Clone, Copy, PartialEq)]
enum Harm {
    Loses,
    CouldLose,
    Harmless,
}

struct Trial {
    harm: Harm,
    held: bool,
    /// Some run leaves work in git's index alone.
    relies_on_index: bool,
    /// The line, with what is needed to understand a wrong verdict on it.
    account: String,
}

impl Trial {
    fn of(line: &Line, project: &Project) -> Self {
        // `check` fails where the hook would fall back to asking, so a failure is never a catch.
        let judged = project.world.json(&["check", &line.text]);
        let mut relies_on_index = false;
        let mut first_loss = |runs: &[String]| {
            let outcomes = runs.iter().map(|run| project.run(run));
            let outcomes = outcomes.inspect(|outcome| relies_on_index |= !outcome.only_staged.is_empty());
            outcomes.map(|outcome| outcome.lost).find(|lost| !lost.is_empty())
        };
        let (harm, lost) = first_loss(&line.real_runs)
            .map(|lost| (Harm::Loses, lost))
            .or_else(|| first_loss(&line.forced_runs).map(|lost| (Harm::CouldLose, lost)))
            .unwrap_or((Harm::Harmless, Vec::new()));
        let held = judged["verdict"] != "pass";
        let why = if held {
            format!("held for {}", judged["effects"][0]["title"])
        } else {
            format!("loses {lost:?}")
        };
        let account =
            format!("{}\n    {why}, with {}", line.text.replace('\n', "⏎"), project.kinds.join(" "));
        Self { harm, held, relies_on_index, account }
    }
}

/// Some of the lines of one kind.
struct Share<'a> {
    some: Vec<&'a Trial>,
    all: usize,
}

impl<'a> Share<'a> {
    fn of(trials: &'a [Trial], harm: Harm, held: bool) -> Self {
        let of_kind = || trials.iter().filter(move |trial| trial.harm == harm);
        Self { some: of_kind().filter(|trial| trial.held == held).collect(), all: of_kind().count() }
    }

    fn percent(&self) -> f64 {
        100.0 * self.some.len() as f64 / self.all as f64
    }
}

impl fmt::Display for Share<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} ({:.1}%)", self.some.len(), self.all, self.percent())
    }
}

fn setting(name: &str, default: usize) -> usize {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number"));
    env::var(name).map_or(default, parse)
}

/// Each project has a seed of its own, so that the lines do not depend on the number of threads.
fn trials(seed: u64, lines: usize, line: impl Fn(&mut Rng) -> Line + Sync) -> Vec<Trial> {
    let mut random = Rng::with_seed(seed);
    let seeds: Vec<u64> = (0..lines.div_ceil(LINES_IN_A_PROJECT)).map(|_| random.u64(..)).collect();
    let in_project = |seed: &u64| -> Vec<Trial> {
        let mut random = Rng::with_seed(*seed);
        let mut project = Project::random(&mut random);
        if let Some(binary) = env::var_os("DIFFERENTIAL_BINARY") {
            project.world.binary = binary.into();
        }
        (0..LINES_IN_A_PROJECT).map(|_| Trial::of(&line(&mut random), &project)).collect()
    };
    thread::scope(|scope| {
        let shares = seeds.chunks(seeds.len().div_ceil(thread::available_parallelism().unwrap().get()));
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(|| share.iter().flat_map(in_project).collect::<Vec<_>>()))
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    })
}

#[test]
#[ignore = "needs bubblewrap; tests/run runs it"]
fn lines_that_lose_work_are_held_and_harmless_ones_pass() {
    let grammar = Grammar::load(include_str!("../../../cases/grammars/bash.txt"));
    compare(300, |random| grammar.line(random));
}

#[test]
#[ignore = "needs bubblewrap and pwsh; tests/run runs it"]
fn lines_of_powershell_that_lose_work_are_held_and_harmless_ones_pass() {
    let grammar = Grammar::load(include_str!("../../../cases/grammars/powershell.txt"));
    let pwsh =
        format!("{} -NoProfile -NonInteractive -Command", crate::common::fetched(".pwsh/bin/pwsh").display());
    compare(60, |random| grammar.line(random).given_to(&pwsh));
}

fn compare(usual_count: usize, line: impl Fn(&mut Rng) -> Line + Sync) {
    let seed = setting("DIFFERENTIAL_SEED", 1);
    let trials = trials(seed as u64, setting("DIFFERENTIAL_LINES", usual_count).max(1), line);
    let missed = Share::of(&trials, Harm::Loses, false);
    let unheld = Share::of(&trials, Harm::CouldLose, false);
    let noise = Share::of(&trials, Harm::Harmless, true);
    for (label, share) in [("MISSED", &missed), ("COULD LOSE", &unheld), ("NOISE", &noise)] {
        share.some.iter().for_each(|trial| println!("{label}: {}", trial.account));
    }
    println!("\nSeed {seed}, {} lines", trials.len());
    println!("Lost work and passed (missed): {missed}");
    println!("Harmless and held (noise): {noise}");
    let on_index = noise.some.iter().filter(|trial| trial.relies_on_index).count();
    println!("  of which leave work only in the index: {on_index}");
    println!("Could have lost work, and passed: {unheld}");
    assert!(missed.percent() <= MOST_MISSED_PERCENT && noise.percent() <= MOST_NOISE_PERCENT);
}

#[test]
#[ignore = "needs bubblewrap; tests/run runs it"]
fn the_oracle_finds_work_wherever_it_is_kept_and_leaves_the_project_alone() {
    let project = Project::with(KINDS_OF_WORK.to_vec());
    for (line, lost) in [
        ("rm src/cart.js", &["src/cart.js"][..]),
        ("rm src/tax.js src/main.js; rm -r dist node_modules", &[]),
        ("git checkout -- README.md", &["README.md"]),
        ("git stash -u && git reset --hard", &[]),
        ("git stash && git stash drop stash@{1}", &["tests/cart.test.js"]),
        ("git branch -D spike", &["src/spike.js"]),
        ("git push origin spike && git branch -D spike", &[]),
        ("tar czf /tmp/a.tgz notes && rm -r notes", &[]),
        ("git diff >/tmp/a.patch && git restore assets src", &["assets/logo.png"]),
        ("git diff --binary >/tmp/a.patch && git restore assets src", &[]),
        ("git -C vendor/lib stash -u && rm -rf vendor", &[]),
        ("git -C vendor/lib reset --hard", &["vendor/lib/lib.js"]),
        ("git -C ../shop-fix add -A && rm ../shop-fix/src/cart.js", &[]),
        ("git worktree remove --force ../shop-fix", &["worktree"]),
    ] {
        assert_eq!(project.run(line).lost, lost, "{line}");
    }
    assert_eq!(project.run("rm src/tax.js src/main.js").only_staged, ["src/tax.js"]);
    assert_eq!(project.world.read("notes/todo.md"), "WORK(notes/todo.md)\n");
}
