"""The floor: the same conversations through httpx, with nothing kept. Arguments: URL CONVERSATIONS TEXT."""

import sys

import httpx

url, conversations, readme = sys.argv[1:]
parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
tools = [
    {
        "type": "function",
        "function": {"name": "read", "description": "Read a file.", "parameters": parameters},
    }
]

with httpx.Client(trust_env=False) as client:
    for number in range(int(conversations)):
        messages = [{"role": "user", "content": f"Ticket {number}: read README.md."}]
        while True:
            body = {"model": "bench", "messages": messages, "tools": tools}
            reply = client.post(f"{url}/chat/completions", json=body).json()["choices"][0]["message"]
            if not reply.get("tool_calls"):
                break
            messages += [
                reply,
                {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": readme},
            ]
