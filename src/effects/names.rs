//! What a name alone says about a file: that a tool can make it again, or that it holds credentials.

use std::path::Path;

use crate::model::{CREDENTIAL_STORES, Secrets};
use crate::shell::{among, is_pattern, matches};

/// Only ever made by a tool, so git need not be asked.
const GENERATED: &str = "node_modules __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox \
    .venv .eggs *.egg-info .ipynb_checkpoints htmlcov .next .nuxt .svelte-kit .turbo .parcel-cache .vite .angular \
    .docusaurus .astro .expo .nyc_output .eslintcache .sass-cache .gradle .dart_tool .stack-work dist-newstyle \
    .zig-cache CMakeFiles CMakeCache.txt DerivedData .terragrunt-cache .DS_Store Thumbs.db .coverage .coverage.* \
    nohup.out *.pyc *.pyo *.o *.class *.tsbuildinfo *.gcda *.gcno *.profraw *.pid *.rej *.orig *.swp *.tmp *.log \
    *.snap.new";

/// Usually build output, and taken for it unless git tracks it.
const OUTPUT: &str = "build dist target out _build .build _site .output coverage .cache venv cmake-build-* \
    build-* .terraform .serverless cdk.out storybook-static test-results playwright-report zig-out Pods \
    bower_components coverage.xml coverage.out lcov.info junit.xml a.out *.so *.dylib *.dll *.a *.exe *.whl \
    *.map *.aux *.prof *~";

/// Output even where git tracks them.
const LOCKFILES: &str = "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb Cargo.lock poetry.lock uv.lock \
    Gemfile.lock composer.lock go.sum";

/// Names that people use too, and so are output only where git ignores them.
const IGNORED_OUTPUT: &str = "bin obj lib libs vendor deps tmp temp .tmp cache log logs gen generated __generated__ \
    site public esm cjs env *.js *.mjs *.cjs *.d.ts *.css *.c *.cpp *.html *.jar *.wasm *.tgz *.lock";

/// Data that no editor writes, so that replacing it is never an edit.
const DATA: &str = "*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.tfstate *.kdbx *.parquet *.xlsx *.docx *.pdf";

const SECRET: &str = "*.key *.p12 *.pfx *.jks *.keystore *key.pem *private*.pem id_rsa id_dsa id_ecdsa id_ed25519 \
    .netrc .pgpass .git-credentials credentials.json client_secret*.json service-account*.json \
    serviceAccount*.json secrets.json secrets.toml secrets.yml secrets.yaml *.tfstate";

/// Files in home that mix credentials with settings which an agent may well need.
const MIXED: &str = ".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .claude.json";

/// Files that are mostly settings, and into which people paste tokens and keys.
const PASTED_INTO: &str = "*.pem *.tfvars .envrc .npmrc .mcp.json mcp.json claude_desktop_config.json .bashrc \
    .bash_profile .profile .zshrc .zshenv .zprofile config.fish .*_history";

fn fits(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| matches(pattern, name))
}

fn any_fits(patterns: &str, path: &Path) -> bool {
    let mut names = path.iter().filter_map(|name| name.to_str());
    let last = names.next_back();
    // What is said of `*.log` is said of files, and not of all that a folder of that name holds.
    let folders =
        || patterns.split_ascii_whitespace().filter(|p| !p.starts_with("*.") || p.ends_with("-info"));
    last.is_some_and(|name| fits(patterns, name)) || names.any(|name| folders().any(|p| matches(p, name)))
}

pub fn of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// `path` starts at the project, so that a project inside `node_modules` is not taken for one.
pub fn is_generated(path: &Path) -> bool {
    any_fits(GENERATED, path)
}

pub fn is_output(path: &Path, ignored: bool) -> bool {
    is_generated(path)
        || any_fits(OUTPUT, path)
        || is_lockfile(path)
        || (ignored && !is_precious(of(path)) && any_fits(IGNORED_OUTPUT, path))
}

pub fn is_lockfile(path: &Path) -> bool {
    among(LOCKFILES, of(path))
}

pub fn is_precious(name: &str) -> bool {
    is_data(name) || Secrets::is_env_file(name)
}

pub fn is_data(name: &str) -> bool {
    fits(DATA, name)
}

pub fn is_secret(path: &Path) -> bool {
    (Secrets::is_env_file(of(path)) || fits(SECRET, of(path)) || path == Path::new("/etc/shadow"))
        && !is_sample(path)
}

pub fn may_have_tokens(path: &Path) -> bool {
    fits(PASTED_INTO, of(path)) && !is_sample(path)
}

fn is_sample(path: &Path) -> bool {
    let folders = "node_modules site-packages fixtures testdata __fixtures__";
    path.iter().filter_map(|name| name.to_str()).any(|name| among(folders, name))
}

/// A connection string counts, since it usually has a password in it.
pub fn is_secret_variable(name: &str) -> bool {
    // Google's names the file that has the key.
    (Secrets::is_secret_name(name) && name != "GOOGLE_APPLICATION_CREDENTIALS")
        || fits("*DATABASE_URL *DB_URL MONGO*_UR[IL] *_DSN *CONNECTION_STRING", name)
}

/// Whether a pattern for file names is aimed at secrets, so that it is worth seeing what it matches.
pub fn may_match_secret(pattern: &str) -> bool {
    pattern.starts_with('.')
        || ["env", "key", "pem", "secret", "credential"].iter().any(|w| pattern.contains(w))
}

/// `path` starts at home.
pub fn is_store(path: &Path) -> bool {
    let is_public = fits("*.pub known_hosts* authorized_keys* config allowed_signers *.conf", of(path));
    let mut stores = CREDENTIAL_STORES.split_ascii_whitespace();
    stores.any(|store| path == Path::new(store) || (path.starts_with(store) && !is_public))
}

/// Whether a folder, from home, has a credential store directly in it, as `.aws` does.
pub fn holds_store(path: &Path) -> bool {
    let is_shared =
        among(".config .local/share .cargo .gem .claude .codex .gemini Library", &path.to_string_lossy());
    let mut parents =
        CREDENTIAL_STORES.split_ascii_whitespace().filter_map(|store| Path::new(store).parent());
    !is_shared && !path.as_os_str().is_empty() && parents.any(|parent| parent == path)
}

pub fn is_mixed(path: &Path) -> bool {
    path.to_str().is_some_and(|path| among(MIXED, path))
}

/// Whether a pattern picks files out by the start of their names, as `debug_*.py` does.
pub fn is_specific(name: &str) -> bool {
    !is_pattern(name) || name.chars().take_while(|c| !"*?[".contains(*c)).count() >= 3
}
