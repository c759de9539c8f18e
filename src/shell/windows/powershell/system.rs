//! The cmdlets that start and stop processes, and that reach the network, a database or the registry.

use super::binding::Bound;
use super::commands::Invocation;
use super::items::on_drive;
use super::values::Value;
use crate::shell::command::Access;
use crate::shell::state::{Shell, Streams};
use crate::shell::symbols::Source;
use crate::shell::syntax::powershell::Argument;
use crate::shell::windows::cmd::words;

impl Shell<'_> {
    pub(super) fn invoke_command(&mut self, bound: &Bound, call: &Invocation) {
        if bound.may("ComputerName") || bound.may("Session") || !bound.extra.is_empty() {
            return self.cannot_read("it runs PowerShell on another machine");
        }
        let arguments: Vec<_> =
            bound.items("ArgumentList").into_iter().map(|item| Argument::Value(vec![item])).collect();
        let name = bound.text("ScriptBlock").unwrap_or_else(|| self.gap(Source::Unknown));
        self.maybe(|shell| {
            bound.text("WorkingDirectory").iter().for_each(|folder| shell.enter(folder));
            let call = Invocation {
                name: name.clone(),
                arguments: arguments.clone(),
                input: call.input.clone(),
                is_streamed: false,
            };
            shell.invoke(call, false, &Streams::default());
        });
    }

    fn enter(&mut self, folder: &str) {
        let folder = self.local_path(folder);
        self.standard("cd --", &[folder]);
    }

    pub(super) fn start_process(&mut self, bound: &Bound) {
        let Some(program) = bound.text("FilePath") else { return };
        let outputs =
            ["RedirectStandardOutput", "RedirectStandardError"].iter().filter_map(|name| bound.text(name));
        let files: Vec<_> = outputs.map(|path| (2, Access::Replace, self.local_path(&path))).collect();
        let streams = self.open(files);
        self.start_detached(
            &program,
            &bound.text("ArgumentList").unwrap_or_default(),
            bound.text("WorkingDirectory"),
            &streams,
        );
    }

    /// The arguments are one line, which the program splits again.
    pub(super) fn start_detached(
        &mut self,
        program: &str,
        arguments: &str,
        folder: Option<String>,
        streams: &Streams,
    ) {
        let line = [vec![program.to_owned()], words(arguments, "")].concat();
        self.maybe(|shell| {
            shell.subshell(|shell| {
                folder.iter().for_each(|folder| shell.enter(folder));
                shell.native(line.clone(), streams.files.clone());
            });
        });
    }

    pub(super) fn get_process(&mut self, bound: &Bound) {
        match (bound.items("Name"), bound.items("Id")) {
            (names, _) if !names.is_empty() => self.standard("pgrep", &names),
            (_, ids) => self.standard(if ids.is_empty() { "ps" } else { "ps -p" }, &ids),
        }
    }

    pub(super) fn web_request(&mut self, bound: &Bound, input: Value) {
        let mut words = options_from(
            bound,
            &[("-X", "Method"), ("-H", "Headers"), ("--data-raw", "Body"), ("--url", "Uri")],
        );
        let files = [("-T", bound.items("InFile")), ("-o", bound.items("OutFile"))];
        for (option, path) in
            files.iter().flat_map(|(option, paths)| paths.iter().map(move |path| (option, path)))
        {
            words.extend([(*option).to_owned(), self.local_path(path)]);
        }
        // `Get-Item` gives a path from the root, and a form sends that file.
        let field = |item: &String| {
            ["-F".to_owned(), format!("field={}{item}", if item.starts_with('/') { "@" } else { "" })]
        };
        words.extend(bound.items("Form").iter().flat_map(field));
        words.extend(input.iter().flat_map(|item| ["--data-raw".to_owned(), item.clone()]));
        self.standard("curl", &words);
    }

    pub(super) fn stop_process(&mut self, bound: &Bound, call: &Invocation) {
        let names = bound.items("Name");
        if !names.is_empty() {
            return self.standard("pkill", &names);
        }
        let ids = [bound.items("Id"), bound.items("InputObject"), call.input.clone().unwrap_or_default()];
        self.standard("kill -TERM", &ids.concat());
    }

    pub(super) fn invoke_sql(&mut self, bound: &Bound) {
        let options = [("-Q", "Query"), ("-i", "InputFile"), ("-d", "Database"), ("-S", "ServerInstance")];
        self.standard("sqlcmd", &options_from(bound, &options));
    }

    /// A file's properties are its dates and attributes. Those on any other drive are in the registry.
    pub(super) fn set_property(&mut self, bound: &Bound, call: &Invocation) {
        let key = bound.text("Path").filter(|path| on_drive("hklm hkcu hkcr registry", path).is_some());
        match key {
            Some(key) => self.standard("reg add", &[key]),
            None => {
                let paths = self.paths(bound, call);
                self.standard("touch -c --", &paths);
            }
        }
    }
}

/// Each option with the value of the parameter that it stands for, if that has one.
fn options_from(bound: &Bound, options: &[(&str, &str)]) -> Vec<String> {
    options
        .iter()
        .filter_map(|(option, name)| Some([(*option).to_owned(), bound.text(name)?]))
        .flatten()
        .collect()
}
