//! cmd's own commands.

use super::parse;
use crate::shell::args::among;
use crate::shell::gaps::is_known;
use crate::shell::state::{Shell, Streams};
use crate::shell::symbols::Source;
use crate::shell::syntax::Boundary;
use crate::shell::windows::files::Search;
use crate::shell::windows::paths::split;
use crate::shell::windows::programs::Switches;
use crate::shell::windows::start::Language;

const ON_FILES: &str = "del erase rd rmdir copy move ren rename md mkdir type more dir mklink";
const OTHERS: &str = "echo set cd chdir pushd popd call start goto exit shift";
const INERT: &str = "break cls pause title color ver vol setlocal endlocal chcp where tasklist timeout";

impl Shell<'_> {
    pub(super) fn cmd_command(&mut self, text: &str, streams: &Streams) {
        // A built-in's name needs no space after it: `rd/s`, `cd..`, `echo.`
        let (name, rest) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let name = name.to_ascii_lowercase();
        let ends = if among("echo cd", &name) { r" /,;=.:(\" } else { " \t/,;=\"" };
        let is_built_in = [ON_FILES, OTHERS, INERT].iter().any(|names| among(names, &name))
            && rest.chars().next().is_none_or(|c| ends.contains(c));
        if is_built_in || text.is_empty() {
            return self.with_streams(streams, |shell| shell.cmd_builtin(&name, rest));
        }
        let mut words = parse::words(&text.replace("\\\"", "'"), "");
        if let Some(first) = words.first_mut() {
            if first.len() == 2 && first.ends_with(':') {
                return self.cmd_builtin("cd", first);
            }
            // cmd looks in the current folder first.
            *first = self.script_named(first, "bat cmd").unwrap_or(first.clone());
        }
        self.redirected(streams, |shell| shell.native(words, streams.files.clone()));
    }

    fn cmd_builtin(&mut self, name: &str, rest: &str) {
        let words = parse::words(rest, ",;=");
        match name {
            _ if among("del erase rd rmdir move copy", name) && rest.contains(" \\\"") => self.cannot_read(
                "cmd does not take `\\\"` for a quote, so its path begins at the root of the drive",
            ),
            _ if among(ON_FILES, name) => self.cmd_on_files(name, &Switches::parse(&words, "")),
            "echo" if among("on off", &rest.trim().to_lowercase()) => {}
            "echo" => self.standard("echo", &[rest.get(1..).unwrap_or_default().to_owned()]),
            "set" => self.cmd_set(rest.trim_start()),
            "cd" | "chdir" | "pushd" => {
                let folder = rest.replace('"', "").replace("/d ", "").replace("/D ", "");
                let folder = self.local_path(folder.trim());
                let program = if name == "pushd" { "pushd --" } else { "cd --" };
                if folder.is_empty() { self.standard("pwd", &[]) } else { self.standard(program, &[folder]) }
            }
            "popd" | "shift" => self.standard(name, &[]),
            "exit" if words.first().is_some_and(|word| word.eq_ignore_ascii_case("/b")) => {
                self.leave(Boundary::Function, 1)
            }
            "exit" => self.leave(Boundary::Process, 1),
            "goto" => {
                self.jumps.push((words.concat().replace(':', ""), self.given_arguments()));
                self.leave(Boundary::Function, 1);
            }
            "call" if rest.trim_start().starts_with(':') => {
                self.jumps
                    .extend(words.split_first().map(|(label, rest)| (label.replace(':', ""), rest.to_vec())));
            }
            "call" => self.on_this_line(|shell| shell.read_as(Language::Cmd, rest)),
            "start" => self.cmd_start(rest),
            "tasklist" => self.standard("ps", &[]),
            _ => {}
        }
    }

    /// `start ["title"] [/options] program …`
    fn cmd_start(&mut self, rest: &str) {
        let rest = rest.trim_start();
        let mut rest =
            rest.strip_prefix('"').and_then(|title| title.split_once('"')).map_or(rest, |(_, rest)| rest);
        let mut folder = None;
        while let Some((option, after)) =
            rest.trim_start().strip_prefix('/').and_then(|rest| rest.split_once(' '))
        {
            rest = after.trim_start();
            if option.eq_ignore_ascii_case("d") {
                let (path, after) = rest
                    .strip_prefix('"')
                    .map_or(rest.split_once(' '), |path| path.split_once('"'))
                    .unwrap_or_default();
                (folder, rest) = (Some(path), after);
            }
        }
        self.maybe(|shell| {
            shell.subshell(|shell| {
                folder.iter().for_each(|folder| shell.cmd_builtin("cd", folder));
                shell.on_this_line(|shell| shell.read_as(Language::Cmd, rest));
            });
        });
    }

    fn cmd_set(&mut self, text: &str) {
        let (option, text) = match text.split_at_checked(2) {
            Some((option, rest)) if option.starts_with('/') => (option.to_lowercase(), rest.trim_start()),
            _ => (String::new(), text),
        };
        let text =
            text.strip_prefix('"').and_then(|inner| inner.rsplit_once('"')).map_or(text, |(inner, _)| inner);
        let Some((name, value)) = text.split_once('=') else {
            return self.standard("printenv", &parse::words(&text.to_uppercase(), ""));
        };
        let value = match option.as_str() {
            "/a" => self.gap(Source::Name),
            "/p" => self.derived(self.frame.input.as_deref().unwrap_or_default().to_owned()),
            _ => value.to_owned(),
        };
        self.export(&name.trim_end_matches(['+', '-']).to_uppercase(), &value);
    }

    fn cmd_on_files(&mut self, name: &str, args: &Switches) {
        let paths: Vec<_> =
            args.operands.iter().filter(|word| **word != "+").map(|word| self.cmd_path(word)).collect();
        match (name, paths.as_slice()) {
            _ if args.has("?") => {}
            ("del" | "erase", _) => paths.iter().for_each(|path| self.del(path, args.has("s"))),
            // Without `/s` it removes only a folder that is empty.
            ("rd" | "rmdir", _) if args.has("s") => self.remove(&paths, true),
            ("rd" | "rmdir", _) => self.standard("rmdir --", &paths),
            ("md" | "mkdir", _) => self.standard("mkdir -p --", &paths),
            ("copy" | "move", [source]) => self.cmd_transfer(name, source, ".", args),
            ("copy" | "move", [sources @ .., destination]) => {
                let sources = sources.iter().flat_map(|source| source.split('+'));
                sources.for_each(|source| self.cmd_transfer(name, source, destination, args));
            }
            ("ren" | "rename", [path, new]) => self.rename(path, new),
            ("mklink", [link, target]) => self.standard("ln -s -n --", &[target.clone(), link.clone()]),
            ("type" | "more", _) => {
                let input = self.frame.input.clone();
                self.standard_with("cat --", &paths, input.as_deref(), Vec::new());
            }
            ("dir", _) => {
                let search = Search::new(args.has("s"));
                let search = if args.has("ad a:d") { search.and(&["-type", "d"]) } else { search };
                let paths = if paths.is_empty() { vec![".".to_owned()] } else { paths };
                for path in &paths {
                    let found = self.files_at(path, search.clone());
                    self.print(&(found + "\n"));
                }
            }
            _ => {}
        }
    }

    fn cmd_transfer(&mut self, name: &str, source: &str, destination: &str, args: &Switches) {
        let is_folder = name == "copy" && self.world.is_folder(&self.location().join(source), &self.symbols);
        let source = if is_folder { format!("{source}/*") } else { source.to_owned() };
        let program = if name == "copy" { "cp" } else { "mv" };
        // `/-y` asks first, and nobody answers.
        self.transfer(
            &format!("{program}{}", if args.has("-y") { " -n" } else { "" }),
            &[source],
            destination,
        );
    }

    /// The gap for what is in a folder, or for what a name or a pattern matches.
    fn files_at(&mut self, path: &str, search: Search) -> String {
        if self.world.is_folder(&self.location().join(path), &self.symbols) {
            return self.found(path, &search);
        }
        let (folder, name) = split(path);
        self.found(folder, &search.named(&[name.to_owned()], true))
    }

    /// Given a folder, `del` deletes the files in it. With `/s` it looks for a name at any depth.
    fn del(&mut self, path: &str, recursive: bool) {
        let is_folder = self.world.is_folder(&self.location().join(path), &self.symbols);
        if is_known(split(path).1) && (recursive || is_folder) {
            let found = self.files_at(path, Search::new(recursive).and(&["-type", "f"]));
            self.standard("rm -f --", &[found]);
        }
        if !is_folder {
            self.remove(&[path.to_owned()], !is_known(path));
        }
    }
}
