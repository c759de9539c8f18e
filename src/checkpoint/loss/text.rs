//! Measures of how much of a text is left. None of them counts white space, so formatting loses nothing.

use std::collections::{HashMap, HashSet};

/// Most of it is gone and it has shrunk to match, or next to nothing of it is left.
pub fn is_gutted(before: &str, after: &str) -> bool {
    let (had, left) = surviving_words(before, after);
    (left * 2 < had && after.len() * 2 < before.len()) || (left * 5 <= had && had >= 3)
}

pub fn has_lost_words(before: &str, after: &str) -> bool {
    let (had, left) = surviving_words(before, after);
    left < had
}

/// How many words `before` has, and how many of those `after` has too.
fn surviving_words(before: &str, after: &str) -> (usize, usize) {
    let mut remaining: HashMap<&str, usize> = HashMap::new();
    words(after).for_each(|word| *remaining.entry(word).or_default() += 1);
    let survives =
        |word: &&str| remaining.get_mut(*word).filter(|count| **count > 0).map(|count| *count -= 1).is_some();
    (words(before).count(), words(before).filter(survives).count())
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
