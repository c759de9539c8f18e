#!/usr/bin/env python3
"""Runs the real Copilot CLI against a scripted model; see chat_model.py. A call is like

    {"name": "bash", "args": {"command": "touch a", "description": "Make a"}}

Every tool is allowed, so that only the hook stands between a call and the files. The mode `prompting` is a
terminal in which Copilot asks as usual.
"""

import json
import sys
from pathlib import Path

import chat_model
import scripted
from scripted import PROMPT

# Copilot unpacks itself when it first starts, which takes long. So all tests share one copy.
CACHE = Path(__file__).parent.parent / "node_modules" / ".cache"
ARGUMENTS = {
    "headless": ["--allow-all", "-p", PROMPT],
    "terminal": ["--allow-all", "-i", PROMPT],
    "prompting": ["-i", PROMPT],
}


def trust_this_folder() -> None:
    path = Path.home() / ".copilot" / "config.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"trustedFolders": [str(Path.cwd())]}))


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument("mode", choices=ARGUMENTS, help="all but the first need a terminal to run in")
    options = parser.parse_args()
    scripted.leave_the_network()
    trust_this_folder()
    model = chat_model.serve(options.script)
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{model}/v1",
        "COPILOT_MODEL": chat_model.MODEL,
        "COPILOT_CACHE_HOME": str(CACHE / "copilot"),
    }
    return scripted.start([options.binary, *ARGUMENTS[options.mode]], model, variables).wait()


if __name__ == "__main__":
    sys.exit(main())
