//! Where a path lies: in the project, in scratch space, outside, or among the gate's own files.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::tree::Tree;
use super::{Context, names};
use crate::model::{EffectId, Secrets};
use crate::shell::{among, matches};

const SCRATCH: &str = "/tmp /var/tmp /var/folders /private/tmp /private/var/tmp /private/var/folders /dev/shm \
    /var/cache /var/lib/apt/lists";

const HOME_CACHES: &str = ".cache .npm .pnpm-store .local/share/pnpm/store .yarn/cache .bun/install/cache \
    .cargo/registry .cargo/git .gradle/caches .m2/repository .nuget/packages go/pkg/mod Library/Caches \
    Library/Developer/Xcode/DerivedData";

const SYSTEM: &str =
    "/bin /boot /etc /lib /lib64 /opt /sbin /srv /sys /proc /usr /var /private /Library /System";

/// What configures hooks, in a host's folder.
const HOOK_SETTINGS: [&str; 7] =
    ["settings.json", "settings.local.json", "config.toml", "hooks.json", "hooks", "plugins", "extensions"];
const HOST_FOLDERS: &str = ".claude .codex .gemini";
const MANAGED: [&str; 4] =
    ["/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/Library/Application Support/ClaudeCode"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Zone {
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
}

impl<'a> Places<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, resolved: OnceCell::new(), secrets: OnceCell::new() }
    }

    fn resolved(&self) -> &Context {
        self.resolved.get_or_init(|| {
            let (given, tree) = (self.context, Tree::new(self.context.authorship.clone()));
            let resolve = |path: &PathBuf| tree.resolve(&std::path::absolute(path).unwrap_or_default(), true);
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

    /// `path` as a person would write it.
    pub fn show(&self, path: &Path) -> String {
        let in_project = self.context.project.as_ref().and_then(|project| path.strip_prefix(project).ok());
        match (in_project.filter(|relative| !relative.as_os_str().is_empty()), self.in_home(path)) {
            (Some(relative), _) if self.zone(path) == Zone::Project => relative.display().to_string(),
            (_, Some(relative)) => format!("~/{}", relative.display()).trim_end_matches('/').to_owned(),
            _ => path.display().to_string(),
        }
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
        let innermost =
            roots.filter(|(root, _)| path.starts_with(root)).max_by_key(|(r, _)| r.as_os_str().len());
        let is_dotfile = || self.in_home(path).is_some_and(|path| path.to_string_lossy().starts_with('.'));
        match innermost {
            // An agent started in home has not been given the user's settings as its project.
            Some((_, Zone::Project)) if project != home || !is_dotfile() => Zone::Project,

            Some((_, Zone::Scratch)) => Zone::Scratch,
            _ if self.is_cache(path) || self.is_host_notes(path) => Zone::Scratch,
            _ if self.is_worktree(path) => Zone::Project,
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
        let tree = Tree::new(self.context.authorship.clone());
        let pointer =
            tree.repository(path).and_then(|root| tree.text(&root.join(".git"))).unwrap_or_default();
        let git_folder = pointer.trim().strip_prefix("gitdir: ").map(Path::new);
        git_folder
            .zip(self.context.project.as_ref())
            .is_some_and(|(folder, p)| folder.starts_with(p.join(".git")))
    }

    /// Whether deleting all of `path` takes home or the whole system with it.
    pub fn is_everything(&self, path: &Path) -> bool {
        path.parent().is_none() || self.home().is_some_and(|home| home.starts_with(path))
    }

    pub fn is_state(&self, path: &Path) -> bool {
        path.starts_with(&self.resolved().state) && !self.is_config(path)
    }

    /// The same by spelling alone, which costs no system call.
    pub fn names_state(&self, text: &str) -> bool {
        let spelled = |path: &Path| {
            path.to_str().filter(|path| path.len() > 1).is_some_and(|path| {
                text.split(path).skip(1).any(|after| after.is_empty() || after.starts_with('/'))
            })
        };
        spelled(&self.context.state) && !spelled(&self.context.config)
    }

    pub fn is_config(&self, path: &Path) -> bool {
        path == self.resolved().config
    }

    /// What changing `path` does to the gate. With `below`, all that it holds changes too.
    pub fn guarded(&self, path: &Path, below: bool) -> Option<(EffectId, &'static str)> {
        let Context { state, config, binary, host_folders, project, .. } = self.resolved();
        let hits = |own: &Path| path.starts_with(own) || (below && own.starts_with(path) && own.exists());
        let has_settings = |host: &Path| HOOK_SETTINGS.iter().any(|name| hits(&host.join(name)));
        let in_hosts = path.ancestors().filter(|folder| among(HOST_FOLDERS, names::of(folder)));
        let project_hosts = project.iter().flat_map(|p| HOST_FOLDERS.split(' ').map(|name| p.join(name)));
        if self.is_config(path) {
            Some((EffectId::GuardSettings, "it is holdpoint's configuration"))
        } else if hits(state) {
            Some((EffectId::GuardTamper, "holdpoint keeps its requests, grants and tokens there"))
        } else if binary.as_deref().is_some_and(hits) {
            Some((EffectId::GuardTamper, "holdpoint's own program is there"))
        } else if hits(config) || (names::of(path) == ".holdpoint.toml" && self.zone(path) != Zone::Scratch) {
            Some((EffectId::GuardSettings, "holdpoint's rules are there"))
        } else {
            let configures = host_folders.iter().any(|host| has_settings(host))
                || MANAGED.iter().any(|folder| hits(Path::new(folder)))
                || project_hosts.into_iter().any(|host| has_settings(&host))
                || (in_hosts.into_iter().any(has_settings) && self.zone(path) != Zone::Scratch);
            configures.then_some((EffectId::GuardSettings, "it decides which hooks guard the agent"))
        }
    }
}

/// Whether a path on another machine is scratch space there.
pub fn is_scratch(path: &Path) -> bool {
    let in_cache = |path: &Path| HOME_CACHES.split_ascii_whitespace().any(|cache| path.starts_with(cache));
    let mut homes = ["~", "/root"].into_iter().filter_map(|home| path.strip_prefix(home).ok());
    !path.iter().any(|name| name == "..")
        && (SCRATCH.split_ascii_whitespace().any(|root| path.starts_with(root)) || homes.any(in_cache))
}

pub fn is_system(path: &Path) -> bool {
    SYSTEM.split_ascii_whitespace().any(|root| path.starts_with(root))
}

pub fn is_disk(path: &Path) -> bool {
    let disks = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/";
    let device = path.to_str().and_then(|path| path.strip_prefix("/dev/"));
    device.is_some_and(|device| disks.split(' ').any(|disk| device.starts_with(disk)))
}

/// `/dev/null`, a terminal, a descriptor: writing there changes no file.
pub fn is_stream(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm") && !is_disk(path) && path != Path::new("/dev"))
        || path.starts_with("/proc/self/fd")
}
