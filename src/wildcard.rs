//! Wildcards, for the shell's patterns and for rules.
//!
//! They are matched by hand, since compiling a regex for each would double the cost of a call. The
//! three dialects differ only in what a star is and in what else is special.

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?']) || (text.contains('[') && text.contains(']'))
}

/// Whether all of `text` matches a shell pattern, with `*`, `?` and `[…]`. `*` matches `/` too, so
/// paths are matched a name at a time.
pub fn matches(pattern: &str, text: &str) -> bool {
    fits(pattern, text.chars(), after_star, step)
}

/// Whether `text` fits a rule's pattern, in which only `*` is special.
pub fn text(pattern: &str, text: &str) -> bool {
    fits(pattern, text.chars(), after_star, |pattern, c| pattern.strip_prefix(c))
}

/// Whether a path's names fit a rule's. `**` stands for any run of names, and `*` and `?` work within one.
pub fn path(pattern: &[&str], names: &[&str]) -> bool {
    let name_fits = |pattern: &str, name: &str| {
        fits(pattern, name.chars(), after_star, |pattern, c| pattern.strip_prefix(['?', c]))
    };
    fits(
        pattern,
        names.iter(),
        |pattern| pattern.strip_prefix(&["**"]),
        |pattern, name| {
            pattern.split_first().filter(|(first, _)| name_fits(first, name)).map(|(_, rest)| rest)
        },
    )
}

/// `star` and `step` each take the first element off a pattern, if it is a star or matches the item.
/// Only the latest star is ever revisited, so the time is at worst the product of the lengths.
fn fits<P: Copy + Default + PartialEq, I: Iterator + Clone>(
    mut pattern: P,
    mut items: I,
    star: impl Fn(P) -> Option<P>,
    step: impl Fn(P, I::Item) -> Option<P>,
) -> bool {
    let (end, mut retry) = (P::default(), None);
    loop {
        match star(pattern) {
            Some(rest) if rest == end => return true,
            Some(rest) => (pattern, retry) = (rest, Some((rest, items.clone()))),
            None => match (items.next().map(|item| step(pattern, item)), &mut retry) {
                (None, _) => return pattern == end,
                (Some(Some(rest)), _) => pattern = rest,
                (Some(None), None) => return false,
                (Some(None), Some((after_star, untaken))) => {
                    untaken.next();
                    (pattern, items) = (*after_star, untaken.clone());
                }
            },
        }
    }
}

fn after_star(pattern: &str) -> Option<&str> {
    pattern.strip_prefix('*')
}

/// The rest of `pattern`, if its first element matches `c`.
fn step(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let matched = match chars.next()? {
        '?' => true,
        '\\' => chars.next()? == c,
        '[' => match set(chars.as_str(), c) {
            Some((matched, rest)) => return matched.then_some(rest),
            None => c == '[',
        },
        literal => literal == c,
    };
    matched.then_some(chars.as_str())
}

/// Whether the set that `pattern` starts in holds `c`, and what follows the set.
fn set(pattern: &str, c: char) -> Option<(bool, &str)> {
    // A named class such as `[[:digit:]]` is taken to hold everything.
    if pattern.starts_with("[:") {
        return Some((true, pattern.split_once(":]]")?.1));
    }
    let negated = pattern.strip_prefix(['!', '^']);
    let (members, rest) = negated.unwrap_or(pattern).split_once(']')?;
    let members: Vec<char> = members.chars().collect();
    let in_range = members.windows(3).any(|w| matches!(*w, [low, '-', high] if (low..=high).contains(&c)));
    Some(((in_range || members.contains(&c)) != negated.is_some(), rest))
}

#[cfg(test)]
mod tests {
    #[test]
    fn shell_patterns_match_whole_names() {
        for (pattern, hit, miss) in [
            ("*.rs", "a.rs", "a.rsx"),
            ("a?c", "aéc", "ac"),
            (".[!.]*", ".env", ".."),
            ("[a-c]x", "bx", "dx"),
            ("*a*b", "aab", "aba"),
            ("[", "[", "a"),
            (r"a\*", "a*", "ab"),
        ] {
            assert!(super::matches(pattern, hit) && !super::matches(pattern, miss), "{pattern}");
        }
    }

    #[test]
    fn in_a_rule_only_a_star_is_special() {
        for (pattern, text, fits) in [
            ("git * main", "git push origin main", true),
            ("git * main", "git push main2", false),
            ("*a*b", "xaxab", true),
            ("[ab]?", "ax", false),
            ("*", "", true),
            ("", "a", false),
        ] {
            assert_eq!(super::text(pattern, text), fits, "{pattern} on {text}");
        }
    }

    #[test]
    fn only_a_double_star_crosses_folders() {
        for (pattern, path, fits) in [
            ("src/**/*.rs", "src/a/b/c.rs", true),
            ("src/**/*.rs", "src/c.rs", true),
            ("src/*.rs", "src/a/c.rs", false),
            ("caf?", "café", true),
            ("app/[id]", "app/[id]", true),
        ] {
            let names = |text: &'static str| text.split('/').collect::<Vec<_>>();
            assert_eq!(super::path(&names(pattern), &names(path)), fits, "{pattern} on {path}");
        }
    }
}
