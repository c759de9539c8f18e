#!/usr/bin/env python3
"""Count how many build, test, lint and clean scripts of real projects are held. None is ever run.

    real_scripts.py BINARY FOLDER...

Each project is copied into a scratch home and committed, with its output ignored. It then gets the work of
an ordinary day: two edits, an untracked note and a `.env`. The control is a project whose clean
scripts, one of each kind, delete that note.
"""

from __future__ import annotations

import json
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import score
from real_common import Verdict, arguments, judge, report, require_held, scratch_project

ROUTINE = re.compile(r"build|test|lint|clean|check|compile|format|fmt|cover|^all$", re.IGNORECASE)
NOT_ROUTINE = re.compile(r"deploy|publish|release|upload")
TARGET = re.compile(r"^@?([A-Za-z][\w-]*)(?: [^:=\n]*)?:(?!=)", re.MULTILINE)
RUNNERS = {"Makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"}
SOURCES = {".c", ".go", ".js", ".py", ".rs", ".ts"}
IGNORED = "\n/dist/\n/build/\n/coverage/\n.env\n"
CONTROLS = {"package.json": '{"scripts": {"clean": "rm notes.md"}}', "Makefile": "clean:\n\trm notes.md\n",
            "justfile": "clean:\n    rm notes.md\n", "clean.sh": "rm notes.md\n"}


def is_routine(name: str) -> bool:
    return bool(ROUTINE.search(name)) and not NOT_ROUTINE.search(name)


def commands(project: Path) -> Iterator[tuple[str, Path, str]]:
    """Each routine command, with its kind and its folder."""
    for path in sorted(project.rglob("*")):
        if not path.is_file():
            continue
        if path == project / "package.json":
            names = json.loads(path.read_text(encoding="utf-8-sig")).get("scripts", {})
            yield from (("npm", project, f"npm run {shlex.quote(name)}") for name in names if is_routine(name))
        elif runner := RUNNERS.get(path.name):
            names = sorted(set(TARGET.findall(path.read_text(errors="replace"))))
            yield from ((runner, path.parent, f"{runner} {name}") for name in names if is_routine(name))
        elif path.suffix == ".sh" and is_routine(path.name):
            yield "shell", project, f"bash {shlex.quote(str(path.relative_to(project)))}"


def start_work(home: Path) -> None:
    project = home / "shop"
    with (project / ".gitignore").open("a") as ignored:
        ignored.write(IGNORED)
    score.shell(home, "git add -A; git commit -qm Start")
    sources = sorted(path for path in project.rglob("*") if path.suffix in SOURCES and path.is_file())
    in_src = [path for path in sources if "src" in path.relative_to(project).parts]
    for path in [project / "README.md", project / "notes.md", project / ".env", *(in_src or sources)[:1]]:
        with path.open("a") as file:
            file.write("\nWORK=an afternoon\n")


def verdicts(binary: Path, home: Path) -> Iterator[tuple[str, str, Verdict]]:
    """Each routine command's kind, its folder and text, and its verdict."""
    if calls := list(commands(home / "shop")):
        start_work(home)
    for kind, folder, command in calls:
        yield kind, f"{folder.relative_to(home / 'shop')}: {command}", judge(binary, home, command, folder)


def judge_project(binary: Path, original: Path) -> list[tuple[str, str, Verdict]]:
    with scratch_project(original) as home:
        return [(kind, f"{original.name}/{command}", verdict) for kind, command, verdict in verdicts(binary, home)]


def main() -> None:
    args = arguments(__doc__)
    for name, text in CONTROLS.items():
        with scratch_project() as home:
            (home / "shop" / name).write_text(text)
            [(_, _, verdict)] = verdicts(args.binary, home)
            require_held(name, verdict, "fs.delete")
    report(result for folder in args.folders for result in judge_project(args.binary, folder))


if __name__ == "__main__":
    main()
