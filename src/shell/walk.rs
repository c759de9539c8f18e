//! Follows a script's control flow. Every command that could run is visited, in order.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::rc::Rc;

use super::syntax::{Link, List, Node, Pipeline, Redirection, Stage, Target, Word, bare};
use super::variables::{Variable, Variables};
use super::{
    Access, Away, Command, Known, Limit, MAX_DEPTH, Redirect, Site, Source, Start, World, among, is_known,
    is_pattern, parse,
};

/// A loop over more items than this is walked once, with its variable standing for any of them.
const MAX_ROUNDS: usize = 32;
/// Each `cd` that may fail doubles the folders that the shell may be in. Past this many, it may be anywhere.
const MAX_FOLDERS: usize = 16;
/// What a command costs, in the unit of `fuel`: one byte of expanded text.
const COMMAND_COST: usize = 128;
const SPARE_FUEL: usize = 4 << 20;

pub struct Shell<'w> {
    pub world: &'w mut dyn World,
    pub known: Known,
    pub variables: Variables,
    pub functions: HashMap<String, Rc<Stage>>,
    pub frame: Frame,
    /// What has been printed since the innermost capture began.
    pub output: String,
    /// Where the shell still is if a `cd` in the current list has failed.
    pub stranded: Option<String>,
    /// `set -e` is on.
    pub stops_on_error: bool,
    /// The current branch has reached `exit` or `return`.
    pub left: bool,
    /// The line has changed the environment in a way that may change what programs do.
    pub tainted: bool,
    /// The names that the line has exported.
    pub exported: Vec<String>,
    /// What the running function's `local` variables hide.
    pub hidden: Vec<(String, Option<Variable>)>,
    /// The file that the last pipeline tested for, and whether it succeeds when the file is absent.
    pub file_test: Option<(String, bool)>,
    pub traps: Vec<String>,
    pub commands: usize,
    fuel: usize,
    depth: usize,
}

/// What a command inherits from the constructs and wrappers around it.
#[derive(Clone, Default)]
pub struct Frame {
    pub input: Option<Rc<str>>,
    pub captured: bool,
    pub follows_success: bool,
    pub repeats: bool,
    pub only_without: Option<String>,
    pub away: Option<Rc<Away>>,
    /// The command that started this script: `sh -c`, `ssh`, `eval`.
    pub parent: Option<Rc<Command>>,
}

/// A stage's redirections, resolved.
#[derive(Default)]
pub struct Streams {
    pub files: Vec<Redirect>,
    input: Option<Rc<str>>,
    output: Option<Redirect>,
    to_terminal: bool,
}

impl<'w> Shell<'w> {
    pub fn new(start: Start, length: usize, world: &'w mut dyn World) -> Self {
        let (mut known, mut variables) = (Known::default(), Variables::default());
        let cwd = start.cwd.map_or_else(|| known.gap("$PWD", Source::Unknown), str::to_owned);
        variables.export("PWD", cwd);
        variables.export("TMPDIR", start.temp.unwrap_or("/tmp"));
        if let Some(home) = start.home {
            variables.export("HOME", home);
        }
        Self {
            world,
            known,
            variables,
            functions: HashMap::new(),
            frame: Frame::default(),
            output: String::new(),
            stranded: None,
            stops_on_error: false,
            left: false,
            tainted: false,
            exported: Vec::new(),
            hidden: Vec::new(),
            traps: Vec::new(),
            file_test: None,
            commands: 0,
            // Enough for a line of nothing but short commands, and then some for its loops.
            fuel: SPARE_FUEL + length * COMMAND_COST / 2,
            depth: 0,
        }
    }

    pub fn read(mut self, line: &str) {
        self.program(line);
        if self.fuel == 0 || self.known.is_full() {
            self.world.unreadable(line, &Limit::Expansion.to_string());
        }
    }

    /// Reads all that one shell process runs, its traps included.
    pub fn program(&mut self, source: &str) {
        let outer = mem::take(&mut self.traps);
        self.source(source);
        for trap in mem::replace(&mut self.traps, outer) {
            self.source(&trap);
        }
    }

    pub fn source(&mut self, source: &str) {
        if !self.spend(source.len()) {
            return;
        }
        match parse::script(source) {
            Ok(script) => self.script(&script),
            Err(error) => {
                let text = self.frame.parent.as_ref().map_or(source, |parent| &parent.text);
                self.world.unreadable(text, &self.known.show(&error.to_string()));
            }
        }
    }

    /// Takes from the budget that bounds all expansion, and returns whether any is left.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        self.fuel > 0
    }

    pub fn site(&self) -> Site {
        let folder = self.variables.scalar("PWD").unwrap_or_default().to_owned();
        Site { folder, away: self.frame.away.clone() }
    }

    pub fn script(&mut self, script: &[List]) {
        for list in script {
            if list.background {
                self.subshell(|shell| shell.list(list));
            } else {
                self.list(list);
            }
        }
    }

    /// An ordinary command before `&&` is taken to succeed. After a test or `||`, both ways are open.
    fn list(&mut self, list: &List) {
        let outer = self.stranded.take();

        let follows_success = self.frame.follows_success;
        let runs = list.pipelines.chunk_by(|before, next| next.link == Link::And && !is_test(before));
        for (index, run) in runs.enumerate() {
            let handles_failure = run.first().is_some_and(|pipeline| pipeline.link == Link::Or);
            let stranded = if handles_failure { self.stranded.take() } else { None };
            let absent = self.absent_if(!handles_failure).filter(|_| index == 1);
            let walk = |shell: &mut Self| {
                if let Some(folder) = &stranded {
                    shell.variables.set("PWD", folder);
                }
                for pipeline in run {
                    shell.frame.follows_success = pipeline.link == Link::And;
                    shell.pipeline(pipeline);
                }
            };
            if index == 0 { walk(self) } else { self.without(absent, |shell| shell.maybe(walk)) }
        }
        self.frame.follows_success = follows_success;
        self.file_test.take_if(|_| list.pipelines.len() > 1);
        let stops = self.stops_on_error && list.pipelines.len() == 1;
        if let Some(folder) = mem::replace(&mut self.stranded, outer).filter(|_| !stops) {
            let either = self.known.one_of("$PWD", vec![folder, self.site().folder]);
            let is_lost = self.known.readings(&either).len() > MAX_FOLDERS;
            let folder = if is_lost { self.known.gap("$PWD", Source::Unknown) } else { either };
            self.variables.set("PWD", folder);
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) {
        let Some((last, earlier)) = pipeline.stages.split_last() else { return };
        self.file_test = None;
        if earlier.is_empty() {
            self.stage(last);
            self.file_test.iter_mut().for_each(|(_, if_absent)| *if_absent ^= pipeline.negated);
            return;
        }
        let outer = self.frame.input.clone();
        for stage in earlier {
            self.frame.input = Some(self.capture(|shell| shell.subshell(|shell| shell.stage(stage))).into());
        }
        self.subshell(|shell| shell.stage(last));
        self.frame.input = outer;
    }

    pub fn stage(&mut self, stage: &Stage) {
        if !self.spend(COMMAND_COST) {
            return;
        }
        // Functions and `eval` nest at run time, beyond what the parser has bounded.
        if self.depth > 2 * MAX_DEPTH {
            self.world.unreadable(&stage.text, &Limit::Depth.to_string());
            self.fuel = 0;
            return;
        }
        self.depth += 1;
        let streams = self.streams(&stage.redirects);
        if let Node::Simple { assignments, words } = &stage.node {
            self.simple(&stage.text, assignments, words, streams);
        } else {
            let command = self.command(&stage.text, Vec::new(), streams.files.clone());
            self.open_files(&command);
            self.redirected(&streams, |shell| shell.compound(&stage.node));
        }
        self.depth -= 1;
    }

    fn compound(&mut self, node: &Node) {
        match node {
            Node::Simple { .. } => {}
            Node::Group(script) => self.script(script),
            Node::Subshell(script) => self.subshell(|shell| shell.script(script)),
            Node::Branch { tests, arms } => {
                self.script(tests);
                let (then, otherwise) = (self.absent_if(true), self.absent_if(false));
                self.branch(arms.len(), |shell, index| {
                    let absent = if index == 0 { &then } else { &otherwise };
                    let arm = arms.get(index).map_or(&[][..], Vec::as_slice);
                    shell.without(absent.clone().filter(|_| tests.len() == 1), |shell| shell.script(arm));
                });
                self.file_test = None;
            }
            Node::Loop(script) => self.repeating(true, |shell| shell.maybe(|shell| shell.script(script))),
            Node::For { name, words, body } => {
                for item in self.rounds(name, words.as_deref()) {
                    let stands_for_many = !is_known(&item);
                    self.variables.set(name, item);
                    self.repeating(stands_for_many, |shell| shell.script(body));
                }
                self.left = false;
            }
            Node::Function { name, body } => drop(self.functions.insert(name.clone(), Rc::clone(body))),
            Node::Test(words) => {
                let words: Vec<_> = words.iter().map(|word| self.text(word)).collect();
                self.note_test(&words);
            }
        }
    }

    /// The values that a `for` loop gives its variable.
    fn rounds(&mut self, name: &str, words: Option<&[Word]>) -> Vec<String> {
        let listed = match words {
            Some(words) => self.fields(words),
            None => self.parameters().to_vec(),
        };
        let mut items = Vec::new();
        for item in listed {
            match self.glob(&item) {
                Some(paths) if !paths.is_empty() => items.extend(paths),
                _ => items.push(item),
            }
        }
        // Loops in loops multiply, so they stop being unrolled well before the fuel runs out.
        if items.len() > MAX_ROUNDS || self.commands > 1000 {
            items = vec![self.known.one_of(&format!("${name}"), items)];
        }
        items
    }

    fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        let site = self.site();
        let absolute = site.join(pattern);
        if !is_pattern(pattern) || !is_known(&absolute) || site.away.is_some() {
            return None;
        }
        let prefix = if pattern.starts_with('/') { String::new() } else { site.join("") };
        let paths = self.world.glob(&absolute).filter(|paths| paths.len() <= MAX_ROUNDS)?;
        Some(paths.iter().map(|path| path.strip_prefix(&prefix).unwrap_or(path).to_owned()).collect())
    }

    /// The file that is absent if the last pipeline has `succeeded`, or if it has not.
    fn absent_if(&self, succeeded: bool) -> Option<String> {
        self.file_test.clone().filter(|(_, if_absent)| *if_absent == succeeded).map(|(path, _)| path)
    }

    fn without(&mut self, absent: Option<String>, walk: impl FnOnce(&mut Self)) {
        let outer = self.frame.only_without.clone();
        self.frame.only_without = absent.or(outer.clone());
        walk(self);
        self.frame.only_without = outer;
    }

    fn repeating(&mut self, repeats: bool, walk: impl FnOnce(&mut Self)) {
        let outer = self.frame.repeats;
        self.frame.repeats |= repeats;
        walk(self);
        self.frame.repeats = outer;
    }

    /// Walks what may or may not run.
    fn maybe(&mut self, walk: impl Fn(&mut Self)) {
        self.branch(2, |shell, arm| {
            if arm == 0 {
                walk(shell);
            }
        });
    }

    /// Walks each arm from the same state. Afterwards a variable has any value that an arm left it.
    fn branch(&mut self, arms: usize, walk: impl Fn(&mut Self, usize)) {
        let left = self.left;
        let mut outcomes = Vec::new();
        for arm in 0..arms {
            let mark = self.variables.mark();
            self.left = false;
            walk(self, arm);
            let changed = self.variables.undo(mark);
            if !self.left {
                outcomes.push(changed);
            }
        }
        self.left = left;
        for name in outcomes.iter().flat_map(HashMap::keys).collect::<BTreeSet<_>>() {
            if !self.spend(outcomes.len()) {
                return;
            }
            // A variable that only some arms set is empty, at worst, after the others.
            let before = self.variables.items(name).unwrap_or_else(|| Rc::from([String::new()]));
            let values: Vec<_> =
                outcomes.iter().map(|changed| changed.get(name).unwrap_or(&before)).collect();
            let all: Vec<String> = values.iter().flat_map(|items| items.iter().cloned()).collect();
            self.spend(all.iter().map(|item| item.len() + 1).sum());
            if values.iter().all(|items| items.len() == 1) {
                let either = self.known.one_of(&format!("${name}"), all);
                self.variables.set(name, either);
            } else {
                self.variables.set_items(name, all, false);
            }
        }
    }

    pub fn subshell(&mut self, walk: impl FnOnce(&mut Self)) {
        let mark = self.variables.mark();
        let outer = (self.stranded.take(), self.stops_on_error, self.left, self.tainted);
        walk(self);
        (self.stranded, self.stops_on_error, self.left, self.tainted) = outer;
        self.variables.undo(mark);
    }

    /// Returns what `walk` prints.
    pub fn capture(&mut self, walk: impl FnOnce(&mut Self)) -> String {
        let outer = (mem::take(&mut self.output), mem::replace(&mut self.frame.captured, true));
        walk(self);
        self.frame.captured = outer.1;
        mem::replace(&mut self.output, outer.0)
    }

    fn streams(&mut self, redirections: &[Redirection]) -> Streams {
        let mut streams = Streams::default();
        for Redirection { descriptor, target } in redirections {
            match target {
                Target::Text(body) => {
                    streams.input = Some(body.get().map(|body| self.text(body)).unwrap_or_default().into());
                }
                Target::Descriptor(word) => streams.to_terminal |= self.text(word) == "2" && *descriptor == 1,
                Target::File(access, word) => {
                    let redirect = Redirect { access: *access, path: self.text(word), site: self.site() };
                    if *access == Access::Read {
                        streams.input = Some(self.contents(&redirect.site, &redirect.path).into());
                    } else if *descriptor == 1 && among("/dev/stderr /dev/tty", &redirect.path) {
                        streams.to_terminal = true;
                    } else if *descriptor == 1 && redirect.path != "/dev/stdout" {
                        streams.output = Some(redirect.clone());
                    }
                    streams.files.push(redirect);
                }
            }
        }
        streams
    }

    pub fn contents(&mut self, site: &Site, path: &str) -> String {
        let contents = match self.known.file(site, path) {
            Some(text) => text.to_owned(),
            None => self.known.gap(&format!("$(< {path})"), Source::File(site.clone(), path.to_owned())),
        };
        if self.spend(contents.len()) { contents } else { String::new() }
    }

    pub fn redirected(&mut self, streams: &Streams, walk: impl FnOnce(&mut Self)) {
        let outer = (self.frame.input.clone(), self.frame.captured);
        self.frame.input = streams.input.clone().or(self.frame.input.take());
        self.frame.captured &= !streams.to_terminal;
        match &streams.output {
            Some(file) => {
                let text = self.capture(walk);
                self.known.write(&file.site, &file.path, &text, file.access == Access::Append);
            }
            None => walk(self),
        }
        (self.frame.input, self.frame.captured) = outer;
    }
}

/// Whether the pipeline is there to be asked, so that failing is as likely as succeeding.
fn is_test(pipeline: &Pipeline) -> bool {
    match pipeline.stages.last().map(|stage| &stage.node) {
        Some(Node::Simple { words, .. }) => {
            words.first().and_then(|word| bare(word)).is_some_and(|name| among("[ test grep false cmp", name))
        }
        node => matches!(node, Some(Node::Test(_))),
    }
}
