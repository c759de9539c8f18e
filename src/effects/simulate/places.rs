//! Where a path lies: in the project, in scratch space, outside, or among holdpoint's own files.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::effects::context::Context;
use crate::effects::harm::Guarded;
use crate::effects::names::{self, HOME_CACHES, SCRATCH, SYSTEM};
use crate::model::Secrets;
use crate::platform::{OS, without_private};
use crate::shell::matches;
use crate::toolfile::{FOLDER, PROJECT_FOLDER};
use crate::workspace::{Disk, FileKind, OtherProjects, Repository, Step};

/// What configures hooks, in a host's folder.
const HOOK_SETTINGS: [&str; 11] = [
    "settings.json",
    "settings.local.json",
    "config.json",
    "config.toml",
    "hooks.json",
    "hooks",
    "plugin",
    "plugins",
    "extensions",
    "opencode.json",
    "opencode.jsonc",
];
const HOST_FOLDERS: &str = ".claude .codex .gemini .copilot .github .github/copilot .factory .opencode .pi";
/// OpenCode also takes plugins from these, at the top of a project.
const SETTINGS_AT_ROOT: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const MANAGED: [&str; 7] = [
    "/etc/claude-code",
    "/etc/codex",
    "/etc/gemini-cli",
    "/etc/github-copilot",
    "/etc/factory",
    "/Library/Application Support/ClaudeCode",
    "/Library/Application Support/Factory",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
    /// The call's project, or another of the user's.
    Project,
    /// Temp folders, caches, and the host's plans and memory.
    Scratch,
    Outside,
}

/// The context's folders. They are resolved only once a path is compared with them.
pub struct Places<'a> {
    pub context: &'a Context,
    resolved: OnceCell<Context>,
    secrets: OnceCell<Secrets>,
    others: OtherProjects,
    tool_folder: OnceCell<PathBuf>,
    team_policy: OnceCell<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            resolved: OnceCell::new(),
            secrets: OnceCell::new(),
            tool_folder: OnceCell::new(),
            team_policy: OnceCell::new(),
            others: OtherProjects::default(),
        }
    }

    fn resolved(&self) -> &Context {
        self.resolved.get_or_init(|| {
            let (given, disk) = (self.context, Disk::default());
            let resolve = |path: &PathBuf| disk.resolve(&std::path::absolute(path).unwrap_or_default(), true);
            Context {
                home: given.home.as_ref().map(resolve),
                temp: given.temp.as_ref().map(resolve).filter(|temp| temp.parent().is_some()),
                state: resolve(&given.state),
                config: resolve(&given.config),
                binary: given.binary.as_ref().map(resolve),
                host_folders: given.host_folders.iter().map(resolve).collect(),
                ..given.clone()
            }
        })
    }

    pub fn secrets(&self) -> &Secrets {
        self.secrets.get_or_init(|| (self.context.secrets)(self.context.project.as_deref()))
    }

    pub fn home(&self) -> Option<&Path> {
        self.resolved().home.as_deref()
    }

    pub fn in_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(self.home()?).or(path.strip_prefix(self.context.home.as_ref()?)).ok()
    }

    /// `path` from the project or from home, so that the names above those say nothing about it.
    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        let in_project = self.context.project.as_ref().and_then(|project| path.strip_prefix(project).ok());
        in_project.or(self.in_home(path)).unwrap_or(path)
    }

    /// The innermost known folder decides, so a project or a home under `/tmp` is not scratch space.
    pub fn zone(&self, path: &Path) -> Zone {
        let Context { home, project, temp, .. } = self.resolved();
        let scratch = SCRATCH.split_ascii_whitespace().map(Path::new).chain(temp.as_deref());
        let system = SYSTEM.split_ascii_whitespace().map(Path::new);
        let roots = system.chain(home.as_deref()).map(|root| (root, Zone::Outside));
        let roots =
            roots.chain(scratch.filter(|root| Some(*root) != home.as_deref()).map(|r| (r, Zone::Scratch)));
        let roots = roots.chain(project.as_deref().map(|root| (root, Zone::Project)));
        let (plain, roots) = (without_private(path), roots.map(|(root, zone)| (without_private(root), zone)));
        let innermost =
            roots.filter(|(root, _)| plain.starts_with(root)).max_by_key(|(r, _)| r.as_os_str().len());
        let is_dotfile = || self.in_home(path).is_some_and(|path| path.to_string_lossy().starts_with('.'));
        match innermost {
            // An agent started in home has not been given the user's settings as its project.
            Some((_, Zone::Project)) if project != home || !is_dotfile() => Zone::Project,
            Some((_, Zone::Scratch)) => Zone::Scratch,
            _ if self.is_cache(path) || self.is_host_notes(path) => Zone::Scratch,
            _ if self.is_worktree(path) || self.is_in_other_project(path) => Zone::Project,
            _ => Zone::Outside,
        }
    }

    /// The zone of `path` with all that is in it, which may be the project or home.
    pub fn zone_of_all(&self, path: &Path) -> Zone {
        let Context { home, project, .. } = self.resolved();
        match self.zone(path) {
            Zone::Scratch if project.iter().chain(home).any(|inner| inner.starts_with(path)) => Zone::Outside,
            zone => zone,
        }
    }

    fn is_cache(&self, path: &Path) -> bool {
        self.in_home(path)
            .is_some_and(|path| HOME_CACHES.split_ascii_whitespace().any(|c| path.starts_with(c)))
    }

    fn is_host_notes(&self, path: &Path) -> bool {
        let notes = "plans/* todos/* projects/*/memory projects/*/memory/* agent-memory/* memories/* tmp/*";
        let mut inside =
            self.resolved().host_folders.iter().filter_map(|host| path.strip_prefix(host).ok()?.to_str());
        inside.any(|path| notes.split(' ').any(|pattern| matches(pattern, path)))
    }

    /// Whether `path` is in another work tree of the project's own repository.
    fn is_worktree(&self, path: &Path) -> bool {
        let git_folder = Repository::containing(path).and_then(|repository| repository.git_folder());
        let project = self.context.project.as_ref();
        git_folder.zip(project).is_some_and(|(folder, project)| folder.starts_with(project.join(".git")))
    }

    /// A checkout in a system folder is something installed or deployed.
    fn is_in_other_project(&self, path: &Path) -> bool {
        !names::is_system(self.relative(path)) && self.others.contain(path, self.home())
    }

    /// Whether `path` is in the call's own project, or in another work tree of it.
    pub fn is_in_own_project(&self, path: &Path) -> bool {
        let is_inside = self.context.project.as_ref().is_some_and(|project| path.starts_with(project));
        self.zone(path) == Zone::Project && (is_inside || self.is_worktree(path))
    }

    /// Whether deleting all of `path` takes home or the whole system with it.
    pub fn is_everything(&self, path: &Path) -> bool {
        path.parent().is_none() || self.home().is_some_and(|home| home.starts_with(path))
    }

    pub fn is_state(&self, path: &Path) -> bool {
        path.starts_with(&self.resolved().state) && !self.is_settings(path)
    }

    pub fn is_config(&self, path: &Path) -> bool {
        path == self.resolved().config
    }

    /// The config and the user's tool files, which may lie inside the state folder.
    fn is_settings(&self, path: &Path) -> bool {
        self.is_config(path) || path.starts_with(self.tool_folder())
    }

    fn tool_folder(&self) -> &Path {
        self.tool_folder.get_or_init(|| Disk::default().resolve(&self.context.tool_files(), true))
    }

    /// The system's file, by its name and by where that leads.
    fn team_policy(&self) -> [&Path; 2] {
        let file = Path::new(OS.team_policy_file());
        [file, self.team_policy.get_or_init(|| Disk::default().resolve(file, true))]
    }

    /// Whether `path` is a tool file of some project's, or one that the user's is a link to.
    fn is_tool_file(&self, disk: &Disk, path: &Path) -> bool {
        let is_projects = path.ancestors().any(|folder| {
            folder.ends_with(Path::new(PROJECT_FOLDER).join(FOLDER)) && self.zone(folder) != Zone::Scratch
        });
        let is_linked = || {
            let mut is_linked = false;
            disk.walk(self.tool_folder(), |file, kind, _| {
                is_linked |= kind == FileKind::Link && disk.resolve(file, true) == path;
                Step::Skip
            });
            is_linked
        };
        is_projects || (path.extension().is_some_and(|extension| extension == "toml") && is_linked())
    }

    /// What of holdpoint's a change to `path` would change. With `below`, all that it holds changes too.
    pub fn guarded(&self, disk: &Disk, path: &Path, below: bool) -> Option<Guarded> {
        let guarded = |path: &Path| self.guarded_as_spelled(disk, path, below);
        guarded(path).or_else(|| guarded(&disk.in_lower_case(path)?))
    }

    fn guarded_as_spelled(&self, disk: &Disk, path: &Path, below: bool) -> Option<Guarded> {
        let Context { state, config, binary, host_folders, project, .. } = self.resolved();
        let plain = without_private(path);
        let hits = |own: &Path| {
            let plain_own = without_private(own);
            let holds = || own.starts_with(path) || plain_own.starts_with(&plain);
            plain.starts_with(&plain_own) || (below && holds() && disk.kind(own).is_some())
        };
        let has_settings = |host: &Path| HOOK_SETTINGS.iter().any(|name| hits(&host.join(name)));
        let in_hosts =
            path.ancestors().filter(|folder| HOST_FOLDERS.split(' ').any(|name| folder.ends_with(name)));
        let project_hosts = project.iter().flat_map(|p| HOST_FOLDERS.split(' ').map(|name| p.join(name)));
        if self.is_settings(path) {
            Some(Guarded::Config)
        } else if hits(state) {
            Some(Guarded::State)
        } else if binary.as_deref().is_some_and(hits) {
            Some(Guarded::Program)
        } else if self.team_policy().into_iter().any(hits) {
            Some(Guarded::TeamPolicy)
        } else if hits(config)
            || (names::of(path) == ".holdpoint.toml" && self.zone(path) != Zone::Scratch)
            || hits(self.tool_folder())
            || project.iter().any(|root| hits(&root.join(PROJECT_FOLDER).join(FOLDER)))
            || self.is_tool_file(disk, path)
        {
            Some(Guarded::Rules)
        } else {
            let configures = host_folders.iter().any(|host| has_settings(host))
                || MANAGED.iter().any(|folder| hits(Path::new(folder)))
                || project.iter().any(|root| SETTINGS_AT_ROOT.iter().any(|name| path == root.join(name)))
                || project_hosts.into_iter().any(|host| has_settings(&host))
                || (in_hosts.into_iter().any(has_settings) && self.zone(path) != Zone::Scratch);
            configures.then_some(Guarded::Hooks)
        }
    }
}
