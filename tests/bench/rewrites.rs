//! What it costs to look for dropped lines and for secrets in calls that have neither.

use serde_json::json;

use crate::timing::{Run, compare};

pub fn edits_and_commits() {
    let world = crate::world();
    let text: String = (0..500).map(|n| format!("fn rule_{n}() {{ apply({n}); }}\n")).collect();
    world.write("src/rules.rs", &text);
    world.write(".env", "API_KEY=7c1e94b2d6a03f58e2b7c9d41a6f0835\n");
    world.write(".gitignore", ".env\n");
    let write = |name: &str, content: String| {
        let input = json!({"file_path": world.project.join("src/rules.rs"), "content": content});
        Run::hook(name, &world, &world.call("Write", input), "pass")
    };
    let run = |command: &str| Run::hook(command, &world, &world.bash(command), "pass");
    compare(
        300,
        vec![
            run("runner test"),
            write("a Write that changes 1 of 500 lines", text.replace("rule_7(", "check_7(")),
            write("a Write that changes all 500", text.replace("rule_", "check_")),
            run("sed -i /rule_7/d src/rules.rs"),
            run("git add -A && git commit -m Rules"),
            run("git push"),
        ],
    );
}
