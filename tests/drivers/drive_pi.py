#!/usr/bin/env python3
"""Runs the real pi against a scripted model; see chat_model.py. A call is like

    {"name": "bash", "args": {"command": "touch a"}}
"""

import json
import sys
from pathlib import Path

import chat_model
import scripted
from chat_model import MODEL
from scripted import PROMPT

# pi needs a newer Node than the other hosts, so tests/run fetches one.
NODE = Path(__file__).parent.parent / ".node" / "bin" / "node"


def add_settings(model: str) -> None:
    provider = {"baseUrl": f"{model}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": MODEL}]}
    (Path.home() / ".pi" / "agent" / "models.json").write_text(json.dumps({"providers": {"mock": provider}}))


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument("mode", choices=["headless", "terminal"], help="the second needs a terminal to run in")
    options = parser.parse_args()
    scripted.leave_the_network()
    model = chat_model.serve(options.script)
    add_settings(model)
    prompt = ["--print", PROMPT] if options.mode == "headless" else [PROMPT]
    command = [str(NODE), options.binary, "--model", f"mock/{MODEL}", *prompt]
    return scripted.start(command, model, {"PI_OFFLINE": "1"}).wait()


if __name__ == "__main__":
    sys.exit(main())
