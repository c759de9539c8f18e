//! `just`: which recipes a command runs, with their dependencies, parameters and variables.

mod expressions;
mod justfile;
mod tokens;

use std::collections::HashSet;

use self::expressions::{Scope, eat};
use self::justfile::{Justfile, Recipe};
use self::tokens::Token::{self, Name, Text};
use super::plan::{Files, Plan, ScriptFile, Surroundings, join, parent, upwards};
use crate::shell::{Args, Runs, ScriptLine, Started, among, file_name, is_shell, quote};

const NAMES: [&str; 4] = ["justfile", "Justfile", ".justfile", "JUSTFILE"];
const MAX_DEPTH: usize = 32;
const RUNS_NOTHING: &str = "-n --dry-run -l --list -s --show --summary --dump --evaluate --variables --fmt --init -e \
    --edit --choose --groups --completions -h --help -V --version";

pub struct Call {
    justfile: Option<String>,
    folder: Option<String>,
    overrides: Vec<(String, String)>,
    /// Recipes, each followed by its arguments.
    words: Vec<String>,
    has_dependencies: bool,
}

impl Call {
    pub fn of(words: &[String]) -> Option<Self> {
        let valued = "-f --justfile -d --working-directory --shell --shell-arg --color -E --dotenv-path --dotenv-filename";
        let (mut args, mut rest) = Args::leading(words, &format!("{valued} --set"));
        let mut overrides = Vec::new();
        while let [word, after @ ..] = rest {
            let set = args
                .options
                .pop_if(|(name, _)| name == "--set")
                .and_then(|(_, name)| Some((name?, word.as_str())));
            let Some((name, value)) = set.or(word.split_once('=')) else { break };
            overrides.push((name.to_owned(), value.to_owned()));
            rest = args.take_options(after, &format!("{valued} --set"));
        }
        (!args.has(RUNS_NOTHING)).then(|| Self {
            justfile: args.value("-f --justfile").map(str::to_owned),
            folder: args.value("-d --working-directory").map(str::to_owned),
            overrides,
            words: rest.to_vec(),
            has_dependencies: !args.has("--no-deps"),
        })
    }
}

pub fn plan(call: &Call, around: Surroundings, files: &mut dyn Files) -> Plan {
    let mut words = call.words.clone();
    let mut start = around.folder.to_owned();
    // `just api/test` looks for the justfile in `api`.
    if let Some((folder, name)) = call.words.first().and_then(|first| first.rsplit_once('/')) {
        start = join(&start, folder);
        words.splice(..1, Some(name.to_owned()).filter(|name| !name.is_empty()));
    }
    let mut candidates = upwards(&start).flat_map(|folder| NAMES.map(|name| join(folder, name)));
    let given = call.justfile.as_ref().map(|path| join(around.folder, path));
    let mut plan = Plan::default();
    if let Some(path) = given.or_else(|| candidates.find(|path| files.exists(path))) {
        add_file(&mut plan, call, &path, words, around, files);
    }
    plan
}

/// Adds what `words` ask of the justfile or the module at `path`.
fn add_file(
    plan: &mut Plan,
    call: &Call,
    path: &str,
    mut words: Vec<String>,
    around: Surroundings,
    files: &mut dyn Files,
) {
    let mut path = path.to_owned();
    loop {
        let sources = with_imports(&path, files);
        plan.sources.extend(sources.iter().map(|file| file.text.clone()));
        let mut justfile = Justfile::default();
        sources.iter().for_each(|file| justfile.add(file));
        let first = words.first().cloned().unwrap_or_default();
        let (module, inside) = first.split_once("::").unwrap_or((&first, ""));
        let Some(given) = justfile.modules.get(module) else {
            return add_recipes(plan, call, &justfile, &path, &words, around);
        };
        let base = join(parent(&path), given.unwrap_or(module));
        let inner = ["mod.just"].into_iter().chain(NAMES).map(|name| join(&base, name));
        let mut candidates = [format!("{base}.just")].into_iter().chain(inner);
        path = candidates.find(|path| files.exists(path)).unwrap_or(base.clone());
        words.splice(..1, Some(inside.to_owned()).filter(|name| !name.is_empty()));
    }
}

fn with_imports(path: &str, files: &mut dyn Files) -> Vec<ScriptFile> {
    let (mut open, mut seen, mut sources) = (vec![path.to_owned()], HashSet::new(), Vec::new());
    while let Some(path) = open.pop() {
        if let Some(file) = seen.insert(path.clone()).then(|| files.read(&path)).flatten() {
            open.extend(justfile::imports(&file.text).map(|import| join(parent(&path), import)));
            sources.push(file);
        }
    }
    sources
}

fn add_recipes(
    plan: &mut Plan,
    call: &Call,
    justfile: &Justfile,
    path: &str,
    mut words: &[String],
    around: Surroundings,
) {
    let folder = match (&call.folder, justfile.settings.get("working-directory").map(Vec::as_slice)) {
        (Some(folder), _) => join(around.folder, folder),
        (_, Some([Text(folder)])) => join(parent(path), folder),
        _ => parent(path).to_owned(),
    };
    let scope = Scope::new(justfile, path, around, &call.overrides);
    let mut run =
        Run { plan, call, justfile, scope, folder, started_in: around.folder, done: HashSet::new() };
    let default = justfile.recipes.iter().find(|recipe| recipe.has("default")).or(justfile.recipes.first());
    loop {
        let Some(recipe) = words.split_off_first().map_or(default, |name| justfile.recipe(name)) else {
            // It checks every name before it runs anything.
            (run.plan.found, run.plan.steps) = (None, Vec::new());
            return;
        };
        run.plan.found.get_or_insert_with(|| recipe.at.clone());
        let taken = run.recipe(recipe, words, 0);
        words = &words[taken..];
        if words.is_empty() {
            return;
        }
    }
}

struct Run<'a, 'p> {
    plan: &'p mut Plan,
    call: &'a Call,
    justfile: &'a Justfile<'a>,
    scope: Scope<'a>,
    folder: String,
    started_in: &'a str,
    /// A recipe runs once for the same arguments.
    done: HashSet<(&'a str, Vec<String>)>,
}

impl<'a> Run<'a, '_> {
    /// Adds a recipe with its dependencies, and returns how many of `arguments` it takes.
    fn recipe(&mut self, recipe: &'a Recipe<'a>, arguments: &[String], depth: usize) -> usize {
        let outer = std::mem::take(&mut self.scope.parameters);
        let mut head = recipe.head.as_slice();
        let (mut left, mut exported) = (arguments, self.justfile.exported.clone());
        while !head.is_empty() && !eat(&mut head, ":") {
            let takes_all = eat(&mut head, "*") || eat(&mut head, "+");
            let is_exported = eat(&mut head, "$");
            let Some(Name(name)) = head.split_off_first() else { continue };
            let default = if eat(&mut head, "=") { self.scope.value(&mut head) } else { String::new() };
            let given =
                left.split_off(..if takes_all { left.len() } else { left.len().min(1) }).unwrap_or_default();
            self.scope.parameters.push((name, if given.is_empty() { default } else { given.join(" ") }));
            exported.extend(is_exported.then_some(name));
        }
        let taken = &arguments[..arguments.len() - left.len()];
        if depth > MAX_DEPTH || !self.scope.spend(recipe.body.len() + recipe.head.len() + exported.len()) {
            self.plan.give_up(&recipe.at, "its recipes expand past the limit of what can be followed");
        } else if self.done.insert((recipe.name, taken.to_vec())) {
            self.dependencies(&mut head, depth);
            self.body(recipe, taken, exported);
            self.dependencies(&mut head, depth);
        }
        self.scope.parameters = outer;
        taken.len()
    }

    /// Adds those up to `&&`, or up to the end.
    fn dependencies(&mut self, head: &mut &[Token<'a>], depth: usize) {
        while !head.is_empty() && !eat(head, "&&") {
            let has_arguments = eat(head, "(");
            let Some(Name(name)) = head.split_off_first() else { continue };
            let arguments = if has_arguments { self.scope.list(head) } else { Vec::new() };
            if let Some(recipe) = self.justfile.recipe(name).filter(|_| self.call.has_dependencies) {
                self.recipe(recipe, &arguments, depth + 1);
            }
        }
    }

    fn body(&mut self, recipe: &'a Recipe<'a>, arguments: &[String], mut exported: Vec<&'a str>) {
        if self.justfile.is_set("export") {
            let names =
                self.justfile.variables.keys().chain(self.scope.parameters.iter().map(|(name, _)| name));
            exported.extend(names.filter(|name| recipe.body.contains(**name)));
            exported.sort_unstable();
        }
        let environment: Vec<_> =
            exported.into_iter().map(|name| (name.to_owned(), self.scope.variable(name))).collect();
        let is_positional =
            self.justfile.is_set("positional-arguments") || recipe.has("positional-arguments");
        let arguments = arguments.iter().filter(|_| is_positional).cloned();
        let parameters: Vec<_> = [recipe.name.to_owned()].into_iter().chain(arguments).collect();
        let folder = match recipe.argument_of("working-directory") {
            Some(folder) => join(&self.folder, folder),
            None if recipe.has("no-cd") => self.started_in.to_owned(),
            None => self.folder.clone(),
        };
        let commands = self.commands(recipe);
        for command in std::mem::take(&mut self.scope.commands) {
            let step = Started { text: format!(": \"$({command}\n)\""), ..Started::default() };
            self.plan.add(recipe.at.clone(), Runs::AsStep, &self.folder, step);
        }
        for (line, text) in commands {
            if self.scope.spend(environment.iter().map(|(_, value)| value.len()).sum()) {
                let step = Started {
                    text,
                    environment: environment.clone(),
                    parameters: parameters.clone(),
                    ..Started::default()
                };
                self.plan.add(ScriptLine { line, ..recipe.at.clone() }, Runs::AsLines, &folder, step);
            }
        }
    }

    /// What a recipe's body hands to the shell, each with its line.
    fn commands(&mut self, recipe: &'a Recipe<'a>) -> Vec<(usize, String)> {
        let first = recipe.body.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        let lines =
            recipe.body.lines().map(|line| self.scope.fill(line.strip_prefix(indent).unwrap_or(line)));
        let scripted = recipe.has("script").then(|| recipe.argument_of("script").unwrap_or("sh"));
        if let Some(interpreter) = first.trim_start().strip_prefix("#!").or(scripted) {
            let text = lines.collect::<Vec<_>>().join("\n");
            let mut names = interpreter.split_whitespace().map(file_name);
            return match names.find(|name| !among("env -S", name)).unwrap_or("sh") {
                program if is_shell(program) => vec![(recipe.body_line, text)],
                program => vec![(recipe.body_line, format!("{} <<< {}", quote(program), quote(&text)))],
            };
        }
        let mut commands: Vec<(usize, String)> = Vec::new();
        for (number, line) in (recipe.body_line..).zip(lines) {
            match commands.last_mut() {
                Some((_, text)) if text.ends_with('\\') => *text += &format!("\n{line}"),
                _ if line.trim().is_empty() => {}
                _ => commands.push((number, line.trim_start_matches(['@', '-']).to_owned())),
            }
        }
        commands
    }
}
