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

    pub fn is_mostly_left(&self) -> bool {
        self.left * 2 >= self.had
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
    text.lines().filter_map(key).collect()
}

/// A line without its white space, if it says anything.
pub fn key(line: &str) -> Option<String> {
    line.contains(char::is_alphanumeric).then(|| line.split_whitespace().collect())
}

/// Whether a line stands in for others, as `// ... rest of the file unchanged` does.
pub fn is_placeholder(line: &str) -> bool {
    const LONGEST: usize = 16;
    const OTHERS: &str = "rest remainder remaining existing other previous original everything earlier";
    const LEFT_OUT: &str = "unchanged,unmodified,as before,as is,the same,same as,omitted,brevity,go here,goes here,\
        not shown,truncated,continues";
    let text = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let opening = line[..line.len() - text.len()].trim();
    let words: Vec<String> = words(text).take(LONGEST + 1).map(str::to_lowercase).collect();
    let sentence = format!(" {} ", words.join(" "));
    let says = |phrase: &str| sentence.contains(&format!(" {phrase} "));
    // `...rest` is code.
    let has_ellipsis =
        ["... ", " ...", "…"].iter().any(|dots| line.contains(dots) && !line.contains(" ...rest"));
    let is_remark = ["#", "//", "/*", "{/*", "<!--", "--", ";", "%", "...", "…", "(", "[", "*(", "_("]
        .iter()
        .any(|mark| opening.starts_with(mark));
    let signs = [has_ellipsis, OTHERS.split(' ').any(says), LEFT_OUT.split(',').any(says)];
    let names_rest =
        ["file", "code", "implementation"].iter().any(|what| says(&format!("rest of the {what}")));
    is_remark && words.len() <= LONGEST && (names_rest || signs.iter().filter(|sign| **sign).count() >= 2)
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
    fn a_placeholder_is_told_from_a_comment_and_from_code() {
        for line in [
            "// ... existing code ...",
            "    # (the other functions go here as before)",
            "/* ... unchanged ... */",
            "<!-- rest of the file -->",
            "[Remaining sections omitted]",
            "… the rest stays the same",
        ] {
            assert!(is_placeholder(line), "{line}");
        }
        for line in [
            "# Returns the input unchanged",
            "// Skip the other users",
            "  ...rest,",
            "({ id, ...rest }) => send(rest)",
            "print('the rest is unchanged')",
            "# Loading ...",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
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
