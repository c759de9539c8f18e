//! grep and its kin, which show a secret only if it is on a line that they find.

use std::path::PathBuf;

use super::feeder;
use super::readers::show;
use super::redaction::{self, seeks_secrets};
use crate::effects::flow::ENVIRONMENT;
use crate::effects::survey::Survey;
use crate::shell::{Args, Command, among, matches};

const OPTIONS: &str =
    "-e -f -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context";
const LONGEST_PATTERN: usize = 500;
const RIPGREP_OPTIONS: &str = "-g -t -T -r -j --glob --type --pre";

/// Returns whether it only reads.
pub fn examine(survey: &mut Survey, program: &str, words: &[String]) -> bool {
    let args = Args::parse(words, &[OPTIONS, if program == "rg" { RIPGREP_OPTIONS } else { "" }].join(" "));
    let in_options = args.has("-e -f --regexp --file --files");
    let files = args.after(usize::from(!in_options));
    let patterns: Vec<_> = args.values("-e --regexp").chain(args.first().filter(|_| !in_options)).collect();
    let pattern = patterns.join("|");
    let counts = args.has("-q -c -l -L --quiet --count --files-with-matches --files-without-match --files");
    let names_only = args.has("-o") && redaction::by_grep(&pattern);
    let recursive = !program.ends_with("grep") || args.has("-r -R --recursive");
    let files = if files.is_empty() && recursive && survey.command.input.is_none() { &["."] } else { files };
    show(survey, files, !counts && !names_only);

    let is_spared = |secret: &str| match secret.starts_with(ENVIRONMENT) {
        true => !args.has("-v") && !seeks_secrets(&pattern),
        false => finds_no_secret(survey, &args, &pattern, files),
    };
    if survey.output.secret.as_ref().is_some_and(|secret| is_spared(&secret.effect.target)) {
        survey.output.secret = None;
    }
    // Unlike its younger kin, `grep -r` goes into hidden and ignored files.
    let reaches_env = recursive && (program.ends_with("grep") || args.has("-u --no-ignore"));
    if reaches_env && !counts && !names_only && seeks_secrets(&pattern) {
        files.iter().for_each(|folder| search_env_file(survey, &args, &pattern, folder));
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

/// Whether a search for plain words finds only harmless lines, in `files` or in what `cat` pipes to it.
fn finds_no_secret(survey: &Survey, args: &Args, pattern: &str, files: &[&str]) -> bool {
    let shows_only_matches = args.options.iter().all(|(name, _)| among("-e -i -n -w -h -s -E -F", name));
    let is_word = |text: &str| text.chars().all(|c| c.is_alphanumeric() || "_ ".contains(c));
    // `\w` is no letter, and `a|` matches every line.
    let is_plain = |branch: &str| {
        pieces(branch).next().is_some() && pieces(branch).all(is_word) && !branch.contains('\\')
    };
    let is_cat_here = |cat: &&Command| cat.program() == "cat" && cat.site.folder == survey.site.folder;
    let piped = feeder(survey, survey.command).filter(is_cat_here).map_or(&[][..], Command::args);
    let words = files.iter().copied().chain(piped.iter().map(String::as_str));
    let is_as_on_disk = |path: &PathBuf| path.is_file() && !survey.past.written.contains(path);
    let Some(paths) = words.map(|word| survey.local(word).filter(is_as_on_disk)).collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    let lower = pattern.to_lowercase().replace("\\|", "|");
    let is_found = |line: &str| may_match(&lower, &line.to_lowercase());
    let finds = |path: &PathBuf| survey.tree.text(path).is_some_and(|text| text.lines().any(is_found));
    shows_only_matches
        && pattern.len() <= LONGEST_PATTERN
        && lower.split('|').all(is_plain)
        && paths.iter().any(|path| survey.holds_secrets(path))
        && !paths.iter().any(|path| survey.shows_secrets(path, is_found))
        && (!seeks_secrets(pattern) || paths.iter().any(finds))
}

fn search_env_file(survey: &mut Survey, args: &Args, pattern: &str, folder: &str) {
    let mut included = args.values("--include -g --glob").peekable();
    let narrowed = included.peek().is_some() && !included.any(|glob| matches(glob, ".env"));
    if narrowed || args.values("--exclude").any(|glob| matches(glob, ".env")) {
        return;
    }
    let file = format!("{folder}/.env");
    let text = survey.local(&file).and_then(|path| survey.tree.text(&path)).unwrap_or_default();
    let upper = if args.has("-i") { pattern.to_uppercase() } else { String::new() };
    if text.lines().any(|line| may_match(pattern, line) || may_match(&upper, line)) {
        survey.print(&file);
    }
}
