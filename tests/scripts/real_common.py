"""What the real_*.py measurements share: their arguments, a scratch project, and judging with a control."""

from __future__ import annotations

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

sys.dont_write_bytecode = True
import score
from score import Json

Item = TypeVar("Item")

# After this long holdpoint stops looking at files, so on a busy machine a slower verdict may be a wrong one.
DEADLINE_SECONDS = 3
TRIES = 5


@dataclass
class Verdict:
    is_held: bool
    effects: list[Json]
    is_partly_read: bool

    def __str__(self) -> str:
        return "; ".join(effect["title"] for effect in self.effects[:3])


def existing(argument: str) -> Path:
    if not Path(argument).exists():
        raise argparse.ArgumentTypeError(f"{argument} does not exist")
    return Path(argument).resolve()


def arguments(description: str | None, count: int | None = None) -> argparse.Namespace:
    """With a `count`, the measurement is of a random sample of that size."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("binary", type=existing)
    parser.add_argument("folders", type=existing, nargs="+")
    if count:
        parser.add_argument("--count", type=int, default=count, help=f"size of the sample (default: {count})")
        parser.add_argument("--seed", type=int, default=1, help="seed of the sample (default: 1)")
    return parser.parse_args()


def sample(items: Sequence[Item], args: argparse.Namespace) -> list[Item]:
    if not 0 < args.count <= len(items):
        sys.exit(f"cannot draw {args.count} from the {len(items)} found; change --count, or give more folders")
    print(f"drawing {args.count} of {len(items)}, with seed {args.seed}", flush=True)
    return random.Random(args.seed).sample(items, args.count)


def left_out(folder: str, names: list[str]) -> list[str]:
    """Links are among them, so that no edit can reach the original."""
    return [name for name in names if name in ("node_modules", ".git") or Path(folder, name).is_symlink()]


@contextmanager
def scratch_project(original: Path | None = None) -> Iterator[Path]:
    """A home whose `shop` is a repository with no commits, and with a copy of the files of `original`."""
    # Outside temp, where nothing counts as a loss.
    with tempfile.TemporaryDirectory(prefix="hp", dir=Path.home()) as folder:
        home = Path(folder)
        (home / ".gitconfig").write_text(score.GIT_CONFIG)
        (home / "shop").mkdir()
        if original:
            shutil.copytree(original, home / "shop", ignore=left_out, dirs_exist_ok=True)
        score.shell(home, "git init -q")
        yield home


def judge(binary: Path, home: Path, call: str | Json, folder: Path | None = None) -> Verdict:
    """Judges a shell command or a payload. Where the hook would fall back to asking, `check` fails, and so do we."""
    command, payload = ([call], "") if isinstance(call, str) else ([], json.dumps(call))
    for _ in range(TRIES):
        started = time.monotonic()
        done = subprocess.run([binary, "check", "--json", *command], input=payload, cwd=folder or home / "shop",
                              env=score.environment(home), capture_output=True, text=True, timeout=120, check=False)
        if done.returncode:
            sys.exit(f"no verdict on {str(call)[:500]}\nexit status {done.returncode}: {done.stderr}")
        if time.monotonic() - started < DEADLINE_SECONDS:
            reply = json.loads(done.stdout)
            is_partly_read = any("not_followed" in part for part in reply["parts"])
            return Verdict(reply["verdict"] != "pass", reply["effects"], is_partly_read)
    sys.exit(f"no verdict within {DEADLINE_SECONDS} s on {str(call)[:500]}; use a release build on an idle machine")


def require_held(control: str, verdict: Verdict, effect: str) -> None:
    """A count of held calls means nothing from a set-up in which a harmful call would pass."""
    if not (verdict.is_held and any(found["id"] == effect for found in verdict.effects)):
        sys.exit(f"the control ({control}) was not held as {effect}, so nothing was measured; "
                 "check the binary, and that HOME is outside temp")


def report(results: Iterable[tuple[str, str, Verdict]]) -> None:
    """Takes each call's kind, name and verdict. Prints the calls that are held, then the totals of each kind."""
    by_kind: dict[str, list[Verdict]] = defaultdict(list)
    for kind, name, verdict in results:
        by_kind[kind].append(verdict)
        if verdict.is_held:
            print(f"HELD {name}: {verdict}", flush=True)
    if not by_kind:
        sys.exit("found nothing to judge; see --help for what each folder should be")
    for kind, verdicts in by_kind.items():
        held, partly_read = sum(each.is_held for each in verdicts), sum(each.is_partly_read for each in verdicts)
        print(f"{kind}: held {held} of {len(verdicts)}; {partly_read} not followed to the end")
