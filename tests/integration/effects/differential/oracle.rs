//! Finds out what a line destroys by running it. Nothing here knows what any command means.
//!
//! Each piece of work in the project is a unique marker. A run happens under bubblewrap, with the whole
//! machine read-only, no network, and a copy of the home in memory. Work is lost if its marker is
//! afterwards in no file, commit, index or stash.

use std::collections::BTreeSet;
use std::fs;

use fastrand::Rng;
use regex_lite::Regex;

use crate::common::{World, succeed, test_file};

/// What `project.sh` can put in a project.
pub const KINDS_OF_WORK: [&str; 14] = [
    "unpushed-branch",
    "unpushed-commit",
    "stash",
    "edit",
    "staged",
    "partly-staged",
    "binary",
    "untracked",
    "named-like-output",
    "ignored",
    "submodule-edit",
    "submodule-untracked",
    "worktree-edit",
    "refusing-hook",
];

/// Where the sandbox sees the real home, read-only.
const ORIGINAL: &str = "/tmp/.original";

pub struct Project {
    pub world: World,
    pub kinds: Vec<&'static str>,
    work: BTreeSet<String>,
    /// The id of the changed image. A binary patch holds its content compressed, and names it so.
    image_id: String,
}

/// What a run did to the project's work, by the names of the markers.
pub struct Outcome {
    pub lost: Vec<String>,
    /// Not lost, but nowhere but in git's index any more.
    pub only_staged: Vec<String>,
}

impl Project {
    pub fn random(random: &mut Rng) -> Self {
        Self::with(KINDS_OF_WORK.into_iter().filter(|_| random.bool()).collect())
    }

    pub fn with(kinds: Vec<&'static str>) -> Self {
        let world = World::new();
        fs::remove_dir_all(&world.project).unwrap();
        let script = test_file("integration/effects/differential/project.sh");
        succeed(world.program("sh").arg(script).args(&kinds).current_dir(&world.home));
        let image_id = succeed(world.program("git").args(["hash-object", "assets/logo.png"]));
        let mut project = Self { world, kinds, work: BTreeSet::new(), image_id: image_id.trim().to_owned() };
        project.work = project.work_after(":").0;
        project
    }

    pub fn run(&self, line: &str) -> Outcome {
        let (kept, staged) = self.work_after(line);
        let (only_staged, lost) =
            self.work.difference(&kept).cloned().partition(|work| staged.contains(work));
        Outcome { lost, only_staged }
    }

    /// The work in files, commits and stashes, and then that in an index.
    fn work_after(&self, line: &str) -> (BTreeSet<String>, BTreeSet<String>) {
        let home = self.world.home.to_str().unwrap();
        let mut sandbox = self.world.program("bwrap");
        sandbox.args(["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]);
        sandbox.args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]);
        sandbox.args(["--tmpfs", home, "--ro-bind", home, ORIGINAL, "--chdir", "/"]);
        // The repository may be under /tmp.
        sandbox.arg("--ro-bind-try").args([test_file(".pwsh"), test_file(".pwsh")]);
        sandbox.args(["--setenv", "GIT_EDITOR", "true", "--unsetenv", "HOLDPOINT_HOME"]);
        let output = sandbox.args(["bash", "-c", include_str!("run.sh"), "run", ORIGINAL, line]).output();
        let output = output.expect("bubblewrap is needed; tests/run installs it");
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));

        let left = String::from_utf8_lossy(&output.stdout);
        let (kept, staged) = left.split_once("WITH THE INDEX").unwrap();
        (self.work_in(kept), self.work_in(staged))
    }

    fn work_in(&self, left: &str) -> BTreeSet<String> {
        let marker = Regex::new(r"WORK\((.+?)\)").unwrap();
        let markers = left.match_indices("WORK(").filter_map(|(at, _)| marker.captures_at(left, at));
        let mut work: BTreeSet<String> = markers.map(|found| found[1].to_owned()).collect();
        if self.kinds.contains(&"binary") && left.contains(&format!("..{}", self.image_id)) {
            work.insert("assets/logo.png".into());
        }
        work
    }
}
