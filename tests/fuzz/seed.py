#!/usr/bin/env python3
"""Fill corpus/ from the labelled cases and the captured payloads."""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
SQL_CLIENTS = ("psql", "mysql", "sqlite3")
RUNNERS = {"Makefile": ("makefile", "make"), "justfile": ("justfile", "just"), "package.json": ("package_json", "")}


def seed_scripts() -> None:
    """Each file of the table, after what follows its runner in a command that starts it."""
    for project in (TESTS / "cases" / "scripts.txt").read_text().split("\n=== ")[1:]:
        files, *cases = project.split("\n>>> ")
        commands = [case.split(" ", 1 if case.startswith("-") else 2)[-1].strip() for case in cases]
        for file in files.split("\n--- ")[1:]:
            name, _, text = file.partition("\n")
            target, runner = RUNNERS.get(name, ("script", name))
            for command in commands:
                if runner in command:
                    seed(target, f"{command[command.find(runner) + len(runner):]}\n{text}\n")


def seed(target: str, text: str) -> None:
    folder = TESTS / "fuzz" / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(text.encode()).hexdigest()).write_text(text)


def seed_windows() -> None:
    as_tool, from_bash = (TESTS / "cases" / "windows.txt").read_text().split("[PowerShell]\n")[1].split("[Bash]\n")
    for line in as_tool.splitlines():
        seed("powershell", line.partition(" ")[2].replace("⏎", "\n"))
    for line in from_bash.splitlines():
        seed("cmd", line.partition("cmd.exe /c ")[2].strip("'"))


def seed_code() -> None:
    targets = {".py": "python", ".js": "javascript", ".mjs": "javascript", ".ts": "javascript"}
    for cases in ("python_and_javascript.txt", "test_suites.txt"):
        for file in (TESTS / "cases" / cases).read_text().split("\n--- ")[1:]:
            name, _, text = file.split("\n$ ")[0].partition("\n")
            seed(targets.get(Path(name).suffix, "database_settings"), text)


def seed_rewrites() -> None:
    for line in (TESTS / "cases" / "rewrites_and_leaks.txt").read_text().splitlines():
        if any(f" {program} -" in line for program in ("sed", "perl", "awk")):
            for script in line.split("'")[1::2]:
                seed("filter", script)
    seed("diff", "--- a/README.md\n+++ b/README.md\n@@ -1,2 +1,2 @@\n kept\n-old\n+new\n")
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "README.md").write_text("another version\n")
        for kind in ("zip", "gztar", "xztar"):
            shutil.make_archive(str(TESTS / "fuzz" / "corpus" / "archive" / "seed"), kind, folder)


def main() -> None:
    seed_rewrites()
    seed_scripts()
    seed_windows()
    seed_code()
    seed("git_config", '[remote "origin"]\n\turl = "ssh://git@example.com:22/acme/shop.git" # main\n')
    for path in (TESTS / "fixtures" / "payloads").glob("*/*.json"):
        captured = json.loads(path.read_text())
        for payload in captured if isinstance(captured, list) else [captured]:
            seed("payload", json.dumps(payload))
            if payload.get("tool_name") == "apply_patch":
                seed("patch", payload["tool_input"]["command"])
    for line in (TESTS / "cases" / "everyday_calls.jsonl").read_text().splitlines():
        command = json.loads(line)["input"].get("command", "").replace("/home/dev", "~")
        seed("shell", command)
        if any(client in command for client in SQL_CLIENTS):
            for quoted in command.split('"')[1::2] + command.split("'")[1::2]:
                seed("sql", quoted)


if __name__ == "__main__":
    main()
