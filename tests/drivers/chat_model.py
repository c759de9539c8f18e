"""A scripted model that speaks OpenAI's chat completions, streaming or not; see scripted.py. A step is one of

    {"name": "bash", "args": {"command": "touch a"}}
    {"text": "Shall I go on?"}
    {"error": "No credit is left"}

The second ends a turn, and the third makes it fail. When the steps run out, every turn ends with "done".
The report also has the latest request's messages as `input`, and the names of its tools as `tools`.
"""

import json

import scripted
from scripted import Json, Script

MODEL = "scripted"
USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


def next_message(script: Script, request: Json) -> Json:
    # A request with no tools is a side matter, such as a title for the session.
    if not request.get("tools"):
        return {"content": "Scripted steps"}
    for message in request["messages"]:
        if message["role"] == "tool":
            script.results[message["tool_call_id"]] = message["content"]
    script.report["input"] = request["messages"]
    script.report["tools"] = [tool[tool["type"]]["name"] for tool in request["tools"]]
    step = script.next_call() or {"text": "done"}
    if "error" in step:
        raise scripted.Refusal(step["error"])
    if "text" in step:
        return {"content": step["text"]}
    function = {"name": step["name"], "arguments": json.dumps(step["args"])}
    return {"content": None, "tool_calls": [{"index": 0, "id": step["id"], "type": "function", "function": function}]}


def respond(script: Script, path: str, request: Json) -> tuple[str, str]:
    # A host's other services may be pointed here too.
    if not path.endswith("/chat/completions"):
        return "application/json", "{}"
    message = {"role": "assistant", **next_message(script, request)}
    reason = "tool_calls" if "tool_calls" in message else "stop"

    def completion(kind: str, **choice: object) -> str:
        head = {"id": "completion", "object": kind, "created": 0, "model": request["model"]}
        return json.dumps({**head, "choices": [{"index": 0, **choice}], "usage": USAGE})

    if not request.get("stream"):
        return "application/json", completion("chat.completion", message=message, finish_reason=reason)
    chunks = [
        completion("chat.completion.chunk", delta=message, finish_reason=None),
        completion("chat.completion.chunk", delta={}, finish_reason=reason),
        "[DONE]",
    ]
    return "text/event-stream", "".join(f"data: {chunk}\n\n" for chunk in chunks)


def serve(script: Script) -> str:
    """Starts the model. A host's base URL is the result with `/v1` after it."""
    return scripted.serve(lambda path, request: respond(script, path, request))
