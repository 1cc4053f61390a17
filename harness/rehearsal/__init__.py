"""The reference worker: a seeded, fallible, rule-based stand-in for a model.

It lets anyone rehearse a study for nothing. It sees messages and tool schemas, as a model would, and its
habits are the same in every arm. What it scores is not evidence about any language model.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pkgutil import resolve_name

from harness.protocol.worker import Profile
from harness.rehearsal.view import View
from harness.session.messages import CHARACTERS_PER_TOKEN, Message, ToolSchema, estimated_tokens, tokens_in
from harness.session.model import Fault, Reply, Usage

SKILLS = (
    "harness.rehearsal.side_calls:judge",
    "harness.workloads.benchmark.rehearsal:mark",
    "harness.workloads.chain.rehearsal:apply_script",
    "harness.workloads.chain.rehearsal:answer_questions",
    "harness.rehearsal.side_calls:summarise",
    "harness.workloads.ledger.rehearsal:work_through",
    "harness.workloads.scenarios.rehearsal:remember",
    "harness.workloads.questions.rehearsal:answer",
    "harness.workloads.decisions.rehearsal:fill_in",
    "harness.workloads.decisions.rehearsal:look_up",
    "harness.workloads.benchmark.rehearsal:recall",
)
"""Tried in this order, whatever the workload. Each returns the next move if it recognises the conversation.

An import contract keeps a workload's `rehearsal` module from the rest of that workload, and so from its gold.
"""


@cache
def skills() -> list[Callable[[View], Message | None]]:
    return [resolve_name(name) for name in SKILLS]


class Reference:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        read = estimated_tokens(messages, tools)
        if read > self._profile.context_window:
            raise Fault("overflow", f"about {read} tokens, in a window of {self._profile.context_window}")
        view = View(messages, tools, self._profile.habits)
        moves = filter(None, (skill(view) for skill in skills()))
        move = next(moves, view.say("I cannot do this kind of work."))
        cap, written = self._profile.max_output, tokens_in(move.characters) + 1
        usage = Usage(input=read, output=min(written, cap), estimated=True)
        if written > cap:
            return Reply(view.say(move.content[: cap * CHARACTERS_PER_TOKEN]), "length", usage, "reference")
        return Reply(move, "tool_calls" if move.calls else "stop", usage, "reference")

    def close(self) -> None:
        pass
