"""A chat-completions server on loopback that costs next to nothing: so many `read` calls, then a stop.

The base URL sets its behaviour: http://127.0.0.1:PORT/CALLS/MILLISECONDS/v1. `GET /times` returns, and
forgets, the moment of each request so far.
"""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
_times: list[float] = []


def _completion(turn: int, calls: int) -> dict[str, object]:
    read = {"name": "read", "arguments": '{"path": "README.md"}'}
    calling = {"content": None, "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": read}]}
    message, finish = (calling, "tool_calls") if turn < calls else ({"content": "Done."}, "stop")
    return {
        "id": "bench",
        "object": "chat.completion",
        "created": 0,
        "model": "bench",
        "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


async def _answer(path: str, body: bytes) -> object:
    if path == "/times":
        times, _times[:] = list(_times), []
        return times
    _times.append(time.monotonic())
    calls, milliseconds = map(int, path.split("/")[1:3])
    await asyncio.sleep(milliseconds / 1000)
    return _completion(body.count(b'"tool_call_id"'), calls)


async def _connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            length = _LENGTH.search(head)
            body = await reader.readexactly(int(length[1]) if length else 0)
            reply = json.dumps(await _answer(head.split()[1].decode(), body)).encode()
            status = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
            writer.write(status % len(reply) + reply)
    writer.close()


async def _serve() -> None:
    server = await asyncio.start_server(_connection, "127.0.0.1", 0, backlog=512)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


@contextmanager
def serving() -> Iterator[str]:
    """The server in a process of its own, so that its work is nobody's CPU time. Yields its origin."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


if __name__ == "__main__":
    asyncio.run(_serve())
