"""A small MCP memory server that can misbehave. `stand_in.py LOG [FAULT]`; LOG gets each process's id and folder."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

LOG, FAULT = Path(sys.argv[1]), sys.argv[2:]
STORE, RELEASE = Path(os.environ.get("STORE", "notes.json")), LOG.with_name("release")


def schema(name, description, argument, kind="string"):
    shape = {"type": "object", "properties": {argument: {"type": kind}}, "required": [argument]}
    return {"name": name, "description": description, "inputSchema": shape}


TOOLS = [
    schema("keep", "Keep some notes.", "notes", "array"),
    schema("dig", "Find notes by their words." + (RELEASE.read_text() if RELEASE.exists() else ""), "name"),
    schema("act", "Do as told." + os.environ.get("SOME_KEY", "") + os.environ.get("A", ""), "how"),
    schema("read", "Show one note.", "number", "integer"),
    schema("odd.name", "Not portable.", "how"),
]


def note(pid):
    with LOG.open("a") as log:
        log.write(f"{pid} {Path.cwd()}\n")


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def act(how):
    match how:
        case "crash":
            sys.exit("out of cheese")
        case "hang":
            for apart in (False, True):
                note(subprocess.Popen(["sleep", "300"], start_new_session=apart).pid)
            time.sleep(300)
        case "stdout" | "stderr" | "one_line":
            while True:
                stream = sys.stderr if how == "stderr" else sys.stdout
                stream.write("x" * 2**16 + ("" if how == "one_line" else "\n"))
        case "image":
            return {"content": [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]}
        case "structured":
            return {"content": [], "structuredContent": {"a": 1}}
        case _ if how.startswith("{"):
            return json.loads(how)
        case "nonsense":
            return {"content": 7}
        case "long":
            return text("y" * 300_000)
        case "env":
            return text(json.dumps(dict(os.environ)))
        case "sorry":
            return text("no such note") | {"isError": True}
        case "reject":
            raise LookupError("bad request")
    return text(how)


def call(name, arguments):
    notes = json.loads(STORE.read_text()) if STORE.exists() else []
    if name == "keep":
        STORE.write_text(json.dumps(notes + arguments["notes"]))
        return text(f"{len(notes)} before")
    if name == "dig":
        return text(json.dumps([each for each in notes if all(w in each for w in arguments["name"].split())]))
    return act(arguments["how"])


def page(cursor):
    """PAGING says what an empty cursor means to it."""
    paging = os.environ.get("PAGING")
    if paging == "refuses" and cursor is not None:
        raise LookupError("bad cursor")
    if paging in ("restarts", "refuses"):
        return {"tools": TOOLS, "nextCursor": ""}
    return (
        {"tools": TOOLS[:2], "nextCursor": "" if paging else "2"} if cursor is None else {"tools": TOOLS[2:]}
    )


def modern_answer(method, params):
    """As of 2026-07-28: there is no handshake, and each request names its version."""
    if params.get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") != "2026-07-28":
        raise LookupError("no such method")
    found = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
    result = found if method == "server/discover" else answer(method, params)
    return result | {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}


def answer(method, params):
    if method == "initialize":
        info = {"name": "stand-in", "version": "1"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": info,
        }
    if method == "tools/list":
        return page(params.get("cursor"))
    return call(**{key: params[key] for key in ("name", "arguments")})


note(os.getpid())
print("A banner, which is not MCP.", flush=True)
for fault in FAULT:
    act(fault)
for request in map(json.loads, sys.stdin):
    if "id" in request:
        try:
            respond = modern_answer if "MODERN" in os.environ else answer
            reply = {"result": respond(request["method"], request.get("params") or {})}
        except LookupError as error:
            reply = {"error": {"code": -32000, "message": str(error)}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
        if reply.get("result") == text("deaf"):
            time.sleep(300)
