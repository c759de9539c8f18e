//! The user's and the project's rules, against their own examples.

use std::path::Path;

use anyhow::{Result, ensure};

use super::report::Report;
use crate::hook::Judge;
use crate::model::EffectId::{self, *};
use crate::model::{Action, Call, Change, Origin, Rule, ShellLanguage, text};
use crate::shell::file_name;
use crate::state::config::{Config, PROJECT_FILE};
use crate::state::{Paths, join, project, tool_files};

/// The effects that a redirect, a pipe or an argument can give to a command of any program.
const FROM_ANY_COMMAND: [EffectId; 7] =
    [FsOverwrite, FsWriteOutside, SecretSend, SecretStore, NetRunDownload, GuardSettings, GuardTamper];

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    let of_project = project::here(paths).and_then(|project| Config::of_project(&project));
    let of_project = match of_project {
        Ok(of_project) => of_project,
        Err(error) => return report.check("project", Err(error)),
    };
    if of_project.rules.iter().any(|rule| !rule.action.stops()) {
        report.warn(
            "project",
            &format!("{PROJECT_FILE} can only make things stricter: its `pass` and `allow` rules override only its own other rules"),
        );
    }
    let of_team = config.team.iter().flat_map(|policy| &policy.rules);
    let rules: Vec<&Rule> = config.rules.iter().chain(&of_project.rules).chain(of_team).collect();
    if let Some(rule) = rules.iter().find(|rule| rule.has_approvers()).filter(|_| !join::has_hub(paths)) {
        let why = "has approvers, and this machine has joined no hub, so what it holds is denied";
        report.warn("rules", &format!("{} {why}", rule.name()));
    }
    let failures = report.failures;
    let mut examples = 0;
    for rule in &rules {
        if let Err(error) = check_can_match(paths, config, rule) {
            report.check("rules", Err(error));
        }
        let (hits, misses) =
            (rule.examples.iter().map(|text| (text, true)), rule.not.iter().map(|text| (text, false)));
        for (example, must_match) in hits.chain(misses) {
            examples += 1;
            if let Err(error) = check_example(paths, config, rule, example, must_match) {
                report.check("rules", Err(error));
            }
        }
    }
    if !rules.is_empty() && report.failures == failures {
        let tested = match examples {
            0 => "none with examples".to_owned(),
            _ => format!("checked against {}", text::count(examples, "example")),
        };
        report.check("rules", Ok(format!("{}, {tested}", text::count(rules.len(), "rule"))));
    }
}

/// Catches a common mistake: `effect` only narrows a rule, but people write it to declare what their tool does.
fn check_can_match(paths: &Paths, config: &Config, rule: &Rule) -> Result<()> {
    let (Some(tool), Some(effect), []) = (&rule.tool, &rule.effect, &*rule.examples) else { return Ok(()) };
    let Some(pattern) = tool.specifier.as_deref().filter(|_| tool.name == "Bash") else { return Ok(()) };
    let is_plain = |word: &&str| word.starts_with(char::is_alphanumeric) && !word.contains(['*', '=']);
    let mut words = pattern.trim_end_matches(":*").split(' ');
    let Some(program) = words.next().map(file_name).filter(is_plain) else { return Ok(()) };
    let start: Vec<&str> = words.take_while(is_plain).collect();

    let mut call = call_for(rule, &[&[program], &*start, &["word"]].concat().join(" "), None);
    let judge = Judge::new(paths, config, &mut call.origin);
    let parts = judge.judge_without_grants(&call).map(|judgement| judgement.parts).unwrap_or_default();
    let has_only_tool_files = parts.first().is_some_and(|part| part.unseen.as_deref() == Some(program));
    let library = tool_files::library(paths, judge.project.as_ref());
    ensure!(
        !has_only_tool_files
            || FROM_ANY_COMMAND.into_iter().any(|id| effect.matches(id))
            || library.may_have(program, &start, |id| effect.matches(id)),
        "{} can never match, because holdpoint knows no such command with that effect; to teach it the tool, write {} \
         (see \"Tools\" in the manual), or to match the command whatever it does, remove `effect`",
        rule.name(),
        tool_files::user_folder(paths).join(format!("{program}.toml")).display(),
    );
    Ok(())
}

fn check_example(paths: &Paths, config: &Config, rule: &Rule, example: &str, must_match: bool) -> Result<()> {
    let mut call = call_for(rule, example, paths.home.as_deref());
    call.origin = Origin { cwd: Some(project::here(paths)?.root), ..Origin::default() };
    let matches = Judge::new(paths, config, &mut call.origin).matches(rule, &call)?;
    let problem = if must_match {
        "does not match its example"
    } else {
        "should not match, but matches its `not` example"
    };
    ensure!(matches == must_match, "{} {problem} {example:?}", rule.name());
    Ok(())
}

/// An example is a command, a path, a URL or a tool's name, according to the rule's tool.
fn call_for(rule: &Rule, example: &str, home: Option<&Path>) -> Call {
    let tool = rule.tool.as_ref().map_or("Bash", |tool| &tool.name);
    let path = example.strip_prefix("~/").zip(home).map_or(example.into(), |(rest, home)| home.join(rest));
    let (tool, action) = match tool {
        "Bash" | "Monitor" => (tool, Action::shell(example)),
        "PowerShell" => (
            tool,
            Action::Shell {
                command: example.into(),
                language: ShellLanguage::PowerShell,
                unsandboxed: false,
            },
        ),
        "Read" => (tool, Action::Read(vec![path])),
        "Edit" | "Write" | "NotebookEdit" => {
            (tool, Action::Change(vec![Change::Write { path, content: String::new() }]))
        }
        "WebFetch" => (tool, Action::Fetch(vec![example.into()])),
        _ => (example, Action::by_name(example, &serde_json::json!({}))),
    };
    Call { tool: tool.into(), action, ..Call::default() }
}
