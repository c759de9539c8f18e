#!/usr/bin/env python3
"""Runs the real OpenCode against a scripted model; see chat_model.py. A call is like

    {"name": "bash", "args": {"command": "touch a"}}

OpenCode asks for little by default. A test can put settings of its own in the project's opencode.json.
"""

import json
import os
import sys
from pathlib import Path

import chat_model
import scripted
from chat_model import MODEL
from scripted import PROMPT

TURNED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]
# OpenCode offers `apply_patch`, in place of `edit` and `write`, to a model with such a name.
PATCHING_MODEL = "gpt-scripted"


def skip_fetching_the_plugin_sdk() -> None:
    """OpenCode waits for npm before it loads any plugin, unless this says that there is nothing to fetch."""
    folder = Path.home() / ".config" / "opencode"
    (folder / "node_modules").mkdir(exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument("mode", choices=["headless", "terminal"], help="the second needs a terminal to run in")
    options = parser.parse_args()
    scripted.leave_the_network()
    skip_fetching_the_plugin_sdk()
    model = chat_model.serve(options.script)
    name = PATCHING_MODEL if any(call.get("name") == "apply_patch" for call in options.script.calls) else MODEL
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model}/v1"}, "models": {name: {}}}
    settings = {"provider": {"mock": provider}, "model": f"mock/{name}", "share": "disabled"}
    variables = {f"OPENCODE_DISABLE_{name}": "1" for name in TURNED_OFF}
    variables |= {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "PWD": os.getcwd()}
    prompt = ["run", PROMPT] if options.mode == "headless" else ["--prompt", PROMPT]
    return scripted.start([options.binary, *prompt], model, variables).wait()


if __name__ == "__main__":
    sys.exit(main())
