//! Tools that put their output in place of whatever is there, or clear a folder for it.

use crate::effects::survey::Survey;
use crate::shell::{Args, among, file_name};

/// These may have rows in the tables too.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) {
    let has = |option| words.iter().any(|word| word == option);
    let operands = |valued| Args::parse(words, valued).operands;
    match program {
        "venv" | "virtualenv" if has("--clear") => survey.delete(&operands("-p --python --prompt"), true),
        "vite" if has("--emptyOutDir") => {
            survey.delete(Args::parse(words, "--outDir").value("--outDir").as_slice(), true);
        }
        "create-vite" if has("--overwrite") => clear(survey, operands("-t --template").first()),
        "npm" | "pnpm" | "yarn" | "bun" if has("--overwrite") => {
            if let ["create" | "init", _, folder, ..] = operands("-t --template").as_slice() {
                clear(survey, Some(folder));
            }
        }
        "pg_dump" | "pg_dumpall" | "mysqldump" => {
            let option = if program == "mysqldump" { "-r --result-file" } else { "-f --file" };
            let args = Args::parse(words, &format!("{option} -u -p -h -P -S -U -n -t -F"));
            args.values(option).for_each(|file| survey.overwrite(file));
        }
        // It asks first, and with no input that is a no.
        "ssh-keygen" if survey.command.input.is_some() && has("-t") => {
            Args::parse(words, "-f").values("-f").for_each(|file| survey.overwrite(file));
        }
        "mogrify" if !has("-path") && !has("-format") => {
            words.last().into_iter().for_each(|files| survey.overwrite(files))
        }
        "docker" | "podman" | "kubectl" if has("cp") => {
            if let [.., "cp", from, to] = operands("-n -c --namespace --container --context").as_slice()
                && let Some((_, from)) = from.split_once(':')
            {
                let is_folder = survey.local(to).is_some_and(|path| path.is_dir());
                survey.overwrite(&if is_folder {
                    format!("{to}/{}", file_name(from))
                } else {
                    to.to_string()
                });
            }
        }
        "artisan"
            if has("key:generate")
                && !words
                    .iter()
                    .any(|word| among("--show --env", word.split('=').next().unwrap_or(word))) =>
        {
            let settings = survey.local(".env").and_then(|path| survey.tree.text(&path)).unwrap_or_default();
            // What was encrypted with the old key cannot be read without it.
            if settings.contains("APP_KEY=base64:") {
                survey.overwrite(".env");
            }
        }
        _ => {}
    }
}

/// A scaffolder leaves only `.git`.
fn clear(survey: &mut Survey, folder: Option<&&str>) {
    if let Some(folder) = folder {
        survey.delete(&[&format!("{folder}/*"), &format!("{folder}/.[!g]*")], true);
    }
}
