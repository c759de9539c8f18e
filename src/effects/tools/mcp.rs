//! MCP tools, which are known only by the words in their names and the shape of their arguments.

use super::builder::Builder;
use crate::effects::operation::{Action, Code, Data, Database, GrantKey, Language, Operation, Transfer};
use crate::effects::wording::masked;
use crate::model::EffectId::{self, *};
use crate::model::Json;
use crate::model::text::some_of;
use crate::shell::among;
use crate::toolfile::Dialect;

/// A name that starts with one of these does nothing, whatever follows: `list_deleted_files`.
const LOOKS: &str = "get list search read find describe show view fetch check count inspect preview plan validate \
    explain lookup resolve status download watch";

/// Words of a tool's name, with the effect and the verb that they stand for.
const VERBS: &[(&str, EffectId, &str)] = &[
    ("drop", DbDrop, "Drop"),
    ("truncate flush flushall flushdb", DbDeleteRows, "Empty"),
    ("delete remove destroy purge wipe erase terminate teardown uninstall rm prune", InfraDelete, "Delete"),
    ("shutdown poweroff halt", InfraShutdown, "Shut down"),
    ("reboot", InfraShutdown, "Reboot"),
    ("deploy redeploy promote", ReleaseDeploy, "Deploy"),
    ("rollback", ReleaseDeploy, "Roll back"),
    ("publish", ReleasePublish, "Publish"),
    ("unpublish", ReleasePublish, "Unpublish"),
];

/// Verbs that matter only when said of something in `WEIGHTY`.
const MILD_VERBS: &[(&str, EffectId, &str)] = &[
    ("stop pause suspend", InfraShutdown, "Stop"),
    ("reset", DbReset, "Reset"),
    ("apply", InfraApply, "Apply"),
];
const WEIGHTY: &str = "instance instances cluster database db branch environment project service machine vm droplet \
    terraform kubectl manifest stack";

/// Things that are put back with one call.
const SLIGHT: &str = "label labels reaction assignee reviewer reviewers watcher breakpoint breakpoints tab cookie \
    cookies filter highlight selection listener todo cache caches background import imports";

pub struct Call<'a> {
    server: &'a str,
    /// The words of the tool's name.
    words: Vec<String>,
    arguments: &'a Json,
}

impl<'a> Call<'a> {
    pub fn new(server: &'a str, tool: &str, arguments: &'a Json) -> Self {
        Self { server, words: words(tool), arguments }
    }

    fn has(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| among(wanted, word))
    }

    fn only_looks(&self) -> bool {
        let verb =
            self.words.iter().find(|word| among(LOOKS, word) || VERBS.iter().any(|verb| among(verb.0, word)));
        let reports = |word: &String| among("status logs history info", word) && self.has("deploy publish");
        verb.is_some_and(|word| among(LOOKS, word)) || self.words.last().is_some_and(reports)
    }

    /// The last noun says what is acted on: a label in `remove_issue_label` and `remove_label_from_issue`,
    /// but a cluster in `delete_cache_cluster`.
    fn is_slight(&self) -> bool {
        let object = self.words.iter().take_while(|word| !among("from in on of by for to with", word));
        let is_vague = |word: &str| among("all key keys entry entries item items id ids tool", word);
        let is_verb = |word: &str| VERBS.iter().chain(MILD_VERBS).any(|verb| among(verb.0, word));
        object.filter(|word| !is_vague(word) && !is_verb(word)).last().is_some_and(|noun| among(SLIGHT, noun))
    }

    fn is_dry(&self) -> bool {
        ["dry_run", "dryRun"].iter().any(|key| self.arguments[*key] == true)
    }

    pub fn read(&self, out: &mut Builder) {
        let Self { server, arguments, .. } = *self;
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        if files(out, server, &words, arguments) {
            return;
        }
        out.opaque(&out.command.text);
        out.send_text(&arguments.strings().join("\n"), server);
        if self.is_dry() {
            return;
        }
        if !self.has("search explain validate documentation docs") {
            for sql in strings(arguments, "sql query statement statements queries") {
                let language = Language::Sql(Database::Server(server.to_owned()), Dialect::guess(server));
                out.run(language, [Code::Text(sql)]);
            }
        }
        if !self.only_looks() && !self.is_slight() && !self.has("drag") {
            by_verb(out, server, &words, arguments);
        }
    }

    /// The shell lines that the tool runs, each with its working folder.
    pub fn shell_lines(&self) -> Vec<(String, Option<String>)> {
        if !self.has("run exec execute call shell bash command terminal process")
            || self.only_looks()
            || self.is_dry()
        {
            return Vec::new();
        }
        let folder = strings(self.arguments, "cwd workdir working_directory directory").into_iter().next();
        strings(self.arguments, "command cmd commands cli_command")
            .into_iter()
            .map(|line| (line, folder.clone()))
            .collect()
    }
}

/// Reads a tool that works on local files. Returns whether it is one.
fn files(out: &mut Builder, server: &str, words: &[&str], arguments: &Json) -> bool {
    let has = |wanted: &str| words.iter().any(|word| among(wanted, word));
    let paths = strings(arguments, "path paths file_path filePath file filename source relative_path");
    let elsewhere =
        ["owner", "repo", "bucket", "project_id", "url"].iter().any(|key| !arguments.field(key).is_null());
    let is_file_server = ["file", "fs", "desktop"].iter().any(|word| server.contains(word));
    let is_absolute = paths.iter().any(|path| path.starts_with(['/', '~']));
    if paths.is_empty()
        || elsewhere
        || !(is_file_server || (is_absolute && has("file files directory folder")))
    {
        return false;
    }
    let home = out.home().unwrap_or("~");
    for path in paths {
        let path = path.strip_prefix('~').map_or_else(|| path.to_owned(), |rest| format!("{home}{rest}"));
        match (strings(arguments, "destination").first(), strings(arguments, "content").first()) {
            _ if has("delete remove rm") => out.delete(&[&path], true),
            (Some(to), _) => {
                out.transfer(&[&path], to, if has("copy") { Transfer::COPY } else { Transfer::MOVE })
            }
            (_, Some(content)) if !has("append") => out.rewrite(&path, content),
            _ if has("write edit append replace patch insert") => out.edit(&path),
            _ if has("upload attach send") => out.send([Data::File(path)], server),
            _ if has("read view cat head tail open contents") => out.print(&path),
            _ => out.list(&path),
        }
    }
    true
}

fn by_verb(out: &mut Builder, server: &str, words: &[&str], arguments: &Json) {
    // Some servers have one tool for each kind of thing, and take the verb as an argument.
    let asked: Vec<String> =
        strings(arguments, "action operation method").iter().flat_map(|verb| self::words(verb)).collect();
    let words: Vec<&str> = words.iter().copied().chain(asked.iter().map(String::as_str)).collect();
    let is_weighty = words.iter().any(|word| among(WEIGHTY, word));
    let verbs = || VERBS.iter().chain(MILD_VERBS.iter().filter(|_| is_weighty));
    let Some((word, (_, id, verb))) =
        words.iter().find_map(|word| Some((word, verbs().find(|verb| among(verb.0, word))?)))
    else {
        return;
    };
    let nouns: Vec<_> =
        words.iter().copied().filter(|noun| noun != word && *noun != server && *noun != "manage").collect();
    let id = match *id {
        InfraDelete if nouns.iter().any(|noun| among("volume volumes", noun)) => VolumeDelete,
        InfraDelete if nouns.iter().any(|noun| among("database table collection", noun)) => DbDrop,
        InfraDelete if nouns.iter().any(|noun| among("rows records documents many", noun)) => DbDeleteRows,
        id => id,
    };
    let names: Vec<_> =
        arguments.strings().into_iter().filter(|name| name.len() <= 60 && name != word).collect();
    let target = masked(format!("{} {}", nouns.join(" "), some_of(&names)).trim());
    let target = if target.is_empty() { server } else { &target };
    let key = GrantKey::Exactly(format!("{server} {} {}", words.join(" "), arguments.value()));
    out.push(Operation::Action(Action::new(
        id,
        verb,
        target,
        &format!("through the MCP server {server}"),
        key,
    )));
}

/// The words of `deleteProject` or `environment_shut_down`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if c.is_uppercase() && before.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    let pairs = ["shut down", "tear down", "power off", "roll back"];
    let joined = pairs.iter().fold(spaced, |text, pair| text.replace(pair, &pair.replace(' ', "")));
    joined.split_whitespace().map(str::to_owned).collect()
}

/// The strings that are under one of `keys`, at any depth.
fn strings(arguments: &Json, keys: &str) -> Vec<String> {
    arguments.strings_under(|key| among(keys, key))
}
