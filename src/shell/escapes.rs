//! Backslash escapes, as `$'…'`, `printf` and `echo -e` read them.

/// Decodes the backslash escapes of `$'…'`, `echo -e` and `printf`.
pub fn unescape(text: &str) -> String {
    let mut decoded = String::new();
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        decoded.push_str(before);
        let mut chars = escape.chars();
        let (letter, after) = (chars.next(), chars.as_str());
        let c;
        (c, rest) = match letter {
            Some('n') => Some(('\n', after)),
            Some('t') => Some(('\t', after)),
            Some('r') => Some(('\r', after)),
            Some(c @ ('\\' | '\'' | '"')) => Some((c, after)),
            Some('x') => code_point(after, 16, 2),
            Some('u') => code_point(after, 16, 4),
            Some('U') => code_point(after, 16, 8),
            _ => code_point(escape, 8, 3),
        }
        .unwrap_or(('\\', escape));
        decoded.push(c);
    }
    decoded + rest
}

fn code_point(text: &str, radix: u32, most: usize) -> Option<(char, &str)> {
    let (digits, rest) =
        text.split_at_checked(text.chars().take(most).take_while(|c| c.is_digit(radix)).count())?;
    Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, rest))
}
