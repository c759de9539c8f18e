#!/usr/bin/env python3
"""Writes .cargo/layout.ld, by tracing which functions the hook runs for the commonest calls. Needs valgrind.

    tests/bench/layout.py "$(.cargo/build -C strip=none)"

A list that is out of date only makes the hook start a little more slowly.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
READS = [
    "cd src && grep -rn TODO . | tail -20",
    'git status --short; git log --oneline -5 2>&1; echo "$PWD"',
    "ls -la src; cat src/main.rs; sed -n '1,20p' src/main.rs; find . -name '*.rs' | wc -l",
]
TASKS = ["npm test", "make test"]
FILES = {
    "src/main.rs": "fn main() {}\n",
    "package.json": '{"scripts": {"pretest": "tsc", "test": "vitest run"}}',
    "Makefile": "CARGO = cargo\ntest: build\n\t$(CARGO) test\nbuild:\n\t$(CARGO) build\n",
}
SCRIPT = """/* Written by tests/bench/layout.py. It puts the functions that the commonest calls run side by side. The kernel maps
   the neighbours of each page that is touched, so scattered over the binary they would bring in most of it. */
SECTIONS {{
  .text.hot : {{
{reads}
    *(.text.unlikely.*)
    *libc.a:*(.text .text.*)
{tasks}
  }}
}} INSERT AFTER .text;
"""


def payloads(project: Path, commands: list[str]) -> Iterator[dict[str, object]]:
    captured = json.loads((ROOT / "tests/fixtures/payloads/claude/pre_tool_use.bash.json").read_text())
    calls = [("Bash", {"command": command}) for command in commands] + [("Read", {"file_path": f"{project}/src/main.rs"})]
    for tool, tool_input in calls:
        for event in ("PreToolUse", "PostToolUse", "PostToolBatch"):
            yield captured | {"cwd": str(project), "hook_event_name": event, "tool_name": tool, "tool_input": tool_input}


def functions_run(binary: str, home: Path, payload: dict[str, object]) -> set[str]:
    trace = home / "trace"
    valgrind = ["valgrind", "-q", "--tool=callgrind", "--demangle=no", f"--callgrind-out-file={trace}"]
    hook = [binary, "hook", "--host", "claude", "--event", str(payload["hook_event_name"]), "--mirror", "--deadline", "600"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    subprocess.run(valgrind + hook, input=json.dumps(payload), text=True, env=environment, check=True)
    return set(re.findall(r"^c?fn=\(\d+\) (_[ZR][\w.$]+)", trace.read_text(), re.MULTILINE))


def pattern(symbol: str) -> str:
    """Without the hashes, which change with the compiler and the dependencies."""
    return re.sub(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]+_|\.\d+$", "*", symbol).rstrip("*") + "*"


def patterns(binary: str, commands: list[str]) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder), Path(folder) / "shop"
        (project / "src").mkdir(parents=True)
        for name, text in FILES.items():
            (project / name).write_text(text)
        subprocess.run(["git", "init", "-q", project], check=True)
        traces = [functions_run(binary, home, payload) for payload in payloads(project, commands)]
    return {f"    *(.text.{pattern(symbol)})" for trace in traces for symbol in trace}


def main() -> None:
    binary = os.path.abspath(sys.argv[1])
    reads, tasks = patterns(binary, READS), patterns(binary, TASKS)
    if not reads:
        sys.exit(f"{binary} has no symbols; build it with CARGO_PROFILE_RELEASE_STRIP=false")
    script = SCRIPT.format(reads="\n".join(sorted(reads)), tasks="\n".join(sorted(tasks - reads)))
    (ROOT / ".cargo/layout.ld").write_text(script)


if __name__ == "__main__":
    main()
