//! PowerShell and cmd, as a host's tool and from bash. No line here is ever run.

use std::fs;

use serde_json::{Value, json};

use crate::common::{World, assert_has, test_file, text};

const BUILD: &str = r#"#Requires -Version 7
[CmdletBinding(SupportsShouldProcess)]
param(
    [ValidateSet('build', 'test', 'fresh')][string]$Target = 'build',
    [switch]$Reset
)
$root = Split-Path -Parent $PSScriptRoot
Remove-Item (Join-Path $root 'dist') -Recurse -Force -ErrorAction Ignore
if ($Reset) { Remove-Item "$root\data" -Recurse }
switch ($Target) {
    'build' { npm run build }
    'fresh' { Remove-Item "$PSScriptRoot\..\notes" -Recurse }
}
"#;
const MAKE: &str = r#"@echo off
set "ROOT=%~dp0.."
if "%1"=="clean" goto clean
if /i "%~1"=="test" (
    call npm test
) else (
    echo Usage: make clean^|test
)
goto :eof

:clean
for %%d in (dist notes) do rd /s /q "%ROOT%\%%d"
"#;

/// It has an edit in src/main.rs, untracked notes, ignored data and build output.
fn shop() -> World {
    let world = World::new();
    world.write(".gitignore", "node_modules/\ndist/\n__pycache__/\n*.log\n.env\ndata/\n");
    world.write("scripts/build.ps1", BUILD);
    world.write("scripts/helpers.ps1", "function Reset-Data { Remove-Item data -Recurse }\n");
    world.write("scripts/make.bat", MAKE.replace('\n', "\r\n"));
    let write = |files: &str| files.split(' ').for_each(|file| world.write(file, format!("of {file}\n")));
    write("README.md docs/setup.md .env.example");
    world.write("package.json", "{}");
    world.git(&["add", ".gitignore", "scripts", "README.md", "docs", ".env.example", "package.json"]);
    world.git(&["commit", "-qm", "More"]);
    write("notes/todo.md notes/interviews.md data/app.db data/local.json ../.bashrc ../.ssh/id_ed25519");
    write("app/[id]/page.tsx dist/a.js node_modules/a/index.js src/__pycache__/a.pyc debug.log");
    world.write(".env", "API_KEY=q8Zr4mTw1xq8Zr4mTw1x\n");
    world
}

fn check(world: &World, tool: &str, command: &str) -> Value {
    world.explain(&world.call(tool, json!({"command": command})))
}

fn titles(world: &World, command: &str) -> Vec<String> {
    let effects = &check(world, "PowerShell", command)["effects"];
    effects.as_array().unwrap().iter().map(|effect| text(&effect["title"])).collect()
}

#[test]
fn each_line_has_its_effect_or_none() {
    let (world, cases) = (shop(), fs::read_to_string(test_file("cases/windows.txt")).unwrap());
    let (mut tool, mut faults) = ("", Vec::new());
    for line in cases.lines().filter(|line| !line.starts_with('#')) {
        let Some((wanted, command)) = line.split_once(' ') else {
            tool = line.trim_matches(['[', ']']);
            continue;
        };
        let found = world.classify(&world.call(tool, json!({"command": command.replace('⏎', "\n")})));
        faults.extend((!found.iter().any(|id| id.starts_with(wanted))).then(|| format!("{found:?}: {line}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_title_names_the_loss_and_its_place_in_a_script() {
    let world = shop();
    assert_eq!(titles(&world, r"Remove-Item .\notes\todo.md"), ["Delete untracked file notes/todo.md"]);
    assert_eq!(titles(&world, r"Remove-Item Q:\plans -Recurse"), ["Delete Q:/plans"]);
    assert_has(&titles(&world, r".\scripts\build.ps1 fresh")[0], "scripts/build.ps1 line 12");
    assert_has(&titles(&world, r".\scripts\make.bat clean")[0], "scripts/make.bat line 12");
}

#[test]
fn a_script_is_read_as_windows_editors_save_it() {
    let (world, script) = (shop(), "# Tidy up\r\nRemove-Item `\r\n  notes -Recurse");
    let utf16 = format!("\u{FEFF}{script}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for bytes in [format!("\u{FEFF}{script}").into_bytes(), utf16] {
        world.write("Tidy.PS1", bytes);
        assert_has(&titles(&world, r".\Tidy.PS1").concat(), "Tidy.PS1 line 2");
    }
}

#[test]
fn a_rule_matches_a_cmdlet_by_its_own_name_and_one_that_stops_rm_stops_it_too() {
    let world = shop();
    let verdict = |command| text(&check(&world, "PowerShell", command)["verdict"]);
    world.configure("[[rule]]\nmatch = 'PowerShell(Remove-Item notes *)'\naction = 'allow'\n");
    assert_eq!([verdict("ri notes -Recurse"), verdict("ri data -Recurse")], ["allow", "hold"]);
    world.configure("[[rule]]\nmatch = 'Bash(rm *)'\naction = 'allow'\n");
    assert_eq!(verdict("Remove-Item notes"), "hold");
    world.configure("[[rule]]\nmatch = 'Bash(rm *)'\naction = 'deny'\n");
    assert_eq!(verdict("Remove-Item dist"), "deny");
}

#[test]
fn what_a_cmdlet_that_is_not_known_destroys_can_be_undone() {
    let world = shop();
    let call = world.call("PowerShell", json!({"command": "Invoke-Build"}));
    world.around(&call, || fs::remove_dir_all(world.project.join("notes")).unwrap());
    world.ok(&["undo", "--last"]);
    assert_eq!(world.read("notes/todo.md"), "of notes/todo.md\n");
}

#[test]
fn deep_nesting_and_endless_calls_are_held_as_unreadable() {
    let world = shop();
    let nested =
        ["(", "{", "@{a=", "\"$(", "-not ", "[int]", "$a[", "$a.b("].map(|opener| opener.repeat(5000));
    let endless =
        ["function f { f; f }; f", "$a = 'iex $a'; iex $a", &format!("cmd /c '{}'", "(".repeat(5000))];
    for command in nested.iter().map(String::as_str).chain(endless) {
        let checked = check(&world, "PowerShell", command);
        assert_eq!(checked["effects"][0]["id"], "shell.unreadable", "{command:.20}");
    }
}

#[test]
fn a_powershell_rule_stops_what_pwsh_runs_for_bash_and_allows_only_its_own_tool() {
    let world = shop();
    world.write("tidy.ps1", "del README.md\n");
    let verdict = |command| text(&check(&world, "Bash", command)["verdict"]);
    let rule =
        |pattern, action| world.configure(&format!("[[rule]]\nmatch = '{pattern}'\naction = '{action}'"));
    rule("PowerShell(Remove-Item README.md *)", "deny");
    assert_eq!(["pwsh -c 'del README.md'", "pwsh -File tidy.ps1"].map(verdict), ["deny"; 2]);
    rule("PowerShell(git log *)", "deny");
    assert_eq!(["pwsh -c 'git log'", "pwsh -c dir; git log"].map(verdict), ["deny", "pass"]);
    rule("PowerShell(Remove-Item notes *)", "allow");
    assert_eq!(verdict("pwsh -c 'ri notes -Recurse'"), "hold");
}
