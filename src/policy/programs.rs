//! What policy knows of programs by name.

use crate::model::Part;

/// What strict mode lets through beside read-only commands: programs whose effects are worked out.
const LISTED: &[&str] = &[
    "[", "awk", "cat", "cd", "chmod", "cp", "cut", "diff", "echo", "export", "find", "git", "grep", "head",
    "jq", "ln", "local", "ls", "mkdir", "mktemp", "mv", "popd", "printf", "pushd", "read", "rg", "rm",
    "rmdir", "sed", "set", "sleep", "sort", "tail", "tee", "test", "touch", "tr", "uniq", "unset", "wait",
    "wc",
];

const INTERPRETERS: &[&str] = &["bun", "deno", "node", "perl", "php", "python", "ruby"];

/// Whether the part runs a listed program from `PATH`, or by the very path that is listed.
pub fn is_listed(part: &Part, configured: &[String]) -> bool {
    let mut names = LISTED.iter().copied().chain(configured.iter().map(String::as_str));
    names.any(|name| {
        let mut rests = part.spellings.iter().filter_map(|spelling| spelling.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// Whether the part runs code that may do much more than the effects found in it.
pub fn runs_code(part: &Part) -> bool {
    let unversioned =
        |name: &String| name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').to_owned();
    part.program.as_ref().is_some_and(|name| INTERPRETERS.contains(&&*unversioned(name)))
}
