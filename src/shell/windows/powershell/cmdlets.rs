//! What each cmdlet does. Those that only compute are here, and the others in `items`, `listing` and `system`.

use super::binding::Bound;
use super::catalog::Cmdlet;
use super::commands::Invocation;
use super::values::{self, Value};
use crate::shell::args::among;
use crate::shell::state::Shell;
use crate::shell::symbols::Source;
use crate::shell::windows::paths::split;
use crate::shell::windows::start::Language;

impl Shell<'_> {
    pub(super) fn cmdlet(&mut self, cmdlet: Cmdlet, call: &Invocation) {
        let bound = cmdlet.bind(&call.arguments);
        let input = call.input.clone().or(bound.get("InputObject").cloned()).unwrap_or_default();
        let output = match cmdlet.family {
            "Get-ChildItem" => return self.child_items(&bound, call),
            "Get-Item" => return self.get_item(&bound, call),
            "Get-Content" => return self.get_content(&bound, call),
            "Select-String" => return self.select_string(&bound, &input),
            "Get-FileHash" => {
                let paths = self.paths(&bound, call);
                return self.standard("sha256sum --", &paths);
            }
            "Set-Location" | "Push-Location" => {
                let (paths, program) = (
                    self.paths(&bound, call),
                    if cmdlet.family == "Set-Location" { "cd --" } else { "pushd --" },
                );
                let stays = paths.is_empty() && cmdlet.family == "Push-Location";
                return self.standard(program, &if stays { vec![".".to_owned()] } else { paths });
            }
            "Pop-Location" => return self.standard("popd", &[]),
            "New-TemporaryFile" => return self.standard("mktemp", &[]),
            "ForEach-Object" => return self.for_each_object(&bound, input),
            "Invoke-Expression" => return self.invoke_expression(bound.get("Command").unwrap_or(&input)),
            "Invoke-Command" => return self.invoke_command(&bound, call),
            "Get-Process" => return self.get_process(&bound),
            "Get-Location" => vec![self.location().folder],
            "Join-Path" => self.join_path(&bound, input),
            "Split-Path" => self.split_path(&bound, call),
            "Where-Object" => self.where_object(&call.arguments, input),
            "Select-Object" => self.select_object(&bound, input),
            "Sort-Object" => {
                self.run_blocks(&call.values(), &input);
                match cmdlet.name {
                    _ if input.is_empty() => self.made_from(&call.values()),
                    name if name.starts_with("Format-") => self.with_properties(&bound, input),
                    _ => input,
                }
            }
            "Group-Object" => self.made_from(&[input, call.values()].concat()),
            "Measure-Object" if cmdlet.name == "Get-Random" && !input.is_empty() => input,
            "Measure-Object" | "Test-Path" => {
                self.run_blocks(&call.values(), &input);
                self.small()
            }
            "Write-Output" => [input, call.values()].concat(),
            "Write-Host" => return self.display(&[input, call.values()].concat()),
            "Out-Null" => Value::new(),
            "Get-Help" => vec![self.gap(Source::Unknown)],
            "Get-Command" => bound.items("Name"),
            "Get-Variable" => self.get_variable(&bound.text("Name").unwrap_or_default()),
            "Set-Variable" => {
                let value = bound.get("Value").cloned().unwrap_or(input);
                return bound
                    .items("Name")
                    .iter()
                    .for_each(|name| self.set_variable(&format!("script:{name}"), value.clone()));
            }
            "Set-Alias" => {
                let name = bound.text("Name").unwrap_or_default().to_lowercase();
                return self.variables.set(&format!("alias {name}"), bound.text("Value").unwrap_or_default());
            }
            "New-Object" => {
                let name = bound.text("TypeName").unwrap_or_default().to_lowercase();
                let arguments: Vec<_> =
                    bound.items("ArgumentList").into_iter().map(|item| vec![item]).collect();
                self.static_call(name.trim_start_matches("system."), "new", &arguments)
            }
            "Add-Type" if bound.may("TypeDefinition") || bound.may("MemberDefinition") => {
                return self.cannot_read("it compiles C#, which is not read");
            }
            "Add-Type" => return self.standard("Add-Type", &[]),
            "Invoke-WebRequest" => return self.web_request(&bound, input),
            _ => return self.changing_cmdlet(cmdlet, &bound, call),
        };
        self.put_out(&output);
    }

    fn changing_cmdlet(&mut self, cmdlet: Cmdlet, bound: &Bound, call: &Invocation) {
        let only_pretends = match bound.get("WhatIf") {
            Some(_) => bound.must("WhatIf"),
            None => values::known(&self.get_variable("WhatIfPreference")) == Some(values::TRUE),
        };
        self.run_blocks(&call.values(), call.input.as_deref().unwrap_or_default());
        let change = |shell: &mut Self| match cmdlet.family {
            "Start-Process" => shell.start_process(bound),
            "Stop-Process" => shell.stop_process(bound, call),
            "Stop-Service" => shell.standard("systemctl stop", &bound.items("Name")),
            "Set-ItemProperty" => shell.set_property(bound, call),
            "Stop-Computer" => {
                shell.standard(if cmdlet.name == "Stop-Computer" { "poweroff" } else { "reboot" }, &[])
            }
            "Format-Volume" => {
                shell.standard("format", &[bound.text("DriveLetter").unwrap_or_default() + ":"])
            }
            "Invoke-Sqlcmd" => shell.invoke_sql(bound),
            _ => shell.change_items(cmdlet, bound, call),
        };
        // It may be refused, or take only some of what it is given. Then it excuses nothing.
        let is_partial =
            ["Filter", "Include", "Exclude", "WhatIf", "Confirm"].iter().any(|name| bound.may(name));
        let takes_paths = call.input.is_some() && !bound.may("Path");
        match () {
            () if only_pretends && cmdlet.family != "Invoke-Sqlcmd" => {}
            () if bound.is_doubtful || is_partial || takes_paths => self.maybe(change),
            () => change(self),
        }
    }

    /// To run the text of a script file is to dot that file.
    fn invoke_expression(&mut self, value: &[String]) {
        for text in self.symbols.values(&values::joined(value, "\n")) {
            let file = self.printed_by("cat", &text).and_then(|cat| cat.args().last().cloned());
            match file.filter(|file| Language::of_file(file, "") == Some(Language::PowerShell)) {
                Some(file) => self.native(vec!["source".to_owned(), file], Vec::new()),
                None => self.maybe(|shell| shell.evaluate_powershell(&text)),
            }
        }
    }

    pub(super) fn evaluate_powershell(&mut self, text: &str) {
        let command = self.command(&self.spelling().text, Vec::new(), Vec::new());
        let outer = self.frame.parent.replace(command.into());
        self.on_this_line(|shell| shell.read_as(Language::PowerShell, text));
        self.frame.parent = outer;
    }

    fn for_each_object(&mut self, bound: &Bound, input: Value) {
        let blocks = [bound.items("Process"), bound.extra.concat()].concat();
        if let Some(name) = blocks.first().filter(|name| values::block_index(name).is_none()) {
            let is_method = among("delete moveto copyto kill trim tostring", &name.to_lowercase());
            let arguments: Vec<_> = blocks
                .iter()
                .chain(&bound.items("ArgumentList"))
                .skip(1)
                .map(|item| vec![item.clone()])
                .collect();
            let output = if is_method {
                self.method(input, name, &arguments)
            } else {
                self.member(input, &name.to_lowercase())
            };
            return self.put_out(&output);
        }
        let run = |shell: &mut Self, blocks: &[String]| {
            blocks.iter().for_each(|block| shell.call_block(block, &[], true))
        };
        run(self, &bound.items("Begin"));
        // What comes down a pipeline is all that may come, so no round is certain.
        let input = if input.is_empty() { vec![self.gap(Source::Unknown)] } else { input };
        self.maybe(|shell| shell.for_each("_", &input, |shell| run(shell, &blocks)));
        run(self, &bound.items("End"));
    }

    fn join_path(&mut self, bound: &Bound, input: Value) -> Value {
        let names =
            [bound.items("ChildPath"), bound.items("AdditionalChildPath"), bound.extra.concat()].concat();
        let child =
            names.iter().map(|name| name.trim_start_matches(['/', '\\'])).collect::<Vec<_>>().join("/");
        let parents = Some(bound.items("Path")).filter(|paths| !paths.is_empty()).unwrap_or(input);
        parents.iter().map(|parent| format!("{}/{child}", parent.trim_end_matches(['/', '\\']))).collect()
    }

    fn split_path(&mut self, bound: &Bound, call: &Invocation) -> Value {
        let paths = self.paths(bound, call);
        match ["Leaf", "LeafBase", "Extension", "Qualifier", "NoQualifier", "IsAbsolute"]
            .into_iter()
            .find(|name| bound.may(name))
        {
            Some("Leaf") => self.member(paths, "name"),
            Some("LeafBase") => self.member(paths, "basename"),
            Some(_) => self.made_from(&paths),
            None if paths.iter().all(|path| path.contains('/')) => {
                paths.iter().map(|path| split(path).0.to_owned()).collect()
            }
            None => self.member(paths, "directoryname"),
        }
    }

    fn select_object(&mut self, bound: &Bound, input: Value) -> Value {
        let computed = self.run_blocks(&bound.items("Property"), &input);
        match bound.text("ExpandProperty") {
            Some(name) => self.member(input, &name.to_lowercase()),
            None => [self.with_properties(bound, input), computed].concat(),
        }
    }

    /// The names of the environment's variables are no secret.
    fn with_properties(&mut self, bound: &Bound, input: Value) -> Value {
        let properties = bound.items("Property");
        let is_environment = |item: &String| self.printed_by("env", item).is_some();
        let names_only =
            !properties.is_empty() && properties.iter().all(|name| among("name key", &name.to_lowercase()));
        if names_only && input.iter().all(is_environment) { self.small() } else { input }
    }
}
