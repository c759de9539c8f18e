//! Wildcards, matched by hand: compiling a regex for each rule would double the cost of a call.

/// Whether `text` fits `pattern`, where `*` stands for any run of characters.
pub fn text(pattern: &str, text: &str) -> bool {
    sequence(pattern.as_bytes(), text.as_bytes(), |p| *p == b'*', |p, t| p == t)
}

/// Whether a path's names fit a pattern's, where `**` stands for any run of names, and `*` and `?`
/// work within one.
pub fn path(pattern: &[&str], names: &[&str]) -> bool {
    sequence(
        pattern,
        names,
        |p| *p == "**",
        |p, name| {
            let (p, name): (Vec<char>, Vec<char>) = (p.chars().collect(), name.chars().collect());
            sequence(&p, &name, |p| *p == '*', |p, c| *p == '?' || p == c)
        },
    )
}

/// Only the latest star is ever revisited, so the time is at worst the product of the lengths.
fn sequence<T>(
    pattern: &[T],
    items: &[T],
    is_star: impl Fn(&T) -> bool,
    fits: impl Fn(&T, &T) -> bool,
) -> bool {
    let (mut p, mut i, mut star) = (0, 0, None);
    while let Some(item) = items.get(i) {
        match (pattern.get(p), star) {
            (Some(next), _) if is_star(next) && p + 1 == pattern.len() => return true,
            (Some(next), _) if is_star(next) => (p, star) = (p + 1, Some((p + 1, i))),
            (Some(next), _) if fits(next, item) => (p, i) = (p + 1, i + 1),
            (_, Some((after, from))) => (p, i, star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern.iter().skip(p).all(is_star)
}

#[cfg(test)]
mod tests {
    #[test]
    fn stars_stand_for_any_text() {
        for (pattern, text, fits) in [
            ("git * main", "git push origin main", true),
            ("git * main", "git push main2", false),
            ("*a*b", "xaxab", true),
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
        ] {
            let names = |text: &'static str| text.split('/').collect::<Vec<_>>();
            assert_eq!(super::path(&names(pattern), &names(path)), fits, "{pattern} on {path}");
        }
    }
}
