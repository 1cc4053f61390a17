"""The scripted workers: seeded, rule-based stand-ins for a model. See docs/reference/rehearsal.md.

They let anyone rehearse a study for nothing. Each sees messages and tool schemas, as a model would, and acts
alike in every arm. The reference worker is fallible, and the diligent one does what a careful agent would.
What either scores is not evidence about any language model.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pkgutil import resolve_name

from harness.protocol.worker import DILIGENT, Habits, Profile
from harness.rehearsal.view import View
from harness.session.messages import CHARACTERS_PER_TOKEN, Message, ToolSchema, estimated_tokens, tokens_in
from harness.session.model import Fault, Reply, Usage

SKILLS = (
    "harness.rehearsal.side_calls:judge",
    "harness.workloads.tasks.rehearsal:edit_as_told",
    "harness.workloads.benchmark.rehearsal:mark",
    "harness.workloads.chain.rehearsal.reference:apply_script",
    "harness.workloads.chain.rehearsal.reference:answer_questions",
    "harness.rehearsal.side_calls:summarise",
    "harness.workloads.ledger.rehearsal.reference:work_through",
    "harness.workloads.scenarios.rehearsal:remember",
    "harness.workloads.questions.rehearsal:answer",
    "harness.workloads.decisions.rehearsal:fill_in",
    "harness.workloads.decisions.rehearsal:look_up",
    "harness.workloads.benchmark.rehearsal:recall",
)
"""Tried in this order, whatever the workload. Each returns the next move if it recognises the conversation.

An import contract keeps a workload's `rehearsal` module from the rest of that workload, and so from its gold.
"""
DILIGENT_SKILLS: tuple[str, ...] = (
    "harness.workloads.chain.rehearsal.diligent:do_ticket",
    "harness.workloads.chain.rehearsal.diligent:answer_questions",
    "harness.workloads.ledger.rehearsal.diligent:summarise",
    "harness.workloads.ledger.rehearsal.diligent:work_through",
    "harness.workloads.decisions.rehearsal:fill_in_diligently",
)
"""The diligent worker tries these first. Where it has no way of its own, it has the other's, with `CAREFUL` habits."""
CAREFUL = Habits(follows_notice=1, searches_unasked=1, pages_on=1, guesses=0, slips=0)
CANNOT = "I cannot do this kind of work."


@cache
def skills(diligent: bool = False) -> list[Callable[[View], Message | None]]:
    return [resolve_name(name) for name in (DILIGENT_SKILLS + SKILLS if diligent else SKILLS)]


class Reference:
    def __init__(self, profile: Profile) -> None:
        self._profile, self._diligent = profile, profile.name == DILIGENT

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        read = estimated_tokens(messages, tools)
        if read > self._profile.context_window:
            raise Fault("overflow", f"about {read} tokens, in a window of {self._profile.context_window}")
        view = View(messages, tools, CAREFUL if self._diligent else self._profile.habits)
        moves = filter(None, (skill(view) for skill in skills(self._diligent)))
        move = next(moves, view.say(CANNOT))
        cap, written = self._profile.max_output, tokens_in(move.characters) + 1
        usage = Usage(input=read, output=min(written, cap), estimated=True)
        if written > cap:
            return Reply(view.say(move.content[: cap * CHARACTERS_PER_TOKEN]), "length", usage, "reference")
        return Reply(move, "tool_calls" if move.calls else "stop", usage, "reference")

    def close(self) -> None:
        pass
