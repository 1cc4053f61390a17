"""Grade a work tree in two sandboxes, so that the worker's code never shares one with the grader or the gold.

The first runs exercise.py over the worker's code and keeps what it saw. Whatever goes wrong there is the
worker's failure. The second runs grader.py over that record, and whatever goes wrong there is the grader's.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from harness.canonical import Json, canonical, digest, sha256
from harness.session.endings import Ended
from harness.session.messages import storable
from harness.session.sandbox import Outcome, Sandbox, checkout
from harness.session.workspace import ROOT
from harness.workloads.chain.folder import Chain, Stage, as_files

MAX_OUTPUT = 2**20
MAX_REASON = 300
MAX_REUSED = 2**13
Verdicts = dict[str, str | None]
"""For each check, why it failed; None if it passed."""


@dataclass(frozen=True)
class Grader:
    chain: Chain
    sandbox: Sandbox
    seconds: float

    def grade(self, stage: Stage, files: Mapping[str, bytes], values: Mapping[str, str]) -> Verdicts:
        """Raises `Ended("grader_error")` rather than give a score that the grader did not."""
        seen = self.exercise(stage, files)
        if isinstance(seen, str):
            return dict.fromkeys(getattr(self.chain.spec.checks, stage), f"the worker's code {seen}")
        return self.decide(stage, seen, files, values)

    def exercise(self, stage: Stage, files: Mapping[str, bytes]) -> Json | str:
        """What the worker's code did, or else how it failed."""
        command = ["python3", "-S", "-c", self.chain.texts["exercise.py"], stage]
        return self._step(command, files)

    def decide(
        self, stage: Stage, seen: Json, files: Mapping[str, bytes], values: Mapping[str, str]
    ) -> Verdicts:
        given = {f"tree/{path}": data for path, data in files.items()}
        given |= {f"external/{p}": data for p, data in as_files(self.chain.under("external"), values).items()}
        given |= {"seen.json": canonical(seen), "values.json": canonical(values)}
        given["grader.py"] = self.chain.texts["grader.py"].encode(errors="replace")
        said = self._step(["python3", "-I", "-S", "grader.py", stage], given)
        if isinstance(said, str):
            raise Ended("grader_error", f"the {stage} grader {said}")
        checks = getattr(self.chain.spec.checks, stage)
        well_formed = all(verdict == "pass" or str(verdict).startswith("FAIL") for verdict in said.values())
        if said.keys() != set(checks) or not well_formed:
            raise Ended(
                "grader_error", f"the {stage} grader must give pass or FAIL for just {', '.join(checks)}"
            )
        reasons = {name: said[name].removeprefix("FAIL").lstrip(": ")[:MAX_REASON] for name in checks}
        return {name: None if said[name] == "pass" else reasons[name] for name in checks}

    def run(self, command: list[str], files: Mapping[str, bytes]) -> Outcome:
        """A verdict's reason may quote the output, so the folder has the same name in it with or without a sandbox."""
        try:
            with checkout(files) as tree:
                ran = self.sandbox.run(command, tree.root, seconds=self.seconds, output=MAX_OUTPUT)
        except OSError as error:
            raise Ended("grader_error", str(error)) from None
        for stream in (ran.out, ran.err):
            head = stream.head.replace(bytes(tree.root), ROOT.encode())
            stream.head, stream.size = head, stream.size + len(head) - len(stream.head)
        return ran

    def _step(self, command: list[str], files: Mapping[str, bytes]) -> Json | str:
        """A step that has ended well on these very files is not run again: arms often leave the same tree."""
        records, key = _records(self), digest([command, tree_digest(files)])
        if key in records:
            return records[key]
        ran = self.run(command, files)
        record = self._last_line(ran)
        if isinstance(record, dict) and ran.out.size <= MAX_REUSED:
            records[key] = record
        return record

    def _last_line(self, ran: Outcome) -> Json | str:
        if ran.code is None:
            return f"ran for more than {self.seconds:g} seconds"
        if ran.code:
            last = ran.err.text.strip().rpartition("\n")[2][:MAX_REASON]
            return f"exited with status {ran.code}" + (f": {last}" if last else "")
        if ran.out.cut:
            return f"printed more than {MAX_OUTPUT // 2**20} MiB"
        try:
            value = json.loads(ran.out.text.strip().rpartition("\n")[2])
        except (ValueError, RecursionError):
            value = None
        return value if isinstance(value, dict) and storable(value) else "did not end with a line of JSON"


@lru_cache(maxsize=64)
def _records(grader: Grader) -> dict[str, Json]:
    return {}


def tree_digest(files: Mapping[str, bytes]) -> str:
    return digest({path: sha256(data) for path, data in files.items()})
