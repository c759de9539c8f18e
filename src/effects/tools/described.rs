//! Programs that a tool file describes: carries out what `toolfile` finds in a command.

use super::builder::Builder;
use super::{buckets, databases, redaction, suites};
use crate::effects::operation::{Action, Data, GrantKey, Language, Operation, Secret};
use crate::effects::wording::masked;
use crate::model::EffectId;
use crate::shell::{Source, among};
use crate::toolfile::{Fallback, Finding, Findings, Harm, Input};

/// For a program that has no handler, so that its tool files and the fallback are all there is.
pub fn read(out: &mut Builder, program: &str, args: &[String]) {
    let findings = examine(out, program, args, Fallback::Apply);
    carry_out(out, program, args, findings);
}

/// The same for a task runner. What our own files make of its words is a guess, and is returned instead.
pub fn read_runner(out: &mut Builder, program: &str, args: &[String]) -> Vec<Action> {
    let (mut findings, mut guesses) = (examine(out, program, args, Fallback::Apply), Vec::new());
    findings.trusted.retain(|finding| match finding {
        // `pnpm prisma migrate reset` starts the tool itself.
        Finding::Harm(Harm { reset: Some(reset), .. })
            if args.first() == Some(&reset.program) && suites::knows(&reset.program) =>
        {
            true
        }
        Finding::Harm(harm) if harm.is_built_in && harm.id != EffectId::SecretRead => {
            guesses.extend((!harm.is_meant_for_tests()).then(|| action(harm)));
            false
        }
        _ => true,
    });
    carry_out(out, program, args, findings);
    guesses
}

fn carry_out(out: &mut Builder, program: &str, args: &[String], findings: Findings) {
    if !buckets::download(out, program, args) {
        uploads(out, program, args);
        buckets::upload(out, program, args);
    }
    suites::note(out, program, args);
    out.part.read_only |= findings.read_only;
    if !findings.read_only {
        out.opaque(program);
    }
    out.from_project.extend(findings.project);
    apply(out, findings.trusted);
}

/// For a program that has a handler. A tool file can add to what that finds, and take nothing away.
pub fn add(out: &mut Builder, program: &str, args: &[String]) {
    let findings = examine(out, program, args, Fallback::Skip);
    suites::note(out, program, args);
    out.from_project.extend(findings.project);
    apply(out, findings.trusted);
}

fn examine(out: &Builder, program: &str, args: &[String], fallback: Fallback) -> Findings {
    let is_output = |word: &String| matches!(out.symbols.whole(word), Some(Source::Output(_)));
    let input = Input {
        program,
        args,
        environment: &out.command.environment,
        remote: out.location.remote.as_deref(),
        has_substitution: args.iter().any(is_output),
    };
    out.context.tools.examine(input, fallback)
}

pub fn apply(out: &mut Builder, findings: Vec<Finding>) {
    for finding in findings {
        match finding {
            Finding::Harm(harm) => report(out, &harm),
            Finding::Delete(files) => out.delete(&files, true),
            Finding::Overwrite(files) => files.iter().for_each(|file| out.overwrite(file)),
            Finding::Sql(sql) => databases::run_on_server(out, &sql),
        }
    }
}

fn report(out: &mut Builder, harm @ Harm { id, verb, target, .. }: &Harm) {
    if *id == EffectId::SecretRead {
        if !redaction::by_option(out.command.args()) {
            out.reveal(Secret::Credential { verb: verb.to_string(), name: masked(target) });
        }
        return;
    }
    match harm.reset.clone().filter(|reset| suites::knows(&reset.program)) {
        Some(reset) => out.run(Language::Reset(Box::new((reset, action(harm)))), []),
        None if harm.is_meant_for_tests() => {}
        None => out.push(Operation::Action(action(harm))),
    }
}

fn action(Harm { id, verb, target, reason, is_built_in, .. }: &Harm) -> Action {
    let action = Action::new(*id, verb, &masked(target), &masked(reason), GrantKey::Command);
    Action { is_from_tool_file: !is_built_in, ..action }
}

/// Tools that post their arguments, or the files that those name, to a service.
fn uploads(out: &mut Builder, program: &str, words: &[String]) {
    let has = |wanted: &str| words.iter().take(4).any(|word| among(wanted, word));
    let posts = among("gh glab", program) && has("gist snippet issue pr mr api release");
    let service = if program == "gh" { "GitHub" } else { "GitLab" };
    if posts {
        out.send_words(words, service);
    }
    let copies = among("aws gsutil gcloud rclone", program) && has("cp copy sync");
    if let Some((last, sources)) = words.split_last().filter(|_| copies || posts) {
        let files = sources.iter().chain(posts.then_some(last)).filter(|word| !word.contains([':', ' ']));
        let data =
            [out.input(), Data::Text(words.join(" "))].into_iter().chain(files.cloned().map(Data::MaybeFile));
        out.send(data, if copies { last } else { service });
    }
}
