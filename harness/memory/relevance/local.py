"""Scorers that need no server: a command under the scorer contract, and word overlap for rehearsals."""

import json
import os
import shlex
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from harness.canonical import canonical
from harness.errors import Refused
from harness.memory.retrieval.sparse import Sparse
from harness.protocol.base import Spec, Text
from harness.session.sandbox import Sandbox
from harness.session.scorer import URL_VARIABLE, Questions, Scorer, ScorerFailed, Scoring

MAX_BYTES = 4 * 2**20
_INHERITED = ("PATH", "HOME", "TMPDIR", URL_VARIABLE)
"""No key is among them."""


class Lexical(Scorer):
    """BM25 over ids and descriptions. Its scores are not probabilities, nor evidence about any model."""

    rehearsal = True

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        documents = {name: f"{name} {each.description}" for name, each in questions.items()}
        index = Sparse(Sparse.Options(words="any_script")).index(documents)
        return Scoring(dict.fromkeys(questions, 0.0) | {**index(state)})


class CommandScorer(Scorer):
    class Options(Spec):
        command: Annotated[list[Text], Field(min_length=1)]
        """The program and its first arguments. No shell reads them."""
        grace_seconds: Annotated[float, Field(ge=0, le=600)] = 30.0
        """How long past its time it may run before it is killed."""

    options: Options

    def programs(self) -> list[str]:
        return [f"scorer {shlex.join(self.options.command)}"]

    def prepare(self) -> None:
        if not shutil.which(program := self.options.command[0]):
            raise Refused(f"the scorer {program} is not an executable file; install it, or mend `command`")

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        with tempfile.TemporaryDirectory() as folder:
            state_file, questions_file = Path(folder, "state.json"), Path(folder, "questions.json")
            state_file.write_bytes(canonical(state))
            questions_file.write_bytes(canonical({name: each.as_json() for name, each in questions.items()}))
            asking = ["ask", "--state", str(state_file), "--questions", str(questions_file)]
            outcome = Sandbox(isolated=False).run(
                [*self.options.command, *asking, "--timeout", f"{seconds:g}"],
                Path.cwd(),
                seconds=seconds + self.options.grace_seconds,
                output=MAX_BYTES,
                environment={"TMPDIR": folder} | {n: os.environ[n] for n in _INHERITED if n in os.environ},
            )
        if outcome.code is None:
            raise ScorerFailed(f"the scorer did not finish within {seconds:g} seconds", outcome.err.text)
        if outcome.code:
            raise ScorerFailed(f"the scorer exited with status {outcome.code}", outcome.err.text)
        with suppress(ValueError, RecursionError):
            match json.loads(outcome.out.text):
                case {"ok": True, "results": dict(results)}:
                    return Scoring({name: _yes(row) for name, row in results.items()})
        raise ScorerFailed("the scorer's output does not keep the contract", outcome.out.text)


def _yes(row: Any) -> Any:
    match row:
        case {"probs": {"yes": probability}} if "error" not in row:
            return probability
    return None
