"""An MCP server on stdio. Its one tool, `ship`, asks for a form, and returns the reply that it gets."""

import json
import sys
from typing import Any

FORM = {
    "type": "object",
    "properties": {
        "target": {"type": "string", "enum": ["staging", "production"]},
        "replicas": {"type": "integer", "minimum": 1, "maximum": 5},
    },
    "required": ["target", "replicas"],
}


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def main() -> None:
    call = None
    for line in sys.stdin:
        message = json.loads(line)
        method, number = message.get("method"), message.get("id")
        if method == "initialize":
            version = message["params"]["protocolVersion"]
            info = {"name": "shop", "version": "1"}
            send(id=number, result={"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info})
        elif method == "tools/list":
            send(id=number, result={"tools": [{"name": "ship", "inputSchema": {"type": "object"}}]})
        elif method == "tools/call":
            call = number
            send(id="form", method="elicitation/create", params={"message": "Where to?", "requestedSchema": FORM})
        elif number == "form":
            send(id=call, result={"content": [{"type": "text", "text": json.dumps(message.get("result"))}]})
        elif number is not None:
            send(id=number, error={"code": -32601, "message": "no such method"})


if __name__ == "__main__":
    main()
