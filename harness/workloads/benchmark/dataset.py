"""A dataset: named by path and digest, read once as a stream, and kept as a file for each history."""

import atexit
import io
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Self

import ijson
from pydantic import Field

from harness.canonical import canonical
from harness.deposit.manifests import file_digest
from harness.draws import Draws
from harness.errors import BadInput
from harness.protocol.base import Spec
from harness.workloads.benchmark.formats import FORMATS, Question

QUESTIONS = "questions.jsonl"

places: dict[str, Path] = {}
"""Where the file with each digest should be, by the last protocol that named it."""
_unpacked: dict[tuple[str, str], "Dataset"] = {}


class DataFile(Spec):
    path: str
    """From the protocol's folder."""
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

    def unpacked(self, benchmark: str) -> "Dataset":
        if (key := (benchmark, self.sha256)) not in _unpacked:
            path = places.get(self.sha256, Path(self.path))
            if not path.is_file():
                raise BadInput(
                    f"{path}: there is no such file; put the dataset there, or mend workload.data.path"
                )
            if (found := file_digest(path)) != self.sha256:
                raise BadInput(
                    f"{path} has the SHA-256 {found}, but the protocol names {self.sha256}; "
                    "get the very file that it names, or change workload.data.sha256"
                )
            _unpacked[key] = _unpack(path, benchmark)
        return _unpacked[key]


@dataclass(frozen=True)
class Dataset:
    questions: Sequence[Question]
    folder: Path
    """It has `NAME.txt` for each history."""
    faults: Counter[str] = field(default_factory=Counter)

    @classmethod
    def stored(cls, folder: Path) -> Self:
        """Out of a deposit's corpus."""
        lines = (folder / QUESTIONS).read_bytes().splitlines()
        return cls([Question(**json.loads(line)) for line in lines], folder)

    def history(self, name: str) -> bytes:
        return (self.folder / f"{name}.txt").read_bytes()


class Corpus(Mapping[str, bytes]):
    """A dataset as a deposit's files, each read only when it is asked for."""

    def __init__(self, dataset: Dataset, folder: str) -> None:
        self._dataset = dataset
        self._histories = {f"{folder}/{each.history}.txt": each.history for each in dataset.questions}
        self._names = dict.fromkeys([f"{folder}/{QUESTIONS}", *self._histories])

    def __getitem__(self, path: str) -> bytes:
        if path in self._histories:
            return self._dataset.history(self._histories[path])
        if path in self._names:
            return b"".join(canonical(each._asdict()) + b"\n" for each in self._dataset.questions)
        raise KeyError(path)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _unpack(path: Path, benchmark: str) -> Dataset:
    form, folder = FORMATS[benchmark], Path(tempfile.mkdtemp(prefix="harness-dataset-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    questions, faults, index = dict[str, Question](), Counter[str](), 0
    try:
        for value in _records(path):
            record = form.read(value, index, faults)
            (folder / f"{record.history}.txt").write_bytes(record.text)
            for question in record.questions:
                if questions.setdefault(question.id, question) is not question:
                    raise ValueError(f"the id {question.id} is used twice")
            index += 1
    except (ijson.JSONError, UnicodeError) as error:
        cause = " ".join(str(error).split("\n")[0].split())[:160]
        raise BadInput(
            f"{path} is not whole JSON, after {index:,} records ({cause}); use {form.title}'s own file, "
            "which is one array"
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it has no {error}, or that is unknown" if isinstance(error, KeyError) else str(error)[:160]
        raise BadInput(f"{path}: record {index + 1:,} is not in {form.title}'s format ({cause})") from None
    if not questions:
        raise BadInput(f"{path} holds no questions; {form.title}'s file is one JSON array of records")
    return Dataset(list(questions.values()), folder, faults)


def _records(path: Path) -> Iterator[Any]:
    with path.open("rb") as file, io.TextIOWrapper(file, json.detect_encoding(file.peek(4))) as text:
        pieces = (piece.encode() for piece in iter(lambda: text.read(2**20), ""))
        yield from ijson.items(ijson.from_iter(pieces), "item", use_float=True)


def stratified(questions: Sequence[Question], size: int, seed: str) -> list[Question]:
    """A sample with the categories in proportion, and in each the histories. A larger one holds the smaller."""

    def of_category(members: list[Question]) -> list[Question]:
        histories = _split(members, lambda each: each.history)
        return _spread({name: Draws(seed, name).shuffled(each) for name, each in histories.items()}, seed)

    categories = _split(questions, lambda each: each.category)
    chosen = {
        each.id
        for each in _spread({name: of_category(each) for name, each in categories.items()}, seed)[:size]
    }
    return [each for each in questions if each.id in chosen]


def _split(questions: Iterable[Question], key: Callable[[Question], str]) -> dict[str, list[Question]]:
    strata = defaultdict(list)
    for question in questions:
        strata[key(question)].append(question)
    return strata


def _spread(strata: Mapping[str, list[Question]], seed: str) -> list[Question]:
    """One order in which each stratum comes at even steps, from a seeded start."""
    places = []
    for name, members in strata.items():
        start = Draws(seed, "start", name, members[0].category).below(2**32) / 2**32
        places += [((number + start) / len(members), each) for number, each in enumerate(members)]
    return [each for _, each in sorted(places)]
