//! Shell patterns: `*`, `?` and `[…]`.

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?']) || (text.contains('[') && text.contains(']'))
}

/// Whether all of `text` matches. `*` matches `/` too, so paths are matched a name at a time.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern, text.chars());
    // Only the latest `*` ever needs to take more, which keeps this from being exponential.
    let mut retry = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            retry = Some((rest, text.clone()));
            continue;
        }
        let Some(c) = text.next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, c) {
            pattern = rest;
        } else if let Some((after_star, taken)) = &mut retry {
            taken.next();
            (pattern, text) = (*after_star, taken.clone());
        } else {
            return false;
        }
    }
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
