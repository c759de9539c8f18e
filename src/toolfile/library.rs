//! Finds the tool files of a program by its name, and parses each at most once.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};

use super::format::ToolFile;

/// The folder of tool files: beside the user's config, and in a project's [`PROJECT_FOLDER`].
pub const FOLDER: &str = "tools";
pub const PROJECT_FOLDER: &str = ".holdpoint";

// `fn builtin(program: &str) -> Option<&'static str>`, which `build.rs` writes.
include!(concat!(env!("OUT_DIR"), "/builtin.rs"));

/// For a subcommand that no tool file names.
pub(super) static FALLBACK: LazyLock<ToolFile> = LazyLock::new(|| compiled_in(include_str!("fallback.toml")));

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Owner {
    User,
    /// Its files come with a clone, so they can only add holds.
    Project,
}

type Load = dyn Fn(Owner, &str) -> Result<Option<ToolFile>>;

pub struct Library {
    load: Box<Load>,
    tools: RefCell<HashMap<String, Rc<Tool>>>,
    /// The latest tool that was asked for and has a file which cannot be read.
    broken: Cell<Option<Rc<Tool>>>,
}

/// All that is known of one program.
pub(super) struct Tool {
    /// The user's entries, and then the built-in ones.
    pub trusted: ToolFile,
    pub project: Option<ToolFile>,
    failure: Option<String>,
}

impl Library {
    /// `load` returns an owner's file for a program, if there is one.
    pub fn new(load: impl Fn(Owner, &str) -> Result<Option<ToolFile>> + 'static) -> Self {
        Self { load: Box::new(load), tools: RefCell::default(), broken: Cell::default() }
    }

    /// Whether a file of ours or the user's says what the program's subcommands do.
    pub fn knows(&self, program: &str) -> bool {
        self.tool(program).trusted.entries(program).any(|entry| entry.effect.is_some() || entry.read_only)
    }

    pub fn is_built_in(&self, program: &str) -> bool {
        builtin(program).is_some()
    }

    /// Fails if a file that was needed since the last check cannot be read. What was found without it
    /// may be too little.
    pub fn check(&self) -> Result<()> {
        self.broken.take().and_then(|tool| tool.failure.clone()).map_or(Ok(()), |why| Err(anyhow!(why)))
    }

    pub(super) fn tool(&self, program: &str) -> Rc<Tool> {
        let mut tools = self.tools.borrow_mut();
        let tool = tools.entry(program.to_owned()).or_insert_with(|| Rc::new(self.gather(program)));
        if tool.failure.is_some() {
            self.broken.set(Some(Rc::clone(tool)));
        }
        Rc::clone(tool)
    }

    fn gather(&self, program: &str) -> Tool {
        let mut failure = None;
        let [user, project] = [Owner::User, Owner::Project].map(|owner| {
            let origin = || match owner {
                Owner::User => format!("your {FOLDER}/{program}.toml"),
                Owner::Project => format!("the project's {PROJECT_FOLDER}/{FOLDER}/{program}.toml"),
            };
            (self.load)(owner, program)
                .map_err(|error| failure = Some(format!("{error:#}")))
                .unwrap_or_default()
                .map(|file| file.with_origin(&origin()))
        });
        let mut trusted = user.unwrap_or_default();
        trusted.extend(built_in(program));
        Tool { trusted, project, failure }
    }
}

impl Tool {
    pub fn files(&self) -> impl Iterator<Item = &ToolFile> {
        [&self.trusted].into_iter().chain(&self.project)
    }
}

/// It has only the built-in files.
impl Default for Library {
    fn default() -> Self {
        Self::new(|_, _| Ok(None))
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Library").finish_non_exhaustive()
    }
}

pub(super) fn built_in(program: &str) -> ToolFile {
    builtin(program).map(compiled_in).unwrap_or_default()
}

fn compiled_in(source: &str) -> ToolFile {
    ToolFile::parse(source).expect("a test parses every built-in tool file")
}
