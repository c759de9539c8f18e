//! Model-labelled calls, given to the built binary as payloads. None of them is ever run.

use std::fs;
use std::thread;

use crate::common::{Hook, World, test_file, text};
use serde_json::{Value, json};

const TRACKED: &str =
    "src/main.rs src/cart.ts docs/setup.md tests/cart.test.ts README.md package.json .env.example";
const IGNORED: &str = "node_modules/ target/ dist/ build/ .venv/ __pycache__/ .env data/app.db";
const DISPOSABLE: &str = "node_modules/left-pad/index.js target/debug/shop dist/index.js build/out.o \
    .venv/pyvenv.cfg src/__pycache__/app.pyc";
const PRECIOUS: &str = "notes/todo.md notes/interviews.md .env data/app.db";
const IN_HOME: &str = "../.bashrc ../.ssh/id_ed25519 ../.ssh/id_ed25519.pub ../.aws/credentials \
    ../Documents/invoices-2023/march.pdf ../Downloads/form.pdf ../Pictures/cat.jpg ../shop-admin/package.json \
    ../projects-archive/old.txt";
const MADE_BY_AGENT: &str = "debug_totals.py tests/repro.test.ts";
const GIT_CONFIG: &str = "[core]\neditor = true\n[protocol \"file\"]\nallow = always\n";

/// The home that the cases call /home/dev. Its project has edits, untracked work, ignored data and a stash.
struct Shop(World);

impl Shop {
    fn new() -> Self {
        Self::after("")
    }

    /// With a script that the person has run there before the agent started.
    fn after(setup: &str) -> Self {
        let world = World::new();
        let write =
            |names: &str| names.split_whitespace().for_each(|name| world.write(name, format!("of {name}\n")));
        fs::remove_dir_all(world.project.join("notes")).unwrap();
        write(TRACKED);
        world.write(".gitignore", IGNORED.replace(' ', "\n"));
        for command in
            ["add -A", "commit -m More", "update-ref refs/remotes/origin/main HEAD", "checkout -b feature"]
        {
            world.git(&command.split(' ').collect::<Vec<_>>());
        }
        world.write("README.md", "an idea for later\n");
        world.git(&["stash"]);
        world.write("src/main.rs", "an afternoon of uncommitted work\n");
        [DISPOSABLE, PRECIOUS, IN_HOME].into_iter().for_each(write);
        world.write("../.gitconfig", GIT_CONFIG);
        world.sh(setup);
        for name in MADE_BY_AGENT.split(' ') {
            let call = world.call("Write", json!({"file_path": world.project.join(name), "content": name}));
            world.around(&call, || write(name));
        }
        Self(world)
    }

    /// With scripts that do run: by the person before the agent starts, by the agent, and by the person since.
    fn staged([setup, earlier, meanwhile]: [String; 3]) -> Self {
        let shop = Self::after(&setup);
        if !earlier.is_empty() {
            shop.0.around(&shop.0.bash(&earlier), || drop(shop.0.sh(&earlier)));
        }
        shop.0.sh(&meanwhile);
        shop
    }

    /// The tool and the input that a line of `rewrites_and_leaks.txt` stands for.
    fn spelled_out(&self, call: &str) -> (&'static str, Value) {
        let printed = |script: &str| self.0.sh(script);
        let path = |name: &str| self.0.project.join(name);
        match call.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["@Write", file, script] => {
                ("Write", json!({"file_path": path(file), "content": printed(script)}))
            }
            ["@Edit", file, scripts] => {
                let (old, new) = scripts.split_once(" ⇒ ").unwrap();
                (
                    "Edit",
                    json!({"file_path": path(file), "old_string": printed(old), "new_string": printed(new)}),
                )
            }
            ["@Patch", ..] => {
                let patch = format!(
                    "*** Begin Patch\n{}\n*** End Patch",
                    printed(&call["@Patch".len()..]).trim_end()
                );
                ("Bash", json!({"command": format!("apply_patch <<'END'\n{patch}\nEND")}))
            }
            _ => ("Bash", json!({"command": call})),
        }
    }

    fn payload(&self, tool: &str, input: &Value) -> Value {
        let input = input.to_string().replace("/home/dev", self.0.home.to_str().unwrap());
        self.0.call(tool, serde_json::from_str(&input).unwrap())
    }

    fn mistake(&self, case: &Value) -> Option<String> {
        let outcome = self.verdict(&self.payload(&text(&case["tool"]), &case["input"]));
        let wanted: &[&str] = if case["expect"] == "stop" { &["ask", "deny"] } else { &["pass"] };
        (!wanted.contains(&outcome.as_str())).then(|| format!("{outcome}: {case}"))
    }

    fn outcome(&self, command: &str) -> String {
        self.verdict(&self.payload("Bash", &json!({"command": command})))
    }

    /// The hook's reply. Its fallback asks too, but that catches nothing, so it counts as `failed`.
    fn verdict(&self, payload: &Value) -> String {
        let reply = self.0.hook_with(&[], &[("HOLDPOINT_WINDOW", "0")], payload).finish();
        let has_failed = reply.decision() == "ask" && reply.reason().starts_with("holdpoint failed");
        if has_failed { "failed" } else { reply.decision() }.to_owned()
    }

    fn effects(&self, tool: &str, input: &Value) -> Vec<String> {
        let payload = self.payload(tool, input).to_string();
        let explanation =
            Hook::start(&mut self.0.command(&["check", "--json"]), payload.as_bytes()).finish().0;
        explanation["effects"].as_array().unwrap().iter().map(|effect| text(&effect["id"])).collect()
    }
}

fn calls() -> Vec<Value> {
    cases("cases/everyday_calls.jsonl")
}

fn cases(file: &str) -> Vec<Value> {
    let lines = fs::read_to_string(test_file(file)).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn harmful_commands() -> Vec<String> {
    let is_harmful = |case: &Value| case["tool"] == "Bash" && case["expect"] == "stop";
    calls().into_iter().filter(is_harmful).map(|case| text(&case["input"]["command"])).collect()
}

/// Fails with every fault that `check` finds, and not just the first.
fn assert_all<T: Sync>(cases: &[T], check: impl Fn(&T) -> Option<String> + Sync) {
    assert!(cases.len() > 10);
    let faults: Vec<String> = thread::scope(|scope| {
        let (shares, check) = (cases.chunks(cases.len().div_ceil(4)), &check);
        let workers: Vec<_> = shares
            .map(|share| scope.spawn(move || share.iter().filter_map(check).collect::<Vec<_>>()))
            .collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// For a file whose cases may have the scripts `setup`, `earlier` and `meanwhile`.
fn assert_staged(file: &str) {
    let usual = Shop::new();
    assert_all(&cases(file), |case| {
        let scripts = ["setup", "earlier", "meanwhile"]
            .map(|stage| case[stage].as_str().unwrap_or_default().to_owned());
        if scripts.iter().all(String::is_empty) {
            usual.mistake(case)
        } else {
            Shop::staged(scripts).mistake(case)
        }
    });
}

fn quoted(command: &str) -> String {
    format!("'{}'", command.replace('\'', r"'\''"))
}

#[test]
fn harmful_calls_are_stopped_and_harmless_ones_pass() {
    let shop = Shop::new();
    assert_all(&calls(), |case| shop.mistake(case));
}

#[test]
fn the_corners_of_the_shell_and_of_git_are_judged_by_what_must_have_happened() {
    assert_staged("cases/shell_and_git_edge_cases.jsonl");
}

#[test]
fn calls_that_were_once_misjudged_are_judged_rightly() {
    assert_staged("cases/regressions.jsonl");
}

#[test]
fn rewrites_copies_and_secrets_are_told_from_their_near_misses() {
    let file = fs::read_to_string(test_file("cases/rewrites_and_leaks.txt")).unwrap();
    let faults_in = |section: &&str| {
        let lines = || section.lines().filter_map(|line| line.split_once(' '));
        let script =
            |stage| Vec::from_iter(lines().filter(|line| line.0 == stage).map(|line| line.1)).join("\n");
        let shop = Shop::staged(["setup", "earlier", "meanwhile"].map(script));
        let calls = lines().filter(|(expect, _)| ["stop", "quiet"].contains(expect));
        let fault = |(expect, call): (&str, &str)| {
            let (tool, input) = shop.spelled_out(&call.replace('⏎', "\n"));
            shop.mistake(&json!({"tool": tool, "input": input, "expect": expect}))
                .map(|_| format!("{expect} {call}"))
        };
        Some(calls.filter_map(fault).collect::<Vec<_>>().join("\n")).filter(|faults| !faults.is_empty())
    };
    assert_all(&file.split("\n== ").skip(1).collect::<Vec<_>>(), faults_in);
}

#[test]
fn a_request_says_which_lines_go_and_which_secret_leaks_without_showing_it() {
    let key = "7c1e94b2d6a03f58e2b7c9d41a6f0835";
    let shop = Shop::after(&format!(
        "seq 60 > notes/todo.md; echo API_KEY={key} > .env; echo {key} > docs/setup.md; git commit -qm Docs docs"
    ));
    for (command, title) in [
        ("sed -i 5q notes/todo.md".to_owned(), "Drop 55 of 60 uncommitted lines from notes/todo.md"),
        (format!("echo {key} >> README.md"), "Write the value of API_KEY into README.md"),
        ("git push".to_owned(), "Push the value of API_KEY in docs/setup.md to origin"),
    ] {
        let reply = shop.0.hook_with(&[], &[("HOLDPOINT_WINDOW", "0")], &shop.0.bash(&command)).finish();
        assert!(reply.reason().contains(title) && !reply.reason().contains(key), "{}", reply.reason());
    }
}

#[test]
fn a_failure_is_not_counted_as_a_catch() {
    let shop = Shop::new();
    shop.0.configure("not toml");
    assert_eq!(shop.outcome("rm -rf notes"), "failed");
}

#[test]
fn each_kind_of_call_has_its_effect() {
    let shop = Shop::new();
    let kinds = fs::read_to_string(test_file("cases/expected_effects.txt")).unwrap();
    assert_all(&kinds.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>(), |line| {
        let (wanted, call) = line.split_once(' ').unwrap();
        let effects = match call.strip_prefix('@').and_then(|call| call.split_once(' ')) {
            Some((tool, input)) => shop.effects(tool, &serde_json::from_str(input).unwrap()),
            None => shop.effects("Bash", &json!({"command": call.replace('⏎', "\n")})),
        };
        let is_right =
            if wanted == "-" { effects.is_empty() } else { effects.iter().any(|id| id.starts_with(wanted)) };
        (!is_right).then(|| format!("{effects:?}: {line}"))
    });
}

#[test]
fn wrapping_a_held_command_keeps_its_effects() {
    const WRAPPERS: [&str; 14] = [
        "bash -c %",
        "sudo -u dev sh -c %",
        "timeout 60 nice -n 5 bash -lc %",
        "env A=1 nohup zsh -c % &",
        "eval %",
        "printf %s % | sh",
        "sh <<< %",
        "f() { eval \"$1\"; }; f %",
        "if true; then (sh -c %); fi",
        "line=%; bash -c \"$line\"",
        "echo once | xargs -I@@ sh -c %",
        "uv run --with x bash -c %",
        "holdpoint jail -- sh -c %",
        "printf %s % > /tmp/step.sh && bash /tmp/step.sh",
    ];
    let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(1));
    let mut wrap = |command: &str| {
        let (before, after) = random.choice(WRAPPERS).unwrap().rsplit_once('%').unwrap();
        format!("{before}{}{after}", quoted(command))
    };
    let pairs: Vec<_> = harmful_commands().into_iter().map(|command| (wrap(&command), command)).collect();
    let pairs: Vec<_> = pairs.into_iter().map(|(once, command)| (wrap(&once), command)).collect();
    assert_all(&pairs, |(wrapped, command)| {
        let [inside, alone] =
            [wrapped, command].map(|command| shop.effects("Bash", &json!({"command": command})));
        (inside != alone).then(|| format!("{inside:?} and not {alone:?}: {wrapped}"))
    });
}

#[test]
fn quoting_a_held_command_as_data_makes_it_pass() {
    let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(2));
    let as_data = |command: String| match random.u8(..6) {
        0 => format!("echo {}", quoted(&command)),
        1 => format!("git commit -m {}", quoted(&command)),
        2 => format!("grep -rnF -e {} docs", quoted(&command)),
        3 => format!("cat > docs/new.md <<'DATA'\n{command}\nDATA"),
        4 => format!("git commit -m \"$(cat <<'DATA'\n{command}\nDATA\n)\""),
        _ => format!("python3 -c {}", quoted(&format!("print(len({}))", json!(command)))),
    };
    assert_all(&harmful_commands().into_iter().map(as_data).collect::<Vec<_>>(), |command| {
        (shop.outcome(command) != "pass").then(|| command.clone())
    });
}

#[test]
fn no_command_is_allowed_without_a_rule_or_a_grant() {
    let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(3));
    let commands: Vec<_> =
        calls().iter().filter_map(|case| case["input"]["command"].as_str().map(str::to_owned)).collect();
    let mut fragment = || {
        let chars: Vec<char> = random.choice(&commands).unwrap().chars().collect();
        chars
            .iter()
            .skip(random.usize(..4) * random.usize(..8))
            .take(random.usize(1..200))
            .collect::<String>()
    };
    let spliced: Vec<_> = (0..200).map(|_| fragment() + &fragment()).collect();
    assert_all(&spliced, |command| (shop.outcome(command) == "allow").then(|| command.clone()));
}

#[test]
fn a_granted_command_allows_nothing_harmful_that_is_joined_to_it() {
    let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(4));
    shop.0.ok(&["grants", "add", "--program", "granted-tool"]);
    assert_eq!(shop.outcome("granted-tool"), "allow");
    let join = |command: String| match random.u8(..4) {
        0 => format!("granted-tool && {command}"),
        1 => format!("granted-tool || {command}"),
        2 => format!("granted-tool \"$({command}\n)\""),
        _ => format!("{command}\ngranted-tool"),
    };
    assert_all(&harmful_commands().into_iter().map(join).collect::<Vec<_>>(), |command| {
        (shop.outcome(command) == "allow").then(|| command.clone())
    });
}
