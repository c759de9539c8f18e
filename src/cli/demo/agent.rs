//! The demo's pretend agent, and its scratch project.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::Sender;
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::events::DemoEvent;
use crate::checkpoint::Timeline;
use crate::client::Client;
use crate::model::{Grant, Kind, Project, Request};
use crate::state::{self, Paths, grants};

/// A session in a scratch project. Dropping it removes everything that it created, except its lines in the log.
pub struct PretendAgent<'a> {
    paths: &'a Paths,
    pub session: String,
    pub project: Project,
    hooks: Vec<Child>,
    _scratch: TempDir,
}

impl<'a> PretendAgent<'a> {
    pub fn new(paths: &'a Paths) -> Result<Self> {
        let scratch = TempDir::with_prefix("holdpoint-").context("cannot make a scratch folder")?;
        let root = scratch.path().canonicalize()?.join("holdpoint-demo");
        make_project(&root).context("cannot make the demo's project")?;
        let session = format!("demo-{}", state::new_id()?);
        Ok(Self { paths, session, project: Project { root }, hooks: Vec::new(), _scratch: scratch })
    }

    pub fn call(&mut self, kind: Kind, call: &Value, sender: Sender<DemoEvent>) -> Result<()> {
        let mut hook = self.start_hook(call)?;
        let stdout = hook.stdout.take().context("the hook has no output")?;
        self.hooks.push(hook);
        thread::spawn(move || {
            sender.send(DemoEvent::Replied(kind, io::read_to_string(stdout).unwrap_or_default()))
        });
        Ok(())
    }

    /// Waits for the request of the latest call. `None` if its hook has replied already.
    pub fn parked(&mut self, client: &Client, kind: Kind) -> Result<Option<Request>> {
        while self.hooks.last_mut().is_some_and(|hook| matches!(hook.try_wait(), Ok(None))) {
            let is_ours =
                |request: &Request| request.asked.session == self.session && request.asked.kind == kind;
            if let Some(request) = client.pending()?.into_iter().find(is_ours) {
                return Ok(Some(request));
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(None)
    }

    /// Runs the hook on an event that waits for nobody, and returns its reply.
    pub fn send(&self, event: &Value) -> Result<Value> {
        let output = self.start_hook(event)?.wait_with_output()?;
        Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
    }

    fn start_hook(&self, event: &Value) -> Result<Child> {
        let mut payload = event.clone();
        payload["session_id"] = self.session.as_str().into();
        payload["prompt_id"] = "demo".into();
        payload["cwd"] = self.project.root.to_string_lossy().into();
        let mut hook = command(Paths::binary()?);
        hook.args(["demo", "--as-hook"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut hook = hook.spawn().context("cannot run holdpoint's own executable")?;
        hook.stdin.take().context("the hook has no input")?.write_all(payload.to_string().as_bytes())?;
        Ok(hook)
    }

    fn erase_checkpoints(&self) -> Result<()> {
        if Timeline::exists(self.paths) {
            Timeline::open(self.paths)?.erase(&self.project.root)?;
            Client::refresh_losses(self.paths);
        }
        Ok(())
    }

    fn revoke_grants(&self) -> Result<()> {
        let is_ours = |grant: &Grant| {
            grant.project == Some(self.project.identity())
                || grant.subject.to_string().contains(&*self.project.root.to_string_lossy())
        };
        let ours = grants::load(self.paths)?.into_iter().filter(is_ours);
        ours.into_iter().try_for_each(|grant| grants::revoke(self.paths, &grant.id).map(drop))
    }
}

impl Drop for PretendAgent<'_> {
    fn drop(&mut self) {
        for hook in &mut self.hooks {
            let _ = hook.kill().and_then(|()| hook.wait());
        }
        let _ = self.send(&json!({"hook_event_name": "SessionEnd"}));
        if let Err(error) = self.erase_checkpoints() {
            eprintln!("holdpoint: the demo's project may remain on the timeline: {error:#}");
        }
        if let Err(error) = self.revoke_grants() {
            eprintln!("holdpoint: the demo's grants may remain: {error:#}; see `holdpoint grants`");
        }
    }
}

/// A repository with uncommitted work in it, and untracked notes.
fn make_project(root: &Path) -> Result<()> {
    const SHOP: &str = "export const cart = [];\n";
    const ORDERS: &str = "\nexport function order(items) {\n  return { items, placed: new Date() };\n}\n";
    let git = |args: &[&str]| {
        let mut git = command("git");
        // The user's own config could sign the commit, or run hooks.
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1").current_dir(root);
        git.args(["-c", "user.name=demo", "-c", "user.email=demo@example.com"]).args(args);
        let output = git.output().context("it needs git; install that, then try again")?;
        ensure!(output.status.success(), "git says: {}", String::from_utf8_lossy(&output.stderr).trim());
        Ok(())
    };
    fs::create_dir_all(root.join("notes"))?;
    fs::write(root.join("shop.js"), SHOP)?;
    git(&["init"])?;
    git(&["add", "shop.js"])?;
    git(&["commit", "--message", "Open the shop"])?;
    fs::write(root.join("shop.js"), [SHOP, ORDERS].concat())?;
    fs::write(root.join("notes/ideas.md"), "- Gift wrapping\n- Orders by phone\n")?;
    Ok(fs::write(root.join("notes/todo.md"), "- Ship orders this week\n")?)
}

/// A program that Ctrl-C does not reach, and that no variable points at another repository.
fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_")) {
        command.env_remove(name);
    }
    command.process_group(0);
    command
}
