//! `holdpoint replay`.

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
use crate::hook::{Judge, input};
use crate::host::{self, Occasion, Payload};
use crate::model::{Json, Kind, Secrets, Verdict, text};
use crate::state::config::Config;
use crate::state::{Paths, files};

const EXAMPLES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Transcripts, or folders of them [default: Claude Code's own]
    paths: Vec<PathBuf>,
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

pub fn run(paths: &Paths, args: Args) -> Result<()> {
    let config = Config::load(paths)?;
    let mut roots = args.paths;
    for root in &roots {
        ensure!(root.exists(), "there is no {}", root.display());
    }
    if roots.is_empty() {
        let setup = paths.home.as_ref().and_then(|home| host::usual().setup(home));
        roots.push(setup.context("there is no home; name the transcripts")?.folder.join("projects"));
    }
    let transcripts: Vec<PathBuf> = roots.iter().flat_map(|root| transcripts_in(root)).collect();
    let size =
        transcripts.iter().filter_map(|path| path.metadata().ok()).map(|metadata| metadata.len()).sum();
    let progress =
        ProgressBar::new(size).with_style(ProgressStyle::with_template("Replaying {wide_bar} {percent}%")?);

    let mut report = Report { transcripts: transcripts.len(), ..Report::default() };
    for path in &transcripts {
        let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        for line in BufReader::new(progress.wrap_read(file)).split(b'\n') {
            let line = line.with_context(|| format!("cannot read {}", path.display()))?;
            if line.trim_ascii().is_empty() {
                continue;
            }
            let payloads = input::parse(line).map(|line| host::usual().replay(&line));
            report.skipped += usize::from(payloads.is_err());
            for payload in payloads.unwrap_or_default() {
                let added = report.add(paths, &config, path, payload);
                report.skipped += usize::from(added.is_err());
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

impl Report {
    fn add(&mut self, paths: &Paths, config: &Config, transcript: &Path, payload: Value) -> Result<()> {
        let Occasion::Call(mut call, _) = Payload::new(Json::from(&payload), None, None).decode()? else {
            return Ok(());
        };
        if call.kind() != Kind::Approval || call.id.clone().is_some_and(|id| !self.seen.insert(id)) {
            return Ok(());
        }
        call.origin.transcript = Some(transcript.to_owned());
        let judgement = Judge::new(paths, config, &mut call.origin).hypothetical().judge(&call)?;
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
            let tally = self.effects.entry(cause).or_default();
            tally.calls += 1;
            let example = text::one_line(&Secrets::default().mask(&call.summary()), 120);
            if tally.examples.len() < EXAMPLES && !tally.examples.contains(&example) {
                tally.examples.push(example);
            }
        }
        Ok(())
    }

    fn print(&self) {
        let (calls, transcripts) =
            (text::count(self.calls, "call"), text::count(self.transcripts, "transcript"));
        say!("Of {calls} in {transcripts}, {} would have been held and {} denied.", self.held, self.denied);
        let mut effects: Vec<_> = self.effects.iter().collect();
        effects.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.calls));
        for (cause, tally) in effects {
            say!("\n{:>5}  {}", tally.calls, style(print::line(cause)).bold());
            tally.examples.iter().for_each(|example| say!("       {example}"));
        }
        say!("{}", style("\nFiles are judged as they are today, not as they were then.").dim());
        if self.skipped > 0 {
            say!(
                "{}",
                style(format!("Skipped {} that could not be read.", text::count(self.skipped, "line"))).dim()
            );
        }
    }
}
