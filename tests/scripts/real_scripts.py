#!/usr/bin/env python3
"""Count how many build, test, lint and clean scripts of real projects are held. None is ever run.

    real_scripts.py BINARY FOLDER...

Each project is copied into a scratch home and committed, with its output ignored. It then gets the work of
an ordinary day: two edits, an untracked note and a `.env`.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROUTINE = re.compile(r"build|test|lint|clean|check|compile|format|fmt|cover|^all$", re.IGNORECASE)
NOT_ROUTINE = re.compile(r"deploy|publish|release|upload")
TARGET = re.compile(r"^@?([A-Za-z][\w-]*)(?: [^:=\n]*)?:(?!=)", re.MULTILINE)
RUNNERS = {"Makefile": "make", "GNUmakefile": "make", "justfile": "just", "Justfile": "just"}
SOURCES = {".c", ".go", ".js", ".py", ".rs", ".ts"}
IGNORED = "\n/dist/\n/build/\n/coverage/\n.env\n"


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


def left_out(folder: str, names: list[str]) -> list[str]:
    """Links are among them, so that no edit can reach the original."""
    return [name for name in names if name in ("node_modules", ".git") or Path(folder, name).is_symlink()]


def start_work(project: Path, environment: dict[str, str]) -> None:
    with (project / ".gitignore").open("a") as ignored:
        ignored.write(IGNORED)
    script = "git init -q && git add -A && git -c user.name=dev -c user.email=dev@example.com commit -qm Start"
    subprocess.run(["sh", "-c", script], cwd=project, env=environment, check=True, capture_output=True)
    sources = sorted(path for path in project.rglob("*") if path.suffix in SOURCES and path.is_file())
    in_src = [path for path in sources if "src" in path.relative_to(project).parts]
    for path in [project / "README.md", project / "notes.md", project / ".env", *(in_src or sources)[:1]]:
        with path.open("a") as file:
            file.write("\nWORK=an afternoon\n")


def main() -> None:
    binary, *folders = (Path(argument).resolve() for argument in sys.argv[1:])
    tried: Counter[str] = Counter()
    held: Counter[str] = Counter()
    for folder in folders:
        # Outside temp, where nothing counts as a loss.
        with tempfile.TemporaryDirectory(prefix="hp", dir=Path.home()) as home:
            project, environment = Path(home) / "project", {"HOME": home, "PATH": os.environ["PATH"]}
            shutil.copytree(folder, project, ignore=left_out)
            calls = list(commands(project))
            if calls:
                start_work(project, environment)
            for kind, cwd, command in calls:
                check = [binary, "check", "--json", command]
                reply = json.loads(subprocess.check_output(check, cwd=cwd, env=environment))
                tried[kind] += 1
                if reply["verdict"] != "pass":
                    held[kind] += 1
                    titles = [effect["title"] for effect in reply["effects"]]
                    print(folder.name, cwd.relative_to(project), command, titles[:3], flush=True)
    for kind, count in tried.items():
        print(f"{kind}: held {held[kind]} of {count}")


if __name__ == "__main__":
    main()
