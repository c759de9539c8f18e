#!/bin/bash
# Inside the sandbox: copies the home at $1, runs the line $2 in its project, and prints all that is
# then left in any file, commit, index or stash. A reflog alone keeps nothing.
cp -a "$1/." ~ && cd ~/shop || exit 1
timeout 60 bash -c "$2" </dev/null &>/dev/null
[ $? != 124 ] || exit 1
cd /

find ~ /tmp -xdev -name objects -prune -o -type f -exec gzip -dcf {} +
repositories=$(find ~ /tmp -xdev -type d -name objects -prune -printf '%h\n' | sort -u)

# Prints the objects that the options of `git rev-list` reach, and those of every stash.
objects() {
    for repository in $repositories; do
        export GIT_DIR=$repository GIT_WORK_TREE=/
        cut -d' ' -f2 "$repository/logs/refs/stash" 2>/dev/null |
            git rev-list --objects --no-object-names "$@" --stdin | git cat-file --batch
        [ "${PIPESTATUS[1]}" = 0 ] || exit 1
    done
}
objects --all
echo 'WITH THE INDEX'
objects --indexed-objects
