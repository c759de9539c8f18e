#!/bin/sh
# Builds holdpoint, installs the binary, registers the hook and checks the result.
set -eu

usage() {
    cat <<'EOF'
Usage: ./install.sh [--prefix DIR] [--project] [--dry-run] [--uninstall [--purge]]

  --prefix DIR  put the binary in DIR/bin (default: ~/.local)
  --project     register the hook for the project in the current folder only
  --dry-run     say what would change, and change nothing outside the build folder
  --uninstall   remove the hook, and the binary unless --project is given
  --purge       with --uninstall, also remove checkpoints, grants, the log and tokens
EOF
}

fail() {
    printf 'install.sh: %s\n' "$1" >&2
    exit "${2:-1}"
}

prefix=${HOME:+$HOME/.local}
project='' dry_run='' uninstall='' purge=''
while [ $# -gt 0 ]; do
    case $1 in
    --prefix)
        [ $# -gt 1 ] || fail '--prefix needs a folder' 2
        prefix=$2
        shift
        ;;
    --prefix=*) prefix=${1#--prefix=} ;;
    --project) project=--project ;;
    --dry-run) dry_run=--dry-run ;;
    --uninstall) uninstall=yes ;;
    --purge) purge=--purge ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && fail "unknown option: $1" 2 ;;
    esac
    shift
done
[ -z "$purge" ] || [ -n "$uninstall" ] || fail '--purge goes with --uninstall' 2
case $prefix in
'') fail 'cannot find your home folder; set HOME or give --prefix' ;;
\~/*) prefix=$HOME/${prefix#\~/} ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac
binary=$prefix/bin/holdpoint
source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# Sets $built to a fresh release build.
build() {
    command -v cargo >/dev/null 2>&1 || PATH=$PATH:${CARGO_HOME:-${HOME:-}/.cargo}/bin
    command -v cargo >/dev/null 2>&1 ||
        fail 'Rust is needed to build holdpoint, and cargo was not found. Install it from https://rustup.rs, then run this again.'
    command -v "${CC:-cc}" >/dev/null 2>&1 ||
        fail 'A C compiler is needed to build SQLite. Install build-essential, or on macOS run xcode-select --install.'
    target=${CARGO_TARGET_DIR:-$source/target}
    set -- --release --locked --bin holdpoint --manifest-path "$source/Cargo.toml" --target-dir "$target"
    built=$target/release/holdpoint
    echo 'Building holdpoint. The first build takes a few minutes.'
    # Each call is a new process, so link statically, and with its code together, where that works.
    if [ "$(uname -s)" = Linux ] && [ -f "$("${CC:-cc}" -print-file-name=libc.a)" ]; then
        cargo rustc "$@" -- -C target-feature=+crt-static -C relocation-model=static \
            -C "link-arg=-T$source/.cargo/layout.ld" && return
        echo 'The static build failed. Trying an ordinary build.'
    fi
    cargo rustc "$@" || fail 'the build failed; if Rust is too old, run "rustup update"'
}

if [ -n "$uninstall" ]; then
    built=$binary
    # An installed release may be from before --purge.
    { [ -x "$built" ] && "$built" uninstall ${purge:+"$purge"} --help >/dev/null 2>&1; } || build
    "$built" uninstall ${purge:+"$purge"} ${project:+"$project"} ${dry_run:+"$dry_run"}
    # Other projects may still run the binary after one project is done with it.
    if [ -z "$project" ] && [ -e "$binary" ]; then
        [ -n "$dry_run" ] || rm -- "$binary"
        if [ -n "$dry_run" ]; then echo "Would remove $binary."; else echo "Removed $binary."; fi
    fi
    exit 0
fi

build
if [ -n "$dry_run" ]; then
    echo "Would install $binary."
    exec "$built" install --dry-run --binary "$binary" ${project:+"$project"}
fi

# A rename, so that a hook which starts meanwhile finds the old binary or the new one whole.
{ mkdir -p -- "$prefix/bin" && cp -- "$built" "$binary.new" && mv -f -- "$binary.new" "$binary"; } ||
    fail "cannot write $binary; choose another folder with --prefix"
echo "Installed $binary."
"$binary" install --no-next-step ${project:+"$project"}
echo
"$binary" doctor --just-installed
case :$PATH: in
*:"$prefix/bin":*) ;;
*) printf '\n%s is not on your PATH. The hook works anyway; add it to run holdpoint by name.\n' "$prefix/bin" ;;
esac
printf '\nNext: start your agent as usual. To try holdpoint first, run "holdpoint demo".\n'
