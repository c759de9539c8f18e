//! Programs that a tool file describes: carries out what `toolfile` finds in a command.

use super::network::send_words;
use super::{Database, run_sql};
use crate::effects::survey::Survey;
use crate::effects::wording::masked;
use crate::model::EffectId;
use crate::shell::{Source, among};
use crate::toolfile::{Finding, Harm, Input, Sql};

pub fn examine(survey: &mut Survey, program: &str, args: &[String]) {
    let is_output = |word: &String| matches!(survey.known.whole(word), Some(Source::Output(_)));
    let findings = survey.places.context.tools.examine(Input {
        program,
        args,
        environment: &survey.command.environment,
        away: survey.site.away.as_deref(),
        has_substitution: args.iter().any(is_output),
    });
    uploads(survey, program, args);
    survey.part.read_only |= findings.read_only;
    for finding in findings.trusted.into_iter().chain(findings.project) {
        match finding {
            Finding::Harm(harm) => report(survey, &harm),
            Finding::Delete(files) => {
                survey.delete(&files.iter().map(String::as_str).collect::<Vec<_>>(), true)
            }
            Finding::Overwrite(files) => files.iter().for_each(|file| survey.overwrite(file)),
            Finding::Sql(sql) => run(survey, sql),
        }
    }
}

fn report(survey: &mut Survey, Harm { id, verb, target, reason }: &Harm) {
    if *id == EffectId::SecretRead {
        return survey.reveal(verb, &masked(target), true);
    }
    let canonical = survey.whole_command();
    survey.report(*id, verb, &masked(target), reason).canonical = canonical;
}

fn run(survey: &mut Survey, Sql { mut text, files, database, host, .. }: Sql) {
    text.extend(files.iter().filter_map(|file| survey.text_of(&survey.site, file)));
    text.extend(survey.command.input.as_deref().map(|input| survey.text_in(input)));
    let place: Vec<_> = database.into_iter().chain(host).collect();
    run_sql(survey, &text.join("\n;"), Database::Server(&place.join(" at ")));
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
