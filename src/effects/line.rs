//! Collects the parts of one call, and stands in for the world while the shell reads a line.

use std::path::Path;

use super::places::Places;
use super::survey::{Keeping, Past, Survey};
use super::tree::Tree;
use super::{Context, programs};
use crate::model::{Origin, Part};
use crate::shell::{self, Access, Command, Known, Site, Start, UNKNOWN, World, among, is_known};

pub struct Line<'a> {
    tree: Tree,
    places: Places<'a>,
    past: Past,
    cwd: Option<&'a str>,
    parts: Vec<Part>,
}

impl<'a> Line<'a> {
    pub fn new(origin: &'a Origin, context: &'a Context) -> Self {
        let cwd = origin.cwd.as_deref().or(context.project.as_deref()).filter(|cwd| cwd.is_absolute());
        Self {
            tree: Tree::new(context.authorship.clone()),
            places: Places::new(context),
            past: Past::default(),
            cwd: cwd.and_then(Path::to_str),
            parts: Vec::new(),
        }
    }

    /// Adds the parts of a shell line, which starts in `folder` or else where the call does.
    pub fn shell(&mut self, line: &str, folder: Option<&str>) {
        let Context { home, temp, .. } = self.places.context;
        let folder = folder.map(|folder| self.site().join(folder));
        let (home, temp) = (home.as_deref().and_then(Path::to_str), temp.as_deref().and_then(Path::to_str));
        shell::read(line, Start { cwd: folder.as_deref().or(self.cwd), home, temp }, self);
    }

    /// Adds a part that no shell runs.
    pub fn tool(&mut self, text: &str, work: impl FnOnce(&mut Survey)) {
        let command = Command { text: text.to_owned(), shown: true, site: self.site(), ..Command::default() };
        self.add(&command, &Known::default(), work);
    }

    pub fn finish(self) -> Vec<Part> {
        self.parts
    }

    fn site(&self) -> Site {
        Site { folder: self.cwd.map_or_else(|| UNKNOWN.to_string(), str::to_owned), away: None }
    }

    fn add(&mut self, command: &Command, known: &Known, work: impl FnOnce(&mut Survey)) -> Vec<String> {
        let mut survey = Survey {
            tree: &self.tree,
            places: &self.places,
            past: &mut self.past,
            known,
            command,
            site: command.site.clone(),
            index: self.parts.len(),
            part: Part { text: command.text.clone(), ..Part::default() },
            output: Default::default(),
            scripts: Vec::new(),
            spelled_out: Default::default(),
        };
        work(&mut survey);
        let shown = survey.settle_output();
        if !command.shown {
            survey.past.reworked.extend(survey.part.reads.iter().cloned());
        }
        let Survey { mut part, scripts, .. } = survey;
        part.effects.dedup();
        part.read_only &= part.effects.is_empty() && part.writes.is_empty();
        self.parts.push(part);
        // A secret is blamed on the part that read it, and not on the `head` that it left through.
        if let Some(secret) = shown
            && let Some(part) = self.parts.get_mut(secret.part)
            && !part.effects.contains(&secret.effect)
        {
            part.read_only = false;
            part.effects.push(secret.effect);
        }
        scripts
    }
}

impl World for Line<'_> {
    fn run(&mut self, command: &Command, known: &Known) -> Vec<String> {
        if !command.follows_success {
            self.past.saved.retain(|saved| saved.place != Keeping::Commit);
            self.past.refs.applied = None;
            self.past.refs.may_have_conflicted = self.past.refs.has_popped;
        }
        self.add(command, known, |survey| {
            // The shell opens its files before the program starts.
            redirect(survey);
            let program = command.program();
            let on_path = command.words.first().is_none_or(|word| word == program);
            survey.part.program = Some(program.to_owned()).filter(|name| !name.is_empty() && is_known(name));
            survey.part.plain =
                on_path && !command.altered && command.words.iter().all(|word| is_known(word));
            survey.part.spellings.clone_from(&command.spellings);
            survey.part.likenesses.clone_from(&command.likenesses);
            if !on_path {
                survey
                    .part
                    .likenesses
                    .push(known.show(&[&[program.to_owned()], command.args()].concat().join(" ")));
            }
            survey.send_input_away();
            programs::examine(survey, program, command.args());
            // An argument that is not known may be an option such as `-delete`.
            survey.part.read_only &=
                survey.part.plain || among("echo printf test [ cd cat head tail ls wc", program);
            survey.part.read_only &= on_path && !command.altered && !survey.part.redirects;
        })
    }

    fn unreadable(&mut self, text: &str, why: &str) {
        self.tool(text, |survey| survey.unreadable(why));
    }

    fn is_folder(&mut self, path: &str) -> bool {
        let path = self.tree.resolve(Path::new(path), true);
        self.past.folders.contains(&path) || path.is_dir()
    }

    fn glob(&mut self, pattern: &str) -> Option<Vec<String>> {
        // Once files have moved, the disk no longer says what a pattern will match.
        let paths = self.tree.glob(pattern).filter(|_| self.past.moves.is_empty())?;
        Some(paths.iter().map(|path| path.to_string_lossy().into_owned()).collect())
    }

    fn repository(&mut self, path: &str) -> Option<String> {
        self.tree.repository(&self.tree.resolve(Path::new(path), true))?.to_str().map(str::to_owned)
    }
}

fn redirect(survey: &mut Survey) {
    // Whether one of them writes to a place that `writes` cannot list.
    let mut unlisted = false;
    let printed = survey
        .command
        .args()
        .first()
        .filter(|_| survey.command.program() == "cat")
        .map_or("", String::as_str);
    let is_written_out = |text: &&str| survey.command.words == ["cat"] && survey.known.whole(text).is_none();
    let dictated = survey.command.input.as_deref().filter(is_written_out);
    for redirect in &survey.command.redirects {
        let path = redirect.path.as_str();
        survey.at(redirect.site.clone(), |survey| match redirect.access {
            _ if path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/") => unlisted = true,
            Access::Read => drop(survey.read(path)),
            Access::Append => survey.edit(path),
            Access::Replace if survey.feeds_back(printed, path) => survey.edit(path),
            Access::Replace => match dictated {
                Some(text) => survey.dictate(path, text),
                None => survey.overwrite(path),
            },
        });
        unlisted |= redirect.access != Access::Read && !is_known(&redirect.site.join(path));
    }
    survey.part.redirects = unlisted || !survey.part.writes.is_empty();
}
