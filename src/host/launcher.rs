//! The process that started the hook, for hosts that do not give their process id.

use std::path::{Path, PathBuf};

use crate::platform::Process;

pub struct Launcher {
    pub pid: u32,
    pub arguments: Vec<String>,
}

impl Launcher {
    /// The hook's parent, or the parent of the shell that runs its entry, if that is `program`. A
    /// host further up did not start the hook: it started whoever is piping in payloads.
    pub fn named(program: &str) -> Option<Self> {
        let parents = Process::lineage(std::process::id()).into_iter().skip(1).take(2);
        parents
            .map(|process| Self { pid: process.pid, arguments: process.arguments() })
            .find(|launcher| launcher.runs(program))
    }

    /// Whether it reads from a terminal and writes to one.
    pub fn is_at_terminal(&self) -> bool {
        Process::find(self.pid).is_some_and(|process| process.is_at_terminal())
    }

    /// Its executable, by a path that works from any folder.
    pub fn program(&self) -> Option<PathBuf> {
        Process::find(self.pid)?.executable().filter(|path| path.is_absolute())
    }

    fn runs(&self, program: &str) -> bool {
        let words = self.arguments.iter().filter(|word| !word.starts_with('-'));
        let mut names = words.filter_map(|word| Path::new(word).file_name()?.to_str());
        let name = match names.next() {
            Some("node" | "nodejs" | "bun") => names.next(),
            name => name,
        };
        // Release binaries are named for their platform, as in `codex-aarch64-apple-darwin`.
        let is_plain = |rest: &str| {
            matches!(rest, "" | ".js") || ["-x86_64-", "-aarch64-"].iter().any(|arch| rest.starts_with(arch))
        };
        name.and_then(|name| name.strip_prefix(program)).is_some_and(is_plain)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_known_by_what_runs_and_not_by_what_is_mentioned() {
        for (line, runs) in [
            ("/opt/bin/codex app-server", true),
            ("codex-aarch64-apple-darwin", true),
            ("node --max-old-space-size=4096 /usr/lib/codex.js exec", true),
            ("python3 drive_codex.py codex", false),
            ("node harness.js codex", false),
            ("target/debug/deps/codex-5f2a", false),
            ("-bash", false),
        ] {
            let launcher = Launcher { pid: 1, arguments: line.split(' ').map(str::to_owned).collect() };
            assert_eq!(launcher.runs("codex"), runs, "{line}");
        }
    }
}
