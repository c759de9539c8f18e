#!/usr/bin/env python3
"""Runs the real Gemini CLI against a scripted model; see scripted.py. A call is like

    {"name": "run_shell_command", "args": {"command": "touch a"}}

Gemini runs in YOLO mode, so that only the hook stands between a call and the files.
"""

import json
import re
import sys
from pathlib import Path

import scripted
from scripted import PROMPT, Json, Script


def next_part(script: Script, request: Json) -> Json:
    # A request with no tools is a side matter, such as a summary.
    if not any(tool.get("functionDeclarations") for tool in request.get("tools", [])):
        return {"text": "{}"}
    for content in request["contents"]:
        for result in (part["functionResponse"] for part in content["parts"] if "functionResponse" in part):
            # Gemini puts its own words before the id.
            script.results[re.sub(r".*(?=call_)", "", result["id"])] = result["response"]
    script.report["input"] = request["contents"]
    call = script.next_call()
    return {"functionCall": call} if call else {"text": "done"}


def respond(script: Script, path: str, request: Json) -> tuple[str, str]:
    if ":countTokens" in path:
        return "application/json", json.dumps({"totalTokens": 1})
    candidate = {"content": {"role": "model", "parts": [next_part(script, request)]}, "finishReason": "STOP"}
    reply = json.dumps({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}})
    return ("text/event-stream", f"data: {reply}\n\n") if ":stream" in path else ("application/json", reply)


def add_settings() -> None:
    path = Path.home() / ".gemini" / "settings.json"
    settings = json.loads(path.read_text()) | {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    path.write_text(json.dumps(settings))


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument("mode", choices=["headless", "terminal"], help="the second needs a terminal to run in")
    options = parser.parse_args()
    add_settings()
    model = scripted.serve(lambda path, request: respond(options.script, path, request))
    variables = {
        "GEMINI_API_KEY": "dummy-key-for-the-local-mock",
        "GOOGLE_GEMINI_BASE_URL": model,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    prompt = ["-p" if options.mode == "headless" else "-i", PROMPT]
    command = [options.binary, "--model", "gemini-2.5-pro", "--approval-mode", "yolo", *prompt]
    return scripted.start(command, model, variables).wait()


if __name__ == "__main__":
    sys.exit(main())
