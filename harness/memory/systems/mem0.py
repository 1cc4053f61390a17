"""mem0's open-source memory, with a local Qdrant store. It needs the `mem0` extra."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from itertools import groupby
from typing import Annotated, Any

from pydantic import Field

from harness.errors import Refused
from harness.memory.systems.system import Document, MemorySystem
from harness.protocol.base import Spec

_USER = "user"
_DATED = "These messages were written on {date}. Take that as the observation date, and resolve relative dates by it."
"""Left to itself, mem0 tells its model that they were written today."""
_CHANGE_ITS_SEARCH = ("fastembed", "spacy")
"""mem0 adds keyword search with the first, and entities with the second, if it finds them installed."""


class Mem0(MemorySystem):
    """A memory is made from many turns at once, so it names no source."""

    class Options(Spec):
        turns: Annotated[int, Field(ge=1)] = 20
        """How many turns of a session go into one `add`, which is one call to the model."""
        instructions: str = ""
        """Added to mem0's own, on what to remember."""
        threshold: Annotated[float, Field(ge=0, le=1)] = 0.1
        """The least score that a search returns. The default is mem0's."""

    options: Options
    needs_embedder = True

    def __init__(self, options: Options, kind: str = "") -> None:
        super().__init__(options, kind)
        self._stack = ExitStack()

    def version(self) -> str:
        if find_spec("mem0") is None:
            raise Refused("mem0 needs an extra. In a checkout of prereg-harness, run: pip install '.[mem0]'")
        helpers = [f"{name} {metadata.version(name)}" for name in _CHANGE_ITS_SEARCH if find_spec(name)]
        return " with ".join([metadata.version("mem0ai"), *helpers])

    def prepare(self) -> None:
        _memory_class()

    def open(self) -> None:
        from openai import DefaultHttpxClient, OpenAI

        base_url, key = self.connect()
        direct = DefaultHttpxClient(trust_env=False)
        client = OpenAI(base_url=base_url, api_key=key, max_retries=0, timeout=None, http_client=direct)
        self._stack.enter_context(client)
        if not (width := self.folder / "dimensions").exists():
            width.write_text(str(len(client.embeddings.create(model="any", input="width").data[0].embedding)))
        served = {"provider": "openai", "config": {"openai_base_url": base_url, "api_key": key}}
        store = {
            "path": str(self.folder / "qdrant"),
            "on_disk": True,
            "embedding_model_dims": int(width.read_text()),
        }
        self._memory = memory = _memory_class().from_config(
            {
                "llm": served,
                "embedder": served,
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(self.folder / "history.db"),
            }
        )
        self._stack.callback(memory.vector_store.client.close)
        self._stack.callback(memory.close)
        # With OPENROUTER_API_KEY set, mem0 would pass over the gateway.
        memory.llm.client = memory.embedding_model.client = client

    def ingest(self, documents: Sequence[Document]) -> None:
        for (_, date), session in groupby(documents, lambda each: (each.session, each.date)):
            messages = [_message(each.text) for each in session]
            prompt = f"{_DATED.format(date=date)} {self.options.instructions}".strip()
            for start in range(0, len(messages), self.options.turns):
                batch = messages[start : start + self.options.turns]
                self._memory.add(batch, user_id=_USER, metadata={"date": date}, prompt=prompt)

    def search(self, query: str, k: int) -> list[str]:
        found = self._memory.search(
            query, filters={"user_id": _USER}, top_k=k, threshold=self.options.threshold
        )
        return [f"({each['metadata']['date']}) {each['memory']}" for each in found["results"]]

    def close(self) -> None:
        self._stack.close()


def _message(text: str) -> dict[str, str]:
    speaker, _, said = text.partition(": ")
    return (
        {"role": speaker, "content": said}
        if speaker in ("user", "assistant")
        else {"role": "user", "content": text}
    )


@cache
def _memory_class() -> Any:
    """mem0 reads these as it is imported: it is to report nothing, and to leave the user's home alone."""
    os.environ["MEM0_TELEMETRY"] = "False"
    os.environ.setdefault("MEM0_DIR", os.path.join(tempfile.gettempdir(), f"harness-mem0-{os.getuid()}"))  # noqa: PTH118
    from mem0 import Memory

    return Memory
