//! `holdpoint show`: a request's view, laid out for a terminal.

use anyhow::Result;
use console::{Style, style};
use jiff::Timestamp;

use super::print;
use crate::client::Client;
use crate::model::view::{Body, Line, Outcome, Tone};
use crate::model::{Kind, LostLines, Question, Request, Scope, View, text, units};
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or its first characters
    id: String,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let request = Client::for_request(paths, &args.id)?.request(&args.id)?;
    if args.json {
        return print::json(&request);
    }
    let view = request.view();
    say!("{}", style(&view.title).bold());
    say!("{}", style(format!("{} · {}", view.project, view.agent)).dim());
    view.stakes.iter().chain(&view.advice).chain(&view.context).for_each(line);
    say!();
    body(&view.body);
    request.asked.lost_lines.iter().for_each(lost_lines);
    say!();
    view.facts.iter().for_each(|line| fact(line.label, &line.text));
    fact("Waited", &times(&request));
    say!();
    match &view.outcome {
        Some(ended) => outcome(ended),
        None => choices(&request, &view),
    }
    Ok(())
}

pub fn colour(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new().dim(),
        Tone::Good => Style::new().green(),
        Tone::Warning => Style::new().yellow(),
        Tone::Bad => Style::new().red(),
    }
}

fn line(line: &Line) {
    let colour = colour(line.tone);
    match line.effect {
        Some(id) => say!("  {} {} {}", colour.apply_to("•"), line.text, style(id).dim()),
        None => say!("  {} {}", colour.apply_to(format!("{}:", line.label)), line.text),
    }
}

fn fact(label: &str, text: &str) {
    say!("  {} {text}", style(format!("{:<8}", label.to_lowercase())).dim());
}

fn body(body: &Body) {
    match body {
        Body::Command { line, held } => {
            print::quote(line);
            held.iter().filter(|part| part != line).for_each(|part| fact("Held", &print::line(part)));
        }
        Body::Diffs(diffs) => {
            for diff in *diffs {
                say!("  {}", style(print::line(&diff.path)).bold());
                print::diff(&diff.diff);
            }
        }
        Body::Questions(questions) => questions.iter().for_each(question),
        Body::Plan(plan) => print::quote(plan),
        Body::Input { input, .. } => print::quote(&format!("{input:#}")),
    }
}

fn lost_lines(lost: &LostLines) {
    say!("\n  {}", style("Would be lost:").red().bold());
    for file in &lost.files {
        let note = file.note.as_ref().map(|note| format!("  ({})", print::line(note))).unwrap_or_default();
        say!("  {}{}", style(print::line(&file.path)).bold(), style(note).dim());
        print::diff(&file.diff);
    }
    if lost.more_files > 0 {
        say!("  and {}", text::count(lost.more_files, "more file"));
    }
}

fn question(question: &Question) {
    let how = if question.multi_select { "choose any" } else { "choose one" };
    say!("  {} {}", style(print::line(&question.header)).bold(), style(format!("({how})")).dim());
    print::quote(&question.question);
    for option in &question.options {
        say!("    - {}  {}", print::line(&option.label), style(print::line(&option.description)).dim());
        option.preview.as_deref().map(print::quote);
    }
}

fn times(request: &Request) -> String {
    let now = Timestamp::now();
    let left = request.time_left(now).map(|left| format!(", with {} left", units::show_time(left)));
    units::show_time(request.waited(now)) + &left.unwrap_or_default()
}

fn outcome(outcome: &Outcome) {
    say!("{}", colour(outcome.tone).bold().apply_to(outcome));
    outcome.details.iter().for_each(|detail| say!("{detail}"));
}

/// The commands that would decide it.
fn choices(request: &Request, view: &View) {
    let (id, asked) = (print::line(&request.id), &request.asked);
    let option = |flag: String, meaning: &str| say!("    {flag:<25} {}", style(meaning).dim());
    view.remark.iter().for_each(|remark| say!("{remark}"));
    say!("holdpoint {} {id}", if asked.kind == Kind::Question { "answer" } else { "approve" });
    for (index, next) in asked.modes.iter().enumerate() {
        let default = if index == 0 { " (the default)" } else { "" };
        option(format!("--mode {}", print::line(&next.mode)), &print::line(next.label.clone() + default));
    }
    if let Some(covers) = &asked.covers {
        say!("    A grant would cover {}:", text::one_line(covers, usize::MAX));
        for scope in asked.scopes.iter().filter(|scope| **scope != Scope::Once) {
            option(format!("--scope {scope}"), scope.reach(asked.follows));
        }
    }
    say!("holdpoint deny {id} --reason TEXT");
    view.actions.hand_back.iter().for_each(|_| say!("holdpoint release {id}"));
    asked.rule.iter().for_each(|_| say!("holdpoint stop-asking {id}"));
}
