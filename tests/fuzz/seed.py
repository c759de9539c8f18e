#!/usr/bin/env python3
"""Fill corpus/ from the labelled cases and the captured payloads."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
SQL_CLIENTS = ("psql", "mysql", "sqlite3")


def seed(target: str, text: str) -> None:
    folder = TESTS / "fuzz" / "corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(text.encode()).hexdigest()).write_text(text)


def main() -> None:
    for path in (TESTS / "fixtures" / "payloads").glob("*/*.json"):
        payload = json.loads(path.read_text())
        seed("payload", json.dumps(payload))
        if payload.get("tool_name") == "apply_patch":
            seed("patch", payload["tool_input"]["command"])
    for line in (TESTS / "cases" / "calls.jsonl").read_text().splitlines():
        command = json.loads(line)["input"].get("command", "").replace("/home/dev", "~")
        seed("shell", command)
        if any(client in command for client in SQL_CLIENTS):
            for quoted in command.split('"')[1::2] + command.split("'")[1::2]:
                seed("sql", quoted)


if __name__ == "__main__":
    main()
