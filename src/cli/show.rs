//! `holdpoint show`.

use anyhow::Result;
use console::style;
use jiff::Timestamp;

use super::print;
use crate::client::Client;
use crate::model::{Decision, Kind, LostLines, Question, Request, Review, Scope, text, units};
use crate::state::Paths;

#[derive(clap::Args)]
pub struct Args {
    /// The request's id, or its start
    id: String,
    #[arg(long)]
    json: bool,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let request = Client::for_request(paths, &args.id)?.request(&args.id)?;
    if args.json {
        return print::json(&request);
    }
    say!("{}", style(print::line(&request.title)).bold());
    if let Some(changed) = &request.changed {
        say!("{}", style(print::line(changed)).yellow());
    }
    for effect in &request.effects {
        say!("  {} {} {}", style("•").red(), print::line(effect), style(effect.id).dim());
    }
    say!();
    body(&request);
    request.lost_lines.iter().for_each(lost_lines);
    say!();
    facts(&request);
    if request.is_pending() {
        say!("\n{}", style(next_steps(&request)).dim());
    }
    Ok(())
}

fn body(request: &Request) {
    if let Some(text) = request.command.as_ref().or(request.plan.as_ref()) {
        print::quote(text);
    } else if !request.questions.is_empty() {
        request.questions.iter().for_each(question);
    } else if request.diffs.is_empty() {
        print::quote(&format!("{:#}", request.input));
    }
    for diff in &request.diffs {
        say!("  {}", style(print::line(&diff.path)).bold());
        print::diff(&diff.diff);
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

fn facts(request: &Request) {
    let now = Timestamp::now();
    let fact = |name: &str, value: Option<String>| {
        if let Some(value) = value.filter(|value| !value.is_empty()) {
            say!("  {} {}", style(format!("{name:<8}")).dim(), text::one_line(&value, usize::MAX));
        }
    };
    let left = request.time_left(now).filter(|_| request.is_pending());
    let left = left.map(|left| format!(", {} left", units::show_time(left))).unwrap_or_default();
    let agent = request.agent.as_ref().map(|agent| format!(", subagent {agent}")).unwrap_or_default();
    for part in request.held.iter().filter(|part| request.command.as_ref() != Some(part)) {
        fact("held", Some(part.clone()));
    }
    fact("why", Some(request.reason.clone()));
    fact(
        "undo",
        request
            .undo
            .as_ref()
            .map(|undo| format!("{}: {}", if undo.possible { "yes" } else { "no" }, undo.detail)),
    );
    fact("reviewer", request.review.as_ref().map(Review::to_string));
    fact("reviewer", request.review_error.as_ref().map(|error| format!("failed, as {error}")));
    fact("folder", request.cwd.as_ref().map(|cwd| cwd.display().to_string()));
    fact("session", Some(format!("{} ({}, {}){agent}", request.session, request.host, request.tool)));
    fact(
        "request",
        Some(format!(
            "{}, {} after {}{left}",
            request.id,
            request.standing(),
            units::show_time(request.waited(now))
        )),
    );
    fact("said", request.decision.as_ref().and_then(Decision::words));
    if request.is_pending() && request.covers.is_some() {
        fact("grant", request.covers.as_ref().map(|covers| format!("would cover {covers}")));
        for scope in request.scopes.iter().filter(|scope| **scope != Scope::Once) {
            say!("  {:<8}   --scope {scope:<8} {}", "", style(scope.reach()).dim());
        }
    }
}

fn next_steps(request: &Request) -> String {
    let id = print::line(&request.id);
    let yes = if request.kind == Kind::Question { "answer" } else { "approve" };
    format!("holdpoint {yes} {id}\nholdpoint deny {id} --reason TEXT\nholdpoint release {id}")
}
