//! The shell leaves gaps in inline code, which no parser takes. They pass through one as names.

use std::borrow::Cow;
use std::fmt::Write;
use std::rc::Rc;

use crate::effects::tools::code::tree::Node;
use crate::shell::{is_gap, is_known};

const MARK: &str = "_shell_gap_";

pub fn hide(code: &str) -> Cow<'_, str> {
    if is_known(code) {
        return code.into();
    }
    let mut hidden = String::new();
    for c in code.chars() {
        let _ = if is_gap(c) { write!(hidden, "{MARK}{:06x}", u32::from(c)) } else { hidden.write_char(c) };
    }
    hidden.into()
}

fn restore(text: &str) -> Rc<str> {
    if !text.contains(MARK) {
        return text.into();
    }
    let mut pieces = text.split(MARK);
    let mut restored = pieces.next().unwrap_or_default().to_owned();
    for (code, rest) in pieces.map(|piece| piece.split_at_checked(6).unwrap_or(("", piece))) {
        restored.extend(u32::from_str_radix(code, 16).ok().and_then(char::from_u32));
        restored.push_str(rest);
    }
    restored.into()
}

pub fn text(text: &str) -> Node {
    Node::Text(restore(text))
}

/// A gap in place of a name may be any value, such as a quoted path.
pub fn name(name: &str) -> Node {
    if name.starts_with(MARK) { text(name) } else { Node::name(name) }
}
