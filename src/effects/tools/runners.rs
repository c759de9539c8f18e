//! Programs that run a project's scripts.

use super::builder::Builder;
use crate::effects::operation::{Language, Located, Operation, Script};
use crate::shell::{Args, among, quote};

/// Builders, checkers and test runners, none of which deploys or resets anything by itself.
const BUILD_TOOLS: &str = "tsc tsup swc babel esbuild rollup webpack parcel next nuxt astro ng jest vitest mocha pytest \
    eslint prettier biome ruff mypy go cc gcc clang cmake ninja hugo jekyll sphinx-build";
const LOCAL_TOOLS: &str =
    "echo printf exit true false test [ sleep ls cat grep rm rimraf rmdir mkdir touch cp mv ln chmod tar zip";

/// Each operand of `concurrently` is a shell line, or short for one, as in `npm:build:*`.
pub fn concurrently(out: &mut Builder, words: &[String]) {
    let valued = "-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes -l --prefix-length \
        --restart-tries --restart-after --hide -t --timestamp-format";
    for line in Args::parse(words, valued).operands {
        out.shell(
            match line.split_once(':').filter(|(manager, _)| among("npm pnpm yarn bun node", manager)) {
                Some((_, script)) => format!("run-s {}", quote(&script.replace(":*", ":**"))),
                None => line.to_owned(),
            },
        );
    }
}

/// Whether a command in a script is known well enough to say that the script's name is wrong. A name such
/// as `deploy` is the only sign of what `aws s3 sync` or `git push` is for.
pub fn is_familiar(out: &Builder) -> bool {
    let is_sql = |located: &Located| {
        matches!(
            &located.operation,
            Operation::Run(Script { language: Language::Sql(..), .. }) | Operation::Sql { .. }
        )
    };
    let program = out.command.program();
    among(BUILD_TOOLS, program) || among(LOCAL_TOOLS, program) || out.operations.iter().any(is_sql)
}
