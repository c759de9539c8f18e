//! Python and JavaScript that is run, and test suites: small projects, judged by the built binary and never run.

use std::fs;

use serde_json::Value;

use crate::common::{World, test_file, text};

const PASSWORD: &str = "Zq81hTr0vWx2";

/// A project with untracked notes, ignored data and build output.
fn shop() -> World {
    let world = World::new();
    world.write(".gitignore", "dist/\n.env\n");
    for name in ["notes/todo.md", "data/app.db", ".env", ".env.example", "dist/index.js"] {
        world.write(name, format!("of {name}\n"));
    }
    world.write("package.json", "{}");
    world
}

fn check(world: &World, command: &str) -> Value {
    world.explain(&world.bash(command))
}

/// Each effect as its id, title and detail.
fn effects(world: &World, command: &str) -> Vec<String> {
    let words = |effect: &Value| ["id", "title", "detail"].map(|field| text(&effect[field])).join(" ");
    check(world, command)["effects"].as_array().unwrap().iter().map(words).collect()
}

fn assert_cases(file: &str) {
    let url = format!("postgres://app:{PASSWORD}@db.prod.shop.example/shop");
    let cases = fs::read_to_string(test_file(file)).unwrap().replace("LIVE", &url);
    let (mut faults, mut count) = (Vec::new(), 0);
    for case in cases.split("\n=== ").skip(1) {
        let (world, mut commands) = (shop(), case.split("\n$ "));
        for file in commands.next().unwrap().split("\n--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap_or((file, ""));
            world.write(name, format!("{text}\n"));
        }
        for (command, wanted) in commands.map(|line| line.trim().rsplit_once(" => ").unwrap()) {
            let (found, (id, words)) =
                (effects(&world, command), wanted.split_once(' ').unwrap_or((wanted, "")));
            let is_wanted = |effect: &String| effect.starts_with(id) && effect.contains(words);
            let is_right = if id == "pass" { found.is_empty() } else { found.iter().any(is_wanted) };
            if !is_right || found.concat().contains(PASSWORD) {
                faults.push(format!("{command} => {wanted}\n    {found:?}"));
            }
            count += 1;
        }
    }
    assert!(count > 50 && faults.is_empty(), "{} of {count}:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn code_is_held_for_what_it_would_lose() {
    assert_cases("cases/python_and_javascript.txt");
}

#[test]
fn a_suite_or_a_reset_is_held_unless_its_database_is_for_tests() {
    assert_cases("cases/test_suites.txt");
}

#[test]
fn files_are_read_as_editors_save_them() {
    let world = shop();
    world.write("a.py", "\u{feff}import shutil\r\nif True:\r\n\tshutil.rmtree('notes')");
    assert!(effects(&world, "python a.py")[0].contains("a.py, line 3"));
    let utf16 =
        "\u{feff}DATABASE_URL=postgres://localhost/shop_test\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    world.write(".env", utf16.collect::<Vec<_>>());
    assert_eq!(effects(&world, "prisma migrate reset"), [""; 0]);
}

#[test]
fn code_that_nests_or_multiplies_without_end_is_read_within_limits() {
    let world = shop();
    let doubling: String =
        (0..60).map(|n| format!("function f{n}() {{ f{0}(); f{0}(); }}\n", n + 1)).collect();
    for (program, rest) in [
        ("node", format!("x = {}1", "!".repeat(50_000))),
        ("node", format!("x = {}1", "a=>".repeat(20_000))),
        ("node", format!("x = {}1{}", "[".repeat(1900), "]".repeat(1900))),
        ("node", format!("x = 1{}", "+1".repeat(50_000))),
        ("node", format!("{doubling} f0()")),
        ("python", format!("x = {}1", "-".repeat(50_000))),
        ("python", format!("x = a{}", ".b()".repeat(20_000))),
        ("python", format!("x = ['a']\n{}", "x = x + x\ny = x[0] + x[0]\nx = [y, *x]\n".repeat(500))),
    ] {
        let start = if program == "node" {
            "fs.rmSync('notes', {recursive: true});"
        } else {
            "shutil.rmtree('notes')"
        };
        world.write("deep", format!("{start}\n{rest}"));
        assert!(effects(&world, &format!("{program} deep"))[0].starts_with("fs.delete"), "{}", &rest[..40]);
    }
    for code in [format!("x = {}1{}", "(".repeat(50_000), ")".repeat(50_000)), "a<".repeat(50_000)] {
        world.write("deep", &code);
        assert_eq!(effects(&world, "node deep"), [""; 0]);
        assert!(effects(&world, &format!("node -e '{code}'"))[0].starts_with("shell.unreadable"));
    }
}
