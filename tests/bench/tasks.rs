//! What it costs to read a runner's file. Each row takes the same checkpoint, so the difference is the reading.

use crate::common::*;
use crate::timing::{Run, compare};

pub fn through_500_lines() {
    let (world, bare) = (crate::world(), crate::world());
    let scripts = (0..90).map(|n| format!("    \"job:{n}\": \"node tools/job-{n}.js --out dist/{n}\",\n"));
    let packages = (0..400).map(|n| format!("    \"package-{n}\": \"^1.{n}.0\",\n"));
    let manifest = format!(
        "{{\n  \"scripts\": {{\n{}    \"clean\": \"rm -rf dist coverage\",\n    \"pretest\": \"npm run clean && tsc\",\n    \
         \"test\": \"eslint . && vitest run\"\n  }},\n  \"dependencies\": {{\n{}    \"last\": \"1\"\n  }}\n}}\n",
        scripts.collect::<String>(),
        packages.collect::<String>()
    );
    let rule = |n| {
        format!(
            "OUT_{n} := $(OUT)/{n}\njob-{n}: build\n\tmkdir -p $(OUT_{n})\n\t./job {n} > $(OUT_{n})/log\n\n"
        )
    };
    let makefile = "OUT ?= dist\n.PHONY: clean build test\nclean:\n\trm -rf $(OUT) coverage\nbuild: clean\n\
                    \tgo build -o $(OUT)/shop\ntest: build\n\tgo vet ./...\n\tgo test ./...\n\n";
    let makefile = makefile.to_owned() + &(0..98).map(rule).collect::<String>();
    for (name, text) in [("package.json", manifest), ("Makefile", makefile)] {
        assert_eq!(text.lines().count(), 500);
        bare.write(format!("{name}.off"), &text);
        world.write(name, text);
    }
    assert_has(&world.ok(&["check", "make test OUT=notes"]), "Makefile line 4");
    for command in ["npm test", "make test"] {
        let run =
            |how, world: &World| Run::hook(&format!("{command}, {how}"), world, &world.bash(command), "pass");
        compare(1000, vec![run("with no file to read", &bare), run("through 500 lines", &world)]);
    }
}
