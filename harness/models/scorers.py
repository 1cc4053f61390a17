"""Scorers behind HTTP: a completions server's log-probabilities, and the hosted decisions API."""

import math
import os
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from harness.canonical import Json, canonical
from harness.clock import awake
from harness.deposit.spend import Charge
from harness.errors import BadInput, Refused
from harness.models.endpoints import Address, parse
from harness.models.transport import Transport
from harness.models.untrusted import Scrubber, load, obj, objects, text
from harness.protocol.base import Spec, added
from harness.session.costs import TEMPLATE_TOKENS
from harness.session.model import Fault
from harness.session.scorer import (
    KEY_VARIABLE,
    URL_VARIABLE,
    Questions,
    Scorer,
    ScorerFailed,
    Scoring,
    within,
)

MAX_BYTES = 4 * 2**20
ABSENT = -20.0
"""The log-probability of an answer that is not among the likeliest tokens."""

_PROMPTS = {
    "plain": "{state}\n\nQuestion: {instructions}\nYes means: {true}\nNo means: {false}\n"
    "Reply with one word, Yes or No.\nAnswer:",
    "chat": "{state}\n\n{instructions}\nReply with one word, Yes or No.",
}

Dollars = Annotated[float, Field(ge=0)]


class ServedOptions(Spec):
    model: str
    max_usd: Dollars | None = None
    """Reserved for each scoring, and charged whole unless the server reports a cost."""


class Served(Scorer):
    options: ServedOptions
    example: ClassVar[str]

    @property
    def route(self) -> str:
        raise NotImplementedError

    def prepare(self) -> None:
        where, _ = self._address()
        if not where.loopback and self.options.max_usd is None:
            raise Refused(
                f"{where.host} may charge for scoring; set the scorer's max_usd, to 0 if it is free"
            )

    def hosts(self) -> list[str]:
        where, _ = self._address()
        return [] if where.loopback else [where.host]

    def ceiling(self, state: str, questions: Questions) -> Charge:
        """A token for each byte, as though the state were read afresh for every question."""
        sizes = (len(canonical([state, each.as_json()])) + TEMPLATE_TOKENS for each in questions.values())
        return Charge(sum(sizes), self.options.max_usd)

    def _address(self) -> tuple[Address, str]:
        url, key = (os.environ.get(name, "").strip() for name in (URL_VARIABLE, KEY_VARIABLE))
        try:
            where = parse(url, URL_VARIABLE)
        except BadInput:
            raise Refused(
                f"the {self.kind} scorer needs an address, with no password or query in it; "
                f"export {URL_VARIABLE}={self.example}, and any key as {KEY_VARIABLE}"
            ) from None
        if not re.fullmatch(r"[!-~]*", key):
            raise Refused(f"{KEY_VARIABLE} holds a space or a character outside ASCII; set it again")
        if key and where.url.startswith("http:") and not where.loopback:
            raise Refused(f"{KEY_VARIABLE} would travel to {where.host} unencrypted; use https, or unset it")
        return where._replace(path=(where.path.removesuffix(self.route) or "/v1") + self.route), key

    def _poster(self, seconds: float) -> Callable[..., Json]:
        """Requests that share one deadline. None is retried."""
        (where, key), deadline, billable = self._address(), awake() + seconds, False
        headers = {"content-type": "application/json", "accept-encoding": "identity"}
        headers |= {"authorization": f"Bearer {key}"} if key else {}
        scrub = Scrubber(key, *where.possible_keys(self.options.model))

        def post(**body: Any) -> Json:
            nonlocal billable
            late = ScorerFailed(f"the scorer did not finish within {seconds:g} seconds")
            if (left := deadline - awake()) <= 0:
                raise late
            try:
                with closing(Transport(where, headers, left)) as transport:
                    response = transport.post(canonical({"model": self.options.model, **body}), MAX_BYTES)
            except Fault as fault:
                reason = "the scorer's reply broke off or was too long" if fault.billable else "no connection"
                failed = ScorerFailed(reason, scrub(fault.detail), billable=billable or fault.billable)
                raise late if fault.billable and awake() >= deadline else failed from None
            said = response.body.decode("utf-8-sig", "replace")
            if response.status != 200:
                reason = f"the scorer answered HTTP {response.status}"
                raise ScorerFailed(reason, scrub(said), billable=billable or response.status >= 500)
            billable = True
            return obj(load(said))

        return post


class LogProbs(Served):
    """One request for each question, with the state first so that a server can reuse its cache."""

    class Options(ServedOptions):
        top: Annotated[int, Field(ge=2, le=100)] = 5
        """How many of the likeliest tokens to ask for."""
        prompt: Literal["plain", "chat"] = added("plain")
        """Text to be continued, or a user's message, which the server puts in the model's chat template."""

    options: Options
    example = "http://127.0.0.1:8080/v1"

    @property
    def route(self) -> str:
        return "/chat/completions" if self.options.prompt == "chat" else "/completions"

    @property
    def wording(self) -> Mapping[str, str]:  # type: ignore[override]
        return {"prompt": _PROMPTS[self.options.prompt]}

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        post, scores, costs = self._poster(seconds), {}, []
        for name, question in questions.items():
            prompt = self.say("prompt", state=state, **vars(question))
            reply = post(**self._asking(prompt), max_tokens=1, temperature=0)
            scores[name] = p_yes(next(iter(objects(reply.get("choices"))), {}))
            costs.append(_cost(reply))
        tokens, usd = (None if None in column else sum(column) for column in zip(*costs, strict=True))
        return Scoring(scores, tokens, usd)

    def _asking(self, prompt: str) -> Json:
        if self.options.prompt == "chat":
            messages = [{"role": "user", "content": prompt}]
            return {"messages": messages, "logprobs": True, "top_logprobs": self.options.top}
        return {"prompt": prompt, "logprobs": self.options.top}


def p_yes(choice: Json) -> float | None:
    """The likeliest spelling of yes against that of no. None if the model answered something else."""
    pairs = [(_word(token), logprob) for token, logprob in _top(choice) if within(logprob, -1e9, 1e-3)]
    best = dict(sorted(pairs, key=lambda pair: pair[1]))
    sampled = _word(choice.get("text", obj(choice.get("message")).get("content")))
    if not {"yes", "no"} <= best.keys() and sampled not in best.keys() & {"yes", "no"}:
        return None
    return round((1 + math.tanh((best.get("yes", ABSENT) - best.get("no", ABSENT)) / 2)) / 2, 4)


def _word(token: Any) -> str:
    """Some servers show a leading space as the tokenizer's own mark for one."""
    return text(token).lstrip("Ġ▁").strip().lower()


def _top(choice: Json) -> list[tuple[Any, Any]]:
    """The first position's likeliest tokens, in OpenAI's and vLLM's shape or in llama.cpp's."""
    match choice.get("logprobs"):
        case {"top_logprobs": [dict(top), *_]}:
            return list(top.items())
        case {"content": [{"top_logprobs": top}, *_]}:
            return [(each.get("token"), each.get("logprob")) for each in objects(top)]
    return []


class DecisionsApi(Served):
    """One request for all the questions."""

    class Options(ServedOptions):
        model: str = "typesafe/jev-1.13"
        max_usd: Dollars | None = 0.01

    route = "/decisions"
    example, floor = "https://openrouter.ai/api/alpha", "0.01"

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        asked = {name: each.as_json() for name, each in questions.items()}
        reply = self._poster(seconds)(state=state, questions=asked)
        scores = {name: obj(answer).get("noul") for name, answer in obj(reply.get("answers")).items()}
        return Scoring(scores, *_cost(reply))


def _cost(reply: Json) -> tuple[Any, Any]:
    """The tokens and dollars that a reply reports, each None unless it is believable."""
    usage = obj(reply.get("usage"))
    split: list[Any] = [usage.get("input_tokens"), usage.get("output_tokens", 0)]
    counts = [usage["total_tokens"]] if "total_tokens" in usage else split
    usd: Any = usage.get("cost", reply.get("cost"))
    tokens = int(sum(counts)) if all(within(count, 0, 1e9) for count in counts) else None
    return tokens, float(usd) if within(usd, 0, 1e6) else None
