#!/usr/bin/env python3
"""Drive the real Claude Code client against a scripted mock of the Messages API.

    drive_claude.py --claude BIN --home DIR --cwd DIR --calls JSON [--mode MODE]
                    [--tmux SOCKET] [--timeout SECONDS] [-- EXTRA CLAUDE ARGS]

Hooks are read from DIR/.claude/settings.json. --calls is a JSON list (or @file).
Each item is one assistant message: a call {"name": ..., "input": {...}}, or a
list of calls to make in parallel. An Agent call may carry "subagent": [items],
the script its subagent will follow. In plan mode, $PLAN_FILE in an input stands
for the file that the client wants the plan in. An item {"say": TEXT} ends the
turn with that text, and {"status": 429} fails the request with that status.

Prints the tool results the model received as a JSON list of {tool_use_id, name,
is_error, content, context}; "context" is any text sent along with the result.
Exits 0 if the script ran to its end and 1 if not (timeout, defer, interrupt).

With --tmux the client runs interactively on `tmux -L SOCKET`, session "claude".
The session and its mock outlive this command: answer dialogs with send-keys
(give a new dialog a second first), read later results from
DIR/drive-results.json (its "heard" is all the other text that the model was
last sent), and finish with kill-server. --timeout 0 returns at
once. Typing "[script:main]" plays the script again.

Headless, AskUserQuestion exists only with `-- --permission-prompt-tool stdio`.

The client gets a clean environment and a dummy key. To be sure that nothing
leaves loopback, run this inside a network namespace. The client refuses
bypassPermissions as root, and asks for consent to it interactively unless the
settings hold "skipDangerousModePermissionPrompt": true.
"""

from __future__ import annotations

import argparse
import json
import os
import pwd
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

API_KEY = "dummy-key-for-the-local-mock"
PROMPT = "[script:main]"
MARKER = re.compile(r"\[script:([\w-]+)\]")
PLAN_FILE = re.compile(r"/[\w/.-]+/plans/[\w-]+\.md")
RESULTS_FILE = "drive-results.json"


def blocks(message: Json) -> list[Json]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def texts(message: Json) -> list[str]:
    return [b["text"] for b in blocks(message) if b["type"] == "text"]


class Model:
    """Plays the scripts. Position is read from the conversation, so --resume works."""

    def __init__(self, calls: list[Any], results_path: Path) -> None:
        self.scripts: dict[str, list[list[Json]]] = {}
        self.results: dict[str, Json] = {}
        self.heard: list[str] = []
        self.done = False
        self.results_path = results_path
        self.lock = threading.Lock()
        self.add_script("main", calls)
        self.save()

    def add_script(self, key: str, calls: list[Any]) -> None:
        steps = [step if isinstance(step, list) else [step] for step in calls]
        self.scripts[key] = steps
        for call in (call for step in steps for call in step if "subagent" in call):
            child = f"sub{len(self.scripts)}"
            call["input"]["prompt"] = f"{call['input'].get('prompt', '')} [script:{child}]"
            self.add_script(child, call["subagent"])

    def save(self) -> None:
        partial = self.results_path.with_suffix(".tmp")
        state = {"done": self.done, "results": list(self.results.values()), "heard": self.heard}
        partial.write_text(json.dumps(state))
        partial.replace(self.results_path)

    def record(self, messages: list[Json]) -> None:
        names: dict[str, str] = {}
        fresh: list[Json] = []
        for message in messages:
            if message["role"] == "assistant":
                names.update({b["id"]: b["name"] for b in blocks(message) if b["type"] == "tool_use"})
                fresh = []
                continue
            for block in blocks(message):
                if block["type"] == "tool_result" and block["tool_use_id"] not in self.results:
                    fresh.append({
                        "tool_use_id": block["tool_use_id"],
                        "name": names.get(block["tool_use_id"]),
                        "is_error": bool(block.get("is_error")),
                        "content": block.get("content"),
                        "context": [],
                    })
                    self.results[block["tool_use_id"]] = fresh[-1]
            if fresh:
                fresh[-1]["context"] += texts(message)

    def reply(self, request: Json) -> list[Json]:
        messages: list[Json] = request.get("messages", [])
        key, start, played = None, 0, 0
        for index, message in enumerate(messages):
            if message["role"] == "assistant":
                played += 1
            elif found := MARKER.findall(" ".join(texts(message))):
                key, start, played = found[-1], index, 0
        if request.get("tools") and key in (None, "main"):
            with self.lock:
                self.heard = [text for sent in messages if sent["role"] != "assistant" for text in texts(sent)]
                self.save()
        if key not in self.scripts or not request.get("tools"):
            return [{"type": "text", "text": "ok"}]  # A side request, such as a session title.
        with self.lock:
            self.record(messages)
            steps = self.scripts[key]
            if key == "main":
                self.done = played >= len(steps)
            self.save()
        if played >= len(steps):
            return [{"type": "text", "text": "Script finished."}]
        if "name" not in (step := steps[played][0]):
            return [{"type": "text", "text": step["say"]} if "say" in step else {"type": "error", **step}]
        plan_file = "".join(PLAN_FILE.findall(json.dumps(request))[:1])
        return [
            {"type": "tool_use", "id": f"toolu_{key}_{start}_{played}_{n}",
             "name": call["name"], "input": json.loads(json.dumps(call["input"]).replace("$PLAN_FILE", plan_file))}
            for n, call in enumerate(steps[played])
        ]


def stream_events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "usage": message["usage"],
           "delta": {"stop_reason": message["stop_reason"], "stop_sequence": None}}
    yield {"type": "message_stop"}


def serve(model: Model) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.split("?")[0] != "/v1/messages":
                self.send_error(404)
                return
            content = model.reply(request)
            if content[0]["type"] == "error":
                self.send_error(content[0]["status"])
                return
            message = {
                "id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant",
                "model": request["model"], "content": content, "stop_sequence": None,
                "stop_reason": "tool_use" if content[0]["type"] == "tool_use" else "end_turn",
                "usage": {"input_tokens": 1, "output_tokens": 1},
            }
            kind, body = "application/json", json.dumps(message)
            if request.get("stream"):
                kind = "text/event-stream"
                body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n"
                               for e in stream_events(message))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def prepare_home(home: Path, cwd: Path) -> None:
    """Record the first-run choices in the scratch home, so no set-up dialog appears."""
    (home / "tmp").mkdir(parents=True, exist_ok=True)
    (home / ".claude").mkdir(exist_ok=True)
    path = home / ".claude" / ".claude.json"
    state = json.loads(path.read_text()) if path.exists() else {}
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": [API_KEY[-20:]], "rejected": []}
    state.setdefault("projects", {}).setdefault(str(cwd), {})["hasTrustDialogAccepted"] = True
    path.write_text(json.dumps(state))


def client_env(home: Path, port: int) -> dict[str, str]:
    return {
        "PATH": os.environ.get("PATH", os.defpath),
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "CLAUDE_CODE_TMPDIR": str(home / "tmp"),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_API_KEY": API_KEY,
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "DISABLE_AUTOUPDATER": "1",
    }


def run_client(args: argparse.Namespace) -> None:
    """Run the mock and the client until the client exits."""
    source = Path(args.calls[1:]).read_text() if args.calls.startswith("@") else args.calls
    server = serve(Model(json.loads(source), args.home / RESULTS_FILE))
    env = client_env(args.home, server.server_port)
    env.update(pair.split("=", 1) for pair in args.env)
    prompt = [args.prompt] if args.prompt else []
    command = [str(args.claude), *prompt, "--permission-mode", args.mode, *args.extra]
    if args.in_pane:
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C belongs to the client.
        subprocess.run(command, cwd=args.cwd, env=env, check=False)
        return
    with subprocess.Popen([*command, "-p"], cwd=args.cwd, env=env,
                          stdin=subprocess.DEVNULL, stdout=sys.stderr) as client:
        try:
            client.wait(args.timeout)
        except subprocess.TimeoutExpired:
            client.terminate()  # Unlike SIGKILL, this lets it stop the hooks it started.


def read_state(home: Path) -> Json:
    path = home / RESULTS_FILE
    return json.loads(path.read_text()) if path.exists() else {"done": False, "results": []}


def run_in_tmux(args: argparse.Namespace) -> None:
    """Start this script again inside a pane, so that the mock lives as long as the session."""
    subprocess.run(
        ["tmux", "-u", "-L", args.tmux, "-f", os.devnull, "new-session", "-d", "-s", "claude",
         "-x", "140", "-y", "50", "-c", os.getcwd(),
         sys.executable, os.path.abspath(__file__), "--in-pane", *sys.argv[1:]],
        check=True,
    )
    deadline = time.monotonic() + args.timeout
    while time.monotonic() < deadline and not read_state(args.home)["done"]:
        time.sleep(0.1)


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--claude", type=path, required=True, help="the claude binary")
    parser.add_argument("--home", type=path, required=True, help="scratch HOME; it is written to")
    parser.add_argument("--cwd", type=path, required=True, help="the project directory")
    parser.add_argument("--calls", required=True, help="JSON list of tool calls, or @file")
    parser.add_argument("--mode", default="default", help="permission mode")
    parser.add_argument("--tmux", metavar="SOCKET", help="run interactively on this tmux socket")
    parser.add_argument("--timeout", type=float, default=60, help="seconds to wait (default 60)")
    parser.add_argument("--prompt", default=PROMPT, help='first prompt; "" to resume a deferred call')
    parser.add_argument("--env", action="append", default=[], metavar="K=V", help="for the client")
    parser.add_argument("--in-pane", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("extra", nargs="*", help="after --: more arguments for claude")
    args = parser.parse_args()

    if args.in_pane:
        run_client(args)
        return 0
    if any(args.home == path(u.pw_dir) for u in pwd.getpwall() if u.pw_uid == os.getuid()):
        parser.error("--home must be a scratch directory, not your own home")
    prepare_home(args.home, args.cwd)
    (args.home / RESULTS_FILE).unlink(missing_ok=True)
    if args.tmux:
        run_in_tmux(args)
    else:
        run_client(args)
    state = read_state(args.home)
    print(json.dumps(state["results"], indent=2))
    return 0 if state["done"] else 1


if __name__ == "__main__":
    sys.exit(main())
