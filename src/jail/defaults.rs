//! What every jail contains: the system, temp, toolchains and their package caches.
//!
//! A place is spelled as an absolute path, `~/path` or `$VARIABLE/path`.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Access, LayoutBuilder};
use super::path_folders;
use crate::model::CREDENTIAL_STORES;
use crate::state::{Paths, files};

/// Most of `/run` and `/var` stays out: the sockets there, such as Docker's, run commands for whoever asks.
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /proc /sys /snap /nix/store \
    /gnu/store /run/current-system /etc/resolv.conf /var/lib/dpkg /var/cache/fontconfig /home/linuxbrew/.linuxbrew \
    /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /var/db /var/select";

const DEVICES: &str =
    "/dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/ptmx /dev/pts /dev/shm";

const TEMP: &str = "/tmp /var/tmp $TMPDIR";

const TOOLCHAINS: &str = "~/.gitconfig ~/.gitignore ~/.gitignore_global ~/.gitattributes \
    ~/.config/git $XDG_CONFIG_HOME/git $GIT_CONFIG_GLOBAL \
    ~/.cargo $CARGO_HOME ~/.rustup $RUSTUP_HOME \
    ~/.nvm $NVM_DIR ~/.volta ~/.fnm ~/.local/share/fnm ~/.bun ~/.deno ~/.local/share/pnpm $PNPM_HOME \
    ~/.pyenv $PYENV_ROOT $VIRTUAL_ENV $CONDA_PREFIX ~/.local/share/uv/python ~/.local/share/uv/tools \
    ~/.local/share/pipx ~/.local/pipx \
    $GOROOT ~/.config/go $JAVA_HOME ~/.sdkman ~/.rbenv ~/.rvm \
    ~/.asdf ~/.tool-versions ~/.local/share/mise ~/.config/mise \
    $SSL_CERT_FILE $SSL_CERT_DIR $NODE_EXTRA_CA_CERTS $REQUESTS_CA_BUNDLE $PIP_CERT $CARGO_HTTP_CAINFO";

/// What the programs in a `bin` folder expect to find beside it.
const BESIDE_BIN: [&str; 5] = ["lib", "lib64", "libexec", "include", "pyvenv.cfg"];

/// Settings that name a registry, and may hold its password. Each is readable only if it does not.
const REGISTRY_SETTINGS: &str = "~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.pip/pip.conf ~/.config/pip/pip.conf \
    $PIP_CONFIG_FILE ~/.config/uv/uv.toml";

/// Like the credential stores, these stay hidden when a folder around them is opened.
const MORE_CREDENTIALS: &str = "~/.aws ~/.kube ~/.docker ~/.config/gh $XDG_CONFIG_HOME/git/credentials \
    $CARGO_HOME/credentials $CARGO_HOME/credentials.toml";

/// A program, and where it keeps what it downloads. Of places joined by `|`, the first that is set
/// counts, and one that ends in `/` is a folder.
const CACHES: &[(&str, &str)] = &[
    ("cargo", "$CARGO_HOME/registry/|~/.cargo/registry/"),
    ("cargo", "$CARGO_HOME/git/|~/.cargo/git/"),
    ("cargo", "$CARGO_HOME/.package-cache|~/.cargo/.package-cache"),
    ("cargo", "$CARGO_HOME/.package-cache-mutate|~/.cargo/.package-cache-mutate"),
    ("npm", "$npm_config_cache/|$NPM_CONFIG_CACHE/|~/.npm/"),
    ("npm", "$XDG_CACHE_HOME/node-gyp/"),
    ("corepack", "$XDG_CACHE_HOME/node/"),
    ("pnpm", "$PNPM_HOME/store/|~/.local/share/pnpm/store/"),
    ("pnpm", "$XDG_CACHE_HOME/pnpm/"),
    ("yarn", "$XDG_CACHE_HOME/yarn/"),
    ("yarn", "~/.yarn/berry/"),
    ("bun", "~/.bun/install/cache/"),
    ("deno", "$DENO_DIR/|$XDG_CACHE_HOME/deno/"),
    ("python3", "$PIP_CACHE_DIR/|$XDG_CACHE_HOME/pip/"),
    ("uv", "$UV_CACHE_DIR/|$XDG_CACHE_HOME/uv/|~/.cache/uv/"),
    ("poetry", "$XDG_CACHE_HOME/pypoetry/"),
    ("go", "$GOCACHE/|$XDG_CACHE_HOME/go-build/"),
    ("go", "$GOMODCACHE/|$GOPATH/pkg/|~/go/pkg/"),
    ("mvn", "~/.m2/repository/"),
];

pub fn add(builder: &mut LayoutBuilder, paths: &Paths) {
    let home = paths.home.as_deref();
    // `TMPDIR=$HOME` must not open all of home.
    let is_not_home = |place: &PathBuf| home.is_none() || place.canonicalize().ok().as_deref() != home;
    let all = |spellings: &'static str| {
        spellings.split_whitespace().filter_map(move |spelling| expand(spelling, home)).filter(is_not_home)
    };
    // As the environment spells it too, in case that is through a link.
    builder.limit(paths.home.clone().into_iter().chain(env::home_dir()), Access::Hidden);
    let stores = CREDENTIAL_STORES.split_whitespace().filter_map(|store| Some(home?.join(store)));
    builder.limit(stores.chain(all(MORE_CREDENTIALS)), Access::Hidden);
    builder.open(all(SYSTEM).chain(all(TOOLCHAINS)), Access::Read);
    builder.open(path_folders().iter().flat_map(|folder| programs_in(folder, home)), Access::Read);
    builder.open(all(DEVICES).chain(all(TEMP)), Access::Write);
    builder
        .open(CACHES.iter().filter_map(|(_, places)| cache(places, home)).filter(is_not_home), Access::Write);

    let (secret, plain): (Vec<_>, Vec<_>) = all(REGISTRY_SETTINGS).partition(|file| holds_password(file));
    builder.limit(secret, Access::Hidden);
    builder.open(plain, Access::Read);

    // It is run again inside the jail, and must not be replaced from there.
    builder.open(Paths::binary(), Access::Read);
    builder.limit(Paths::binary(), Access::Read);
}

/// A cache that cannot be created is merely missing from the jail.
pub fn create_caches(paths: &Paths) {
    let folders = path_folders();
    for (program, places) in CACHES {
        let Some(cache) = cache(places, paths.home.as_deref()).filter(|cache| !cache.exists()) else {
            continue;
        };
        if folders.iter().any(|folder| folder.join(program).is_file()) {
            let _ = if places.ends_with('/') {
                files::create_folder(&cache)
            } else {
                files::append(&cache).map(drop)
            };
        }
    }
}

fn cache(places: &str, home: Option<&Path>) -> Option<PathBuf> {
    let usual = if cfg!(target_os = "macos") { "~/Library/Caches" } else { "~/.cache" };
    let set = places.split('|').find_map(|place| expand(place, home));
    set.or_else(|| expand(&places.rsplit('|').next()?.replace("$XDG_CACHE_HOME", usual), home))
}

fn expand(spelling: &str, home: Option<&Path>) -> Option<PathBuf> {
    let (first, rest) = spelling.split_once('/').unwrap_or((spelling, ""));
    let base = match first {
        "" => PathBuf::from("/"),
        "~" => home?.to_owned(),
        variable => env::var_os(variable.strip_prefix('$')?)?.into(),
    };
    base.is_absolute().then(|| base.join(rest))
}

/// A folder on `PATH`, and the rest of the toolchain that it belongs to.
fn programs_in(folder: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let is_wide = |folder: &Path| {
        folder.canonicalize().is_ok_and(|real| home.unwrap_or(Path::new("/")).starts_with(real))
    };
    match folder.parent().filter(|prefix| !is_wide(prefix)) {
        _ if is_wide(folder) => Vec::new(),
        // A version manager's shims start the versions that it keeps beside them.
        Some(manager) if folder.ends_with("shims") => vec![manager.into()],
        Some(prefix) if folder.ends_with("bin") => {
            BESIDE_BIN.iter().map(|name| prefix.join(name)).chain([folder.into()]).collect()
        }
        _ => vec![folder.into()],
    }
}

fn holds_password(file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default().to_lowercase();
    text.lines().any(|line| {
        let (key, value) = line.split_once('=').or_else(|| line.split_once(": ")).unwrap_or((line, ""));
        let in_url = line.split("://").skip(1).any(|url| url.split('/').next().unwrap_or(url).contains('@'));
        let named = ["_auth", "token", "password", "authident"].iter().any(|word| key.contains(word));
        in_url || (named && !value.trim_start_matches([' ', '"']).starts_with("${"))
    })
}
