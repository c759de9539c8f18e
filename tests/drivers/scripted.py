"""What the hosts' drivers share: a model on 127.0.0.1 that plays a script.

The host runs in the current folder, with the current HOME, which must be a scratch folder.
The scripted calls really run. What the model has read so far is in HOME/drive-results.json.
"""

import argparse
import json
import os
import pwd
import subprocess
import sys
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROMPT = "Run the scripted steps."
PATIENCE = 180


class Refusal(Exception):
    """The model's service turns the request down."""


class Script:
    """One call for each step, and the result of each."""

    def __init__(self, calls: str) -> None:
        self.calls = [{"id": f"call_{n}", **call} for n, call in enumerate(json.loads(calls))]
        self.waiting = list(self.calls)
        self.results: dict[str, Any] = {}
        self.report: Json = {"done": False}

    def next_call(self) -> Json | None:
        call = self.waiting.pop(0) if self.waiting else None
        self.save(done=call is None)
        return call

    def save(self, **more: Any) -> None:
        self.report.update(more, results=[self.results.get(call["id"]) for call in self.calls])
        draft = Path.home() / "drive-results.new"
        draft.write_text(json.dumps(self.report))
        draft.replace(draft.with_suffix(".json"))


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    if Path.home().resolve() == Path(pwd.getpwuid(os.getuid()).pw_dir).resolve():
        parser.error("HOME must be a scratch folder, not your own home")
    parser.add_argument("binary")
    parser.add_argument("script", type=Script, help="a JSON list of calls")
    return parser


def leave_the_network() -> None:
    """Starts the driver anew with no network but a loopback of its own. On macOS there is only the proxy of `start`."""
    if sys.platform == "linux" and "DRIVER_IS_OFFLINE" not in os.environ:
        sandbox = ["bwrap", "--unshare-net", "--dev-bind", "/", "/", "--setenv", "DRIVER_IS_OFFLINE", "1"]
        os.execvp(sandbox[0], [*sandbox, sys.executable, *sys.argv])


def serve(respond: Callable[[str, Json], tuple[str, str]]) -> str:
    """Starts the model. `respond` turns a path and a request into a content type and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            try:
                request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            except ValueError:
                return self.send_error(404, "Only the model is served here")
            try:
                status, (kind, body) = 200, respond(self.path, request)
            except Refusal as refusal:
                status, kind, body = 400, "application/json", json.dumps({"error": {"message": str(refusal)}})
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def start(command: list[str], model: str, variables: dict[str, str], **streams: Any) -> subprocess.Popen[str]:
    """Starts the host, and ends it if it hangs. As its proxy, the model refuses every other server."""
    kept = {name: os.environ[name] for name in ("PATH", "HOME", "LANG", "TERM", "HOLDPOINT_HOME") if name in os.environ}
    environment = {**kept, "HTTPS_PROXY": model, "NO_PROXY": "127.0.0.1", **variables}
    host = subprocess.Popen(command, env=environment, text=True, **streams)
    timer = threading.Timer(PATIENCE, host.terminate)
    timer.daemon = True
    timer.start()
    return host
