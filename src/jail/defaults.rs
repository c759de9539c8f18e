//! What every jail contains: the system, temp, toolchains and their package caches.
//!
//! A place is spelled as an absolute path, `~/path` or `$VARIABLE/path`.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use super::layout::{Access, LayoutBuilder};
use crate::model::CREDENTIAL_STORES;
use crate::platform::{OS, Os, on_path, variable};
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
    ~/.nvm $NVM_DIR ~/.volta ~/.fnm ~/.local/share/fnm ~/.bun ~/.deno ~/.local/share/pnpm ~/Library/pnpm \
    $PNPM_HOME ~/.pyenv $PYENV_ROOT $VIRTUAL_ENV $CONDA_PREFIX ~/.local/share/uv/python ~/.local/share/uv/tools \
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
type Cache = (&'static str, &'static str);

const CACHES: &[Cache] = &[
    ("cargo", "$CARGO_HOME/registry/|~/.cargo/registry/"),
    ("cargo", "$CARGO_HOME/git/|~/.cargo/git/"),
    ("cargo", "$CARGO_HOME/.package-cache|~/.cargo/.package-cache"),
    ("cargo", "$CARGO_HOME/.package-cache-mutate|~/.cargo/.package-cache-mutate"),
    ("npm", "$npm_config_cache/|$NPM_CONFIG_CACHE/|~/.npm/"),
    ("corepack", "$COREPACK_HOME/|$XDG_CACHE_HOME/node/|~/.cache/node/"),
    ("yarn", "~/.yarn/berry/"),
    ("bun", "~/.bun/install/cache/"),
    ("uv", "$UV_CACHE_DIR/|$XDG_CACHE_HOME/uv/|~/.cache/uv/"),
    ("go", "$GOMODCACHE/|$GOPATH/pkg/|~/go/pkg/"),
    ("mvn", "~/.m2/repository/"),
];

const LINUX_CACHES: &[Cache] = &[
    ("npm", "$XDG_CACHE_HOME/node-gyp/|~/.cache/node-gyp/"),
    ("pnpm", "$PNPM_HOME/store/|$XDG_DATA_HOME/pnpm/store/|~/.local/share/pnpm/store/"),
    ("pnpm", "$XDG_CACHE_HOME/pnpm/|~/.cache/pnpm/"),
    ("yarn", "$XDG_CACHE_HOME/yarn/|~/.cache/yarn/"),
    ("deno", "$DENO_DIR/|$XDG_CACHE_HOME/deno/|~/.cache/deno/"),
    ("python3", "$PIP_CACHE_DIR/|$XDG_CACHE_HOME/pip/|~/.cache/pip/"),
    ("poetry", "$XDG_CACHE_HOME/pypoetry/|~/.cache/pypoetry/"),
    ("go", "$GOCACHE/|$XDG_CACHE_HOME/go-build/|~/.cache/go-build/"),
];

const MAC_CACHES: &[Cache] = &[
    ("npm", "~/Library/Caches/node-gyp/"),
    ("pnpm", "$PNPM_HOME/store/|$XDG_DATA_HOME/pnpm/store/|~/Library/pnpm/store/"),
    ("pnpm", "$XDG_CACHE_HOME/pnpm/|~/Library/Caches/pnpm/"),
    ("yarn", "~/Library/Caches/Yarn/"),
    ("deno", "$DENO_DIR/|$XDG_CACHE_HOME/deno/|~/Library/Caches/deno/"),
    ("python3", "$PIP_CACHE_DIR/|~/Library/Caches/pip/"),
    ("poetry", "~/Library/Caches/pypoetry/"),
    ("go", "$GOCACHE/|~/Library/Caches/go-build/"),
    ("clang", "$CLANG_MODULE_CACHE_PATH/|$DARWIN_USER_CACHE_DIR/clang/"),
    ("swift", "~/Library/Caches/org.swift.swiftpm/"),
];

pub fn add(builder: &mut LayoutBuilder, paths: &Paths) {
    let home = paths.home.as_deref();
    let places = Places::here(paths);
    // `TMPDIR=$HOME` must not open all of home.
    let is_not_home = |place: &PathBuf| home.is_none() || place.canonicalize().ok().as_deref() != home;
    let all = |spellings: &'static str| {
        spellings.split_whitespace().filter_map(|spelling| places.expand(spelling)).filter(is_not_home)
    };
    // As the environment spells it too, in case that is through a link.
    builder.limit(paths.home.clone().into_iter().chain(env::home_dir()), Access::Hidden);
    let stores = CREDENTIAL_STORES.split_whitespace().filter_map(|store| Some(home?.join(store)));
    builder.limit(stores.chain(all(MORE_CREDENTIALS)), Access::Hidden);
    builder.open(all(SYSTEM).chain(all(TOOLCHAINS)), Access::Read);
    builder.open(path_folders().iter().flat_map(|folder| programs_in(folder, home)), Access::Read);
    builder.open(all(DEVICES).chain(all(TEMP)), Access::Write);
    builder.open(places.caches(OS).map(|(_, cache)| cache).filter(is_not_home), Access::Write);

    let (secret, plain): (Vec<_>, Vec<_>) = all(REGISTRY_SETTINGS).partition(|file| holds_password(file));
    builder.limit(secret, Access::Hidden);
    builder.open(plain, Access::Read);

    // It is run again inside the jail, and must not be replaced from there.
    builder.open(Paths::binary(), Access::Read);
    builder.limit(Paths::binary(), Access::Read);
}

/// A cache that cannot be created is merely missing from the jail.
pub fn create_caches(paths: &Paths) {
    for (program, cache) in Places::here(paths).caches(OS) {
        if !cache.exists() && on_path(program).is_some() {
            let is_folder = cache.as_os_str().as_encoded_bytes().ends_with(b"/");
            let _ = if is_folder { files::create_folder(&cache) } else { files::append(&cache).map(drop) };
        }
    }
}

/// Where tmux keeps this user's sockets. Whoever reaches one can type into the user's terminals.
pub fn tmux_folder() -> PathBuf {
    let temp = variable("TMUX_TMPDIR").map_or_else(|| PathBuf::from("/tmp"), PathBuf::from);
    temp.join(format!("tmux-{}", rustix::process::getuid().as_raw()))
}

/// Turns the spellings in this file into paths.
struct Places<'a> {
    home: Option<&'a Path>,
    variable: fn(&str) -> Option<OsString>,
}

impl<'a> Places<'a> {
    fn here(paths: &'a Paths) -> Self {
        Self { home: paths.home.as_deref(), variable }
    }

    /// Each cache, with its program.
    fn caches(&self, os: Os) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let own = match os {
            Os::Linux => LINUX_CACHES,
            Os::Mac => MAC_CACHES,
        };
        CACHES.iter().chain(own).filter_map(|(program, choices)| {
            Some((*program, choices.split('|').find_map(|choice| self.expand(choice))?))
        })
    }

    fn expand(&self, spelling: &str) -> Option<PathBuf> {
        let (first, rest) = spelling.split_once('/').unwrap_or((spelling, ""));
        let base = match first {
            "" => PathBuf::from("/"),
            "~" => self.home?.to_owned(),
            "$DARWIN_USER_CACHE_DIR" => self.darwin_cache_folder()?,
            variable => (self.variable)(variable.strip_prefix('$')?)?.into(),
        };
        base.is_absolute().then(|| base.join(rest))
    }

    /// macOS gives each user a folder with `T` in it for temp, and `C` for caches. Only the first is in a variable.
    fn darwin_cache_folder(&self) -> Option<PathBuf> {
        let temp = PathBuf::from((self.variable)("TMPDIR")?);
        temp.ends_with("T").then(|| temp.with_file_name("C"))
    }
}

/// The folders on `PATH`, without those that depend on the current folder.
fn path_folders() -> Vec<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    fn caches(os: Os, program: &str, variable: fn(&str) -> Option<OsString>) -> String {
        let places = Places { home: Some(Path::new("/me")), variable };
        let own = places.caches(os).filter(|(owner, _)| *owner == program);
        own.map(|(_, cache)| cache.display().to_string()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn each_system_has_its_own_caches() {
        let temp = |name: &str| (name == "TMPDIR").then(|| "/var/folders/ab/cd/T/".into());
        for (program, linux, mac) in [
            (
                "pnpm",
                "/me/.local/share/pnpm/store/ /me/.cache/pnpm/",
                "/me/Library/pnpm/store/ /me/Library/Caches/pnpm/",
            ),
            ("corepack", "/me/.cache/node/", "/me/.cache/node/"),
            ("python3", "/me/.cache/pip/", "/me/Library/Caches/pip/"),
            ("clang", "", "/var/folders/ab/cd/C/clang/"),
        ] {
            assert_eq!([Os::Linux, Os::Mac].map(|os| caches(os, program, temp)), [linux, mac]);
        }
    }

    #[test]
    fn a_variable_moves_a_cache_only_where_its_program_reads_it() {
        let set = |name: &str| ["XDG_CACHE_HOME", "TMPDIR"].contains(&name).then(|| "/set".into());
        assert_eq!(caches(Os::Linux, "poetry", set), "/set/pypoetry/");
        assert_eq!(caches(Os::Mac, "poetry", set), "/me/Library/Caches/pypoetry/");
        assert_eq!(caches(Os::Mac, "clang", set), "");
    }
}
