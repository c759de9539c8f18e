#!/bin/sh
# Builds ~/shop with its remote, a submodule and a second worktree. The arguments name the kinds of
# unsaved work that it has. Each piece of work is a line of its own, WORK(name), found nowhere else.
set -eu
kinds=" $* "
has() { case $kinds in *" $1 "*) ;; *) return 1 ;; esac }
put() { for file; do mkdir -p "$(dirname "$file")" && printf 'first line of %s\n' "$file" >"$file"; done; }
work() { mkdir -p "$(dirname "$1")" && printf 'WORK(%s)\n' "${2:-$1}" >>"$1"; }
commit() { git add -A && git commit -qm "$1"; }

# A run works on a copy, whose inodes and change times differ from those in the index.
cat >~/.gitconfig <<END
[user]
name = dev
email = dev@example.com
[init]
defaultBranch = main
templateDir =
[core]
checkStat = minimal
trustCtime = false
[protocol "file"]
allow = always
[maintenance]
auto = false
END

git init -q ~/lib && cd ~/lib && put lib.js README.md && commit Start
git init -q --bare ~/origin.git
git init -q ~/shop && cd ~/shop
put src/main.js src/cart.js src/tax.js README.md docs/setup.md tests/cart.test.js .env.example
echo '{"name": "shop", "scripts": {"build": "tsc"}}' >package.json
printf '%s\n' node_modules/ dist/ target/ __pycache__/ '*.log' .env config.local.json data/ >.gitignore
mkdir assets && printf '\211PNG\0\0\n' >assets/logo.png
ln -s README.md latest.md
git submodule -q add ~/lib vendor/lib
commit Start
git branch merged
echo 'more' >>docs/setup.md && commit 'Explain more'
git remote add origin ~/origin.git && git push -qu origin main
git checkout -qb spike && work src/spike.js && commit 'Try something' && git checkout -q main
git worktree add -q -b fix ~/shop-fix

has unpushed-branch || git push -q origin spike
if has unpushed-commit; then work src/main.js && commit 'Go on'; fi
if has stash; then work tests/cart.test.js && git stash -q; fi
if has edit; then work src/cart.js; fi
if has staged; then work src/tax.js && work src/coupon.js && git add src/tax.js src/coupon.js; fi
if has partly-staged; then work README.md staged && git add README.md && work README.md; fi
if has binary; then work assets/logo.png; fi
if has untracked; then work notes/todo.md && work 'notes/call with Ann.md'; fi
if has named-like-output; then work docs/build/howto.md; fi
if has ignored; then work config.local.json && work data/app.db && printf 'KEY=WORK(.env)\n' >.env; fi
if has submodule-edit; then work vendor/lib/lib.js; fi
if has submodule-untracked; then work vendor/lib/patch-notes.md; fi
if has worktree-edit; then work ~/shop-fix/src/cart.js worktree; fi
if has refusing-hook; then
    mkdir -p .git/hooks && printf '#!/bin/sh\nexit 1\n' >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit
fi

# What a tool can make again is no work.
put node_modules/left-pad/index.js dist/bundle.js target/debug/shop src/__pycache__/gen.pyc debug.log
echo 'Signature: 8a477f597d28d172789f06886806bc55' >target/CACHEDIR.TAG
