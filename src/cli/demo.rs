//! `holdpoint demo`: plays an agent that has a question, a destructive command and a plan.
//!
//! The requests go to the user's own daemon, so that every way of deciding works as it will later.
//! The hook is the real one, but has the default config. Nothing that it approves is run.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use console::{StyledObject, style};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::signal::unix::{SignalKind, signal};

use super::{inbox, print};
use crate::client::Client;
use crate::hook;
use crate::model::{Grant, Kind, Project, Request, text, units};
use crate::process::variable;
use crate::state::config::Config;
use crate::state::{self, Paths, grants};

/// Time enough to look around.
const WINDOW: Duration = Duration::from_mins(9);

#[derive(clap::Args)]
pub struct Args {
    /// Be the demo's hook
    #[arg(long, hide = true)]
    as_hook: bool,
}

enum Progress {
    /// What the hook printed for a call of this kind.
    Replied(Kind, String),
    Interrupted,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    if args.as_hook {
        return be_hook(paths);
    }
    let client = Client::start(paths)?;
    let (sender, progress) = mpsc::channel();
    catch_interrupts(sender.clone())?;
    let mut agent = Agent::new(paths)?;
    say!("{}\n", style("A pretend agent is at work in a scratch project. Nothing will be run.").bold());

    let calls = calls();
    for (kind, call) in &calls {
        agent.call(*kind, call, sender.clone())?;
        agent.parked(&client, *kind)?.iter().for_each(how_to_decide);
    }
    say!("\nRun those in another terminal, or {} there, or use the browser.", advice("watch"));
    if variable("HOLDPOINT_HOME").is_some() {
        say!("That terminal needs HOLDPOINT_HOME={} too.", print::line(paths.state.display()));
    }
    if let Err(error) = inbox::open(paths) {
        say!("The web inbox did not open: {}", print::line(format!("{error:#}")));
    }
    say!("\n{}", style(format!("Waiting up to {}. Ctrl-C ends the demo.", units::show_time(WINDOW))).dim());

    let finished = show_replies(&progress, calls.len());
    drop(agent);
    say!("\nThe scratch project is gone, with any grant or snapshot made for it.");
    if finished {
        say!("Next: {} connects your own agent.", advice("install"));
    }
    Ok(())
}

fn be_hook(paths: &Paths) -> Result<()> {
    // Taking a snapshot sweeps the others, so the user's limits on those must stay.
    let undo = Config::load(paths)?.undo;
    let mut config = Config::default();
    (config.window, config.question_window, config.undo) = (WINDOW, WINDOW, undo);
    hook::run(&hook::Options { config: Some(config), ..hook::Options::default() }, Ok(()));
    Ok(())
}

/// The calls, as Claude Code words them.
fn calls() -> [(Kind, Value); 3] {
    let option = |label, description| json!({"label": label, "description": description});
    let questions = json!([
        {
            "header": "Database",
            "question": "Where should orders be kept?",
            "multiSelect": false,
            "options": [option("SQLite", "One file, no server"), option("Postgres", "Many writers at once")],
        },
        {
            "header": "Checks",
            "question": "What should run before a commit?",
            "multiSelect": true,
            "options": [option("Tests", "The unit tests"), option("Lint", "Style"), option("Audit", "Dependencies")],
        },
    ]);
    let plan = "# Add orders\n\n1. Create the `orders` table.\n2. Write `POST /orders`, with tests.\n\
                3. **Drop** the old `carts` table once nothing reads it.\n";
    [
        (Kind::Question, "AskUserQuestion", json!({"questions": questions})),
        (Kind::Approval, "Bash", json!({"command": "git reset --hard && rm -rf notes && npm test"})),
        (Kind::Plan, "ExitPlanMode", json!({"plan": plan})),
    ]
    .map(|(kind, tool, input)| {
        (kind, json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input}))
    })
}

fn how_to_decide(Request { id, kind, title, .. }: &Request) {
    let commands = match kind {
        Kind::Question => vec![format!("answer {id}")],
        Kind::Approval => vec![format!("show {id}"), format!("approve {id}")],
        Kind::Plan => vec![format!("deny {id} --reason 'Keep the carts'")],
    };
    say!("  {kind:<9} {}", print::line(title));
    commands.iter().for_each(|command| say!("  {:<9} {}", "", advice(command)));
}

fn advice(arguments: &str) -> StyledObject<String> {
    style(format!("holdpoint {arguments}")).cyan()
}

/// Says whether every call got its reply.
fn show_replies(progress: &Receiver<Progress>, calls: usize) -> bool {
    for _ in 0..calls {
        let Ok(Progress::Replied(kind, reply)) = progress.recv() else { return false };
        say!("\n{}", style(format!("Reply to the {kind}, as the agent would get it:")).bold());
        print::quote(&gist(&serde_json::from_str(&reply).unwrap_or_default()));
        say!("{}", style(text::escape_hidden(reply.trim_end())).dim());
    }
    true
}

/// A reply in words: the decision and its reason, then any answers or edit.
fn gist(reply: &Value) -> String {
    let output = &reply["hookSpecificOutput"];
    let said = ["permissionDecision", "permissionDecisionReason", "additionalContext"];
    let said = said.iter().filter_map(|field| output[field].as_str()).map(str::to_owned);
    let answers = output["updatedInput"]["answers"].as_object().into_iter().flatten();
    let answers = answers.filter_map(|(question, answer)| Some(format!("{question} {}", answer.as_str()?)));
    said.chain(answers).collect::<Vec<_>>().join("\n")
}

/// Turns the signals that would end the demo into a message, so that it can clean up first.
fn catch_interrupts(sender: Sender<Progress>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, sender) = (runtime.block_on(async { signal(kind) })?, sender.clone());
        runtime.spawn(async move {
            signal.recv().await;
            let _ = sender.send(Progress::Interrupted);
        });
    }
    thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    Ok(())
}

/// A session in a scratch project. Dropping it takes back all that it left, but for the log.
struct Agent<'a> {
    paths: &'a Paths,
    session: String,
    project: Project,
    hooks: Vec<Child>,
    _scratch: TempDir,
}

impl<'a> Agent<'a> {
    fn new(paths: &'a Paths) -> Result<Self> {
        let scratch = TempDir::with_prefix("holdpoint-").context("cannot make a scratch folder")?;
        let root = scratch.path().canonicalize()?.join("holdpoint-demo");
        make_project(&root).context("cannot make the demo's project")?;
        let session = format!("demo-{}", state::new_id()?);
        Ok(Self { paths, session, project: Project { root }, hooks: Vec::new(), _scratch: scratch })
    }

    fn call(&mut self, kind: Kind, call: &Value, sender: Sender<Progress>) -> Result<()> {
        let mut hook = self.start_hook(call)?;
        let stdout = hook.stdout.take().context("the hook has no output")?;
        self.hooks.push(hook);
        thread::spawn(move || {
            sender.send(Progress::Replied(kind, io::read_to_string(stdout).unwrap_or_default()))
        });
        Ok(())
    }

    /// Waits for the request of the latest call. `None` if its hook has replied already.
    fn parked(&mut self, client: &Client, kind: Kind) -> Result<Option<Request>> {
        while self.hooks.last_mut().is_some_and(|hook| matches!(hook.try_wait(), Ok(None))) {
            let is_ours = |request: &Request| request.session == self.session && request.kind == kind;
            if let Some(request) = client.pending()?.into_iter().find(is_ours) {
                return Ok(Some(request));
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(None)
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

    fn revoke_grants(&self) -> Result<()> {
        let is_ours = |grant: &Grant| {
            grant.project == Some(self.project.identity())
                || grant.subject.to_string().contains(&*self.project.root.to_string_lossy())
        };
        let ours = grants::load(self.paths)?.into_iter().filter(is_ours);
        ours.into_iter().try_for_each(|grant| grants::revoke(self.paths, &grant.id).map(drop))
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        for hook in &mut self.hooks {
            let _ = hook.kill().and_then(|()| hook.wait());
        }
        // As for any session, this discards unused snapshots. It goes by the files, so they must
        // still be there.
        if let Ok(hook) = self.start_hook(&json!({"hook_event_name": "SessionEnd"})) {
            let _ = hook.wait_with_output();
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
