//! The `*** Begin Patch` format, in which OpenAI's models change files on any host.
//!
//! Which files a patch touches must be read exactly as Codex reads it. What it does to their text is
//! only shown to a person, so a faulty line is skipped here and left for the host to refuse.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::change::{Change, Edit, Hunk};
use super::text;

/// Each file is looked up in the work tree, and that must fit in the time for judging.
const MOST_FILES: usize = 1000;

/// The lines under one header.
enum Section {
    Add { path: PathBuf, content: String },
    Update { path: PathBuf, to: Option<PathBuf>, hunks: Vec<Hunk> },
    Delete { path: PathBuf },
}

/// One pass over the patch, in time and memory linear in its size.
pub fn changes(patch: &str) -> Result<Vec<Change>> {
    let mut sections = Vec::new();
    for line in patch.lines() {
        // In an update an indented header is a line of context. Anywhere else it is a header.
        let is_context = line.starts_with(' ') && matches!(sections.last(), Some(Section::Update { .. }));
        match line.trim().strip_prefix("*** ").filter(|_| !is_context) {
            Some(marker) => mark(&mut sections, marker)?,
            None => sections.last_mut().into_iter().for_each(|section| section.extend(line)),
        }
        ensure!(sections.len() <= MOST_FILES, "the patch touches over {MOST_FILES} files; split it");
    }
    ensure!(!sections.is_empty(), "the patch names no file to add, update or delete");
    Ok(sections.into_iter().flat_map(Section::into_changes).collect())
}

fn mark(sections: &mut Vec<Section>, marker: &str) -> Result<()> {
    let (name, path) = marker.split_once(": ").unwrap_or((marker, ""));
    let named = (!path.is_empty()).then(|| PathBuf::from(path));
    match (name, named, sections.last_mut()) {
        ("End of File", _, Some(Section::Update { hunks, .. })) => {
            hunks.last_mut().into_iter().for_each(|hunk| hunk.at_end = true);
        }
        ("Begin Patch" | "End of File" | "End Patch" | "Environment ID", ..) => {}
        ("Add File", Some(path), _) => sections.push(Section::Add { path, content: String::new() }),
        ("Delete File", Some(path), _) => sections.push(Section::Delete { path }),
        ("Update File", Some(path), _) => {
            sections.push(Section::Update { path, to: None, hunks: Vec::new() });
        }
        ("Move to", Some(path), Some(Section::Update { to: to @ None, .. })) => *to = Some(path),
        // A marker that is new to us might do anything to any file.
        _ => bail!("the patch has an unknown or misplaced line, `*** {}`", text::one_line(marker, 80)),
    }
    Ok(())
}

impl Section {
    fn extend(&mut self, line: &str) {
        match (self, line.split_at_checked(1).unwrap_or((" ", line))) {
            (Self::Add { content, .. }, ("+", added)) => content.extend([added, "\n"]),
            (Self::Update { hunks, .. }, ("@", rest)) => {
                let below = rest.strip_prefix("@ ").filter(|line| !line.trim().is_empty());
                hunks.push(Hunk { below: below.map(str::to_owned), ..Hunk::default() });
            }
            (Self::Update { hunks, .. }, (sign @ ("+" | "-" | " "), text)) => {
                // The first hunk needs no `@@`.
                let hunk = match hunks.last_mut() {
                    Some(hunk) => hunk,
                    None => hunks.push_mut(Hunk::default()),
                };
                hunk.old.extend((sign != "+").then(|| text.to_owned()));
                hunk.new.extend((sign != "-").then(|| text.to_owned()));
            }
            _ => {}
        }
    }

    fn into_changes(self) -> Vec<Change> {
        match self {
            Self::Add { path, content } => vec![Change::Write { path, content }],
            Self::Delete { path } => vec![Change::Delete { path }],
            Self::Update { path, to, hunks } => {
                let moved = to.map(|to| Change::Move { path: path.clone(), to });
                [Change::Edit { path, edit: Edit::Hunks(hunks) }].into_iter().chain(moved).collect()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Result<Vec<Change>> {
        changes(&format!("*** Begin Patch\n{body}\n*** End Patch\n"))
    }

    #[test]
    fn one_patch_adds_updates_moves_and_deletes() {
        let body = "*** Add File: a\n+one\n+\n*** Update File: b\n*** Move to: c\n@@ fn f\n x\n-y\n+z\n@@\n+w\n\
                    *** End of File\n*** Delete File: d";
        let lines = |text: &str| text.split(' ').map(str::to_owned).collect();
        let first = Hunk { below: Some("fn f".into()), old: lines("x y"), new: lines("x z"), at_end: false };
        let last = Hunk { new: lines("w"), at_end: true, ..Hunk::default() };
        assert_eq!(
            read(body).unwrap(),
            [
                Change::Write { path: "a".into(), content: "one\n\n".into() },
                Change::Edit { path: "b".into(), edit: Edit::Hunks(vec![first, last]) },
                Change::Move { path: "b".into(), to: "c".into() },
                Change::Delete { path: "d".into() },
            ]
        );
    }

    #[test]
    fn headers_are_found_where_codex_finds_them() {
        for (body, paths) in [
            ("*** Add File: a\n+x\n  *** Delete File: b", &["a", "b"][..]),
            ("*** Update File: a\n@@\n-x\n *** Delete File: b", &["a"]),
            ("*** Add File: a\n+*** Delete File: b", &["a"]),
            ("*** Add File:  a: b \r\n+x\r", &[" a: b"]),
            ("*** Environment ID: local\n*** Delete File: a", &["a"]),
            ("*** Delete File: a\n*** End Patch\n*** Delete File: b", &["a", "b"]),
            ("*** Update File: é\né\n\n*** Delete File: b", &["é", "b"]),
        ] {
            let changes = read(body).unwrap();
            let found: Vec<_> = changes.iter().map(|change| change.path().to_str().unwrap()).collect();
            assert_eq!(found, paths, "{body:?}");
        }
    }

    #[test]
    fn a_patch_whose_files_are_in_doubt_is_an_error() {
        let many = "*** Delete File: a\n".repeat(MOST_FILES + 1);
        for (body, fault) in [
            ("+x", "names no file"),
            ("*** Delete File: ", "unknown or misplaced"),
            ("*** Add File: a\n*** Move to: b", "unknown or misplaced"),
            ("*** Update File: a\n*** Move to: b\n*** Move to: c", "unknown or misplaced"),
            ("*** Add File: a\n+x\n*** Link File: b", "`*** Link File: b`"),
            (&many, "over 1000 files"),
        ] {
            let error = read(body).unwrap_err().to_string();
            assert!(error.contains(fault), "{error}");
        }
    }
}
