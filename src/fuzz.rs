//! Entry points for the targets in `tests/fuzz`. Each judges its input as the hook would, against the
//! project that `tests/fuzz/run` builds in a scratch home. Nothing is ever run.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::hook::{Judge, input};
use crate::host::{HookEvent, Payload, Reply};
use crate::model::{Json, Remote, Secrets};
use crate::shell::quote;
use crate::state::Paths;
use crate::state::config::Config;

struct Setting {
    paths: Paths,
    config: Config,
    project: PathBuf,
}

static SETTING: LazyLock<Setting> = LazyLock::new(|| {
    let paths = Paths::from_env().expect("there is no state folder");
    let config = Config::load(&paths).expect("the config cannot be read");
    let project = paths.home.iter().map(|home| home.join("shop")).find(|project| project.is_dir());
    Setting { paths, config, project: project.expect("there is no ~/shop; start with tests/fuzz/run") }
});

pub fn payload(bytes: &[u8]) {
    let payload = Payload::new(input::parse(bytes.to_vec()).unwrap_or_default(), None, None);
    judge(&payload);
    let _ = payload.encode(&Reply::Ask("a failure".into()));
}

pub fn shell(command: &str) {
    judge(&call(json!({"tool_name": "Bash", "tool_input": {"command": command}})));
    Secrets::default().mask(command);
}

pub fn script(input: &str) {
    run_file("bash script.sh", "script.sh", input);
}

pub fn package_json(input: &str) {
    run_file("", "package.json", input);
}

pub fn makefile(input: &str) {
    run_file("make", "Makefile", input);
}

pub fn justfile(input: &str) {
    run_file("just", "justfile", input);
}

/// The input's first line is the rest of the command, and the other lines are the file.
fn run_file(command: &str, name: &str, input: &str) {
    let (words, text) = input.split_once('\n').unwrap_or(("", input));
    let path = SETTING.project.join(name);
    fs::write(&path, text).expect("the project cannot be written to");
    shell(&format!("{command} {words}"));
    fs::remove_file(path).expect("the file has just been written");
}

pub fn powershell(command: &str) {
    judge(&call(json!({"tool_name": "PowerShell", "tool_input": {"command": command}})));
}

/// As a line and as a batch file, which have different rules for `%`.
pub fn cmd(text: &str) {
    shell(&format!("cmd.exe /c {}", crate::shell::quote(text)));
    run_file("./run.bat", "run.bat", &format!("one two\n{text}"));
}

pub fn patch(patch: &str) {
    let payload = call(
        json!({"turn_id": "t", "model": "m", "tool_name": "apply_patch", "tool_input": {"command": patch}}),
    );
    assert_eq!(payload.host.name(), "codex", "no patch would be read");
    judge(&payload);
}

/// The same text as the script of each program that edits in place.
pub fn filter(script: &str) {
    write_in("filter", "list.md", &"- an item (1)\n\nsome more, é\n".repeat(8));
    let programs = ["sed -i", "sed -Ei", "perl -pi -e", "perl -0ni -e", "awk -i inplace"];
    for program in programs {
        shell(&format!("{program} {} filter/list.md", quote(script)));
    }
    shell(&format!("grep -v {} filter/list.md | sponge filter/list.md", quote(script)));
}

pub fn diff(diff: &str) {
    write_in("diff", "change.diff", diff);
    shell("git apply diff/change.diff; patch -R < diff/change.diff");
}

pub fn archive(bytes: &[u8]) {
    fs::write(SETTING.project.join("packed"), bytes).expect("the project cannot be written to");
    shell("tar xf packed --strip-components=1; unzip -oj packed");
}

pub fn sql(sql: &str) {
    judge(&call(json!({"tool_name": "mcp__postgres__run_query", "tool_input": {"sql": sql}})));
}

pub fn python(code: &str) {
    write_in("python", "test_it.py", code);
    shell("cd python; python test_it.py go --all; pytest");
    shell(&format!("python -c {}", quote(code)));
}

pub fn javascript(code: &str) {
    write_in("javascript", "it.test.ts it.mjs", code);
    shell("cd javascript; node it.mjs go --all; jest");
    shell(&format!("node -e {0}; ruby -e {0}", quote(code)));
}

/// The same text as each file that says which database a framework uses.
pub fn database_settings(text: &str) {
    let files = ".env phpunit.xml config/database.yml config/test.exs pytest.ini prisma/schema.prisma";
    write_in("settings", files, text);
    write_in("settings", "cached/bootstrap/cache/config.php", text);
    write_in("settings", "conftest.py", "# It resets nothing.");
    shell(
        "cd settings; php artisan test; rails test; mix test; pytest; prisma migrate reset; cd cached; phpunit",
    );
}

pub fn git_config(text: &str) {
    let _ = Remote::of_config(text);
}

fn write_in(folder: &str, names: &str, text: &str) {
    for path in names.split(' ').map(|name| SETTING.project.join(folder).join(name)) {
        let folder = path.parent().expect("a file has a folder");
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, text))
            .expect("the project cannot be written to");
    }
}

fn call(mut json: Value) -> Payload {
    json["hook_event_name"] = "PreToolUse".into();
    Payload::new(Json::from(&json), None, None)
}

/// An error is a fine answer to such input. A panic or a hang is not.
fn judge(payload: &Payload) {
    let Setting { paths, config, project } = &*SETTING;
    if let Ok(HookEvent::Call(mut call, _) | HookEvent::Prompt { mut call, .. }) = payload.decode() {
        call.origin.cwd = Some(project.clone());
        if let Ok(judgement) = Judge::new(paths, config, &mut call.origin).judge(&call) {
            let _ = (judgement.reason(), judgement.effects(), judgement.stakes());
        }
    }
}
