"""How the reference worker answers calls outside the conversation, in any workload: as judge and as summariser."""

import re
from collections import Counter

from harness.rehearsal.view import View
from harness.session.messages import Message

_ASKED = re.compile(r"\bsummari[sz]e\b.*?\b(\d{1,9}) characters", re.IGNORECASE)
_CASE = re.compile(r"Decide whether the answer .*?\nFact: (.*?)\n\n<answer>\n(.*)\n</answer>", re.DOTALL)
_WORD = re.compile(r"\w+")


def judge(view: View) -> Message | None:
    """It can only see whether the very words are there."""
    if not (case := _CASE.match(view.last_said)):
        return None
    return view.say("yes" if case[1].lower() in case[2].lower() else "no")


def summary_room(view: View) -> int | None:
    """How many characters a summary may have, if this request asks for one."""
    asked = None if view.tools else _ASKED.search(view.messages[-1].content[:500])
    return int(asked[1]) if asked else None


def summarise(view: View) -> Message | None:
    """The least repetitive lines, as many as fit. It knows nothing of what a task will need later.

    A line scores the mean rarity of its words. Of equal lines the later wins, and the order is kept.
    """
    if (room := summary_room(view)) is None:
        return None
    texts = [message.content for message in view.messages[:-1] if message.role != "system"]
    lines = [line.strip() for text in texts for line in text.split("\n")]
    words = {line: found for line in lines if (found := _WORD.findall(line.lower()))}
    counts = Counter(word for line in lines for word in words.get(line, ()))
    rarity = {line: sum(1 / counts[word] for word in found) / len(found) for line, found in words.items()}
    kept = set()
    for line in sorted(rarity, key=rarity.__getitem__)[::-1]:
        if len(line) < room:
            kept.add(line)
            room -= len(line) + 1
    return view.say("\n".join(line for line in words if line in kept))
