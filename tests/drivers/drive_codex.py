#!/usr/bin/env python3
"""Runs the real Codex CLI against a scripted model; see scripted.py. A call is one of

    {"name": "exec_command", "args": {"cmd": "touch a"}}
    {"name": "apply_patch", "input": "*** Begin Patch..."}

Codex runs with no sandbox, so that only the hook stands between a call and the files.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable

import scripted
from scripted import PROMPT, Json, Script

MODEL = "gpt-5.5"
SANDBOX = "danger-full-access"


def respond(script: Script, request: Json) -> tuple[str, str]:
    for item in request.get("input", []):
        if item.get("type", "").endswith("call_output"):
            script.results[item["call_id"]] = item["output"]
    script.report["input"] = request.get("input")
    call = script.next_call()
    if call is None:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    elif "input" in call:
        item = {"type": "custom_tool_call", "call_id": call["id"], "name": call["name"], "input": call["input"]}
    else:
        arguments = json.dumps(call["args"])
        item = {"type": "function_call", "call_id": call["id"], "name": call["name"], "arguments": arguments}
    events = [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]
    return "text/event-stream", "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Interface:
    """Stands in for the person in front of `codex app-server`, who declines every prompt."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout
        self.prompts: list[str] = []
        self.call("initialize", clientInfo={"name": "driver", "version": "1"}, capabilities={"experimentalApi": True})
        self.send(method="initialized")

    def send(self, **message: object) -> None:
        print(json.dumps(message), file=self.input, flush=True)

    def until(self, wanted: Callable[[Json], bool]) -> Json:
        for line in self.output:
            message = json.loads(line)
            if "method" in message and "id" in message:
                self.prompts.append(message["method"])
                is_question = message["method"].endswith("requestUserInput")
                self.send(id=message["id"], result={"answers": {}} if is_question else {"decision": "decline"})
            elif wanted(message):
                return message
        sys.exit("codex app-server closed its output")

    def call(self, method: str, **params: object) -> Json:
        self.send(id=method, method=method, params=params)
        reply = self.until(lambda message: message.get("id") == method)
        return reply["result"] if "result" in reply else sys.exit(f"{method}: {reply['error']}")

    def trust_hooks(self) -> None:
        listing = self.call("hooks/list", cwds=[os.getcwd()])["data"]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for entry in listing for hook in entry["hooks"]}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        self.call("config/batchWrite", reloadUserConfig=True, edits=[edit])

    def take_turn(self, mode: str) -> None:
        thread = self.call("thread/start", cwd=os.getcwd(), sandbox=SANDBOX, approvalPolicy="on-request")["thread"]
        self.call(
            "turn/start",
            threadId=thread["id"],
            input=[{"type": "text", "text": PROMPT}],
            collaborationMode={"mode": mode, "settings": {"model": MODEL}},
        )
        self.until(lambda message: message.get("method") == "turn/completed")


def main() -> int:
    parser = scripted.arguments(__doc__)
    parser.add_argument(
        "mode",
        choices=["trust", "exec", "default", "plan", "terminal"],
        help="trust the installed hooks; run headless; take a turn with a person there, in either mode; "
        "or run in this terminal",
    )
    options = parser.parse_args()
    model = scripted.serve(lambda _, request: respond(options.script, request))
    settings = [
        f'model="{MODEL}"',
        'model_provider="mock"',
        f'model_providers.mock={{name="mock", base_url="{model}/v1", wire_api="responses"}}',
        "check_for_update_on_startup=false",
        "analytics.enabled=false",
    ]
    codex = [options.binary, *(f"--config={setting}" for setting in settings)]
    if options.mode == "exec":
        return scripted.start([*codex, "exec", "--sandbox", SANDBOX, PROMPT], model, {}).wait()

    if options.mode == "terminal":
        trusted = f'--config=projects={{{json.dumps(os.getcwd())}={{trust_level="trusted"}}}}'
        declined = f'--config=notice.model_migrations={{"{MODEL}"="gpt-6-sol"}}'  # Or a dialog offers that model.
        return scripted.start([*codex, trusted, declined, "--sandbox", SANDBOX, PROMPT], model, {}).wait()

    server = scripted.start([*codex, "app-server"], model, {}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    interface = Interface(server)
    if options.mode == "trust":
        interface.trust_hooks()
    else:
        interface.take_turn(options.mode)
    options.script.save(prompts=interface.prompts)
    interface.input.close()
    return server.wait()


if __name__ == "__main__":
    sys.exit(main())
