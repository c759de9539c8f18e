//! Interpreters: finds the code that they are given, or the tool that they start.

use crate::effects::code::{self, Language};
use crate::effects::judge::Judge;
use crate::effects::tables;
use crate::shell::{Args, among, file_name, is_shell};

/// Returns whether `program` is one of these, and needs no more judging.
pub fn judge(judge: &mut Judge, program: &str, words: &[String]) -> bool {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "pypy" | "ipython" => interpret(judge, Language::Python, words, "-c", "-m -W -X"),
        "node" | "nodejs" | "tsx" | "ts-node" => {
            interpret(
                judge,
                Language::JavaScript,
                words,
                "-e -p -pe --eval --print",
                "-r --require --import",
            );
        }
        "ruby" => interpret(judge, Language::Ruby, words, "-e", "-r -I"),
        "perl" => interpret(judge, Language::Ruby, words, "-e -E", "-M -I"),
        "php" => interpret(judge, Language::Ruby, words, "-r", "-d"),
        _ if is_shell(program) || among("source .", program) => {
            let (args, rest) = Args::leading(words, "-o -O");
            let carried =
                rest.first().filter(|_| !args.has("-n")).map(|script| judge.carried_by_file(script));
            judge.execute(carried.unwrap_or_default());
        }
        _ => return console(judge, program, words),
    }
    true
}

/// A program given by its path may be one that the line has just downloaded.
pub fn run_by_path(judge: &mut Judge) {
    if let Some(path) =
        judge.command.words.first().filter(|word| word.contains('/') && !judge.past.files.is_empty())
    {
        let carried = judge.carried_by_file(path);
        judge.execute(carried);
    }
}

fn interpret(judge: &mut Judge, language: Language, words: &[String], inline: &str, valued: &str) {
    if let Some(at) = words.iter().position(|word| word == "-m").filter(|_| language == Language::Python)
        && words.iter().take(at).all(|word| word.starts_with('-'))
        && let Some([module, rest @ ..]) = words.get(at + 1..)
    {
        judge.part.subcommand = Some(module.clone());
        return start_tool(judge, if module == "django" { "manage.py" } else { module }, rest);
    }
    let (args, rest) = Args::leading(words, &format!("{inline} {valued}"));
    let lines: Vec<_> = args.values(inline).collect();
    if language == Language::Ruby && !lines.is_empty() && args.has("-i -p -n") {
        rest.iter().for_each(|file| if args.has("-i") { judge.edit(file) } else { judge.print(file) });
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
        Some((script, rest)) if tables::knows(file_name(script)) => {
            return start_tool(judge, file_name(script), rest);
        }
        Some((script, _)) => {
            let carried = (!judge.past.files.is_empty()).then(|| judge.carried_by_file(script));
            (judge.known.file(&judge.site, script).unwrap_or_default().to_owned(), carried)
        }
        None => (judge.command.input.as_deref().unwrap_or_default().to_owned(), None),
    };
    // A download that is merely quoted in the code is data.
    let carried = carried.or_else(|| judge.known.whole(&code).is_some().then(|| judge.carried(&code)));
    if !judge.execute(carried.unwrap_or_default()) {
        code::judge(judge, language, &code);
    }
}

/// Only a tool in the tables is followed, and none of those leads back here.
fn start_tool(judge: &mut Judge, tool: &str, words: &[String]) {
    if tables::knows(tool) && !console(judge, tool, words) {
        tables::judge(judge, tool, words);
    }
}

/// Tools that run code or SQL which they are given or write a file, and package managers that run a tool by name.
fn console(judge: &mut Judge, program: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "-c -e --command --execute --eval --sql");
    let input = judge.command.input.as_deref();
    let given = args.value("-c --command --execute --sql").or(input).unwrap_or_default();
    match (program, args.operands.as_slice()) {
        ("manage.py" | "django-admin", ["shell" | "shell_plus", ..]) => {
            code::judge_console(judge, Language::Python, given)
        }
        ("artisan", ["tinker", ..]) | ("rails", ["console" | "c", ..]) => {
            code::judge_console(judge, Language::Ruby, given)
        }
        ("rails", ["runner" | "r", code, ..]) => code::judge_console(judge, Language::Ruby, code),
        ("vercel", ["env", "pull", file @ ..]) => judge.overwrite(file.first().unwrap_or(&".env.local")),
        ("deno", ["eval", code, ..]) => code::judge(judge, Language::JavaScript, code),
        ("bun", []) => code::judge(judge, Language::JavaScript, args.value("-e --eval").unwrap_or_default()),
        ("bq", ["query", .., sql])
        | ("turso", ["db", "shell", _, sql])
        | ("supabase", ["db", "query", sql]) => {
            super::run_sql(judge, sql, super::Database::Server(program));
        }
        ("manage.py" | "rails", ["dbshell" | "dbconsole", ..])
        | ("heroku", ["pg:psql", ..])
        | ("prisma", ["db", "execute", ..])
        | ("wrangler", ["d1", "execute", ..]) => super::run_sql(judge, given, super::Database::Server("")),
        ("pnpm" | "yarn" | "bun", [tool, ..])
            if !among("pnpm yarn bun", tool) && (tables::knows(tool) || *tool == "rimraf") =>
        {
            let rest = words.splitn(2, |word| word == tool).last().unwrap_or_default();
            super::judge(judge, tool, rest);
        }
        _ => return false,
    }
    true
}
