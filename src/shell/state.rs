//! The state of the shell as it walks a line. Its methods are in the files of the steps that they belong to.

use std::rc::Rc;

use super::command::{Command, Location, Redirect, Remote, ScriptLine};
use super::join::Scope;
use super::status::Status;
use super::symbols::{Source, Symbols};
use super::syntax::Stage;
use super::variables::{Variable, Variables};
use super::world::{Start, World};

/// What a command costs, in the unit of `fuel`: one byte of expanded text.
pub const COMMAND_COST: usize = 128;
const SPARE_FUEL: usize = 4 << 20;
/// For all the scripts on disk that a line runs.
const SCRIPT_FUEL: usize = 4 << 20;

pub struct Shell<'w> {
    pub world: &'w mut dyn World,
    pub symbols: Symbols,
    pub variables: Variables,
    /// Every function body that has been defined. Variables say which of them a name stands for.
    pub bodies: Vec<(Rc<Stage>, Position)>,
    pub frame: Frame,
    pub position: Position,
    /// What has been printed since the innermost capture began.
    pub output: String,
    pub status: Status,
    /// The constructs around the current command that can be left early, outermost first.
    pub scopes: Vec<Scope>,
    /// The current path has reached `exit`, `return`, `break` or `continue`.
    pub left: bool,
    /// The line has changed the environment in a way that may change what programs do.
    pub altered: bool,
    /// A test in the current list has presumed that a setting is not in the environment.
    pub lacks_setting: bool,
    /// Something has tested, required or loaded variables that the line does not set.
    pub checks_settings: bool,
    /// The names that the line has exported.
    pub exported: Vec<String>,
    /// What the running function's `local` variables hide.
    pub hidden: Vec<(String, Option<Variable>)>,
    pub traps: Vec<(String, Position)>,
    /// The labels that a batch file has still to be walked from.
    pub jumps: Vec<Jump>,
    pub commands: usize,
    pub fuel: usize,
    /// The scripts' budget while the line is walked, and the line's while a script is.
    pub other_fuel: usize,
    pub(super) depth: usize,
}

/// What a command inherits from the constructs and wrappers around it.
#[derive(Clone, Default)]
pub struct Frame {
    pub input: Option<Rc<str>>,
    pub captured: bool,
    /// Its exit status is asked for, as in `if` or before `&&`.
    pub is_tested: bool,
    pub repeats: bool,
    pub in_trap: bool,
    pub in_background: bool,
    pub in_powershell: bool,
    pub only_without: Option<String>,
    pub remote: Option<Rc<Remote>>,
    /// The command that started this script: `sh -c`, `ssh`, `eval`.
    pub parent: Option<Rc<Command>>,
    pub spelling: Option<Rc<Spelling>>,
}

/// A stage's redirections, resolved.
#[derive(Default)]
pub struct Streams {
    pub files: Vec<Redirect>,
    pub(super) input: Option<Rc<str>>,
    pub(super) output: Option<Redirect>,
    pub(super) to_terminal: bool,
}

impl<'w> Shell<'w> {
    pub fn new(start: Start, length: usize, world: &'w mut dyn World) -> Self {
        let (mut symbols, mut variables) = (Symbols::default(), Variables::default());
        let cwd = start.cwd.map_or_else(|| symbols.gap("$PWD", Source::Unknown), str::to_owned);
        variables.export("PWD", cwd);
        variables.export("TMPDIR", start.temp.unwrap_or("/tmp"));
        if let Some(home) = start.home {
            variables.export("HOME", home);
        }
        Self {
            world,
            symbols,
            variables,
            bodies: Vec::new(),
            frame: Frame::default(),
            position: Position::default(),
            output: String::new(),
            status: Status::default(),
            scopes: Vec::new(),
            left: false,
            altered: false,
            lacks_setting: false,
            checks_settings: false,
            exported: Vec::new(),
            hidden: Vec::new(),
            traps: Vec::new(),
            jumps: Vec::new(),
            commands: 0,
            // Enough for a line of nothing but short commands, and then some for its loops.
            fuel: SPARE_FUEL + length * COMMAND_COST / 2,
            other_fuel: SCRIPT_FUEL,
            depth: 0,
        }
    }

    /// Takes from the budget that bounds all expansion, and returns whether any is left.
    pub fn spend(&mut self, cost: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(cost);
        self.fuel > 0
    }

    pub fn location(&self) -> Location {
        let folder = self.variables.scalar("PWD").unwrap_or_default().to_owned();
        Location { folder, remote: self.frame.remote.clone() }
    }
}

/// Where the text that is being walked stands.
#[derive(Clone, Default)]
pub struct Position {
    pub at: Option<ScriptLine>,
    /// The file's line at which the text begins, if its lines are the file's.
    pub first_line: Option<usize>,
}

/// The PowerShell or cmd command that is being lowered to a standard one.
#[derive(Default)]
pub struct Spelling {
    /// As it stands in the line.
    pub(super) text: String,
    /// Its name and arguments, as rules match them.
    pub(super) form: String,
}

/// The label that a `goto` or a `call` names, with the parameters that it has there.
pub type Jump = (String, Vec<String>);
