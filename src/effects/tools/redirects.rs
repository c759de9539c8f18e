//! The files that the shell opens for a command.

use super::builder::{Builder, replaces};
use crate::effects::operation::{Data, Operation, Sink, WriteMode};
use crate::model::address::host;
use crate::shell::{Access, Redirect, among};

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
            WriteMode::Heredoc { text: text.to_owned(), replaces: replaces(path, text) }
        }
        ("cat", [file, ..], _) => WriteMode::From(file.clone()),
        _ => WriteMode::Replace,
    }
}

/// Output goes to the file or the socket that it is redirected to, so this comes after the program has printed.
pub fn send_output(out: &mut Builder) {
    let command = out.command;
    let is_written = |file: &&Redirect| file.access != Access::Read && !file.path.starts_with("/dev/");
    for Redirect { path, location, .. } in
        command.redirects.iter().filter(is_written).filter(|_| !command.shown)
    {
        out.at(location.clone(), |out| {
            out.flow([Data::Output], Sink::Insert(path.clone()));
            if among("echo printf cat", command.program()) {
                out.insert(path, &(command.args().join(" ") + command.input.as_deref().unwrap_or_default()));
            }
        });
    }
    if let Some(address) = out.command.redirects.iter().find_map(|file| file.path.strip_prefix("/dev/tcp/")) {
        out.send([Data::Output], host(address));
        out.send_text(&out.command.words.join(" "), host(address));
    }
}
