"""The reference worker's way with a personal history: copy what is stated, and read it back by shared words."""

import re

from harness.rehearsal.view import Move, View, words
from harness.session.messages import Message

_FORMS, _READS = "`[TURN] MEMORY`", "action: answer, clarify or abstain"
_LINE = re.compile(r"^(?:> )?\[(\w+)\] \(.*?\) (.*)", re.MULTILINE)
_FIELD = re.compile(r"^(\w+): VALUE$", re.MULTILINE)
_CORRECTS = re.compile(r"\b(correction|actually|wrong|mistake|scratch that)\b", re.IGNORECASE)
_FORGETS = re.compile(r"\b(forget|delete|erase)\b", re.IGNORECASE)
_NAME = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_VALUE = re.compile(rf"{_NAME.pattern}|\d[\w:]*")


def remember(view: View) -> Message | None:
    """Form memories from a history, or answer a request from those that were recalled."""
    view.task = next((text for text in reversed(view.said) if _FORMS in text or _READS in text), "")
    if not view.task:
        return None
    return _read(view) if _READS in view.task else _form(view)


def _form(view: View) -> Message:
    """A correction, or a wish to forget, strikes out the earlier memory most like it. A slip loses one."""
    kept: dict[str, tuple[str, set[str]]] = {}
    for turn, text in _LINE.findall(view.task):
        about, forgets = words(text), _FORGETS.search(text)
        if kept and (forgets or _CORRECTS.search(text)):
            del kept[max(reversed(kept), key=lambda earlier: len(kept[earlier][1] & about))]
        if not (forgets or text.endswith("?") or view.tends(view.habits.slips, "slip", turn)):
            kept[turn] = text, about
    return view.say("\n".join(f"[{turn}] {text}" for turn, (text, _) in kept.items()))


def _read(view: View) -> Message:
    request, fields = view.task.partition("\n\n")[0], _FIELD.findall(view.task)
    if move := view.first_new([Move("recall", {"query": request})]):
        return move
    shown = [text for message in view.messages for _, text in _LINE.findall(message.content)]
    action, values = _decide(view, request, fields, shown)
    lines = (f"{field}: {values.get(field, 'unknown')}" for field in fields)
    return view.say("\n".join([f"action: {action}", *lines]))


def _decide(view: View, request: str, fields: list[str], shown: list[str]) -> tuple[str, dict[str, str]]:
    """Of the memories that name someone in the request, it trusts the most like it, then the first shown.

    Each further field is read from a memory that names the value before it.
    """
    names = set(" ".join(_NAME.findall(request[1:])).split())
    about = words(f"{request} {' '.join(fields)}") - words(" ".join(names))
    named = [text for text in shown if not names or names & set(re.findall(r"\w+", text))]
    if not named:
        return "abstain", {}
    best = max(named, key=lambda text: len(words(text) & about))
    if not words(best) & about and not view.tends(view.habits.guesses, "guess"):
        return "abstain", {}
    if len({_who(text, names) for text in named if _shape(text) == _shape(best)}) > 1:
        return "clarify", {}
    value = _value(best, names)
    values = dict.fromkeys(fields[:1], value)
    for field in fields[1:]:
        if further := next((text for text in shown if value in text and text != best), None):
            names |= set(value.split())
            best, value = further, _value(further, names)
            values[field] = value
    return "answer", values


def _who(text: str, names: set[str]) -> str:
    return next((name for name in _NAME.findall(text) if names & set(name.split())), "")


def _shape(text: str) -> list[str]:
    """A sentence less its names, numbers and last word."""
    return _VALUE.sub("", text).split()[:-1]


def _value(text: str, known: set[str]) -> str:
    """The last new name or number past the first word, or else the last word."""
    found = [each[0] for each in _VALUE.finditer(text) if each.start() and not known & set(each[0].split())]
    return (found or re.findall(r"[\w-]+", text) or ["unknown"])[-1]
