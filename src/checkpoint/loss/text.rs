//! Measures of how much of a text is left. None of them counts white space, so formatting loses nothing.

use std::collections::{HashMap, HashSet, VecDeque};

/// How many words a text had, and how many of those a later version has too.
pub struct Survival {
    had: usize,
    left: usize,
}

impl Survival {
    pub fn of(before: &str, after: &str) -> Self {
        // Most edits are small, so only the lines between the first difference and the last are compared.
        let (mut old, mut new) = (
            before.split_inclusive('\n').collect::<VecDeque<_>>(),
            after.split_inclusive('\n').collect::<VecDeque<_>>(),
        );
        while old.front().is_some() && old.front() == new.front() {
            (_, _) = (old.pop_front(), new.pop_front());
        }
        while old.back().is_some() && old.back() == new.back() {
            (_, _) = (old.pop_back(), new.pop_back());
        }
        let mut gone: HashMap<&str, usize> = HashMap::new();
        old.into_iter().flat_map(words).for_each(|word| *gone.entry(word).or_default() += 1);
        for word in new.into_iter().flat_map(words) {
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
