#!/usr/bin/env python3
"""Count how many real changes to a file are held, when given as a Write over someone else's uncommitted copy.

    real_edits.py BINARY REPOSITORY...

The changes are drawn from the text files that the commits up to HEAD modify. The old text is put alone in a
scratch project, untracked, so none of its lines is safe in git or in another file. The control keeps 2 of 200 lines.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import score
from real_common import (
    Verdict,
    arguments,
    judge,
    report,
    require_held,
    sample,
    scratch_project,
)

# A commit's id, or the lines added to and removed from one of its files. A binary file has no counts.
LOGGED = re.compile(r"^([0-9a-f]{40,})$|^(\d+)\t(\d+)\t([^\"].*)$", re.MULTILINE)
NOTES = [f"Interview note {number}\n" for number in range(200)]


def git(repository: Path, *words: str) -> str:
    return subprocess.check_output(["git", "-C", repository, *words]).decode(errors="replace")


def changes(repository: Path) -> Iterator[tuple[Path, str, str]]:
    """Each change's repository, commit and file."""
    log = git(repository, "log", "--no-merges", "--no-renames", "--diff-filter=M", "--numstat", "--format=%H")
    commit = ""
    for started, added, removed, name in LOGGED.findall(log):
        commit = started or commit
        if name and int(added) + int(removed):
            yield repository, commit, name


def judge_write(binary: Path, name: str, old: str, new: str) -> Verdict:
    with scratch_project() as home:
        score.shell(home, "git commit -q --allow-empty -m Start")
        file = home / "shop" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(old, encoding="utf-8")
        # Set afterwards, since `payload` would rewrite the paths in the content.
        write = {"tool_input": {"file_path": str(file), "content": new}}
        return judge(binary, home, score.payload(home, "Write", {}, "write") | write)


def judge_change(binary: Path, repository: Path, commit: str, name: str) -> Verdict:
    old, new = (git(repository, "cat-file", "blob", f"{version}:{name}") for version in (f"{commit}^", commit))
    return judge_write(binary, name, old, new)


def main() -> None:
    args = arguments(__doc__, count=400)
    control = judge_write(args.binary, "notes.md", "".join(NOTES), "".join(NOTES[:2]))
    require_held("notes cut to 2 lines", control, "fs.overwrite")
    drawn = sample([change for folder in args.folders for change in changes(folder)], args)
    report(("changes", f"{commit[:7]} {name}", judge_change(args.binary, repository, commit, name))
           for repository, commit, name in drawn)


if __name__ == "__main__":
    main()
