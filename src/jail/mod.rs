//! The OS jail: a command sees the project, temp and its toolchains, and nothing else of the user's.
//!
//! A [`Jail`] names the project and any extra folders. `defaults` and `repository` add what every command
//! needs, and `layout` resolves all that into a [`Layout`]: one access for each real path. A [`Mechanism`]
//! (bubblewrap, Landlock or Seatbelt) then has the kernel enforce it. `boundary` recognises the errors
//! that a jail causes, so that the hook can tell the model how to ask for more.

pub mod boundary;
mod bubblewrap;
mod defaults;
mod landlock;
mod layout;
mod repository;
mod seatbelt;

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use self::layout::LayoutBuilder;
pub use self::layout::{Access, Layout};
use crate::model::{GrantContext, Project, Subject};
use crate::platform::{self, OS, Os};
use crate::state::{self, Paths, files, grants};

/// Set for every process in a jail.
const VARIABLE: &str = "HOLDPOINT_JAIL";

/// What one jail contains beyond the defaults.
#[derive(Debug, Default)]
pub struct Jail {
    pub project: PathBuf,
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Places in the project that decide what runs outside the jail.
    pub protect: Vec<PathBuf>,
}

pub enum Mechanism {
    /// With the path of its program.
    Bubblewrap(PathBuf),
    Landlock,
    Seatbelt,
}

impl Jail {
    /// The jail of a project, with the folders that are granted there to this session and turn.
    pub fn of(paths: &Paths, root: &Path, session: Option<String>, turn: Option<String>) -> Result<Self> {
        let place = GrantContext {
            session,
            turn,
            ..state::project::grant_context(Project { root: root.to_owned() })
        };
        let granted = grants::load(paths)?.into_iter().filter_map(|grant| match &grant.subject {
            Subject::Folder { folder } if grant.covers(&grant.subject, &place) => Some(folder.clone()),
            _ => None,
        });
        Ok(Self { project: root.to_owned(), read: granted.collect(), ..Self::default() })
    }

    /// Creates the folders that a command could not create from inside, and returns the layout.
    pub fn prepare(&self, paths: &Paths) -> Result<Layout> {
        let project = self.project.display();
        ensure!(
            !paths.home.as_ref().is_some_and(|home| home.starts_with(&self.project)),
            "{project} cannot be a jail's project, because that would open all of your home folder; run this in a project's own folder"
        );
        // Only what exists can be hidden, and only what exists can be opened.
        files::create_folder(&state::jail::root(paths))?;
        defaults::create_caches(paths);
        let layout = self.layout(paths);
        ensure!(
            layout.access(&self.project) == Access::Write,
            "the project {project} is gone, has become a link, or lies in holdpoint's own folder"
        );
        Ok(layout)
    }

    pub fn layout(&self, paths: &Paths) -> Layout {
        let mut builder = LayoutBuilder::default();
        defaults::add(&mut builder, paths);
        builder.open([self.project.clone()], Access::Write);
        builder.limit(self.protect.iter().cloned(), Access::Read);
        repository::add(&mut builder, &self.project);
        builder.open(self.read.iter().cloned(), Access::Read);
        builder.open(self.write.iter().cloned(), Access::Write);
        for folder in self.write.iter().chain([&self.project]) {
            repository::keep_worktrees(&mut builder, folder);
        }
        builder.seal([paths.state.clone(), paths.config.clone()]);
        builder.seal(paths.config.parent().map(PathBuf::from));
        builder.build()
    }
}

impl Mechanism {
    /// The strongest one that works here. The error says why none does.
    pub fn find(layout: &Layout) -> Result<Self> {
        match OS {
            Os::Mac => seatbelt::check().map(|()| Self::Seatbelt),
            Os::Linux => bubblewrap::find(layout).map(Self::Bubblewrap).or_else(|why| {
                ensure!(platform::landlock::is_available(), "the kernel has no Landlock, and {why}");
                Ok(Self::Landlock)
            }),
        }
    }

    /// The command that runs `command` in the jail. With Landlock, this thread is in it from now on.
    pub fn confine(&self, layout: &Layout, command: Command) -> Result<Command> {
        let mut confined = match self {
            Self::Bubblewrap(program) => bubblewrap::wrap(program, layout, &command)?,
            Self::Landlock => landlock::enter(layout, command)?,
            Self::Seatbelt => seatbelt::wrap(layout, &command),
        };
        confined.env(VARIABLE, "1");
        Ok(confined)
    }

    pub const fn name(&self) -> &'static str {
        match self {
            Self::Bubblewrap(_) => "bubblewrap",
            Self::Landlock => "Landlock",
            Self::Seatbelt => "sandbox-exec",
        }
    }

    /// What it leaves open here, of the things that another would close.
    pub fn gaps(&self) -> Option<String> {
        match self {
            Self::Bubblewrap(_) => None,
            Self::Landlock => Some(landlock::gaps()),
            Self::Seatbelt => Some(seatbelt::GAPS.into()),
        }
    }
}

/// Whether this process is in a jail already. Anyone can set the variable, so the restrictions are checked too.
pub fn is_inside(paths: &Paths) -> bool {
    env::var_os(VARIABLE).is_some()
        && platform::may_be_confined()
        && fs::read_dir(state::jail::root(paths)).is_err()
}
