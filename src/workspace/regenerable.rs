//! Which folders a tool can make again. That takes evidence: people also keep their own work in
//! folders called `build`, `out` or `vendor`.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;

use super::repository::Repository;

/// Files that say "this folder is a package", whose tools write beside them.
const MANIFESTS: &str = "package.json Cargo.toml pyproject.toml setup.py requirements.txt go.mod Makefile \
    CMakeLists.txt meson.build pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts build.sbt \
    Gemfile composer.json mix.exs Package.swift pubspec.yaml deno.json build.zig stack.yaml cabal.project \
    dune-project main.tf";

/// Where package managers put what they fetch, each with the manifest that lists it.
const DEPENDENCIES: [(&str, &str); 3] =
    [("node_modules", "package.json"), ("bower_components", "bower.json"), ("Pods", "Podfile")];

/// What build tools call their output. It counts only beside a manifest, and where git ignores it.
const OUTPUT: &str = "build dist target _build .build _site .output coverage htmlcov .next .nuxt \
    .svelte-kit .turbo .parcel-cache .vite .angular .docusaurus .astro .expo .nyc_output .cache .gradle .dart_tool \
    .stack-work dist-newstyle .zig-cache zig-out .tox .nox .eggs .hypothesis .terraform .serverless cdk.out \
    storybook-static test-results playwright-report";

/// Names that only some tools give their output, each with those tools' manifests. Elsewhere `out` has results.
const OUTPUT_OF: [(&str, &str); 6] = [
    ("bin", "go.mod Makefile obj/project.assets.json"),
    ("obj", "Makefile obj/project.assets.json"),
    ("lib", "tsconfig.json"),
    ("out", "package.json CMakeLists.txt build.gradle build.gradle.kts pom.xml"),
    ("vendor", "go.mod composer.json Gemfile"),
    ("deps", "mix.exs"),
];

/// What tools leave in a folder that is theirs alone. The last three are npm's, pnpm's and Yarn's.
const MARKERS: &str = "CACHEDIR.TAG CMakeCache.txt .package-lock.json .modules.yaml .yarn-integrity";

/// All that a Python virtual environment has at its top. People do put their scripts in one.
const IN_VENV: &str = "pyvenv.cfg bin include lib lib64 share etc man Scripts .gitignore .lock CACHEDIR.TAG";

/// Whether a tool can make all of `folder` again, so that losing it loses nothing.
pub fn is_regenerable(folder: &Path) -> bool {
    is_named_as_output(folder) || is_marked(folder)
}

/// A dependency or output folder, where its package would have it. For most names this costs nothing.
pub fn is_named_as_output(folder: &Path) -> bool {
    let (Some(name), Some(package)) = (folder.file_name().and_then(|name| name.to_str()), folder.parent())
    else {
        return false;
    };
    let is_dependency =
        |(folder, manifest): &(&str, &str)| name == *folder && package.join(manifest).is_file();
    let special = OUTPUT_OF.iter().find(|(output, _)| *output == name).map(|(_, manifests)| *manifests);
    let manifests = special.unwrap_or(if is_among(name, OUTPUT) { MANIFESTS } else { "" });
    // Python reserves this name for its compiled files.
    let is_output = name == "__pycache__"
        || DEPENDENCIES.iter().any(is_dependency)
        || (words(manifests).any(|manifest| package.join(manifest).is_file()) && is_ignored(folder));
    is_output && !folder.join(".git").exists()
}

/// A folder in which a tool has left its mark, and which is not also the source.
fn is_marked(folder: &Path) -> bool {
    let has = |name: &str| folder.join(name).exists();
    if has("pyvenv.cfg") {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        return entries.all(|entry| words(IN_VENV).any(|name| entry.file_name() == name));
    }
    // CMake writes a Makefile into its build folder, so that one is no sign of source.
    let is_source = || words(MANIFESTS).filter(|name| *name != "Makefile").chain([".git"]).any(has);
    words(MARKERS).any(has) && !is_source()
}

/// Whether the repository's own ignore rules cover `folder`. Without git, a `.gitignore` beside it counts.
pub fn is_ignored(folder: &Path) -> bool {
    let Some(parent) = folder.parent() else { return false };
    let repository = Repository::containing(parent);
    let top = repository.as_ref().map_or(parent, |repository| &repository.root);
    let exclude = repository.as_ref().and_then(Repository::common_folder).map(|git| git.join("info/exclude"));
    let mut lists: Vec<_> = parent.ancestors().take_while(|above| above.starts_with(top)).collect();
    lists.reverse();
    // Later lists win, so the deepest comes last.
    let lists = lists.into_iter().map(|above| (above.join(".gitignore"), above));
    let mut rules = Search::default();
    for (file, base) in exclude.map(|file| (file, top)).into_iter().chain(lists) {
        if let Some(text) = file.is_file().then(|| fs::read(&file).ok()).flatten() {
            let _ = rules.add_patterns_buffer(&text, base.join(".gitignore"), Some(top), Default::default());
        }
    }
    let relative = folder.strip_prefix(top).unwrap_or(folder).as_os_str().as_bytes();
    let found = rules.pattern_matching_relative_path(relative.into(), Some(true), Case::Sensitive);
    found.is_some_and(|found| !found.pattern.is_negative())
}

/// This is asked of every folder in a scan, and a search rules most names out sooner than splitting would.
fn is_among(name: &str, list: &str) -> bool {
    list.contains(name) && words(list).any(|word| word == name)
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split_ascii_whitespace()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_alone_is_never_enough() {
        let top = tempfile::tempdir().unwrap();
        let files = "package.json .git/HEAD web/package.json api/main.py notes/coverage/a.md out/letter.md \
            node_modules/a.js notes/node_modules/a.md dist/a.js web/dist/a.js web/build/a.js web/out/a.js \
            .venv/pyvenv.cfg .venv/bin/python api/pyvenv.cfg cache/CACHEDIR.TAG cmake/CMakeCache.txt cmake/Makefile \
            lib/CMakeCache.txt lib/CMakeLists.txt";
        let ignores = [(".gitignore", "dist/\ncoverage\nbuild\n"), ("web/.gitignore", "!build\n/out\n")];
        for (file, text) in words(files).map(|file| (file, "")).chain(ignores) {
            fs::create_dir_all(top.path().join(file).parent().unwrap()).unwrap();
            fs::write(top.path().join(file), text).unwrap();
        }
        for folder in words("node_modules dist web/dist web/out .venv cache cmake") {
            assert!(is_regenerable(&top.path().join(folder)), "{folder}");
        }
        for folder in words("notes/coverage notes/node_modules out web/build api lib") {
            assert!(!is_regenerable(&top.path().join(folder)), "{folder}");
        }
    }
}
