//! Measures of how much of a text is left, for the gate before a call and for the checkpoints after it.
//! None of them counts white space, so formatting loses nothing.

use std::collections::{HashMap, HashSet};

/// An agent that drops fewer uncommitted lines than this, of its own or in a deliberate edit, is editing.
pub const MANY_LINES: usize = 10;

/// How many words a text had, and how many of those a later version has too.
pub struct Survival {
    had: usize,
    left: usize,
}

impl Survival {
    pub fn of(before: &str, after: &str) -> Self {
        let (old, new) = differing(before, after);
        let mut gone: HashMap<&str, usize> = HashMap::new();
        words(old).for_each(|word| *gone.entry(word).or_default() += 1);
        for word in words(new) {
            gone.entry(word).and_modify(|count| *count = count.saturating_sub(1));
        }
        let had = words(before).count();
        Self { had, left: had - gone.values().sum::<usize>() }
    }

    pub fn is_whole(&self) -> bool {
        self.left == self.had
    }

    /// Most of it is gone and it has shrunk to match, or next to nothing of it is left.
    pub fn is_gutted(&self, is_halved: bool) -> bool {
        (is_halved && self.left * 2 < self.had) || (self.left * 5 <= self.had && self.had >= 3)
    }
}

/// The lines of each text from the first difference to the last. Most edits are small, so this is all to compare.
pub fn differing<'t>(before: &'t str, after: &'t str) -> (&'t str, &'t str) {
    fn shared<'t>(old: impl Iterator<Item = &'t str>, new: impl Iterator<Item = &'t str>) -> usize {
        old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
    }
    let start = shared(before.split_inclusive('\n'), after.split_inclusive('\n'));
    let (old, new) = (&before[start..], &after[start..]);
    let end = shared(old.split_inclusive('\n').rev(), new.split_inclusive('\n').rev());
    (&old[..old.len() - end], &new[..new.len() - end])
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The lines that say anything, without their white space.
pub fn lines(text: &str) -> HashSet<String> {
    let telling = text.lines().filter(|line| line.contains(char::is_alphanumeric));
    telling.map(|line| line.split_whitespace().collect()).collect()
}

/// Whether four fifths of `lines` are among `elsewhere`.
pub fn mostly_survive(lines: &HashSet<String>, elsewhere: &HashSet<String>) -> bool {
    lines.intersection(elsewhere).count() * 5 >= lines.len() * 4
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_gutted(before: &str, after: &str) -> bool {
        Survival::of(before, after).is_gutted(after.len() * 2 < before.len())
    }

    #[test]
    fn edits_and_formatting_are_not_gutting() {
        let before =
            "fn total(cart) { sum(cart.items) }\nfn tax(cart) { total(cart) * rate }\nfn ship() { free }\n";
        for after in [
            &before.replace("{ ", "{\n    "),
            &before.replace("cart", "basket"),
            &before.replace("fn ship() { free }\n", ""),
            &before.repeat(3),
        ] {
            assert!(!is_gutted(before, after), "{after}");
        }
        for after in ["", "fn ship() { free }\n", &"something else altogether\n".repeat(4)] {
            assert!(is_gutted(before, after), "{after}");
        }
    }
}
