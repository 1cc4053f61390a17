"""An agent that sends a given request on any wire, and answers each call with "Done" until there is none."""

import json
import os
import sys
import urllib.request
from pathlib import Path

ROUTE, BODY = json.loads(
    (Path.home() / "request.json").read_text().replace("PROMPT", json.dumps(sys.stdin.read())[1:-1])
)
HEADERS = {"x-api-key": os.environ["OPENAI_API_KEY"], "anthropic-beta": "its-own", "x-private": "1"}
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def after(reply):
    """What the history gains, or nothing if the reply has no call."""
    if ROUTE == "/responses":
        ids = [item["call_id"] for item in reply["output"] if "call_id" in item]
        return ids and reply["output"] + [
            {"type": "function_call_output", "call_id": id, "output": "Done"} for id in ids
        ]
    if ROUTE == "/messages":
        ids = [block["id"] for block in reply["content"] if "input" in block]
        results = [
            {"type": "tool_result", "tool_use_id": id, "content": "Done", "is_error": True} for id in ids
        ]
        return ids and [
            {"role": "assistant", "content": reply["content"]},
            {"role": "user", "content": results},
        ]
    message = reply["choices"][0]["message"]
    ids = [call["id"] for call in message.get("tool_calls", ())]
    return ids and [message, *({"role": "tool", "tool_call_id": id, "content": "Done"} for id in ids)]


while True:
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + ROUTE, json.dumps(BODY).encode(), HEADERS
    )
    with OPENER.open(request) as answer:
        if not (more := after(json.load(answer))):
            break
    BODY["input" if ROUTE == "/responses" else "messages"] += more
