//! .NET's methods. One that is not known here is as a program that is not known, unless its name says that
//! it destroys something or runs code.

use super::PROCESS_FOLDER;
use super::values::{self, Value};
use crate::shell::args::among;
use crate::shell::command::Access;
use crate::shell::gaps::is_known;
use crate::shell::state::{Shell, Streams};
use crate::shell::symbols::Source;
use crate::shell::syntax::powershell::{Argument, Step};
use crate::shell::windows::files::Search;
use crate::shell::windows::paths::split;

/// Types whose static methods only compute.
const PURE_TYPES: &str = "math string regex convert text.encoding text.utf8encoding bitconverter int double char uri \
    version enum array timespan text.regularexpressions.regex text.stringbuilder web.httputility net.webclient \
    psobject pscustomobject io.path environment";
/// How the names of methods begin that only compute.
const PURE_METHODS: &str = "to get is has trim split sub pad index lastindex starts ends contains equals compare match \
    replace insert append add read move format clear close dispose flush write computehash selectnodes selectsingle \
    removeat removerange removeall removechild removeattribute";
const DANGEROUS: &str =
    "delete remove destroy drop erase wipe purge truncate invoke execute run shell createtextfile";

impl Shell<'_> {
    pub(super) fn dotnet_paths(&mut self, value: &[String]) -> Value {
        let start = self.variables.scalar(PROCESS_FOLDER).unwrap_or_default().to_owned();
        let location = self.location().enter(&start);
        values::items(value).map(|path| location.join(&self.local_path(path))).collect()
    }

    pub(super) fn static_member(&mut self, owner: &str, step: &Step) -> Value {
        match step {
            Step::Call(name, arguments) => {
                let name = self.text_of(name);
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument)).collect();
                self.static_call(owner, &name.to_lowercase(), &arguments)
            }
            Step::Member(name) | Step::Index(name) => match self.text_of(name).to_lowercase().as_str() {
                "empty" => vec![String::new()],
                "currentdirectory" => self.dotnet_paths(&[".".to_owned()]),
                "directoryseparatorchar" => vec!["/".to_owned()],
                // Such as `[IO.FileMode]::Create`.
                name if owner.starts_with("io.") || owner == "environmentvariabletarget" => {
                    vec![name.to_owned()]
                }
                _ => self.small(),
            },
        }
    }

    pub(super) fn static_call(&mut self, owner: &str, name: &str, arguments: &[Value]) -> Value {
        let text =
            |index: usize| arguments.get(index).map(|value| values::joined(value, "\n")).unwrap_or_default();
        match (owner, name) {
            ("io.file" | "io.directory" | "microsoft.visualbasic.fileio.filesystem", _) => {
                return self.file_method(owner, name, arguments);
            }
            ("io.fileinfo" | "io.directoryinfo", "new") | ("io.path", "getfullpath") => {
                return self.dotnet_paths(&[text(0)]);
            }
            ("io.streamwriter", "new") if text(1) == values::TRUE => {
                return self.file_method(owner, "appendtext", arguments);
            }
            ("io.streamwriter", "new") => return self.file_method(owner, "createtext", arguments),
            ("io.streamreader", "new") => return self.file_method(owner, "readalltext", arguments),
            ("io.filestream", "new") => return self.file_method(owner, "open", arguments),
            ("io.path", "combine" | "join") => return vec![values::joined(&arguments.concat(), "/")],
            ("io.path", "gettemppath") => return vec![self.variable("TMPDIR") + "/"],
            ("io.path", "gettempfilename") => return self.captured(|shell| shell.standard("mktemp", &[])),
            ("io.path", "getdirectoryname") => return self.member(vec![text(0)], "directoryname"),
            ("io.path", "getfilename") => return self.member(vec![text(0)], "name"),
            ("io.path", "getrandomfilename" | "getextension" | "getfilenamewithoutextension")
            | ("guid" | "datetime" | "datetimeoffset" | "diagnostics.stopwatch" | "math", _)
            | ("string", "isnullorempty" | "isnullorwhitespace") => return self.small(),
            ("environment", "getenvironmentvariable") => {
                return vec![self.environment(&text(0), &format!("$env:{}", text(0)))];
            }
            ("environment", "getenvironmentvariables") => {
                return self.captured(|shell| shell.standard("env", &[]));
            }
            ("environment", "setenvironmentvariable") if among("user machine", &text(2).to_lowercase()) => {
                self.standard("setx", &[text(0), text(1)]);
            }
            ("environment", "setenvironmentvariable") => self.export(&text(0).to_uppercase(), &text(1)),
            ("console", "write" | "writeline") => self.display(&arguments.concat()),
            ("diagnostics.process", "start") => {
                self.start_detached(&text(0), &text(1), None, &Streams::default())
            }
            ("diagnostics.process" | "diagnostics.processstartinfo", "new") => {
                self.cannot_read("it sets up a process piece by piece, which is not followed");
            }
            ("scriptblock" | "management.automation.scriptblock", "create") => {
                return self.captured(|shell| shell.evaluate_powershell(&format!("{{\n{}\n}}", text(0))));
            }
            (_, "new") if owner.starts_with("collections.") => {
                let is_table = owner.contains("hashtable") || owner.contains("dictionary");
                return if is_table { values::entry("", Value::new()) } else { values::array(Value::new()) };
            }
            _ if among(PURE_TYPES, owner) && !name.starts_with("set") && is_known(name) => {
                return self.made_from(&arguments.concat());
            }
            _ => return self.unknown_method(name, &arguments.concat()),
        }
        Value::new()
    }

    /// A method of `File` or `Directory`, whose first argument is the path.
    fn file_method(&mut self, owner: &str, name: &str, arguments: &[Value]) -> Value {
        let [path, other] =
            [0, 1].map(|index| self.dotnet_paths(arguments.get(index).map_or(&[], Vec::as_slice)).concat());
        let text =
            |index: usize| arguments.get(index).map(|value| values::joined(value, "\n")).unwrap_or_default();
        let replaces = !text(2).is_empty();
        match name {
            "delete" if owner == "io.directory" && text(1).is_empty() => self.standard("rmdir --", &[path]),
            "delete" | "deletefile" | "deletedirectory" => self.remove(&[path], owner != "io.file"),
            "writealltext" | "writealllines" | "writeallbytes" => {
                self.write(&path, &text(1), Access::Replace)
            }
            "appendalltext" | "appendalllines" | "appendtext" => self.write(&path, &text(1), Access::Append),
            "open" if among("open append openorcreate createnew", &text(1).to_lowercase()) => {
                self.write(&path, "", Access::Append)
            }
            "create" | "createtext" | "open" | "openwrite" => self.write(&path, "", Access::Replace),
            "copy" | "copyfile" | "copydirectory" => {
                self.transfer(if replaces { "cp -r -T" } else { "cp -r -n -T" }, &[path], &other)
            }
            "move" | "movefile" | "movedirectory" => {
                self.transfer(if replaces { "mv -T" } else { "mv -n -T" }, &[path], &other)
            }
            "replace" => self.transfer("mv -T", &[path], &other),
            "createdirectory" => {
                self.standard("mkdir -p --", std::slice::from_ref(&path));
                return vec![path];
            }
            "getcurrentdirectory" => return self.dotnet_paths(&[".".to_owned()]),
            "setcurrentdirectory" => self.variables.set(PROCESS_FOLDER, path),
            "exists" => return self.small(),
            _ if name.starts_with("readall") || among("readlines opentext openread", name) => {
                return self.captured(|shell| shell.standard("cat --", &[path]));
            }
            _ if ["files", "directories", "entries"].iter().any(|kind| name.ends_with(kind)) => {
                let search =
                    Search::new(!among("topdirectoryonly 0", &text(2).to_lowercase()) && arguments.len() > 2);
                let search = if name.ends_with("files") { search.and(&["-type", "f"]) } else { search };
                return vec![
                    self.found(&path, &search.named(arguments.get(1).map_or(&[], Vec::as_slice), true)),
                ];
            }
            _ if name.starts_with("get") => return self.small(),
            _ => return self.unknown_method(name, &arguments.concat()),
        }
        vec![self.gap(Source::Unknown)]
    }

    pub(super) fn method(&mut self, object: Value, name: &str, arguments: &[Value]) -> Value {
        let (name, all) = (name.to_lowercase(), arguments.concat());
        let text = |index: usize| arguments.get(index).map(|value| value.concat()).unwrap_or_default();
        let with_object = || [std::slice::from_ref(&object), arguments].concat();
        match name.as_str() {
            "delete" => {
                let paths: Value = values::items(&object).map(|path| self.local_path(path)).collect();
                self.remove(&paths, arguments.iter().any(|recursive| !recursive.is_empty()));
            }
            "moveto" => return self.file_method("io.file", "move", &with_object()),
            "copyto" if values::known(&all).is_some() || arguments.len() > 1 => {
                return self.file_method("io.file", "copy", &with_object());
            }
            "create" | "createtext" | "openwrite" | "getfiles" | "getdirectories"
                if self.is_file_object(&object) =>
            {
                return self.file_method("io.file", &name, &with_object());
            }
            "kill" => self.standard("kill -KILL", &object),
            "save" => self
                .dotnet_paths(&all)
                .iter()
                .for_each(|path| self.write(path, &object.concat(), Access::Replace)),
            "downloadstring" | "downloaddata" | "getstringasync" => {
                return self.captured(|shell| shell.standard("curl --url", &[text(0)]));
            }
            "downloadfile" | "uploadfile" => {
                let file = self.dotnet_paths(arguments.last().map_or(&[], Vec::as_slice)).concat();
                let option = if name == "uploadfile" { "-T" } else { "-o" };
                self.standard("curl --url", &[text(0), option.to_owned(), file]);
            }
            "uploadstring" | "uploaddata" => {
                self.standard("curl --url", &[text(0), "--data-raw".to_owned(), text(1) + &text(2)])
            }
            "invoke" if object.iter().all(|item| values::block_index(item).is_some()) => {
                let arguments: Vec<_> = arguments.iter().cloned().map(Argument::Value).collect();
                return self.captured(|shell| shell.call_block(&object.concat(), &arguments, false));
            }
            "foreach" if values::known(&all).is_some_and(|name| values::block_index(name).is_none()) => {
                return self.method(object, &text(0), &[]);
            }
            "foreach" => return self.run_blocks(&all, &object),
            "where" => return self.where_object(&[Argument::Value(all)], object),
            "trim" | "tostring" | "getenumerator" if all.is_empty() => return object,
            "split" if text(0) == "=" => return self.split_settings(&object),
            "trimend" if among(r"/ \ /\ \/", &all.concat()) => return object,
            "replace"
                if object.iter().chain(&all).all(|item| is_known(item))
                    && !text(0).is_empty()
                    && self.spend(object.concat().len() * text(1).len()) =>
            {
                return object.iter().map(|item| item.replace(&text(0), &text(1))).collect();
            }
            _ if among(
                "contains containskey startswith endswith equals indexof gettype waitforexit",
                &name,
            ) =>
            {
                return self.small();
            }
            _ if matches!(self.symbols.whole(&object.concat()), Some(Source::Name))
                && name.starts_with(['t', 'a']) =>
            {
                return self.small();
            }
            // With arguments, this one cuts a string or takes an item out of a list.
            _ if PURE_METHODS.split_whitespace().any(|start| name.starts_with(start))
                || (name == "remove" && !all.is_empty()) =>
            {
                return self.made_from(&[object, all].concat());
            }
            _ => return self.unknown_method(&name, &[object, all].concat()),
        }
        Value::new()
    }

    fn is_file_object(&self, object: &[String]) -> bool {
        object
            .iter()
            .all(|item| (item.starts_with('/') && is_known(split(item).1)) || self.listing_of(item).is_some())
    }

    fn unknown_method(&mut self, name: &str, values: &[String]) -> Value {
        if !is_known(name) || DANGEROUS.split_whitespace().any(|start| name.starts_with(start)) {
            self.cannot_read(&format!("what its method `{}` does is not known", self.symbols.show(name)));
        } else {
            self.standard(&format!(".{name}()"), &[]);
        }
        self.made_from(values)
    }
}
