//! The cmdlets that read, write, copy and remove files.

use super::binding::Bound;
use super::catalog::{self, Cmdlet};
use super::commands::Invocation;
use super::values::{self, Value};
use crate::shell::args::among;
use crate::shell::command::Access;
use crate::shell::gaps::is_gap;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::shell::syntax::powershell::{Argument, Expr};
use crate::shell::windows::files::Search;
use crate::shell::windows::paths::split;
use crate::wildcard::is_pattern;

/// What follows the drive in a path such as `env:PATH`.
pub fn on_drive<'a>(drives: &str, path: &'a str) -> Option<&'a str> {
    let (drive, name) = path.split_once(':')?;
    among(drives, &drive.to_lowercase()).then(|| name.trim_start_matches(['/', '\\']))
}

impl Shell<'_> {
    /// The files that a cmdlet is given, by its parameter or else through the pipeline.
    pub(super) fn paths(&mut self, bound: &Bound, call: &Invocation) -> Value {
        let piped = call.input.clone().unwrap_or_default();
        let given = match bound.get("Path") {
            // A block is worked out for each item that comes in.
            Some(given) if given.iter().any(|item| values::block_index(item).is_some()) => {
                self.run_blocks(given, &piped)
            }
            given => given.cloned().unwrap_or(piped),
        };
        let is_file = |path: &&String| on_drive("env variable function alias", path).is_none();
        values::items(&given).filter(is_file).map(|path| self.local_path(path)).collect()
    }

    fn path(&mut self, bound: &Bound, name: &str, call: &Invocation) -> Option<String> {
        let given = bound.get(name)?;
        let computed = self.run_blocks(given, call.input.as_deref().unwrap_or_default());
        let path = values::joined(if computed.is_empty() { given } else { &computed }, " ");
        Some(self.local_path(&path))
    }

    /// The path of a `Test-Path` that asks no more than whether something is there.
    pub(super) fn tested_path(&mut self, arguments: &[Argument<Expr>]) -> Option<String> {
        let arguments = self.arguments(arguments);
        let bound = catalog::find("Test-Path", &arguments)?.bind(&arguments);
        let is_plain = arguments.len() <= 2
            || bound.text("PathType").is_some_and(|kind| kind.eq_ignore_ascii_case("leaf"));
        bound.text("Path").filter(|_| is_plain).map(|path| self.local_path(&path))
    }

    /// Prints what the paths on the `env:` drive hold, and returns whether there are any.
    pub(super) fn show_environment(&mut self, bound: &Bound) -> bool {
        let paths = bound.items("Path");
        let names: Vec<_> = paths.iter().filter_map(|path| on_drive("env", path)).collect();
        for name in &names {
            if name.trim_matches('*').is_empty() {
                self.standard("env", &[]);
            } else if is_pattern(name) {
                let all = self.capture(|shell| shell.standard("env", &[]));
                self.standard_with("grep -i -e", &[name.replace('*', "")], Some(&all), Vec::new());
            } else {
                self.standard("printenv", &[name.to_uppercase()]);
            }
        }
        !names.is_empty()
    }

    pub(super) fn get_item(&mut self, bound: &Bound, call: &Invocation) {
        self.show_environment(bound);
        let paths = self.filtered_paths(bound, call);
        let paths: Vec<_> = paths.iter().map(|path| self.location().join(path)).collect();
        self.capture(|shell| shell.standard("ls -d --", &paths));
        self.put_out(&paths);
    }

    pub(super) fn get_content(&mut self, bound: &Bound, call: &Invocation) {
        self.show_environment(bound);
        // One at a time, as the shell knows what `cat` prints of a file that the line has written.
        self.paths(bound, call).into_iter().for_each(|path| self.standard("cat --", &[path]));
    }

    /// The paths, or with `-Filter`, `-Include` or `-Exclude` the gaps for what those leave of them.
    fn filtered_paths(&mut self, bound: &Bound, call: &Invocation) -> Value {
        let paths = self.paths(bound, call);
        let is_selective = bound.may("Filter") || bound.may("Include");
        if !is_selective && !bound.may("Exclude") {
            return paths;
        }
        let mut search = super::listing::filters(Search::new(bound.may("Recurse")), bound);
        // `-Recurse` goes into a folder that is excluded, and spares a file that is, however deep it lies.
        if !is_selective && bound.may("Recurse") {
            search = search.and(&["!", "-type", "d"]);
        }
        let found = |path: &String| match self.listing_of(path) {
            Some(_) => path.clone(),
            None => self
                .capture(|shell| shell.search_path(path, Search { with_root: true, ..search.clone() }))
                .trim_end()
                .to_owned(),
        };
        paths.iter().map(found).collect()
    }

    pub(super) fn change_items(&mut self, cmdlet: Cmdlet, bound: &Bound, call: &Invocation) {
        match cmdlet.family {
            "Remove-Item" => {
                let mut paths = self.filtered_paths(bound, call);
                paths.extend(
                    bound.extra.concat().iter().map(|path| self.local_path(path)).collect::<Vec<_>>(),
                );
                // Without `-Recurse` it asks about a folder, and the answer that it offers is yes.
                self.remove(&paths, true);
            }
            "Copy-Item" | "Move-Item" => self.copy_or_move(cmdlet, bound, call),
            "Rename-Item" => {
                let name = self.path(bound, "NewName", call).unwrap_or_default();
                self.paths(bound, call).iter().for_each(|path| self.rename(path, &name));
            }
            "New-Item" | "mkdir" => self.new_item(cmdlet, bound, call),
            "Clear-Content" => {
                self.filtered_paths(bound, call)
                    .iter()
                    .for_each(|path| self.write(path, "", Access::Replace));
            }
            "Compress-Archive" => {
                let Some(archive) = self.path(bound, "DestinationPath", call) else { return };
                if bound.may("Force") {
                    self.standard("truncate -c -s 0 --", std::slice::from_ref(&archive));
                }
                // It leaves out hidden files, so the archive is no excuse.
                let paths = [vec![archive], self.paths(bound, call)].concat();
                self.maybe(|shell| shell.standard("zip -r", &paths));
            }
            "Expand-Archive" => {
                let folder =
                    self.path(bound, "DestinationPath", call).unwrap_or_else(|| self.gap(Source::Name));
                let words = [self.paths(bound, call), vec!["-d".to_owned(), folder]].concat();
                self.standard(if bound.may("Force") { "unzip -o" } else { "unzip -n" }, &words);
            }
            "Set-Item" => match bound.text("Path").as_deref().and_then(|path| on_drive("env", path)) {
                Some(name) => self.export(&name.to_uppercase(), &bound.text("Value").unwrap_or_default()),
                None => self.cannot_read("it changes an item that is not a file"),
            },
            _ => self.write_content(cmdlet, bound, call),
        }
    }

    fn copy_or_move(&mut self, cmdlet: Cmdlet, bound: &Bound, call: &Invocation) {
        if bound.may("ToSession") {
            return self.cannot_read("it copies to another machine");
        }
        let program = match cmdlet.family {
            "Copy-Item" if bound.may("Recurse") => "cp -r",
            "Copy-Item" => "cp",
            // Where `mv` is the program, it needs no `-Force` to replace a file.
            _ if bound.may("Force") || call.name == "mv" => "mv",
            _ => "mv -n",
        };
        let sources =
            if bound.may("Recurse") { self.paths(bound, call) } else { self.filtered_paths(bound, call) };
        let mut destination = self.path(bound, "Destination", call).unwrap_or(".".to_owned());
        // In a loop over files, `backup/$($_.Name)` is each one's own name in that folder.
        let (folder, name) = split(&destination);
        let is_own_name = name.chars().count() == 1 && name.starts_with(is_gap) && destination.contains('/');
        if is_own_name && sources.iter().all(|source| self.listing_of(source).is_some()) {
            destination = format!("{folder}/");
        }
        self.transfer(program, &sources, &destination);
    }

    fn new_item(&mut self, cmdlet: Cmdlet, bound: &Bound, call: &Invocation) {
        let kind = bound.text("ItemType").unwrap_or_default().to_lowercase();
        let value =
            values::joined(bound.get("Value").or(call.input.as_ref()).map_or(&[], Vec::as_slice), "\n");
        let mut paths = if bound.may("Path") { self.paths(bound, call) } else { vec![".".to_owned()] };
        if let Some(name) = self.path(bound, "Name", call) {
            paths.iter_mut().for_each(|path| *path = format!("{path}/{name}"));
        }
        for path in &paths {
            let absolute = self.location().join(path);
            let is_link = kind.starts_with(['s', 'j', 'h']);
            if cmdlet.family == "mkdir" || kind.starts_with(['d', 'c']) {
                self.standard("mkdir -p --", std::slice::from_ref(path));
            } else if is_link {
                let words = [self.local_path(&value), path.clone()];
                self.standard(if bound.may("Force") { "ln -s -n -f --" } else { "ln -s -n --" }, &words);
            } else {
                self.only_without((!bound.may("Force")).then(|| path.clone()), |shell| {
                    shell.write(path, &value, Access::Replace)
                });
            }
            self.put_out(&[absolute]);
        }
    }

    fn write_content(&mut self, cmdlet: Cmdlet, bound: &Bound, call: &Invocation) {
        let value = bound.get("Value").or(call.input.as_ref()).cloned().unwrap_or_default();
        let text = values::joined(&value, "\n") + "\n";
        let access = if cmdlet.family == "Add-Content" || bound.must("Append") {
            Access::Append
        } else {
            Access::Replace
        };
        let has_paths =
            bound.may("Path") || (bound.get("Value").is_some() && cmdlet.family.ends_with("Content"));
        for path in if has_paths { self.filtered_paths(bound, call) } else { Value::new() } {
            self.only_without(bound.must("NoClobber").then(|| path.clone()), |shell| {
                if call.is_streamed && call.input.is_some() && cmdlet.family != "Set-Content" {
                    shell.fill_file(&path, &text, access);
                } else {
                    shell.write(&path, &text, access);
                }
            });
        }
        if let Some(name) = bound.text("Variable") {
            self.set_variable(&name, value.clone());
        }
        if cmdlet.family == "Tee-Object" || bound.may("PassThru") {
            self.put_out(&value);
        }
    }
}
