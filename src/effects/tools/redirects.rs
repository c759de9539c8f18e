//! The files that the shell opens for a command.

use super::builder::{Builder, replaces};
use crate::effects::operation::{Data, Operation, WriteMode};
use crate::model::address::host;
use crate::shell::{Access, Redirect};

pub fn open(out: &mut Builder) {
    for Redirect { access, path, location } in &out.command.redirects {
        out.at(location.clone(), |out| match access {
            _ if path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/") => out.part.redirects = true,
            Access::Read => out.read(path),
            Access::Append => out.push(Operation::Redirect { path: path.clone(), mode: WriteMode::Edit }),
            Access::Replace => out.push(Operation::Redirect { path: path.clone(), mode: mode(out, path) }),
        });
    }
}

/// Only `cat` says where the new contents come from.
fn mode(out: &Builder, path: &str) -> WriteMode {
    match (out.command.program(), out.command.args(), out.command.input.as_deref()) {
        ("cat", [], Some(text)) if out.symbols.whole(text).is_none() => {
            WriteMode::Heredoc { replaces: replaces(path, text) }
        }
        ("cat", [file, ..], _) => WriteMode::From(file.clone()),
        _ => WriteMode::Replace,
    }
}

/// Output that is redirected to a socket is sent there, so this comes after the program has printed.
pub fn send_output(out: &mut Builder) {
    if let Some(address) = out.command.redirects.iter().find_map(|file| file.path.strip_prefix("/dev/tcp/")) {
        out.send([Data::Output], host(address));
        out.send_text(&out.command.words.join(" "), host(address));
    }
}
