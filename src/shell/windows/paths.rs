//! Windows' paths and environment, as WSL sees them: `C:\Users` is `/mnt/c/Users`.

use crate::shell::args::among;
use crate::shell::gaps::is_known;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::wildcard::is_pattern;

impl Shell<'_> {
    /// The path that a word stands for. A drive that is not mounted here is a gap.
    pub fn local_path(&mut self, word: &str) -> String {
        let values = self.symbols.values(word);
        let paths: Vec<_> = values.iter().map(|value| self.convert(value)).collect();
        self.spend(paths.iter().map(String::len).sum());
        if paths == values { word.to_owned() } else { self.symbols.one_of(word, paths) }
    }

    fn convert(&mut self, word: &str) -> String {
        let path = word.replace('\\', "/").replace("`[", "[").replace("`]", "]");
        let path = path.rsplit_once("FileSystem::").map_or(path.as_str(), |(_, path)| path);
        let path = path.strip_prefix("//?/").unwrap_or(path);
        let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
        if let Some(share) = path.strip_prefix("//") {
            return match share.splitn(3, '/').collect::<Vec<_>>().as_slice() {
                [server, _, rest @ ..] if among("wsl$ wsl.localhost", server) => {
                    format!("/{}", rest.concat())
                }
                _ => self.unseen_place("//") + share,
            };
        }
        match first.split_once(':') {
            _ if first == "~" => {
                self.variables.scalar("$home").map(str::to_owned).unwrap_or_else(|| self.variable("HOME"))
                    + rest
            }
            _ if word.starts_with('\\') => drive_root(&self.location().folder).to_owned() + path,
            Some((drive, name)) if !drive.is_empty() && drive.chars().all(|c| c.is_ascii_alphabetic()) => {
                let (folder, root) = (self.location().folder, format!("/mnt/{}", drive.to_ascii_lowercase()));
                let is_mounted = drive.len() == 1 && self.world.is_folder(&root, &self.symbols);
                let start = match () {
                    () if drive.eq_ignore_ascii_case("temp") => self.variable("TMPDIR"),
                    // Without a backslash, it starts at the drive's current folder.
                    () if drive_root(&folder) == root && (!name.is_empty() || rest.is_empty()) => folder,
                    () if is_mounted => root,
                    () => self.unseen_place(&format!("{drive}:")),
                };
                if name.is_empty() { start + rest } else { format!("{start}/{name}{rest}") }
            }
            _ => path.to_owned(),
        }
    }

    fn unseen_place(&mut self, written: &str) -> String {
        self.symbols.gap(written, Source::Variable(written.to_owned()))
    }

    /// Under WSL the Windows user's folder is not the one that the shell calls home, so it may be either.
    pub(super) fn user_profile(&mut self, written: &str) -> String {
        let homes = vec![self.variable("HOME"), self.unseen_place(written)];
        self.symbols.one_of(written, homes)
    }

    /// An environment variable, whose name may be in any case.
    pub(super) fn environment(&mut self, name: &str, written: &str) -> String {
        let upper = name.to_uppercase();
        if let Some(value) = self.variables.scalar(name).or(self.variables.scalar(&upper)) {
            return value.to_owned();
        }
        let source = match upper.as_str() {
            "TEMP" | "TMP" => return self.variable("TMPDIR"),
            "CD" => return self.variable("PWD"),
            "USERPROFILE" | "HOMEPATH" => return self.user_profile(written),
            _ if among("USER USERNAME COMPUTERNAME RANDOM DATE TIME ERRORLEVEL OS", &upper) => Source::Name,
            _ => Source::Variable(upper),
        };
        self.symbols.gap(written, source)
    }

    /// What a path matches on Windows and not here: other cases, and with a wildcard, names that begin with a dot.
    pub(super) fn other_matches(&mut self, path: &str) -> Vec<String> {
        let location = self.location();
        let absolute = location.join(path);
        if !is_known(&absolute) || location.remote.is_some() || !self.spend(16 * absolute.len()) {
            return Vec::new();
        }
        let glob = |pattern: &str| self.world.glob(pattern, &self.symbols).unwrap_or_default();
        let usual = glob(&absolute);
        if !is_pattern(path) && !usual.is_empty() && drive_root(&absolute).is_empty() {
            return Vec::new();
        }
        let inside = absolute.strip_prefix(&format!("{}/", location.folder));
        let pattern = location.join(&any_case(inside.unwrap_or(&absolute)));
        let mut found = glob(&pattern);
        if let Some((folder, name)) = pattern.rsplit_once("/*").filter(|(_, name)| !name.contains('/')) {
            found.extend(glob(&format!("{folder}/.*{name}")));
            found.extend(
                name.starts_with('.').then(|| glob(&format!("{folder}/{name}"))).into_iter().flatten(),
            );
        }
        // Windows hides `.git` too.
        found.retain(|path| {
            usual.binary_search_by(|other| other.as_str().cmp(path)).is_err() && !path.ends_with("/.git")
        });
        found
    }
}

/// `/mnt/c` for a path on that drive, and nothing for any other.
fn drive_root(path: &str) -> &str {
    let is_drive = path
        .strip_prefix("/mnt/")
        .is_some_and(|rest| rest.split('/').next().is_some_and(|name| name.len() == 1));
    if is_drive { &path[.."/mnt/c".len()] } else { "" }
}

/// The pattern that matches in any case what this one matches.
pub fn any_case(pattern: &str) -> String {
    let (mut folded, mut in_set) = (String::new(), false);
    for c in pattern.chars() {
        in_set = c == '[' || (in_set && c != ']');
        if c.is_ascii_alphabetic() && !in_set {
            folded.extend(['[', c.to_ascii_lowercase(), c.to_ascii_uppercase(), ']']);
        } else {
            folded.push(c);
        }
    }
    folded
}

/// A path's folder and its last name.
pub fn split(path: &str) -> (&str, &str) {
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(split) => split,
        None => (".", path.trim_end_matches('/')),
    }
}
