"""The gateway's side of OpenAI's route for embeddings."""

import base64
import struct
from collections.abc import Sequence

from harness.canonical import Json
from harness.models.asked import Asked, Unacceptable
from harness.models.untrusted import text
from harness.models.wires.served import MODEL, Served
from harness.session.messages import Message
from harness.session.model import Reply


class ServedEmbeddings(Served):
    def read(self) -> Asked:
        given = self.body.get("input")
        texts = given if isinstance(given, list) else [given]
        if any(isinstance(each, int | list) for each in texts):
            raise Unacceptable(
                "the gateway embeds texts, not token ids; send the texts "
                "(in LangChain, set check_embedding_ctx_length=False)"
            )
        if not texts or not all(isinstance(each, str) for each in texts):
            raise Unacceptable("input must be a text, or a list of one or more texts")
        if self.body.get("encoding_format") not in (None, "float", "base64"):
            raise Unacceptable("encoding_format must be float or base64")
        settings = self.valid({"dimensions": self.body.get("dimensions")})
        return Asked([Message("user", text(each)) for each in texts], [], settings, embedding=True)

    def answer(self, reply: Reply) -> Json:
        encode = _packed if self.body.get("encoding_format") == "base64" else list
        data = [
            {"object": "embedding", "index": index, "embedding": encode(vector)}
            for index, vector in enumerate(reply.vectors)
        ]
        tokens = reply.usage.tokens if reply.usage else 0
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return {"object": "list", "data": data, "model": MODEL, "usage": usage}


def _packed(vector: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
