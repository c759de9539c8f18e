//! Killing processes. An agent stops its own servers all day, so only a wide net is held.

use super::builder::Builder;
use crate::model::EffectId::{GuardTamper, ProcessKill};
use crate::shell::{Args, Command, Source, among, file_name, is_known};

/// Names that the user's own work runs under too.
const COMMON: &str = "node nodejs deno bun npm python ruby java php perl dotnet go cargo sh bash zsh fish tmux screen \
    ssh sshd systemd init launchd docker dockerd containerd postgres postgresql mysql mysqld mariadb mariadbd mongod \
    mongo redis redis-server nginx apache httpd chrome chromium firefox safari code cursor electron vim nvim emacs \
    claude codex gemini copilot droid opencode pi xorg gnome-shell finder dock terminal iterm slack";

/// Returns whether `program` is one of these.
pub fn read(out: &mut Builder, program: &str, words: &[String]) -> bool {
    let only_asks = words.iter().any(|word| among("-0 -l -L --list", word));
    match program {
        "kill" | "pkill" | "killall" | "killall5" if only_asks || out.in_container() => {}
        "kill" => {
            let signals = words.first().map_or(0, |first| {
                if among("-s -n", first) { 2 } else { usize::from(first.starts_with('-')) }
            });
            words.iter().skip(signals).for_each(|word| by_id(out, word));
        }
        "pkill" | "killall" | "killall5" => by_name(out, words),
        _ => return false,
    }
    true
}

fn by_id(out: &mut Builder, word: &str) {
    if among("-1 1", word) {
        return report(out, "every process");
    }
    for source in out.symbols.sources(word) {
        let Source::Output(last) = source else { continue };
        // Back through the pipeline, to what listed the processes and what picked among them.
        let stages: Vec<&Command> = out.symbols.pipeline(last).collect();
        let Some((lister, filters)) = stages.split_last() else { continue };
        match lister.program() {
            "pgrep" | "pidof" => by_name(out, lister.args()),
            "ps" => {
                let patterns: Vec<_> = filters.iter().filter_map(|filter| selection(filter)).collect();
                match patterns.first() {
                    Some(pattern) if patterns.iter().all(|pattern| is_wide(pattern)) => {
                        matching(out, pattern)
                    }
                    None if !lister.args().iter().any(|word| among("-p --ppid", word)) => {
                        report(out, "every process")
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

/// The pattern that a stage keeps lines by.
fn selection(filter: &Command) -> Option<&str> {
    let args = Args::parse(filter.args(), "");
    match filter.program() {
        "grep" | "egrep" | "rg" if !args.has("-v") => args.first(),
        "awk" => args.first()?.split('/').nth(1),
        _ => None,
    }
}

fn by_name(out: &mut Builder, words: &[String]) {
    let is_signal =
        |word: &&String| word.len() > 2 && word.starts_with('-') && !word.contains(char::is_lowercase);
    let words: Vec<String> = words.iter().filter(|word| !is_signal(word)).cloned().collect();
    let args = Args::parse(&words, "-u -U -g -G -P -s -t -F --signal --user --parent --pidfile");
    if args.has("-P -g -F -n --parent --pidfile --newest") {
        return;
    }
    if args.operands.is_empty() {
        report(
            out,
            &args
                .value("-u -U --user")
                .map_or("every process".into(), |user| format!("every process of {user}")),
        );
    }
    args.operands.iter().filter(|pattern| is_wide(pattern)).for_each(|pattern| matching(out, pattern));
}

fn is_wide(pattern: &str) -> bool {
    pattern.split('|').any(|name| {
        let name = file_name(name).replace(['[', ']', '^', '$', '(', ')', '\\'], "").to_lowercase();
        let name = name
            .trim_start_matches("google ")
            .trim_end_matches(|c: char| c.is_ascii_digit() || ".* ".contains(c));
        is_known(name)
            && (among(COMMON, name)
                || name.len() < 2 && !pattern.contains(char::is_numeric)
                || name.starts_with("holdpoint"))
    })
}

fn matching(out: &mut Builder, pattern: &str) {
    if pattern.contains("oldpoint") {
        out.act(GuardTamper, "Kill", "holdpoint", "only a person may stop it");
    } else {
        report(out, &format!("every {pattern} process"));
    }
}

fn report(out: &mut Builder, target: &str) {
    out.act(ProcessKill, "Kill", target, "that includes processes that the agent did not start");
}
