"""`harness init --from locomo`, and the like: a whole study around the user's copy of a dataset."""

import json
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from pydantic import ValidationError

from harness.deposit import disk
from harness.deposit.manifests import file_digest
from harness.errors import BadInput, Refused
from harness.protocol.explain import explain
from harness.protocol.groups import listed_ids
from harness.protocol.scaffold import new_protocol, write_protocol
from harness.protocol.shipped import ROOT
from harness.session.messages import tokens_in
from harness.text import read_text
from harness.workloads.benchmark import dataset
from harness.workloads.benchmark.formats import FORMATS
from harness.workloads.benchmark.workload import Benchmark

USUAL_WINDOW = 128_000
_CATEGORY_GROUP = re.compile(r"(?m)^  [\w-]+: \{category: ([\w-]+)\}\n")
_DISPUTED_GROUP = "  undisputed: {{question: {{not: {{include: {path}}}}}}}\n"
_DISPUTED_CLAIM = """\
  undisputed-bm25-beats-none:
    <<: *claim
    statement: BM25 beats no memory on the questions whose gold is not disputed.
    group: undisputed
    role: exploratory
    family: null
"""


def start(
    name: str,
    benchmark: str,
    data: Path | None,
    sample: int | None = None,
    categories: Sequence[str] = (),
    disputed: Path | None = None,
) -> Path:
    """Write `NAME.yaml`. The dataset stays where it is."""
    path = new_protocol(name)
    if data is None:
        raise BadInput(f"--from {benchmark} needs your copy of its file; add --data FILE")
    for file in filter(None, (data, disputed)):
        if not file.is_file():
            raise BadInput(f"{file}: there is no such file")
    named = {"path": Path(os.path.relpath(data, path.parent)).as_posix(), "sha256": file_digest(data)}
    dataset.places[named["sha256"]] = data
    chosen = [each for given in categories for each in given.replace(",", " ").split()]
    try:
        options = Benchmark.Options(benchmark=benchmark, data=named, sample=sample, categories=chosen or None)  # type: ignore[arg-type]
    except ValidationError as failure:
        place, sentence = explain(failure.errors()[0])
        raise BadInput(f"--{place[0]} {sentence}") from None
    workload = Benchmark(options)
    longest = max(tokens_in(len(text)) for name, text in workload.corpus().items() if name.endswith(".txt"))
    budget = math.ceil(longest / 1000 + 0.001) * 1000
    fields = {
        "repetitions": workload.tasks(),
        "path": json.dumps(named["path"], ensure_ascii=False),
        "sha256": json.dumps(named["sha256"]),
        "sample": json.dumps(sample),
        "categories": f"[{', '.join(chosen)}]" if chosen else "null",
        "budget": budget,
        "window": max(USUAL_WINDOW, budget + 8000),
        "disputed_group": _DISPUTED_GROUP.format(path=_copied(disputed, path, workload.question_ids()))
        if disputed
        else "",
        "disputed_claim": _DISPUTED_CLAIM if disputed else "",
    }
    text = Template(read_text(ROOT / f"studies/{benchmark}.template")).substitute(fields)
    asked = chosen or FORMATS[benchmark].usual
    write_protocol(path, _CATEGORY_GROUP.sub(lambda group: group[0] if group[1] in asked else "", text))
    return path


def _copied(disputed: Path, protocol: Path, known: set[str]) -> str:
    """Its ids alone, since such a list may quote the dataset. A protocol includes only what lies beside it."""
    ids, copy = listed_ids(disputed), protocol.with_suffix(".disputed.txt")
    if known.isdisjoint(ids):
        raise BadInput(
            f"no id in {disputed}, such as {ids[0][:60]}, is a question's; those look like {min(known)}"
        )
    if copy.exists():
        raise Refused(f"{copy} already exists; choose another name")
    disk.replace(copy, "".join(f"{each}\n" for each in dict.fromkeys(ids)).encode())
    return json.dumps(copy.name, ensure_ascii=False)
