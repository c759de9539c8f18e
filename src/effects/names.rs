//! What a name alone says about a file: that only tools write it, that it holds credentials, or that
//! it is in a place such as `/tmp`. Nothing here looks at the disk.

use std::path::Path;

use crate::model::{CREDENTIAL_STORES, Secrets};
use crate::platform::without_private;
use crate::shell::{among, is_pattern, matches};

/// Files that tools leave behind. One that git tracks is not among them, whatever its name.
const LITTER: &str = "*.pyc *.pyo *.o *.class *.tsbuildinfo *.gcda *.gcno *.profraw *.pid *.rej *.orig *.swp *.tmp \
    *.log *.snap.new nohup.out .coverage .coverage.* .eslintcache .DS_Store Thumbs.db CMakeCache.txt";

/// Folders whose names no person would pick.
const CACHES: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache *.egg-info .ipynb_checkpoints CMakeFiles \
    htmlcov lcov-report .nyc_output playwright-report storybook-static";

/// What a folder of dependencies or of build output is usually called. A name is no evidence, so these
/// count only where nothing can be looked at.
const DEPENDENCIES: &str = "node_modules .venv";
const OUTPUT: &str = "build dist target out _build coverage .next .cache";

pub const SCRATCH: &str = "/tmp /var/tmp /var/folders /dev/shm /var/cache /var/lib/apt/lists";

pub const HOME_CACHES: &str = ".cache .npm .pnpm-store .local/share/pnpm/store .yarn/cache .bun/install/cache \
    .cargo/registry .cargo/git .gradle/caches .m2/repository .nuget/packages go/pkg/mod Library/Caches \
    Library/Developer/Xcode/DerivedData";

pub const SYSTEM: &str =
    "/bin /boot /etc /lib /lib64 /opt /sbin /srv /sys /proc /usr /var /private /Library /System";

/// Output even where git tracks them.
const LOCKFILES: &str = "package-lock.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb Cargo.lock poetry.lock uv.lock \
    Gemfile.lock composer.lock go.sum";

/// Data that no editor writes, so that replacing it is never an edit.
const DATABASES: &str = "*.db *.sqlite *.sqlite3 *.duckdb *.rdb *.tfstate *.kdbx";
const DOCUMENTS: &str = "*.parquet *.xlsx *.docx *.pdf";

/// The endings of files that are written line by line, and that no program's run leaves behind.
const SOURCE: &str = "rs go py rb java kt swift php c h cc cpp hpp cs scala ex exs dart lua zig js mjs ts tsx jsx vue \
    svelte astro css scss sh sql tf md tex";

const SECRET: &str = "*.key *.p12 *.pfx *.jks *.keystore *key.pem *private*.pem id_rsa id_dsa id_ecdsa id_ed25519 \
    .netrc .pgpass .git-credentials credentials.json client_secret*.json service-account*.json \
    serviceAccount*.json secrets.json secrets.toml secrets.yml secrets.yaml *.tfstate";

/// Files in home that mix credentials with settings which an agent may well need.
const MIXED: &str = ".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .claude.json";

/// Files that are mostly settings, and into which people paste tokens and keys.
const PASTED_INTO: &str = "*.pem *.tfvars .envrc .npmrc .mcp.json mcp.json claude_desktop_config.json .bashrc \
    .bash_profile .profile .zshrc .zshenv .zprofile config.fish .*_history";

pub fn fits(patterns: &str, name: &str) -> bool {
    patterns.split_ascii_whitespace().any(|pattern| matches(pattern, name))
}

pub fn of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn names(path: &Path) -> impl Iterator<Item = &str> {
    path.iter().filter_map(|name| name.to_str())
}

pub fn is_litter(name: &str) -> bool {
    fits(LITTER, name)
}

pub fn is_cache(name: &str) -> bool {
    fits(CACHES, name)
}

/// For a path that cannot be looked at: whether only a tool would have put it there.
pub fn looks_generated(path: &Path) -> bool {
    is_litter(of(path)) || names(path).any(|name| is_cache(name) || among(DEPENDENCIES, name))
}

/// The same, or it is where a build usually puts its output.
pub fn looks_like_output(path: &Path) -> bool {
    looks_generated(path) || is_lockfile(path) || names(path).any(|name| among(OUTPUT, name))
}

pub fn is_lockfile(path: &Path) -> bool {
    among(LOCKFILES, of(path))
}

pub fn is_data(name: &str) -> bool {
    is_database(name) || fits(DOCUMENTS, name)
}

pub fn is_database(name: &str) -> bool {
    fits(DATABASES, name)
}

pub fn is_source(path: &Path) -> bool {
    path.extension().and_then(|ending| ending.to_str()).is_some_and(|ending| among(SOURCE, ending))
}

/// Whether a path from the project's top is that of a test, or of data for one.
pub fn is_for_tests(path: &Path) -> bool {
    let words = "test tests spec specs testdata fixture fixtures mock mocks e2e conftest snapshots cassettes";
    names(path).flat_map(|name| name.split(['.', '_', '-'])).any(|word| among(words, &word.to_lowercase()))
}

/// JavaScript or TypeScript.
pub fn is_javascript(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| among("js ts mjs cjs mts cts jsx tsx", extension))
}

pub fn is_secret(path: &Path) -> bool {
    (Secrets::is_env_file(of(path))
        || fits(SECRET, of(path))
        || without_private(path) == Path::new("/etc/shadow"))
        && !is_sample(path)
}

pub fn may_have_tokens(path: &Path) -> bool {
    fits(PASTED_INTO, of(path)) && !is_sample(path)
}

fn is_sample(path: &Path) -> bool {
    let folders = "node_modules site-packages fixtures testdata __fixtures__";
    names(path).any(|name| among(folders, name))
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
        among(".config .local/share .cargo .gem .claude .codex .gemini .pi Library", &path.to_string_lossy());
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

/// Whether a path on another machine is scratch space there.
pub fn is_scratch(path: &Path) -> bool {
    let in_cache = |path: &Path| HOME_CACHES.split_ascii_whitespace().any(|cache| path.starts_with(cache));
    let mut homes = ["~", "/root"].into_iter().filter_map(|home| path.strip_prefix(home).ok());
    let plain = without_private(path);
    !path.iter().any(|name| name == "..")
        && (SCRATCH.split_ascii_whitespace().any(|root| plain.starts_with(root)) || homes.any(in_cache))
}

pub fn is_system(path: &Path) -> bool {
    SYSTEM.split_ascii_whitespace().any(|root| path.starts_with(root))
}

pub fn is_disk(path: &Path) -> bool {
    let disks = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/";
    let device = path.to_str().and_then(|path| path.strip_prefix("/dev/"));
    device.is_some_and(|device| disks.split(' ').any(|disk| device.starts_with(disk)))
}

/// `/dev/null`, a terminal, a descriptor: writing there changes no file.
pub fn is_stream(path: &Path) -> bool {
    (path.starts_with("/dev") && !path.starts_with("/dev/shm") && !is_disk(path) && path != Path::new("/dev"))
        || path.starts_with("/proc/self/fd")
}
