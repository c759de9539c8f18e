//! What every effect's words are made with: paths as a person writes them, and the key for a grant.

use std::cell::OnceCell;
use std::path::Path;

use crate::effects::context::Context;
use crate::effects::wording::masked;
use crate::model::text::{clip, one_line};
use crate::model::{Effect, EffectId};
use crate::shell::{Command, Location, ScriptLine, Symbols, is_known};

const MAX_TARGET: usize = 100;
const MAX_COMMAND: usize = 40;
/// A longer command is approved once or not at all.
const MAX_CANONICAL: usize = 2048;

/// Describes the findings of one command.
pub struct Describer<'a> {
    pub context: &'a Context,
    /// Home, with symlinks resolved.
    pub home: Option<&'a Path>,
    /// Hides the project's secrets in a text.
    pub mask: &'a dyn Fn(&str) -> String,
    pub symbols: &'a Symbols,
    pub command: &'a Command,
    /// The command with its variables and input, masked once however many effects it has.
    pub spelled_out: OnceCell<Option<String>>,
}

impl Describer<'_> {
    /// An effect on something that is named, at `location`.
    pub fn named(&self, location: &Location, id: EffectId, verb: &str, target: &str, detail: &str) -> Effect {
        let place = location.remote.as_ref().map(|remote| format!(" on {}", remote.name)).unwrap_or_default();
        let shown = self.shorten(target) + &self.symbols.show(&place);
        let mut effect = self.effect(id, verb, shown, format!("{target}{place}"), detail);
        if ["db.", "infra.", "volume."].iter().any(|family| id.as_str().starts_with(family)) {
            let both = self.whole_command(location).zip(effect.canonical);
            effect.canonical = both.map(|(command, target)| format!("{command}: {target}"));
        }
        effect
    }

    /// An effect on a local path.
    pub fn on_path(&self, id: EffectId, verb: &str, path: &Path, detail: &str) -> Effect {
        self.effect(id, verb, self.path(path), path.to_string_lossy().into_owned(), detail)
    }

    fn effect(&self, id: EffectId, verb: &str, target: String, canonical: String, detail: &str) -> Effect {
        use EffectId::*;
        let only_changes = matches!(
            id,
            FsWriteOutside | SecretRead | SecretSend | SecretStore | GuardSettings | GuardTamper | JailWiden
        );
        Effect {
            id,
            verb: verb.to_owned(),
            title: format!("{verb} {target}"),
            target,
            detail: self.symbols.show(detail),
            canonical: is_known(&canonical).then_some(canonical),
            origin: None,
            opens: None,
            loses: Vec::new(),
            strands: Vec::new(),
            loses_more: !only_changes,
            is_from_tool_file: false,
        }
    }

    /// The canonical target of a command for a service. Any argument or variable may be what picks
    /// the account or the rows, so a grant is for all of them together.
    pub fn whole_command(&self, location: &Location) -> Option<String> {
        let fits = |text: &String| is_known(text) && text.len() <= MAX_CANONICAL;
        let spell = || {
            let variables = self.command.environment.iter().map(|(name, value)| format!("{name}={value}"));
            let input = self.command.input.as_deref().map(str::to_owned);
            let words: Vec<_> = variables.chain(self.command.words.iter().cloned()).chain(input).collect();
            Some(masked(&words.join(" "))).filter(fits)
        };
        let words = self.spelled_out.get_or_init(spell).as_ref()?;
        let place = location.remote.as_ref().map_or(&location.folder, |remote| &remote.name);
        Some(format!("{words} in {}", masked(place))).filter(fits)
    }

    /// `path` as a person would write it.
    pub fn path(&self, path: &Path) -> String {
        let mut homes = self.home.into_iter().chain(self.context.home.as_deref());
        let in_home = homes.find_map(|home| path.strip_prefix(home).ok());
        let in_project = self.context.project.as_ref().and_then(|project| path.strip_prefix(project).ok());
        // An agent started in home has not been given the user's settings as its project.
        let is_dotfile =
            in_home == in_project && in_home.is_some_and(|path| path.to_string_lossy().starts_with('.'));
        self.symbols.show(&match (
            in_project.filter(|inside| !inside.as_os_str().is_empty() && !is_dotfile),
            in_home,
        ) {
            (Some(inside), _) => inside.display().to_string(),
            (_, Some(inside)) => format!("~/{}", inside.display()).trim_end_matches('/').to_owned(),
            _ => path.display().to_string(),
        })
    }

    /// The same effect, as one at this place in a script that `command` runs.
    pub fn in_script(&self, effect: Effect, command: &str, at: &ScriptLine) -> Effect {
        let command = one_line(&(self.mask)(&masked(command)), MAX_COMMAND);
        effect.in_script(command, self.path(Path::new(&*at.file)), at.line)
    }

    /// One short line. It is masked before it is cut, as half a secret would not be recognised later.
    pub fn shorten(&self, text: &str) -> String {
        let line = self.symbols.show(text.trim()).replace(char::is_whitespace, " ");
        if line.len() <= MAX_TARGET { line } else { clip(&(self.mask)(&line), MAX_TARGET).into_owned() }
    }
}

/// The same effect, which can only be approved once.
pub fn once(effect: Effect) -> Effect {
    Effect { canonical: None, ..effect }
}
