"""The reference worker: a seeded, fallible, rule-based stand-in for a model.

It lets anyone rehearse a study for nothing. It sees messages and tool schemas, as a model would, and its
habits are the same in every arm. What it scores is not evidence about any language model.
"""

from collections.abc import Callable, Sequence

from harness.protocol.worker import Profile
from harness.rehearsal import coding, memories, questions, settings, stages, summary
from harness.rehearsal.view import View
from harness.session.messages import CHARACTERS_PER_TOKEN, Message, ToolSchema, estimated_tokens
from harness.session.model import Fault, Reply, Usage

SKILLS: list[Callable[[View], Message | None]] = [
    coding.judge,
    coding.apply_script,
    coding.answer_questions,
    summary.summarise,
    stages.work_through,
    memories.remember,
    questions.answer,
    settings.fill_in,
    settings.look_up,
]
"""Each returns the next move if it recognises the work in the conversation."""


class Reference:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    def complete(self, messages: Sequence[Message], tools: Sequence[ToolSchema]) -> Reply:
        read = estimated_tokens(messages, tools)
        if read > self._profile.context_window:
            raise Fault("overflow", f"about {read} tokens, in a window of {self._profile.context_window}")
        view = View(messages, tools, self._profile.habits)
        move = next(
            filter(None, (skill(view) for skill in SKILLS)), view.say("I cannot do this kind of work.")
        )
        cap, written = self._profile.max_output, move.characters // CHARACTERS_PER_TOKEN + 1
        usage = Usage(input=read, output=min(written, cap), estimated=True)
        if written > cap:
            return Reply(view.say(move.content[: cap * CHARACTERS_PER_TOKEN]), "length", usage, "reference")
        return Reply(move, "tool_calls" if move.calls else "stop", usage, "reference")

    def close(self) -> None:
        pass
