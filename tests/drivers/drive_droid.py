#!/usr/bin/env python3
"""Runs the real Factory Droid against a scripted model; see chat_model.py. A call is like

    {"name": "Execute", "args": {"command": "touch a", "summary": "Make a"}}

Droid's own checks are off, so that only the hook stands between a call and the files. It runs only headless, as
its terminal needs an account.
"""

import json
import sys
from pathlib import Path

import chat_model
import scripted
from chat_model import MODEL
from scripted import PROMPT

MODEL_ID = f"custom:{MODEL}-0"


def add_settings(model: str) -> None:
    path = Path.home() / ".factory" / "settings.json"
    settings = json.loads(path.read_text()) if path.exists() else {}
    provider = {"provider": "generic-chat-completion-api", "baseUrl": f"{model}/v1", "apiKey": "dummy"}
    path.write_text(json.dumps(settings | {"customModels": [{"id": MODEL_ID, "model": MODEL, **provider}]}))


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument("mode", choices=["headless"])
    options = parser.parse_args()
    scripted.leave_the_network()
    model = chat_model.serve(options.script)
    add_settings(model)
    variables = {
        "FACTORY_API_BASE_URL": model,
        "FACTORY_TELEMETRY_INGEST_BASE_URL": model,
        "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false",
    }
    command = [options.binary, "exec", "--skip-permissions-unsafe", "--model", MODEL_ID, PROMPT]
    return scripted.start(command, model, variables).wait()


if __name__ == "__main__":
    sys.exit(main())
