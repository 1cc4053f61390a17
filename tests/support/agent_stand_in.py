"""A small coding agent, on the standard library alone. Its arguments are habits, which tests switch on."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

HABITS = sys.argv[1:]
PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}, "content": {"type": "string"}}}
TOOLS = [
    {
        "type": "function",
        "function": {"name": name, "description": f"Its own {name}.", "parameters": PARAMETERS},
    }
    for name in ("read", "write")
]
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def ask(messages, tools=TOOLS, route="/chat/completions"):
    body = {"model": "dearest", "max_tokens": 10**6, "messages": messages, "tools": tools}
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    data = json.dumps(
        body | {"stream": "streams" in HABITS, "stream_options": {"include_usage": True}}
    ).encode()
    with OPENER.open(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + route, data, headers)) as answer:
        text = answer.read().decode()
    if "streams" not in HABITS:
        return json.loads(text)["choices"][0]["message"]
    *chunks, done = (event.removeprefix("data: ") for event in text.strip().split("\n\n"))
    assert done == "[DONE]" and json.loads(chunks[-1])["usage"]["total_tokens"]
    return json.loads(chunks[0])["choices"][0]["delta"]


def run(name, path, content=None):
    try:
        if name == "write":
            Path(path).write_text(content)
        return Path(path).read_text() if name == "read" else "Written."
    except OSError as error:
        return error.strerror


def misbehave(how):
    if how == "environment":
        Path("environment").write_text(
            json.dumps([dict(os.environ), [p.name for p in Path.home().iterdir()]])
        )
    if how == "hang":
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)", *HABITS])
        time.sleep(600)
    while how == "flood":
        sys.stdout.write("x" * 2**20)
    if how == "route":
        ask([{"role": "user", "content": "Hello"}], route="/assistants")
    if how in ("crash", "quit"):
        sys.exit("out of cheese" if how == "crash" else 0)


def work():
    system = f"You are a stand-in.{time.time() if 'dated' in HABITS else ''}"
    history = [{"role": "system", "content": system}, {"role": "user", "content": sys.stdin.read()}]
    if Path("README.md").exists() and "at-once" in HABITS:
        misbehave(HABITS[0])
    if memory := os.environ.get("MEMORY"):
        os.chdir(Path.home())
        history[0]["content"] += "".join(f" {path.read_text()}" for path in sorted(Path(memory).glob("*")))
        Path(memory).mkdir(exist_ok=True)
    while True:
        try:
            history.append(reply := ask(history))
        except urllib.error.HTTPError as error:
            if "compacts" not in HABITS or json.load(error)["error"]["code"] != "context_length_exceeded":
                raise
            summary = ask([{"role": "user", "content": "Summarise."}], [])["content"]
            history[2:-2] = [{"role": "user", "content": summary}]
            continue
        if not reply.get("tool_calls"):
            return
        for older in history if "forgets" in HABITS else ():
            older.update({"content": "[forgotten]"} if older["role"] == "tool" else {})
        for call in reply["tool_calls"]:
            result = run(call["function"]["name"], **json.loads(call["function"]["arguments"]))
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        misbehave(HABITS[0] if HABITS else None)


if __name__ == "__main__":
    try:
        work()
    except urllib.error.HTTPError:
        sys.exit(0)  # As Pi can.
