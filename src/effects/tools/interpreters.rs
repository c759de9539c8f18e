//! Interpreters: finds the code that they are given, or the tool that they start.

use super::builder::Builder;
use super::{archives, described, filters, makers};
use crate::effects::names;
use crate::effects::operation::{Code, Data, Extraction, Language, Operation, Sink, Syntax};
use crate::shell::{Args, among, file_name, is_shell};

const NODE_OPTIONS: &str = "-r --require --import --loader --experimental-loader --env-file --env-file-if-exists \
    -C --conditions -P --project --tsconfig --config --preload";

/// Returns whether `program` is one of these, and needs no more judging.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        "python" | "py" | "pypy" | "ipython" => interpret(out, Syntax::Python, words, "-c", "-m -W -X"),
        "coverage" if words.first().is_some_and(|word| word == "run") => {
            interpret(out, Syntax::Python, &words[1..], "", "-m --source --rcfile --include --omit");
        }
        "node" | "nodejs" | "tsx" | "ts-node" | "vite-node" | "zx" => javascript(out, words),
        "bun" | "deno" if starts_code_file(words) => javascript(out, words),
        // `uv run tool.py`
        _ if program.ends_with(".py")
            && out.command.words[0] == program
            && !out.context.tools.knows(program) =>
        {
            interpret(out, Syntax::Python, &out.command.words, "", "");
        }
        "ruby" => interpret(out, Syntax::Ruby, words, "-e", "-r -I"),
        "perl" => interpret(out, Syntax::Ruby, words, "-e -E", "-M -I"),
        "php" => interpret(out, Syntax::Ruby, words, "-r", "-d"),
        // The shell has taken the options off, and reads the file in its own language.
        "pwsh" => {
            if let Some((script, arguments)) =
                words.split_first().filter(|(script, _)| !script.starts_with('-'))
            {
                out.run_file(Language::Shell, script, arguments);
            }
        }
        _ if is_shell(program) || among("source .", program) => {
            let (args, rest) = Args::leading(words, "-o -O");
            if let Some((script, arguments)) = rest.split_first().filter(|_| !args.has("-n")) {
                let language = if is_shell(program) { Language::Shell } else { Language::Sourced };
                out.run_file(language, script, arguments);
            }
        }
        _ => return console(out, program, words),
    }
    true
}

fn javascript(out: &mut Builder, words: &[String]) {
    let has_subcommand = words.first().is_some_and(|word| among("run watch", word));
    interpret(
        out,
        Syntax::JavaScript,
        &words[usize::from(has_subcommand)..],
        "-e -p -pe --eval --print",
        NODE_OPTIONS,
    );
}

/// Whether the first operand, perhaps after `run`, is a file of code and not a subcommand or a package's script.
fn starts_code_file(words: &[String]) -> bool {
    let args = Args::parse(words, NODE_OPTIONS);
    args.operands.iter().find(|word| **word != "run").is_some_and(|word| names::is_javascript(word))
}

/// The files that a script's or a module's name may stand for.
fn run_named(out: &mut Builder, syntax: Syntax, stem: &str, endings: &[&str], arguments: &[String]) {
    for ending in endings {
        out.run_file(Language::Inline { syntax, console: None }, &format!("{stem}{ending}"), arguments);
    }
}

fn interpret(out: &mut Builder, syntax: Syntax, words: &[String], inline: &str, valued: &str) {
    if let Some(at) = words.iter().position(|word| word == "-m").filter(|_| syntax == Syntax::Python)
        && words.iter().take(at).all(|word| word.starts_with('-'))
        && let Some([module, rest @ ..]) = words.get(at + 1..)
    {
        out.part.subcommand = Some(module.clone());
        out.opaque(module);
        if let ("zipfile" | "tarfile", [option, archive, folder @ ..]) = (module.as_str(), rest)
            && among("-e --extract", option)
        {
            archives::extract(
                out,
                Some(archive),
                folder.first().map_or(".", String::as_str),
                Extraction::default(),
            );
        }
        if !out.context.tools.knows(module) {
            run_named(out, syntax, &module.replace('.', "/"), &[".py", "/__main__.py"], rest);
        }
        return start_tool(out, if module == "django" { "manage.py" } else { module }, rest);
    }
    let (args, rest) = Args::leading(words, &format!("{inline} {valued}"));
    let lines: Vec<_> = args.values(inline).collect();
    if syntax == Syntax::Ruby && !lines.is_empty() && args.has("-i -p -n") {
        let files: Vec<&str> = rest.iter().map(String::as_str).collect();
        // What follows `-i` is the suffix of a backup.
        let has_backup = args.has("-. -~");
        match args.has("-i") {
            true if !has_backup => filters::perl_in_place(out, &files, &args, &lines.join("\n")),
            true => files.iter().for_each(|file| out.edit(file)),
            false => files.iter().for_each(|file| out.print(file)),
        }
    }
    // What is in `s/…/…/` is data, backticks and all.
    if lines.iter().any(|line| {
        line.trim_start()
            .strip_prefix('s')
            .is_some_and(|rest| rest.starts_with(['/', '|', '#', '{', '!', '@']))
    }) {
        return;
    }
    let (code, arguments) = match rest.split_first().filter(|(script, _)| !among("- /dev/stdin", script)) {
        _ if !lines.is_empty() => (Code::Text(lines.join("\n")), rest),
        // It only checks the syntax, or its operands are tests.
        _ if syntax == Syntax::JavaScript && args.has("-c --check --test") => {
            return out.opaque(out.command.program());
        }
        Some((script, rest)) if out.context.tools.knows(file_name(script)) => {
            return start_tool(out, file_name(script), rest);
        }
        Some((script, rest)) => {
            described::add(out, file_name(script), rest);
            let may_lack_ending = syntax == Syntax::JavaScript && !names::is_javascript(script);
            run_named(out, syntax, script, if may_lack_ending { &["", ".js"] } else { &[""] }, rest);
            return out.opaque(out.command.program());
        }
        None => (
            Code::Input(out.command.input.as_deref().unwrap_or_default().to_owned()),
            rest.get(1..).unwrap_or_default(),
        ),
    };
    out.run_with(Language::Inline { syntax, console: None }, [code], arguments);
    // The libraries that it calls may do anything.
    out.opaque(out.command.program());
}

/// Runs code that is given in full. With `is_console`, it has the application's database at hand.
fn evaluate(out: &mut Builder, syntax: Syntax, code: &str, is_console: bool) {
    out.run(
        Language::Inline { syntax, console: is_console.then(String::new) },
        [Code::Text(code.to_owned())],
    );
}

/// Only a tool that a tool file describes is followed, and none of those leads back here.
fn start_tool(out: &mut Builder, tool: &str, words: &[String]) {
    makers::read(out, tool, words);
    if out.context.tools.knows(tool) && !console(out, tool, words) {
        described::read(out, tool, words);
    } else {
        described::add(out, tool, words);
    }
}

/// Tools that run code which they are given, or whose files their arguments do not name.
fn console(out: &mut Builder, program: &str, words: &[String]) -> bool {
    let args = Args::parse(words, "-c -e --command --execute --eval");
    let input = out.command.input.as_deref();
    let given = args.value("-c --command --execute").or(input).unwrap_or_default();
    match (program, args.operands.as_slice()) {
        ("manage.py" | "django-admin", ["shell" | "shell_plus", ..]) => {
            evaluate(out, Syntax::Python, given, true)
        }
        ("artisan", ["tinker", ..]) | ("rails", ["console" | "c", ..]) => {
            evaluate(out, Syntax::Ruby, given, true)
        }
        ("rails", ["runner" | "r", code, ..]) => evaluate(out, Syntax::Ruby, code, true),
        ("docker", ["compose", "config"]) | ("docker-compose", ["config"]) if args.options.is_empty() => {
            print_compose_file(out)
        }
        ("deno", ["eval", code, ..]) => evaluate(out, Syntax::JavaScript, code, false),
        ("bun", []) => evaluate(out, Syntax::JavaScript, args.value("-e --eval").unwrap_or_default(), false),
        ("vercel", ["env", "pull", file @ ..])
        | ("pnpm" | "yarn" | "bun", ["vercel", "env", "pull", file @ ..]) => {
            out.overwrite(file.first().unwrap_or(&".env.local"))
        }
        _ => return false,
    }
    true
}

/// It comes out with the values of `.env` filled in.
fn print_compose_file(out: &mut Builder) {
    let files = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
    let takes_secrets = |text: &str| {
        let mut variables =
            text.split("${").skip(1).filter_map(|rest| rest.split(['}', ':', '-', '?']).next());
        text.contains("env_file") || variables.any(names::is_secret_variable)
    };
    let print = Operation::Flow { from: vec![Data::File(".env".into())], to: Sink::Output };
    let print = Operation::If { files: vec![".env".into()], test: Box::new(|_| true), then: Box::new(print) };
    out.push(Operation::If {
        files: files.map(str::to_owned).into(),
        test: Box::new(takes_secrets),
        then: Box::new(print),
    });
}
