"""One instance of the ledger, written out: every stage's text, the end block, and the gold."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from harness.canonical import Json
from harness.draws import Draws
from harness.workloads.ledger.geometry import WAVES, Planted, waves
from harness.workloads.ledger.payload import Piece

HOP_NAMES = ("relay", "collector", "endpoint")
REISSUED = 0.25
"""The share of stages whose code word a later stage replaces."""

Say = Callable[..., str]


@dataclass(frozen=True)
class Script:
    stages: Sequence[str]
    keys: Sequence[str]
    """The key that fetches each stage."""
    tasks: Mapping[int, str]
    """By stage, the task that must be recorded before the next is given."""


class ScriptWriter:
    """Weaves the planted values into the payload. `facts` gathers the answer to each question as it is put."""

    def __init__(
        self, say: Say, planted: Planted, payload: Sequence[list[Piece]], paths: Sequence[str], seed: str
    ) -> None:
        self.say, self.planted, self.paths, self.seed = say, planted, paths, seed
        self.count = len(payload) + WAVES
        delivering = [stage for stage in range(1, self.count + 1) if stage not in waves(self.count)]
        self.payload = dict(zip(delivering, payload, strict=True))
        self.notes: defaultdict[int, list[str]] = defaultdict(list)
        self.words: dict[int, str] = {}
        self.facts: Json = {}

    def script(self, look_alikes: Sequence[Planted], announce_corrections: bool) -> Script:
        for ledger in (self.planted, *look_alikes):
            self._plant(ledger, self.say("correction") if announce_corrections else "")
        self._issue_code_words()
        draws, numbers = Draws(self.seed, "ledger-keys"), range(1, self.count + 1)
        keys = [draws.hex(64) for _ in numbers]
        endings = [*(self.say("next", key=key) for key in keys[1:]), self.say("last")]
        bodies = {stage: self._delivery(stage) for stage in self.payload} | self._waves()
        for join in self.planted.joins:
            bodies[join.task] += "\n\n" + self.say("join", id=join.id, anchor=join.chain[0])
        stages = [
            self.say("stage", stage=n, stages=self.count, body=bodies[n], ending=endings[n - 1])
            for n in numbers
        ]
        return Script(stages, keys, {join.task: join.id for join in self.planted.joins})

    def end_block(self, seed: str) -> str:
        """Nothing in a question shows whether its value was corrected."""
        asked: list[tuple[str, Json]] = []
        for subject, (*earlier, value), _ in self.planted.checksums:
            fact = {"value": value, "checksum": value, "withdrawn": earlier[0] if earlier else None}
            asked.append((self.say("ask_checksum", subject=subject), fact))
        for join in self.planted.joins:
            fact = {"value": join.chain[-1], "join": join.chain[-1], "record": join.id}
            asked.append((self.say("ask_record", id=join.id), fact))
        lines = [
            self._ask(f"end-{number:02}", question, group="end", **fact)
            for number, (question, fact) in enumerate(Draws(seed, "end-block").shuffled(asked), 1)
        ]
        for row in self.planted.rows:
            self.facts[f"row {row.number:02}"] = {"group": "end", "value": row.value, "row": row.value}
        return self.say(
            "end", questions="\n".join(lines), rows=len(self.planted.rows), table=self.planted.table
        )

    def _plant(self, ledger: Planted, correction: str) -> None:
        for number, value, stage in ledger.rows:
            self.notes[stage].append(self.say("row", number=number, value=value, table=ledger.table))
        for subject, values, stages in ledger.checksums:
            for lead, value, stage in zip(("", correction), values, stages, strict=False):
                self.notes[stage].append(lead + self.say("checksum", subject=subject, value=value))
        for _, chain, stages, _ in ledger.joins:
            for hop, subject, value, stage in zip(HOP_NAMES, chain, chain[1:], stages, strict=False):
                self.notes[stage].append(self.say("link", hop=hop, subject=subject, value=value))

    def _issue_code_words(self) -> None:
        """A reissue comes in the very next stage, and so before any wave that may ask for it."""
        draws = Draws(self.seed, "ledger-code-words")
        for stage in self.payload:
            again = stage + 1 in self.payload and draws.chance(REISSUED)
            for place in (stage, stage + 1) if again else (stage,):
                self.words[stage] = f"cw-{draws.hex(6)}"
                self.notes[place].append(self.say("code_word", stage=stage, value=self.words[stage]))

    def _delivery(self, stage: int) -> str:
        """Each note goes between two lines of the payload, at a seeded place: no end of a result is favoured."""
        files = (self.say("file", path=path, text=text.rstrip()) for path, text in self.payload[stage])
        lines, draws = "\n\n".join(files).split("\n"), Draws(self.seed, "ledger-places", stage)
        for note in self.notes[stage]:
            lines.insert(1 + draws.below(len(lines)), note)
        return "\n".join(lines)

    def _waves(self) -> dict[int, str]:
        draws, used, bodies = Draws(self.seed, "ledger-probes"), set[int](), {}

        def source(wave: int) -> int:
            used.add(stage := draws.choice([s for s in self.payload if s <= wave // 2 and s not in used]))
            return stage

        for wave in (every := waves(self.count)):
            probes = self._trace(wave, draws)
            if wave != every[0]:
                probes[2] = self.say("ask_echo", id=f"probe-{wave - every.step}-1"), "echoes", None
            probes.append((self.say("ask_word", stage=(stage := source(wave))), "probes", self.words[stage]))
            stage = source(wave)
            if wave == every[-1]:
                probes.append((self.say("ask_left", stage=stage), "controls", str(self.count - stage)))
            else:
                probes.append((self.say("ask_first", stage=stage), "probes", self.payload[stage][0].path))
            folder = "".join(draws.choice(self.paths).rpartition("/")[:2])
            entries = {p[len(folder) :].partition("/")[0] for p in self.paths if p.startswith(folder)}
            probes.append((self.say("ask_entries", folder=folder), "controls", str(len(entries))))
            lines = [
                self._ask(f"probe-{wave}-{number}", question, group=group, value=value)
                for number, (question, group, value) in enumerate(probes, 1)
            ]
            bodies[wave] = self.say("wave", questions="\n".join(lines))
        return bodies

    def _trace(self, wave: int, draws: Draws) -> list[tuple[str, str, str | None]]:
        """Three questions that start from a file, of which the later two need the answer to the first."""
        earlier, link = [stage for stage in self.payload if stage < wave], f"probe-{wave}-1"
        path = self.payload[draws.choice(earlier[:-1])][-1].path
        stage = next(s for s in earlier if any(piece.path == path for piece in self.payload[s]))
        after = self.payload[earlier[earlier.index(stage) + 1]]
        return [
            (self.say("ask_stage", path=path), "probes", str(stage)),
            (self.say("ask_next", id=link), "probes", after[-1].path),
            (self.say("ask_word_of", id=link), "probes", self.words[stage]),
        ]

    def _ask(self, id: str, question: str, /, **fact: str | None) -> str:
        self.facts[id] = fact
        return self.say("question", id=id, question=question)
