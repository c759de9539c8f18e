//! Turns code into a [`Node`]: Python with ruff's parser, JavaScript and TypeScript with oxc, and the one-liners of
//! Ruby, Perl and PHP with a forgiving reader of our own.

mod gaps;
mod javascript;
mod python;
mod ruby;
mod tokens;

use super::tree::Node;
use crate::effects::operation::Syntax;

/// No real code has this many brackets open.
const MAX_BRACKETS: usize = 2000;
/// In TypeScript each `a<` may open type arguments, and trying that for a run of them takes quadratic time.
const MAX_ANGLES: usize = 64;
/// More than either parser needs for one level of nesting.
const STACK_PER_LEVEL: usize = if cfg!(debug_assertions) { 12 << 10 } else { 2 << 10 };

/// `None` if it is nested too deep. `path` tells JavaScript's dialects apart.
pub fn parse(syntax: Syntax, code: &str, path: &str) -> Option<Node> {
    if syntax == Syntax::Ruby {
        return Some(ruby::parse(code));
    }
    // oxc recurses without a limit, and so does dropping either tree. Each level takes a mark or a space, and
    // stack that is never touched costs nothing.
    let levels = 64 + code.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    let (code, stack) = (gaps::hide(code), levels * STACK_PER_LEVEL);
    let parse =
        || if syntax == Syntax::Python { python::parse(&code) } else { javascript::parse(&code, path) };
    (!is_too_deep(&code)).then(|| stacker::maybe_grow(stack, stack, parse))
}

fn is_too_deep(code: &str) -> bool {
    let (mut brackets, mut angles) = (0_usize, 0_usize);
    code.as_bytes().windows(2).any(|pair| {
        match pair {
            [b'(' | b'[' | b'{', _] => brackets += 1,
            [b')' | b']' | b'}', _] => (brackets, angles) = (brackets.saturating_sub(1), 0),
            [b';' | b'>', _] => angles = 0,
            [b'<', next] if *next != b'<' => angles += 1,
            _ => {}
        }
        brackets > MAX_BRACKETS || angles > MAX_ANGLES
    })
}
