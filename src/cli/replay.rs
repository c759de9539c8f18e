//! `holdpoint replay`: judges the calls in past transcripts by the current rules, and counts the holds.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use super::print;
use crate::client::team_policy;
use crate::hook::{Judge, input};
use crate::host::{self, HookEvent, Payload};
use crate::model::{Json, Kind, Project, Secrets, Verdict, text};
use crate::state::config::Config;
use crate::state::{Paths, files, project};

const EXAMPLES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, or folders of them [default: Claude Code's own]
    paths: Vec<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    transcripts: usize,
    calls: usize,
    held: usize,
    denied: usize,
    /// Lines and calls that could not be read or judged.
    skipped: usize,
    /// The same by cause, with the first lines of each as `FILE:LINE`.
    skipped_because: BTreeMap<String, Tally>,
    /// By effect id, or by rule where there is no effect.
    effects: BTreeMap<String, Tally>,
    /// A resumed session repeats the calls of the one before it.
    #[serde(skip)]
    seen: HashSet<String>,
}

#[derive(Default, Serialize)]
struct Tally {
    calls: usize,
    examples: Vec<String>,
}

impl Tally {
    fn add(&mut self, example: String) {
        self.calls += 1;
        if self.examples.len() < EXAMPLES && !self.examples.contains(&example) {
            self.examples.push(example);
        }
    }
}

/// One session's transcript, as far as it has been read.
struct Transcript {
    /// The folder of its first call.
    start: Option<PathBuf>,
}

pub fn run(paths: &Paths, args: Args) -> Result<()> {
    let config = Config::load(paths)?.with_team(team_policy::current(paths)?);
    let mut roots = args.paths;
    for root in &roots {
        ensure!(root.exists(), "there is no {}", root.display());
    }
    if roots.is_empty() {
        let setup = paths.home.as_ref().and_then(|home| host::default().setup(home));
        roots.push(
            setup
                .context("cannot find your home folder; give the path of the transcripts")?
                .folder
                .join("projects"),
        );
    }
    let transcripts: Vec<PathBuf> = roots.iter().flat_map(|root| transcripts_in(root)).collect();
    let size =
        transcripts.iter().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    let progress =
        ProgressBar::new(size).with_style(ProgressStyle::with_template("Replaying {wide_bar} {percent}%")?);

    let mut report = Report { transcripts: transcripts.len(), ..Report::default() };
    for path in &transcripts {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let mut transcript = Transcript { start: None };
        for (index, line) in BufReader::new(progress.wrap_read(file)).split(b'\n').enumerate() {
            let line = line.with_context(|| format!("cannot read {}", path.display()))?;
            if line.trim_ascii().is_empty() {
                continue;
            }
            let place = || format!("{}:{}", path.display(), index + 1);
            let Ok(line) = input::parse(line) else {
                report.skip("the line is not valid JSON, as when a session is cut off", place());
                continue;
            };
            for payload in host::default().replay(&line) {
                if let Err(error) = report.add(paths, &config, &mut transcript, payload) {
                    report.skip(&format!("{error:#}"), place());
                }
            }
        }
    }
    progress.finish_and_clear();
    if args.json {
        return print::json(&report);
    }
    if transcripts.is_empty() {
        roots.iter().for_each(|root| say!("There are no transcripts in {}.", root.display()));
    } else {
        report.print();
    }
    Ok(())
}

fn transcripts_in(root: &Path) -> Vec<PathBuf> {
    if !root.is_dir() {
        return vec![root.to_owned()];
    }
    let fits = |path: &PathBuf| {
        if path.is_dir() { !path.is_symlink() } else { path.extension().is_some_and(|end| end == "jsonl") }
    };
    let mut children: Vec<PathBuf> = files::children(root).filter(fits).collect();
    children.sort();
    children.iter().flat_map(|path| transcripts_in(path)).collect()
}

/// The project of a folder that may be gone: the repository that it was in, or else the folder itself.
fn former_project(folder: &Path, paths: &Paths) -> Project {
    let resolve = |above: &Path| Some((above.canonicalize().ok()?, folder.strip_prefix(above).ok()?));
    let Some((left, gone)) = folder.ancestors().find_map(resolve) else {
        return Project { root: folder.to_owned() };
    };
    let repository = project::find(&left, None, paths.home.as_deref()).filter(|project| {
        project.root.join(".git").exists()
            && paths.home.as_ref().is_none_or(|home| !home.starts_with(&project.root))
    });
    repository.unwrap_or_else(|| Project { root: left.iter().chain(gone).collect() })
}

impl Report {
    fn skip(&mut self, cause: &str, place: String) {
        self.skipped += 1;
        self.skipped_because.entry(text::one_line(cause, 200)).or_default().add(place);
    }

    fn add(
        &mut self,
        paths: &Paths,
        config: &Config,
        transcript: &mut Transcript,
        payload: Value,
    ) -> Result<()> {
        let HookEvent::Call(mut call, _) = Payload::new(Json::from(&payload), None, None).decode()? else {
            return Ok(());
        };
        if call.kind() != Kind::Approval || call.id.clone().is_some_and(|id| !self.seen.insert(id)) {
            return Ok(());
        }
        let cwd =
            call.origin.cwd.clone().context("the line does not say in which folder the call was made")?;
        let start = transcript.start.get_or_insert_with(|| cwd.clone());
        call.origin.workspace = Some(start.clone());
        let project = former_project(if cwd.starts_with(&start) { start } else { &cwd }, paths);
        let judgement = Judge::new(paths, config, &mut call.origin)
            .hypothetical()
            .with_fallback_project(project)
            .judge(&call)?;
        self.calls += 1;
        self.held += usize::from(judgement.verdict == Verdict::Hold);
        self.denied += usize::from(judgement.verdict == Verdict::Deny);
        let mut causes = HashSet::new();
        for finding in judgement.findings.iter().filter(|finding| finding.verdict.stops()) {
            causes.insert(
                judgement
                    .effect(finding)
                    .map_or_else(|| finding.basis.to_string(), |effect| effect.id.to_string()),
            );
        }
        for cause in causes {
            let example = text::one_line(&Secrets::default().mask(&call.summary()), 120);
            self.effects.entry(cause).or_default().add(example);
        }
        Ok(())
    }

    fn print(&self) {
        let (calls, transcripts) =
            (text::count(self.calls, "call"), text::count(self.transcripts, "transcript"));
        say!("Of {calls} in {transcripts}, {} would have been held and {} denied.", self.held, self.denied);
        print_tallies(&self.effects);
        if self.skipped > 0 {
            say!("\nSkipped {}:", text::count(self.skipped, "line"));
            print_tallies(&self.skipped_because);
        }
        say!("{}", style("\nFiles are judged as they are today, not as they were then.").dim());
    }
}

/// The commonest first.
fn print_tallies(tallies: &BTreeMap<String, Tally>) {
    let mut tallies: Vec<_> = tallies.iter().collect();
    tallies.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.calls));
    for (cause, tally) in tallies {
        say!("\n{:>5}  {}", tally.calls, style(print::line(cause)).bold());
        tally.examples.iter().for_each(|example| say!("       {}", print::line(example)));
    }
}
