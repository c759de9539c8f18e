//! grep and its kin, which show a secret only if it is on a line that they find.

use super::builder::{Builder, owned};
use super::redaction::{self, seeks_secrets};
use crate::effects::operation::{Data, Filter, Operation, Sink, TextTest};
use crate::shell::{Args, Command, among, matches};

const OPTIONS: &str =
    "-e -f -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context";
const LONGEST_PATTERN: usize = 500;
const RIPGREP_OPTIONS: &str = "-g -t -T -r -j --glob --type --pre";

/// Returns whether it only reads.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    let args = Args::parse(words, &[OPTIONS, if program == "rg" { RIPGREP_OPTIONS } else { "" }].join(" "));
    let in_options = args.has("-e -f --regexp --file --files");
    let files = args.after(usize::from(!in_options));
    let patterns: Vec<_> = args.values("-e --regexp").chain(args.first().filter(|_| !in_options)).collect();
    let pattern = patterns.join("|");
    let counts = args.has("-q -c -l -L --quiet --count --files-with-matches --files-without-match --files");
    let names_only = args.has("-o") && redaction::by_grep(&pattern);
    let recursive = !program.ends_with("grep") || args.has("-r -R --recursive");
    let files = if files.is_empty() && recursive && out.command.input.is_none() { &["."] } else { files };
    out.show(files, !counts && !names_only);

    let seeks_secrets = seeks_secrets(&pattern);
    let lines = found_lines(out, &args, &pattern, files);
    out.push(Operation::Filter(Filter {
        keeps_environment: args.has("-v") || seeks_secrets,
        lines,
        seeks_secrets,
    }));
    // Unlike its younger kin, `grep -r` goes into hidden and ignored files.
    let reaches_env = recursive && (program.ends_with("grep") || args.has("-u --no-ignore"));
    if reaches_env && !counts && !names_only && seeks_secrets {
        files.iter().for_each(|folder| search_env_file(out, &args, &pattern, folder));
    }
    !args.has("--pre --hostname-bin --pager")
}

/// The words in one branch of a pattern such as `^(PORT|HOST)=`.
fn pieces(branch: &str) -> impl Iterator<Item = &str> {
    branch.split(['\\', '(', ')', '^', '$', '=']).filter(|piece| !piece.is_empty())
}

/// Whether the line has all the pieces of some branch, as it must if the pattern matches it.
fn may_match(pattern: &str, line: &str) -> bool {
    pattern
        .split('|')
        .any(|branch| pieces(branch).next().is_some() && pieces(branch).all(|piece| line.contains(piece)))
}

/// For a search for plain words: `files` or what `cat` pipes to it, and which of their lines it may find.
fn found_lines(out: &Builder, args: &Args, pattern: &str, files: &[&str]) -> Option<(Vec<String>, TextTest)> {
    let shows_only_matches = args.options.iter().all(|(name, _)| among("-e -i -n -w -h -s -E -F", name));
    let is_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c));
    // `\w` is no letter, and `a|` matches every line.
    let is_plain = |branch: &str| {
        pieces(branch).next().is_some() && pieces(branch).all(is_word) && !branch.contains('\\')
    };
    let is_cat_here = |cat: &&Command| cat.program() == "cat" && cat.location.folder == out.location.folder;
    let piped = out.symbols.feeder(out.command).filter(is_cat_here).map_or(&[][..], Command::args);
    let lower = pattern.to_lowercase().replace("\\|", "|");
    if !shows_only_matches || pattern.len() > LONGEST_PATTERN || !lower.split('|').all(is_plain) {
        return None;
    }
    Some(([&owned(files), piped].concat(), Box::new(move |line| may_match(&lower, &line.to_lowercase()))))
}

fn search_env_file(out: &mut Builder, args: &Args, pattern: &str, folder: &str) {
    let mut included = args.values("--include -g --glob").peekable();
    let narrowed = included.peek().is_some() && !included.any(|glob| matches(glob, ".env"));
    if narrowed || args.values("--exclude").any(|glob| matches(glob, ".env")) {
        return;
    }
    let file = format!("{folder}/.env");
    let patterns = [pattern.to_owned(), if args.has("-i") { pattern.to_uppercase() } else { String::new() }];
    out.push(Operation::If {
        files: vec![file.clone()],
        test: Box::new(move |text| {
            text.lines().any(|line| patterns.iter().any(|pattern| may_match(pattern, line)))
        }),
        then: Box::new(Operation::Flow { from: vec![Data::File(file)], to: Sink::Output }),
    });
}
