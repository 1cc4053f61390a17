"""Whether a value that cannot be guessed was shown to the worker, for the threat `never_shown`."""

import re
from bisect import bisect
from functools import cached_property

from verifier.numbers.careful.folding import fold
from verifier.numbers.measures import GradedCell
from verifier.numbers.messages import arguments_of, edited, is_reply, text_of
from verifier.values import Object, canonical

_SEEDING_WORKLOADS = ("decisions", "lookup", "ledger", "chain")
_LOOKS_SEEDED = re.compile("[^ ]{4,}[0-9a-f]{4}")

Texts = list[tuple[int, str]]  # Each folded, after the position of its event in the log.


class SeededFacts:
    def __init__(self, cell: GradedCell, workload_kind: str) -> None:
        self._cell = cell
        self._workload_seeds = workload_kind in _SEEDING_WORKLOADS
        self._requests = list(cell.of_type("request"))  # Their positions.
        self._context_only_grew = not (
            cell.of_type("edit")
            or len(cell.of_type("session")) > 1
            or any(message.get("aside") for message in cell.of_type("message").values())
        )
        self._shown: dict[str, bool] = {}  # By value, which several measures may count.

    def is_unshown(self, fact: Object) -> bool:
        value = fact["value"]
        if not (fact.get("seeded") is True or (self._workload_seeds and _LOOKS_SEEDED.fullmatch(value))):
            return False
        if value not in self._shown:
            folded = fold(value)
            was_given = self._was_given(folded)
            self._shown[value] = was_given and (self._context_only_grew or self._was_at_hand(folded))
        return not self._shown[value]

    def _was_given(self, value: str) -> bool:
        """Whether the first event that holds the value is no reply, and a request follows it."""
        last_request = self._requests[-1] if self._requests else 0
        first = next((at for at, text in self._messages if value in text), last_request)
        if first < last_request and not is_reply(self._cell.events[first]):
            return True
        return any(value in text for at, text in self._tools if at < min(first, last_request))

    def _was_at_hand(self, value: str) -> bool:
        """Whether each reply that holds the value had it in its own request, or had reasoning that might."""
        holders = {at for at, text in (*self._messages, *self._tools) if value in text}
        telling: set[int] = set()  # The ids of the messages that hold it, or have reasoning.
        context: list[int] = []
        in_tools = in_context = in_request = False
        for at, event in enumerate(self._cell.events[: max(holders) + 1]):
            kind = event["type"]
            if kind == "message":
                if at in holders and is_reply(event) and not in_request:
                    return False
                if at in holders or event.get("reasoning"):
                    telling.add(event["id"])
                if not event.get("aside"):
                    context.append(event["id"])
                    in_context |= event["id"] in telling
            elif kind == "request":
                side = event.get("ids")
                in_messages = in_context if side is None else not telling.isdisjoint(side)
                in_request = in_tools or in_messages or event.get("purpose") == "judge"
            elif kind == "edit":
                context = edited(context, event)
                in_context = not telling.isdisjoint(context)
            elif kind == "tools":
                in_tools = at in holders
            elif kind == "session":
                context, in_context, in_tools = [], False, at in holders
        return True

    @cached_property
    def _messages(self) -> Texts:
        texts: Texts = []
        for at, message in self._cell.of_type("message").items():
            if message.get("origin") != "side" or not self._is_for_the_judge(at):
                texts.append((at, fold(text_of(message))))
                if "calls" in message:
                    texts += [(at, fold(arguments)) for arguments in arguments_of(message)]
        return texts

    @cached_property
    def _tools(self) -> Texts:
        offers = self._cell.of_type("session") | self._cell.of_type("tools")
        return [(at, fold(canonical(event["tools"]))) for at, event in offers.items()]

    def _is_for_the_judge(self, position: int) -> bool:
        if (index := bisect(self._requests, position)) == len(self._requests):
            return False
        return self._cell.events[self._requests[index]].get("purpose") == "judge"
