//! What is known about tools, as data: one table for each family.
//!
//! A row's pattern is words separated by spaces, each with `|` between alternatives and `*` as a wildcard:
//!
//! | Word | Means |
//! |---|---|
//! | `delete` | the next word of the subcommand |
//! | `..` | any number of words of the subcommand |
//! | `+--force`, `+--mode=hard` | some argument is this |
//! | `!--cached` | no argument is this |
//! | `+@prod`, `!@local` | the command is, or is not, aimed at production or at this machine |
//! | `+@many` | an argument is the output of another command |
//!
//! The first row that matches decides.

mod data;
mod invocation;
mod release;
mod secrets;
mod services;
mod system;
mod vcs;

use self::invocation::Invocation;
use super::programs::send_words;
use super::survey::Survey;
use super::wording::masked;
use crate::model::EffectId;
use crate::shell::among;

pub use invocation::is_production;

/// Options that come before a subcommand and have a value, in any tool that has them.
pub const GLOBAL_OPTIONS: &str = "-C -n -H -R --namespace --context --kube-context --kubeconfig --profile --region \
    --project --host --cwd --dir --prefix --filter --workdir --repo --manifest-path";

struct Tool {
    programs: &'static str,
    rows: &'static [Row],
}

struct Row {
    id: EffectId,
    pattern: &'static str,
    /// The verb, and after a colon what comes before the target's name: "Delete: volume".
    says: &'static str,
    reason: &'static str,
    /// Arguments that match, and arguments much like them that match no row.
    #[cfg(test)]
    examples: [&'static str; 2],
}

const fn tool(programs: &'static str, rows: &'static [Row]) -> Tool {
    Tool { programs, rows }
}

#[cfg_attr(not(test), expect(unused_variables, reason = "the examples are left out of the binary"))]
const fn row(
    id: EffectId,
    pattern: &'static str,
    says: &'static str,
    reason: &'static str,
    examples: [&'static str; 2],
) -> Row {
    Row {
        id,
        pattern,
        says,
        reason,
        #[cfg(test)]
        examples,
    }
}

const FAMILIES: [&[Tool]; 6] =
    [data::TOOLS, services::TOOLS, release::TOOLS, secrets::TOOLS, system::TOOLS, vcs::TOOLS];

/// For a tool that no table knows.
#[rustfmt::skip]
const ANY_TOOL: &[Row] = &[
    row(EffectId::InfraDelete, ".. destroy|purge|wipe|nuke|obliterate|teardown|*:destroy|*:purge|*:wipe|destroy-*|purge-*|delete-all !*cache*", "Destroy", "the subcommand says so", ["env destroy prod", "cache purge"]),
    row(EffectId::InfraDelete, ".. delete|remove|rm|terminate|*:delete|delete-* +--force|-f|--yes|-y|--all|--confirm|--purge|@prod !*cache*", "Delete", "it is told not to ask", ["apps delete shop --force", "apps list --all"]),
    row(EffectId::DbDrop, ".. db|database|schema drop|reset", "Drop: database", "all of its data", ["db drop", "db dump"]),
    row(EffectId::DbDrop, "db:drop|db:reset|drop-database|drop-db|drop-all|reset-db", "Drop: database", "all of its data", ["db:reset", "db:migrate"]),
];

/// Tools whose operands are names of tests, files, packages or topics, and never a subcommand.
const TAKES_NAMES: &str = "pytest py.test jest vitest mocha rspec phpunit tox nox ctest go man tldr info help which fd \
    locate pip pip3 conda mamba pipx rustup apropos gcc g++ cc clang rustc javac java tsc eslint prettier ruff mypy \
    black ack code open xdg-open claude codex gemini rmdir alias trap playwright cypress bazel cmake ninja";

fn rows(program: &str) -> impl Iterator<Item = &'static Row> {
    FAMILIES
        .into_iter()
        .flatten()
        .filter(move |tool| among(tool.programs, program))
        .flat_map(|tool| tool.rows)
}

pub fn knows(program: &str) -> bool {
    rows(program).next().is_some()
}

pub fn examine(survey: &mut Survey, program: &str, words: &[String]) {
    let invocation = Invocation::new(survey, words);
    if invocation.is_idle() {
        return;
    }
    uploads(survey, program, words);
    let known = knows(program);
    let fallback =
        ANY_TOOL.iter().filter(|_| !known && !among(TAKES_NAMES, program) && !program.contains("test"));
    let Some((row, found)) =
        rows(program).chain(fallback).find_map(|row| Some((row, invocation.find(row.pattern, known)?)))
    else {
        return;
    };
    let is_local = matches!(row.id, EffectId::SystemChange | EffectId::ProcessKill) && survey.in_container();
    let is_test_data = matches!(
        row.id,
        EffectId::DbDrop | EffectId::DbReset | EffectId::DbDeleteRows | EffectId::VolumeDelete
    ) && invocation.is_for_tests();
    if is_local || is_test_data {
        return;
    }
    let (verb, noun) = row.says.split_once(": ").unwrap_or((row.says, ""));
    let target =
        masked(&invocation.target(noun, &found).unwrap_or_else(|| format!("what {program} manages")));
    if row.id == EffectId::SecretRead {
        return survey.reveal(verb, &target, true);
    }
    let canonical = survey.whole_command();
    survey.report(row.id, verb, &target, row.reason).canonical = canonical;
}

/// Tools that post their arguments, or the files that those name, to a service.
fn uploads(survey: &mut Survey, program: &str, words: &[String]) {
    let has = |wanted: &str| words.iter().take(4).any(|word| among(wanted, word));
    let posts = among("gh glab", program) && has("gist snippet issue pr mr api release");
    let service = if program == "gh" { "GitHub" } else { "GitLab" };
    if posts {
        send_words(survey, words, service);
    }
    let copies = among("aws gsutil gcloud rclone", program) && has("cp copy sync");
    if let Some((last, sources)) = words.split_last().filter(|_| copies || posts) {
        let files = sources.iter().chain(posts.then_some(last)).filter(|word| !word.contains([':', ' ']));
        let mut carried = survey.carried_by_input();
        carried.add(survey.carried(&words.join(" ")));
        files.for_each(|file| carried.add(survey.carried_by_file(file)));
        survey.send(carried, if copies { last } else { service });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::tests::effects;

    #[test]
    fn every_row_matches_its_hit_and_no_row_matches_its_near_miss() {
        let mut faults = Vec::new();
        for tool in FAMILIES.into_iter().flatten().chain([&tool("acmectl", ANY_TOOL)]) {
            for (program, row) in
                tool.programs.split_whitespace().flat_map(|p| tool.rows.iter().map(move |row| (p, row)))
            {
                let [hit, miss] = row.examples.map(|example| format!("{program} {example}"));
                let is_this_row = |effect: &crate::model::Effect| {
                    effect.id == row.id
                        && row.says.starts_with(&effect.verb)
                        && (effect.detail == row.reason || row.id == EffectId::SecretRead)
                };
                if !matches!(effects(&hit).as_slice(), [effect] if is_this_row(effect)) {
                    faults.push(format!("`{hit}` gives {:?}", effects(&hit)));
                }
                if !effects(&miss).is_empty() || !effects(&format!("{hit} --help")).is_empty() {
                    faults.push(format!("`{miss}` or `{hit} --help` is held"));
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
