//! Brace expansion: `{a,b}` and `{1..3}`.

use super::syntax::{Piece, Word};

/// More words than this from one word are not followed.
const MAX_WORDS: usize = 1024;
/// A longer word with braces in it is data, such as unquoted JSON, or an attempt to stall.
const MAX_ATOMS: usize = 4096;

/// A character that may be a brace, or a piece that cannot.
#[derive(Clone, Copy)]
pub enum Atom<'a> {
    Char(char),
    Piece(&'a Piece),
    /// Any member of a range that is too long to list.
    Number,
}

pub fn has_braces(word: &Word) -> bool {
    let has = |wanted: &str| word.iter().any(|p| matches!(p, Piece::Bare(text) if text.contains(wanted)));
    has("{") && has("}") && (has(",") || has(".."))
}

/// The words that `word` stands for, or `None` if they are too many.
pub fn expand(word: &Word) -> Option<Vec<Vec<Atom<'_>>>> {
    let mut atoms = Vec::new();
    for piece in word {
        match piece {
            Piece::Bare(text) => atoms.extend(text.chars().map(Atom::Char)),
            _ => atoms.push(Atom::Piece(piece)),
        }
    }
    let (mut open, mut done) = (vec![atoms], Vec::new());
    while let Some(atoms) = open.pop() {
        if atoms.len() > MAX_ATOMS || open.len() + done.len() >= MAX_WORDS {
            return None;
        }
        match innermost(&atoms) {
            Some(words) => open.extend(words.into_iter().rev()),
            None => done.push(atoms),
        }
    }
    Some(done)
}

/// Expands the first group to close. Inside out gives a word twice now and then, but misses none.
fn innermost<'a>(atoms: &[Atom<'a>]) -> Option<Vec<Vec<Atom<'a>>>> {
    let mut start = None;
    for (end, atom) in atoms.iter().enumerate() {
        if matches!(atom, Atom::Char('{')) {
            start = Some(end);
        } else if matches!(atom, Atom::Char('}'))
            && let Some(start) = start.take()
            && let Some(members) = members(atoms.get(start + 1..end)?)
        {
            let (before, after) = (atoms.get(..start)?, atoms.get(end + 1..)?);
            return Some(members.iter().map(|member| [before, member, after].concat()).collect());
        }
    }
    None
}

fn members<'a>(inside: &[Atom<'a>]) -> Option<Vec<Vec<Atom<'a>>>> {
    let listed: Vec<_> = inside.split(|atom| matches!(atom, Atom::Char(','))).map(<[_]>::to_vec).collect();
    if listed.len() > 1 {
        return Some(listed);
    }
    let text: Option<String> =
        inside.iter().map(|atom| if let Atom::Char(c) = atom { Some(*c) } else { None }).collect();
    let text = text?;
    let (first, last) = text.split_once("..")?;
    let padded = first.len() > 1 && first.starts_with('0');
    Some(match (first.parse::<u32>(), last.parse::<u32>()) {
        (Ok(first), Ok(last)) if first <= last && last - first < 32 && !padded => {
            (first..=last).map(|n| n.to_string().chars().map(Atom::Char).collect()).collect()
        }
        _ => vec![vec![Atom::Number]],
    })
}
