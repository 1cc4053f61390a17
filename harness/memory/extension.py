"""Extensions of an outside agent, as a channel, so that arms can differ in them."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from harness.protocol.base import Spec
from harness.session.interfaces import Channel
from harness.session.workspace import PlainPath


class Extension(Channel):
    class Options(Spec):
        files: Annotated[dict[PlainPath, str], Field(min_length=1)]
        """Name to text, so the lock holds each whole. Those in a subfolder are there only to be imported."""

    options: Options

    def programs(self) -> list[str]:
        return [f"agent extension {name}" for name in self.options.files]

    def extensions(self) -> Mapping[str, str]:
        return self.options.files
