//! What policy knows of programs by name.

use crate::model::{Action, Call, EffectId, Part};

/// What strict mode lets through beside read-only commands: programs whose effects are worked out.
const LISTED: &[&str] = &[
    "[", "awk", "cat", "cd", "chmod", "cp", "cut", "diff", "echo", "export", "find", "git", "grep", "head",
    "jq", "ln", "local", "ls", "mkdir", "mktemp", "mv", "popd", "printf", "pushd", "read", "rg", "rm",
    "rmdir", "sed", "set", "sleep", "sort", "tail", "tee", "test", "touch", "tr", "uniq", "unset", "wait",
    "wc",
];

/// Programs that run code which may do much more than the effects found in it.
const INTERPRETERS: &[&str] =
    &["awk", "bun", "deno", "gawk", "gsed", "mawk", "node", "perl", "php", "python", "ruby", "sed"];

/// Programs, with the options by which they start another program.
const HELPER_OPTIONS: &[(&[&str], &[&str])] = &[
    (&["git"], &["--exec", "--receive-pack", "--upload-pack", "--ext-diff", "--open-files", "-O"]),
    (&["rg"], &["--pre", "--hostname-bin"]),
    (&["install"], &["--strip-program"]),
    (&["rsync"], &["-e", "--rsh", "--rsync-path"]),
    (&["scp", "sftp"], &["-S", "-D", "-F", "-o"]),
    (&["sort"], &["--compress"]),
    (&["tar"], &["-I", "-F", "--use", "--to-command", "--checkpoint", "--info-script", "--rsh"]),
];

/// Programs that do the same from any folder, with the subcommands and options by which they do not.
/// For any other, such as `terraform` or `npm`, the folder picks the target.
const SAME_IN_ANY_FOLDER: &[(&[&str], &[&str])] = &[
    (&["kubectl", "oc"], &["-f", "-k", "--filename", "--kustomize", "--kubeconfig", "cp"]),
    (&["helm"], &["install", "upgrade", "--kubeconfig"]),
    (&["aws", "gsutil"], &["cp", "mv", "sync", "rsync", "deploy"]),
    (&["gcloud"], &["cp", "mv", "rsync", "deploy", "replace", "import", "submit", "--flags-file"]),
    (&["docker", "podman"], &["compose", "stack", "build", "buildx", "kube", "--config"]),
    (&["psql", "dropdb"], &["-f", "--file"]),
    (&["mysql", "mariadb"], &["--defaults"]),
    (&["redis-cli"], &["--eval"]),
    (&["systemctl", "launchctl"], &[]),
];

/// Whether the part runs a listed program from `PATH`, or by the very path that is listed.
pub fn is_listed(part: &Part, configured: &[String]) -> bool {
    let mut names = LISTED.iter().copied().chain(configured.iter().map(String::as_str));
    names.any(|name| {
        let mut rests = part.exact_forms.iter().filter_map(|spelling| spelling.strip_prefix(name));
        rests.any(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// Whether the part's effects are all that it does, so that allowing them is allowing the part. That
/// is not so of `./rm`, `sudo rm` or `LD_PRELOAD=x.so rm`, though each has the effect of `rm`.
pub fn does_no_more(call: &Call, part: &Part) -> bool {
    let Some(program) = &part.program else {
        // Leaving the sandbox is a part of its own, beside those of the command.
        let leaves_sandbox = || part.effects.iter().all(|effect| effect.id == EffectId::JailWiden);
        return !matches!(call.action, Action::Shell { .. }) || leaves_sandbox();
    };
    let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (part.plain || is_git_in_another_folder(part))
        && !part.redirects
        && part.script_digest.is_none()
        && !INTERPRETERS.contains(&unversioned)
        && !entry(HELPER_OPTIONS, program).is_some_and(|options| has_any(part, options))
}

/// `git -C app reset` is as plain as `cd app && git reset`.
fn is_git_in_another_folder(part: &Part) -> bool {
    let mut rests = part.exact_forms.iter().filter_map(|form| form.strip_prefix("git -C ")?.split_once(' '));
    rests.any(|(_folder, rest)| part.unwrapped_forms.contains(&format!("git {rest}")))
}

/// The target of a command for a service, "COMMAND in FOLDER: WHAT", without its folder. `None` if the
/// folder may decide what the command acts on.
pub fn without_folder(part: &Part, target: &str) -> Option<String> {
    let local_words = entry(SAME_IN_ANY_FOLDER, part.program.as_ref().filter(|_| part.plain)?)?;
    let names_file =
        |word: &str| word.starts_with(['.', '@']) || word.contains("=.") || word.contains("file:");
    if has_any(part, local_words) || words(part).any(names_file) || !part.reads.is_empty() {
        return None;
    }
    part.exact_forms.iter().find_map(|command| {
        let rest = target.strip_prefix(command)?.strip_prefix(" in /")?;
        Some(rest.split_once(": ").map_or_else(|| command.clone(), |(_, what)| format!("{command}: {what}")))
    })
}

fn entry<'a>(table: &[(&[&str], &'a [&'a str])], program: &str) -> Option<&'a [&'a str]> {
    table.iter().find(|(programs, _)| programs.contains(&program)).map(|(_, words)| *words)
}

fn words(part: &Part) -> impl Iterator<Item = &str> {
    part.exact_forms.iter().flat_map(|form| form.split(' '))
}

/// A long option counts by its start, and a short one anywhere in a cluster such as `-Rf`.
fn has_any(part: &Part, wanted: &[&str]) -> bool {
    let is = |word: &str, wanted: &str| match wanted.strip_prefix('-') {
        Some(long) if long.starts_with('-') => word.starts_with(wanted),
        Some(letter) => word.starts_with('-') && !word.starts_with("--") && word.contains(letter),
        None => word == wanted,
    };
    words(part).any(|word| wanted.iter().any(|wanted| is(word, wanted)))
}
