//! Interpreters: finds the code that they are given, or the tool that they start.

use crate::effects::code::{self, Language};
use crate::effects::names;
use crate::effects::survey::Survey;
use crate::shell::{Args, among, file_name, is_shell};

/// Returns whether `program` is one of these, and needs no more judging.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "ipython" => interpret(survey, Language::Python, words, "-c", "-m -W -X"),
        "node" | "nodejs" | "tsx" | "ts-node" => {
            interpret(
                survey,
                Language::JavaScript,
                words,
                "-e -p -pe --eval --print",
                "-r --require --import",
            );
        }
        "ruby" => interpret(survey, Language::Ruby, words, "-e", "-r -I"),
        "perl" => interpret(survey, Language::Ruby, words, "-e -E", "-M -I"),
        "php" => interpret(survey, Language::Ruby, words, "-r", "-d"),
        _ if is_shell(program) || among("source .", program) => {
            let (args, rest) = Args::leading(words, "-o -O");
            let carried =
                rest.first().filter(|_| !args.has("-n")).map(|script| survey.carried_by_file(script));
            survey.execute(carried.unwrap_or_default());
        }
        _ => return console(survey, program, words),
    }
    true
}

/// A program given by its path may be one that the line has just downloaded.
pub fn run_by_path(survey: &mut Survey) {
    if let Some(path) =
        survey.command.words.first().filter(|word| word.contains('/') && !survey.past.files.is_empty())
    {
        let carried = survey.carried_by_file(path);
        survey.execute(carried);
    }
}

fn interpret(survey: &mut Survey, language: Language, words: &[String], inline: &str, valued: &str) {
    if let Some(at) = words.iter().position(|word| word == "-m").filter(|_| language == Language::Python)
        && words.iter().take(at).all(|word| word.starts_with('-'))
        && let Some([module, rest @ ..]) = words.get(at + 1..)
    {
        survey.part.subcommand = Some(module.clone());
        return start_tool(survey, if module == "django" { "manage.py" } else { module }, rest);
    }
    let (args, rest) = Args::leading(words, &format!("{inline} {valued}"));
    let lines: Vec<_> = args.values(inline).collect();
    if language == Language::Ruby && !lines.is_empty() && args.has("-i -p -n") {
        rest.iter().for_each(|file| if args.has("-i") { survey.edit(file) } else { survey.print(file) });
    }
    // What is in `s/…/…/` is data, backticks and all.
    if lines.iter().any(|line| {
        line.trim_start()
            .strip_prefix('s')
            .is_some_and(|rest| rest.starts_with(['/', '|', '#', '{', '!', '@']))
    }) {
        return;
    }
    let (code, carried) = match rest.split_first().filter(|(script, _)| !among("- /dev/stdin", script)) {
        _ if !lines.is_empty() => (lines.join("\n"), None),
        Some((script, rest)) if survey.places.context.tools.knows(file_name(script)) => {
            return start_tool(survey, file_name(script), rest);
        }
        Some((script, _)) => {
            let carried = (!survey.past.files.is_empty()).then(|| survey.carried_by_file(script));
            (survey.known.file(&survey.site, script).unwrap_or_default().to_owned(), carried)
        }
        None => (survey.command.input.as_deref().unwrap_or_default().to_owned(), None),
    };
    // A download that is merely quoted in the code is data.
    let carried = carried.or_else(|| survey.known.whole(&code).is_some().then(|| survey.carried(&code)));
    if !survey.execute(carried.unwrap_or_default()) {
        code::examine(survey, language, &code);
    }
}

/// Only a tool in the tables is followed, and none of those leads back here.
fn start_tool(survey: &mut Survey, tool: &str, words: &[String]) {
    super::makers::examine(survey, tool, words);
    if survey.places.context.tools.knows(tool) && !console(survey, tool, words) {
        super::described::examine(survey, tool, words);
    }
}

/// Tools that run code or SQL which they are given or write a file, and package managers that run a tool by name.
fn console(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "-c -e --command --execute --eval --sql");
    let input = survey.command.input.as_deref();
    let given = args.value("-c --command --execute --sql").or(input).unwrap_or_default();
    match (program, args.operands.as_slice()) {
        ("manage.py" | "django-admin", ["shell" | "shell_plus", ..]) => {
            code::examine_console(survey, Language::Python, given, "")
        }
        ("artisan", ["tinker", ..]) | ("rails", ["console" | "c", ..]) => {
            code::examine_console(survey, Language::Ruby, given, "")
        }
        ("rails", ["runner" | "r", code, ..]) => code::examine_console(survey, Language::Ruby, code, ""),
        ("vercel", ["env", "pull", file @ ..]) => survey.overwrite(file.first().unwrap_or(&".env.local")),
        ("docker", ["compose", "config"]) | ("docker-compose", ["config"]) if args.options.is_empty() => {
            print_compose_file(survey)
        }
        ("deno", ["eval", code, ..]) => code::examine(survey, Language::JavaScript, code),
        ("bun", []) => {
            code::examine(survey, Language::JavaScript, args.value("-e --eval").unwrap_or_default())
        }
        ("bq", ["query", .., sql])
        | ("turso", ["db", "shell", _, sql])
        | ("supabase", ["db", "query", sql]) => {
            super::run_sql(survey, sql, super::Database::Server(program));
        }
        ("manage.py" | "rails", ["dbshell" | "dbconsole", ..])
        | ("heroku", ["pg:psql", ..])
        | ("prisma", ["db", "execute", ..])
        | ("wrangler", ["d1", "execute", ..]) => super::run_sql(survey, given, super::Database::Server("")),
        ("pnpm" | "yarn" | "bun", [tool, ..]) if among("vercel wrangler prisma supabase", tool) => {
            return console(survey, tool, words.splitn(2, |word| word == tool).last().unwrap_or_default());
        }
        _ => return false,
    }
    true
}

/// It comes out with the values of `.env` filled in.
fn print_compose_file(survey: &mut Survey) {
    let files = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
    let text = files.iter().find_map(|file| survey.text_of(&survey.site, file)).unwrap_or_default();
    let mut variables = text.split("${").skip(1).filter_map(|rest| rest.split(['}', ':', '-', '?']).next());
    let takes_secrets = text.contains("env_file") || variables.any(names::is_secret_variable);
    if takes_secrets && survey.local(".env").is_some_and(|path| path.is_file()) {
        survey.print(".env");
    }
}
