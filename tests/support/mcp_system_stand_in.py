"""An MCP memory server that uses models: one to restate each note, and one to embed it."""

import json
import os
import sys
import urllib.error
import urllib.request
from pathlib import Path

STORE = Path.home() / "facts.json"
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in ("add", "find", "echo")]


def post(route, **body):
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + route, json.dumps(body).encode(), headers
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)


def embed(text):
    return post("/embeddings", input=text)["data"][0]["embedding"]


def restate(text):
    messages = [{"role": "user", "content": f"Restate: {text}"}]
    reply = post("/chat/completions", messages=messages, response_format={"type": "json_object"})
    return reply["choices"][0]["message"]["content"]


def call(name, arguments):
    facts = json.loads(STORE.read_text()) if STORE.exists() else []
    if name == "echo":
        return json.loads(arguments["result"])
    if name == "add":
        for note in arguments["notes"]:
            facts.append(
                {"fact": restate(note["text"]), "from": {"id": note["id"]}, "at": embed(note["text"])}
            )
        STORE.write_text(json.dumps(facts))
        with Path("calls").open("a") as calls:
            print(json.dumps([arguments, sys.argv[1:]]), file=calls)
        return {"content": []}
    query = embed(arguments["query"])
    facts.sort(key=lambda fact: -sum(a * b for a, b in zip(query, fact["at"], strict=True)))
    best = facts[: arguments["limit"]]
    return {
        "content": [{"type": "text", "text": f"{len(best)} found."}],
        "structuredContent": {"facts": best},
    }


def answer(method, params):
    if method == "initialize":
        info = {"name": "facts", "version": "3"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": TOOLS}
    try:
        return call(params["name"], params["arguments"])
    except urllib.error.HTTPError as error:
        return {"content": [{"type": "text", "text": error.read().decode()}], "isError": True}


for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = answer(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
