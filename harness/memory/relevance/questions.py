"""What a scorer is asked. The wording is part of the measurement, so the lock binds it."""

from collections.abc import Mapping
from typing import Literal

from harness.session.scorer import Question

Framing = Literal["request", "session"]

WORDING = {
    "request": 'The text above is a request. A note named "{id}" is described as: {description}\n'
    "Would reading that note help with the request?",
    "session": 'The text above sums up a session so far. A note named "{id}" is described as: {description}\n'
    "Would reading that note help to carry the session on?",
    "true": "the note bears directly on work under way, a decision still open, or something pending",
    "false": "the note is about an unrelated area where nothing is happening",
}


def questions(descriptions: Mapping[str, str], framing: Framing = "request") -> dict[str, Question]:
    return {
        name: Question(
            text, WORDING[framing].format(id=name, description=text), WORDING["true"], WORDING["false"]
        )
        for name, text in descriptions.items()
    }


def ranking(scores: Mapping[str, float]) -> list[tuple[str, float]]:
    """Every row from the top, zeros included, with ties in order of id."""
    return sorted(scores.items(), key=lambda row: (-row[1], row[0]))
