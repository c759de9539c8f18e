//! PowerShell and cmd, as two more languages of the same shell.
//!
//! Each has a parser of its own, and is walked by the same [`Shell`], with its variables, gaps and paths of
//! execution. A cmdlet or a built-in is *lowered*: the world is handed the standard command that does the
//! same, so `Remove-Item notes` arrives as `rm -rf -- notes`, `Get-ChildItem` as `find`, and `robocopy /MIR`
//! as `rsync --delete`. Any other program is launched as it is from bash. No later stage knows of Windows.
//!
//! | Job | Files |
//! |---|---|
//! | Starting either shell | `start` |
//! | The languages | `powershell/`, `cmd/` |
//! | What they share | `paths`, `files`, `programs` |

pub mod cmd;
mod files;
mod paths;
pub mod powershell;
mod programs;
mod start;

use std::mem;
use std::rc::Rc;

pub use self::start::{Language, drop_extension};
use super::command::{Access, Command, Redirect};
use super::state::{Shell, Spelling, Streams};
use super::symbols::Source;
use super::syntax::{Piece, Redirection, Target};

impl Shell<'_> {
    fn spelled<T>(&mut self, text: &str, form: String, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.spend(text.len() + form.len());
        let spelling = Spelling { text: text.to_owned(), form: self.symbols.show(&form) };
        let outer = self.frame.spelling.replace(Rc::new(spelling));
        let result = lower(self);
        self.frame.spelling = outer;
        result
    }

    fn spelling(&self) -> Rc<Spelling> {
        self.frame.spelling.clone().unwrap_or_default()
    }

    /// Runs the standard command that does what the current one does. `options` has its name too.
    fn standard(&mut self, options: &str, operands: &[String]) {
        self.standard_with(options, operands, None, Vec::new());
    }

    fn standard_with(
        &mut self,
        options: &str,
        operands: &[String],
        input: Option<&str>,
        files: Vec<Redirect>,
    ) {
        let words: Vec<_> = options.split(' ').map(str::to_owned).chain(operands.iter().cloned()).collect();
        let (spelling, form) = (self.spelling(), self.symbols.show(&words.join(" ")));
        if !self.spend(form.len() + spelling.text.len()) {
            return;
        }
        let mut command =
            Command { input: input.map(Rc::from), ..self.command(&spelling.text, words, files) };
        // A rule that stops `rm` stops this too, but only one for its own name allows it.
        let forms = if command.altered { &mut command.unwrapped_forms } else { &mut command.exact_forms };
        forms.push(spelling.form.clone());
        command.unwrapped_forms.push(form);
        let command = self.emit(command);
        self.builtin(&command);
        self.print_output(&command);
    }

    /// Opens files as a command's redirections do. Each comes with the number of its stream.
    fn open(&mut self, files: impl IntoIterator<Item = (u32, Access, String)>) -> Streams {
        let redirection = |(descriptor, access, path)| Redirection {
            descriptor,
            target: Target::File(access, vec![Piece::Quoted(path)]),
        };
        self.streams(&files.into_iter().map(redirection).collect::<Vec<_>>())
    }

    /// Walks something other than a program, with its streams redirected.
    fn with_streams(&mut self, streams: &Streams, walk: impl FnOnce(&mut Self)) {
        let command = self.command(&self.spelling().text, Vec::new(), streams.files.clone());
        self.open_files(&command);
        self.redirected(streams, walk);
    }

    /// A gap for what the current command makes of `text`.
    fn derived(&mut self, text: String) -> String {
        self.spend(text.len());
        self.gap(Source::Derived(text))
    }

    fn gap(&mut self, source: Source) -> String {
        self.symbols.gap(&format!("({})", self.spelling().text), source)
    }

    /// The run of `program` that `item` is the whole output of.
    fn printed_by(&self, program: &str, item: &str) -> Option<Rc<Command>> {
        match self.symbols.whole(item)? {
            Source::Output(command) if command.program() == program => Some(Rc::clone(command)),
            _ => None,
        }
    }

    fn cannot_read(&mut self, why: &str) {
        let text = self.command(&self.spelling().text, Vec::new(), Vec::new()).text;
        self.unreadable(&text, why);
    }

    /// Walks what runs only if there is no file at `path`.
    fn only_without(&mut self, path: Option<String>, walk: impl FnOnce(&mut Self)) {
        let absent = path.map(|path| self.location().join(&path)).or(self.frame.only_without.clone());
        let outer = mem::replace(&mut self.frame.only_without, absent);
        walk(self);
        self.frame.only_without = outer;
    }
}
