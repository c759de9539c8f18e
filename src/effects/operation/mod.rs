//! Operations: the things that a command does, before anyone looks at the disk.
//!
//! They are what `tools` writes and `simulate` reads, and they belong to no one program or shell: `rm`,
//! `shutil.rmtree` and an MCP server's `delete_file` are all [`Operation::Delete`]. A path in one is a
//! word as the command has it, so it may be relative, a pattern, or have gaps.

pub mod find;
pub mod git;
mod project_files;
pub mod revision;

use std::rc::Rc;

use self::find::Find;
pub use self::project_files::{NoFiles, ProjectFiles};
use self::revision::{Excerpt, Revision};
use super::tasks::Task;
use crate::model::{EffectId, Opening};
use crate::shell::Location;
use crate::toolfile::{Dialect, Reset};

/// An operation, and where its relative paths start. An option such as `git -C` moves that.
pub struct Located {
    pub location: Location,
    pub operation: Operation,
    /// In a script's text, the line that it comes from.
    pub line: usize,
    /// The file that has that line, if it is one that the script imports, or a test.
    pub imported: Option<Rc<str>>,
}

pub enum Operation {
    Delete {
        paths: Vec<String>,
        recursive: bool,
    },
    /// Deletes a file that its tool makes again, which loses nothing.
    ClearCache(String),
    /// Deletes what `find` finds.
    DeleteFound(Find),
    /// Deletes what `destination` has and `source` lacks. A source on another machine is `None`.
    DeleteExtra {
        source: Option<String>,
        destination: String,
        excluded: Vec<String>,
    },
    Write {
        path: String,
        mode: WriteMode,
    },
    /// A write that the shell makes for the command, and whose text it reports afterwards.
    Redirect {
        path: String,
        mode: WriteMode,
    },
    /// Puts this text in a file, which matters if it has a credential. The write is an operation of its own.
    Insert {
        path: String,
        text: String,
    },
    /// Makes a folder or an empty file, which loses nothing wherever it is.
    Create {
        path: String,
        what: Created,
    },
    Transfer {
        sources: Vec<String>,
        destination: String,
        how: Transfer,
        /// Patterns for what is left out of a folder.
        excluded: Vec<String>,
    },
    /// Puts all of each path into an archive, which something else has written.
    Archive {
        paths: Vec<String>,
        archive: String,
    },
    /// Takes files out of an archive, into the current folder and over whatever is there.
    Extract(Extraction),
    /// Writes a template's files, whose names are not known, over whatever is in this folder.
    Template(String),
    /// Brings a file called `name` from another machine to a file or into a folder.
    Receive {
        name: String,
        destination: String,
    },
    Link {
        source: String,
        destination: String,
        how: Link,
    },
    Chmod {
        path: String,
        recursive: bool,
        change: ModeChange,
    },
    /// Looks at names and sizes, and not at contents.
    List(String),
    /// Prints paths, which a later command may act on.
    PrintPaths(Listing),
    /// Prints some lines of a file, which a later command may put in its place.
    PrintLines(Excerpt),
    /// Data goes somewhere. That matters if it is a secret or a download.
    Flow {
        from: Vec<Data>,
        to: Sink,
    },
    /// Sends text, which may have a credential written out in it.
    SendText {
        text: String,
        destination: String,
    },
    /// The command runs on another machine, so that its input goes there.
    SendInput,
    /// Only some lines of what has been printed so far come out.
    Filter(Filter),
    /// Happens only if the first of `files` that is there passes the test.
    If {
        files: Vec<String>,
        test: TextTest,
        then: Box<Operation>,
    },
    Git(git::Git),
    /// Statements that lose data, run in the database that is this file.
    Sql {
        file: String,
        actions: Vec<Action>,
    },
    Action(Action),
    Run(Script),
    /// Runs a project's scripts by name. The guesses from those names stand where they cannot be read.
    Task {
        task: Task,
        guesses: Vec<Action>,
    },
    /// Opens a path that the jail keeps out of reach.
    Widen {
        path: String,
        opening: Opening,
    },
    /// Runs a program of which it is not known all that it does.
    Opaque(String),
    /// With the reason.
    Unreadable(String),
}

pub type TextTest = Box<dyn Fn(&str) -> bool>;

pub enum WriteMode {
    /// The new contents owe nothing to the old.
    Replace,
    /// Appends to the file, or changes it in place.
    Edit,
    /// An edit whose result can be worked out.
    Revise(Revision),
    /// Fills it with this text, whatever made it.
    Text { text: String, append: bool },
    /// Fills it from a here-document. `replaces` is what the write tool would do with the same text.
    Heredoc { text: String, replaces: bool },
    /// Fills it from this other file.
    From(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Created {
    File,
    Folder,
    /// A folder and those above it, whether or not they are there.
    Folders,
}

/// How `cp`, `mv` and their kin treat their operands.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub removes_source: bool,
    pub recursive: bool,
    /// A file that is in the way is replaced.
    pub replaces: bool,
    /// If it succeeds, all of each source has arrived. An option such as `--exclude` ends that.
    pub is_complete: bool,
    /// The destination is a folder to put the sources in. `None` leaves that to what is there.
    pub into_folder: Option<bool>,
}

impl Transfer {
    pub const COPY: Self =
        Self { removes_source: false, recursive: true, replaces: true, is_complete: true, into_folder: None };
    pub const MOVE: Self = Self { removes_source: true, ..Self::COPY };
}

#[derive(Default)]
pub struct Extraction {
    /// As an absolute path, unless it is not in a file.
    pub archive: Option<String>,
    /// Names or patterns. None is all of them.
    pub members: Vec<String>,
    pub excluded: Vec<String>,
    /// How many leading folders are taken off each name. With `is_flat`, all are.
    pub stripped: usize,
    pub is_flat: bool,
}

/// How a unified diff is applied.
#[derive(Clone)]
pub struct Patching {
    /// How many leading folders are taken off each name. `None` is all of them.
    pub stripped: Option<usize>,
    pub is_reversed: bool,
    /// In place of the file that the diff names.
    pub file: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub symbolic: bool,
    pub replaces: bool,
    /// A destination that is a folder gets the link inside it.
    pub enters_folder: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ModeChange {
    /// `chmod +x`, which takes nothing from anyone.
    Runnable,
    Ordinary,
    /// It locks the user out, or lets everyone in.
    Drastic,
}

/// The paths that a command prints, or more.
pub enum Listing {
    Find(Find),
    Words(Vec<String>),
    /// The arguments of a git command that only lists files, each ended by a NUL.
    Git(Vec<String>),
    /// Some of those in its input that match this pattern.
    Subset(String),
}

pub enum Data {
    /// A file, or all that is in a folder.
    File(String),
    /// A word that may or may not name a file, so that it does not count as read.
    MaybeFile(String),
    /// Whatever the gaps in this text stand for.
    Text(String),
    /// What the command has printed so far.
    Output,
    Secret(Secret),
    /// With its URL.
    Download(String),
}

#[derive(Clone, PartialEq)]
pub enum Secret {
    Environment,
    Variable(String),
    /// One credential that a tool prints when asked, in that tool's words.
    Credential {
        verb: String,
        name: String,
    },
}

pub enum Sink {
    Output,
    File(String),
    /// A file, as text that anyone who gets the file can read.
    Insert(String),
    Host(String),
    /// It is run as code.
    Interpreter,
    Nowhere,
}

/// What a search such as `grep` lets through.
pub struct Filter {
    /// Whether the environment's secrets may come through.
    pub keeps_environment: bool,
    /// The files that it searches, with a test that every line it finds passes.
    pub lines: Option<(Vec<String>, TextTest)>,
    /// It looks for credentials, so that finding none on disk is no reassurance.
    pub seeks_secrets: bool,
}

/// Something that is done to a service or to the system, where there is nothing to look at first.
#[derive(Clone)]
pub struct Action {
    pub id: EffectId,
    pub verb: String,
    pub target: String,
    pub detail: String,
    pub key: GrantKey,
    /// A tool file of the user's or of a project's says so, and not one of ours.
    pub is_from_tool_file: bool,
}

impl Action {
    pub fn new(id: EffectId, verb: &str, target: &str, detail: &str, key: GrantKey) -> Self {
        Self {
            id,
            verb: verb.to_owned(),
            target: target.to_owned(),
            detail: detail.to_owned(),
            key,
            is_from_tool_file: false,
        }
    }
}

/// What a grant for an action is for.
#[derive(Clone)]
pub enum GrantKey {
    /// Its target, and for a service the whole command too.
    Target,
    /// That, and the SQL statement which is its detail.
    Statement,
    Command,
    Exactly(String),
    /// It can only be approved once.
    None,
}

/// "Run this". The simulation fetches the text, and the language's reader makes more operations of it.
pub struct Script {
    pub language: Language,
    pub sources: Vec<Code>,
    /// What follows a file's name on the command line.
    pub arguments: Vec<String>,
}

/// Where a script's text comes from.
pub enum Code {
    Text(String),
    /// Standard input, which may be a file that is redirected or piped.
    Input(String),
    File(String),
}

#[derive(Clone)]
pub enum Language {
    Shell,
    /// Shell text that runs in the shell which asks for it, as with `source`.
    Sourced,
    /// Whichever the file's first line names.
    Shebang,
    /// With the server that it runs connected to. An empty one is the application's own database.
    Inline {
        syntax: Syntax,
        console: Option<String>,
    },
    Sql(Database, Dialect),
    /// The project's tests, as the runner with this name finds them.
    Tests(String),
    /// A tool's command that does this to whichever database the project's settings name.
    Reset(Box<(Reset, Action)>),
    /// The format of Codex's `apply_patch`.
    Patch,
    Diff(Patching),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Syntax {
    Python,
    JavaScript,
    /// Perl and PHP are read as Ruby, which is near enough for strings and calls.
    Ruby,
}

#[derive(Clone)]
pub enum Database {
    File(String),
    /// Its name, host or URL, as far as the command gives them.
    Server(String),
}
