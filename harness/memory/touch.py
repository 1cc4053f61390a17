"""Touch: a tool call names an asset, and the capsule of its governing article arrives unasked."""

import re
from collections.abc import Iterator
from typing import Any

from harness.canonical import Json
from harness.memory.notices import Surfacing
from harness.memory.store import governing, tidy
from harness.protocol.base import Spec
from harness.session.interfaces import StoreUse
from harness.session.knowledge import Article
from harness.session.messages import Call
from harness.session.session import Session

_TOKEN = re.compile(r"[\w.@/-]+")
_LONGEST_PATH = 512


def touched(value: Any, session: Session) -> Iterator[Article]:
    """The governing article of each asset that any string within a value names, in order."""
    workspace = session.workspace
    for path in map(tidy, _candidates(value)):
        folder = path.rpartition("/")[0]
        named = path and (workspace.exists(path) or (folder and workspace.exists(folder)))
        if named and (article := governing(path, session.cell.knowledge, workspace)):
            yield article


def _candidates(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _candidates(item)
    elif isinstance(value, str):
        whole = [] if "\n" in value.strip() else [value.strip()]
        embedded = [token.rstrip(".") for token in _TOKEN.findall(value) if "/" in token.strip("/")]
        yield from (path for path in dict.fromkeys(whole + embedded) if len(path) < _LONGEST_PATH)


class Touch(Surfacing):
    class Options(Spec):
        resurface: bool = True
        """Offer an article again once it has left the context. If false, once a session."""
        on_prompt: bool = False
        """Count the paths that a prompt names as touched, for tasks without tools."""

    options: Options
    unlogged = ("evidence",)

    def store_use(self) -> StoreUse:
        return StoreUse(("articles",), after_tools=not self.options.on_prompt)

    def after_prompt(self, prompt: str) -> None:
        if self.options.on_prompt:
            self._touch(prompt)

    def before_tool(self, call: Call, arguments: Json) -> None:
        self._touch(arguments)

    def _touch(self, value: Any) -> None:
        queue, resurface = self.queue, self.options.resurface
        for article in touched(value, self.session):
            known = queue.present(article.address) if resurface else article.address in queue.delivered
            if not known:
                self.stage(article)
