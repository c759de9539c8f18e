#!/usr/bin/env python3
"""Count how many real packages are held for a secret, when each is committed whole to a new repository.

    real_commits.py BINARY FOLDER...

Each folder is one package, and those under 2 MB are drawn from. The control has a made-up token in its source.
"""

from __future__ import annotations

import os
import random
import string
import sys
from pathlib import Path

sys.dont_write_bytecode = True
from real_common import (
    Verdict,
    arguments,
    judge,
    left_out,
    report,
    require_held,
    sample,
    scratch_project,
)

COMMIT = "git add -A && git commit -m Start"
MAX_BYTES = 2_000_000


def size(package: Path) -> int:
    """The bytes that a scratch project's copy would have."""
    total = 0
    for folder, inner, names in os.walk(package):
        skipped = left_out(folder, inner + names)
        inner[:] = [name for name in inner if name not in skipped]
        total += sum(Path(folder, name).stat().st_size for name in names if name not in skipped)
    return total


def judge_package(binary: Path, package: Path) -> Verdict:
    with scratch_project(package) as home:
        return judge(binary, home, COMMIT)


def main() -> None:
    args = arguments(__doc__, count=101)
    with scratch_project() as home:
        token = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))
        (home / "shop/client.js").write_text(f'const token = "ghp_{token}";\n')
        require_held("a token in client.js", judge(args.binary, home, COMMIT), "secret.send")
    packages = sample([folder for folder in args.folders if 0 < size(folder) < MAX_BYTES], args)
    report(("packages", package.name, judge_package(args.binary, package)) for package in packages)


if __name__ == "__main__":
    main()
