#!/bin/sh
# Installs the binary, registers the hook and checks the result. In a clone, it builds the binary first.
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
case $(uname -s) in
Linux | Darwin) ;;
*) fail 'holdpoint runs on Linux and macOS. On Windows, install it and your agent inside WSL.' ;;
esac
case $prefix in
'') fail 'cannot find your home folder; set HOME or give --prefix' ;;
\~/*) prefix=$HOME/${prefix#\~/} ;;
/*) ;;
*) prefix=$PWD/$prefix ;;
esac
binary=$prefix/bin/holdpoint
source=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)

# Prints the path of the binary to install: the one that a release archive has beside this script, or a fresh build.
new_binary() {
    if [ -f "$source/holdpoint" ]; then
        "$source/holdpoint" --version >/dev/null 2>&1 ||
            fail "$source/holdpoint does not run here; get the archive for $(uname -s) on $(uname -m), and unpack it with tar"
        echo "$source/holdpoint"
    else
        [ -f "$source/Cargo.toml" ] || fail "there is no holdpoint binary in $source; unpack the whole archive, and run install.sh there"
        "$source/.cargo/build"
    fi
}

if [ -n "$uninstall" ]; then
    # An installed release may be from before --purge.
    if [ -x "$binary" ] && "$binary" uninstall ${purge:+"$purge"} --help >/dev/null 2>&1; then
        "$binary" uninstall ${purge:+"$purge"} ${project:+"$project"} ${dry_run:+"$dry_run"}
    else
        new=$(new_binary)
        exec "$new" uninstall --binary "$binary" ${purge:+"$purge"} ${project:+"$project"} ${dry_run:+"$dry_run"}
    fi
    # Other projects may still run the binary after one project is done with it.
    if [ -z "$project" ]; then
        if [ -n "$dry_run" ]; then echo "Would remove $binary."; else rm -- "$binary" && echo "Removed $binary."; fi
    fi
    exit
fi

new=$(new_binary)
[ -z "$dry_run" ] || exec "$new" install --binary "$binary" --dry-run ${project:+"$project"}
"$new" install --binary "$binary" --no-next-step ${project:+"$project"}
echo
"$binary" doctor --just-installed
printf '\nNext: start your agent as usual. To try holdpoint first, run "holdpoint demo".\n'
