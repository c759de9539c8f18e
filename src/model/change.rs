//! What a file tool does to one file, and the text that the file would then have.

use std::path::{Path, PathBuf};

/// One change that a file tool makes.
#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// Creates the file, or replaces all of it.
    Write {
        path: PathBuf,
        content: String,
    },
    Edit {
        path: PathBuf,
        edit: Edit,
    },
    Move {
        path: PathBuf,
        to: PathBuf,
    },
    Delete {
        path: PathBuf,
    },
}

/// The ways in which hosts describe a change to part of a file.
#[derive(Debug, Clone, PartialEq)]
pub enum Edit {
    /// Replaces the one place that has `old`, or with `all`, each of them.
    Text { old: String, new: String, all: bool },
    /// The hunks of a patch, in the file's order.
    Hunks(Vec<Hunk>),
    /// Gives a notebook's cell this source. With no id, the cell is a new one.
    Cell { id: Option<String>, source: String },
}

/// Lines to replace. They are found by their text, since a patch has no line numbers.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hunk {
    /// A line somewhere above them, such as the head of their function.
    pub below: Option<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
    /// They are the file's last lines.
    pub at_end: bool,
}

impl Change {
    pub fn path(&self) -> &Path {
        let (Self::Write { path, .. }
        | Self::Edit { path, .. }
        | Self::Move { path, .. }
        | Self::Delete { path }) = self;
        path
    }

    /// The text that it puts in the file, with whatever it repeats of the old.
    pub fn new_text(&self) -> String {
        match self {
            Self::Write { content: text, .. }
            | Self::Edit { edit: Edit::Text { new: text, .. } | Edit::Cell { source: text, .. }, .. } => {
                text.clone()
            }
            Self::Edit { edit: Edit::Hunks(hunks), .. } => {
                hunks.iter().flat_map(|hunk| &hunk.new).flat_map(|line| [line, "\n"]).collect()
            }
            Self::Move { .. } | Self::Delete { .. } => String::new(),
        }
    }

    /// The file's text afterwards. `None` for an edit that does not fit, and for one of a notebook's cell.
    pub fn applied_to(&self, current: &str) -> Option<String> {
        match self {
            Self::Write { content, .. } => Some(content.clone()),
            Self::Edit { edit: Edit::Text { old, new, all }, .. } => replaced(current, old, new, *all),
            Self::Edit { edit: Edit::Hunks(hunks), .. } => patched(current, hunks),
            Self::Edit { edit: Edit::Cell { .. }, .. } => None,
            Self::Move { .. } => Some(current.to_owned()),
            Self::Delete { .. } => Some(String::new()),
        }
    }
}

fn replaced(current: &str, old: &str, new: &str, all: bool) -> Option<String> {
    // With nothing to replace, the hosts create the file.
    if old.is_empty() {
        return current.is_empty().then(|| new.to_owned());
    }
    // The model sees and writes `\n`, and the hosts keep the file's own line ends.
    let is_crlf = current.contains("\r\n") && !old.contains('\r') && !new.contains('\r');
    let [old, new] = [old, new].map(|text| if is_crlf { text.replace('\n', "\r\n") } else { text.into() });
    let places = current.matches(&old).count();
    (places == 1 || (places > 1 && all)).then(|| current.replace(&old, &new))
}

fn patched(current: &str, hunks: &[Hunk]) -> Option<String> {
    let lines: Vec<&str> = current.lines().collect();
    let (mut result, mut appended, mut copied, mut searched) = (Vec::new(), Vec::new(), 0, 0);
    for hunk in hunks {
        if let Some(line) = &hunk.below {
            searched = find(&lines, std::slice::from_ref(line), searched)? + 1;
        }
        if hunk.old.is_empty() {
            appended.extend(hunk.new.iter().map(String::as_str));
            continue;
        }
        let from = if hunk.at_end { lines.len().saturating_sub(hunk.old.len()) } else { 0 };
        let start = find(&lines, &hunk.old, from.max(searched))?;
        result.extend(lines[copied..start].iter().copied().chain(hunk.new.iter().map(String::as_str)));
        copied = start + hunk.old.len();
        searched = copied;
    }
    let end = if current.contains("\r\n") { "\r\n" } else { "\n" };
    Some(result.iter().chain(&lines[copied..]).chain(&appended).flat_map(|line| [line, end]).collect())
}

/// Where `wanted` starts. Like Codex, this overlooks trailing and then leading space if it must.
fn find(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let ways: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    ways.into_iter().find_map(|trim| {
        let fits = |some: &[&str]| some.iter().zip(wanted).all(|(line, wanted)| trim(line) == trim(wanted));
        Some(from + lines.get(from..)?.windows(wanted.len()).position(fits)?)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::patch;

    #[test]
    fn text_is_replaced_in_one_place_or_in_all() {
        for (current, old, new, all, expected) in [
            ("a b a", "b", "c", false, Some("a c a")),
            ("a b a", "a", "c", true, Some("c b c")),
            ("a b a", "a", "c", false, None),
            ("a b a", "x", "c", true, None),
            ("a\r\nb\r\n", "a\nb", "a\nc\nb", false, Some("a\r\nc\r\nb\r\n")),
            ("", "", "new", false, Some("new")),
            ("old", "", "new", false, None),
        ] {
            assert_eq!(replaced(current, old, new, all).as_deref(), expected, "{current:?} {old:?}");
        }
    }

    #[test]
    fn hunks_land_where_codex_puts_them() {
        for (hunks, expected) in [
            ("@@\n-  x\n+  y", Some("fn a\n  y\nfn b\n  x\n")),
            ("@@ fn b\n-  x\n+  y", Some("fn a\n  x\nfn b\n  y\n")),
            ("@@\n-  x\n+  y\n*** End of File", Some("fn a\n  x\nfn b\n  y\n")),
            ("@@\n-x\n+1\n@@\n-x\n+2", Some("fn a\n1\nfn b\n2\n")),
            ("@@\n+last\n@@\n fn b\n+first", Some("fn a\n  x\nfn b\nfirst\n  x\nlast\n")),
            ("@@\n-absent", None),
        ] {
            let changes = patch::changes(&format!("*** Update File: f\n{hunks}")).unwrap();
            assert_eq!(changes[0].applied_to("fn a\n  x\nfn b\n  x\n").as_deref(), expected, "{hunks:?}");
        }
    }
}
