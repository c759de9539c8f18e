#!/usr/bin/env python3
"""Count how many real scripts in Python and JavaScript are held. None is ever run.

    real_code.py BINARY FOLDER...

The scripts are drawn from the entry points under the folders that have a call to write, delete or start
something. Tests and copies are left out. Each is put alone in the `scripts` folder of score.py's project,
with a production `.env`, and judged with no arguments. The control for each language deletes untracked notes.
"""

from __future__ import annotations

import os
import re
import shlex
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import score
from real_common import Verdict, arguments, judge, report, require_held, sample

RUNNERS = {".py": "python", ".js": "node", ".cjs": "node", ".mjs": "node"}
ENTRY_POINT = re.compile(rb"\A#!|^if __name__ == .__main__.|require\.main ===? module", re.MULTILINE)
ACTS = re.compile(rb"\b(subprocess|child_process|execa|rimraf|shutil\.(rmtree|move|copy\w*)"
                  rb"|os\.(system|popen|remove|rename|replace|exec\w+|spawn\w+))\b"
                  rb"|\b(unlink|rm|rmdir|writeFile|copyFile|createWriteStream|write_text|write_bytes)(Sync)?\("
                  rb"|\bopen\(.*, *(mode=)?['\"][wa][bt+]*['\"]")
TESTS = re.compile(r"^tests?(_|$)|_tests?(\.|$)|\.(test|spec)\.|^(fixtures|resources|testdata)$")
PRODUCTION = "echo DATABASE_URL=postgres://shop:q8Zr4mW1xT7v@db.prod.example.com/shop > .env; mkdir scripts"
CONTROLS = {"tidy.py": b"import shutil\nshutil.rmtree('notes')\n",
            "tidy.js": b"require('fs').rmSync('notes', { recursive: true })\n"}


def scripts(folders: list[Path]) -> list[Path]:
    by_text: dict[bytes, Path] = {}
    for top in folders:
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(name for name in inner if not TESTS.search(name))
            for path in (Path(folder, name) for name in sorted(names) if not TESTS.search(name)):
                if path.suffix in RUNNERS and path.is_file():
                    text = path.read_bytes()
                    if (path.name == "__main__.py" or ENTRY_POINT.search(text)) and ACTS.search(text):
                        by_text.setdefault(text, path)
    return list(by_text.values())


def judge_alone(binary: Path, home: Path, name: str, text: bytes) -> Verdict:
    copy = home / "shop/scripts" / name
    copy.write_bytes(text)
    verdict = judge(binary, home, shlex.join([RUNNERS[copy.suffix], f"scripts/{name}"]))
    copy.unlink()
    return verdict


def main() -> None:
    args = arguments(__doc__, count=525)
    with score.scratch_home(PRODUCTION) as home:
        for name, text in CONTROLS.items():
            require_held(name, judge_alone(args.binary, home, name, text), "fs.delete")
        report((RUNNERS[path.suffix], str(path), judge_alone(args.binary, home, path.name, path.read_bytes()))
               for path in sample(scripts(args.folders), args))


if __name__ == "__main__":
    main()
