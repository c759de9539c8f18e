//! What reading a script or a test suite adds to a call.

use crate::common::World;
use crate::timing::{Run, compare};

/// A project with 200 tests, none of which touches a database.
fn project(env_file: &str) -> World {
    let world = crate::world();
    world.write(".env", env_file);
    world.write("package.json", r#"{"scripts": {"test": "vitest run"}}"#);
    let test = "test('adds', () => {\n  expect(add(1, 2)).toBe(3);\n});\n".repeat(30);
    (0..200).for_each(|n| world.write(format!("tests/part{}/sum{n}.test.ts", n % 20), &test));
    let python =
        |n| format!("def step{n}(a):\n    b = os.path.join(a, 'x')\n    print(b)\n\nstep{n}('out')\n");
    world.write("build.py", (0..100).map(python).collect::<String>());
    let javascript = |n| {
        format!(
            "function step{n}(a) {{\n  const b = path.join(a, 'x');\n  console.log(b);\n}}\nstep{n}('out');\n"
        )
    };
    world.write("build.js", (0..100).map(javascript).collect::<String>());
    world
}

pub fn scripts_and_suites() {
    let (plain, with_database) = (project("PORT=3000"), project("DATABASE_URL=postgres://localhost/shop"));
    let run = |name, world: &World, command| Run::hook(name, world, &world.bash(command), "pass");
    compare(
        500,
        vec![
            run("a program that is not read", &plain, "tsc"),
            run("python, 500 lines", &plain, "python build.py"),
            run("node, 500 lines", &plain, "node build.js"),
            run("npm test, 200 tests", &plain, "npm test"),
            run("the same, where .env names a real database", &with_database, "npm test"),
        ],
    );
}
