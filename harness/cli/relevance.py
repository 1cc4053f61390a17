"""The commands for the relevance hint: build an index, and test a scorer."""

from pathlib import Path
from typing import Annotated

import typer
import yaml
from pydantic import TypeAdapter, ValidationError
from typer import Argument, Option

from harness.canonical import readable
from harness.cli.terminal import say, table, warn
from harness.deposit import disk
from harness.errors import BadInput, Refused
from harness.memory.relevance import index
from harness.memory.relevance.canaries import canaries
from harness.protocol.parts import ScorerSpec, build

commands = typer.Typer(no_args_is_help=True)

MAX_QUOTED = 500


@commands.command("index")
def index_(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="A folder of Markdown notes.")],
    out: Annotated[Path, Option(metavar="FILE", help="The index. Its descriptions are kept.")],
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave these notes out. May be repeated.")
    ] = None,
    check: Annotated[bool, Option("--check", help="Write nothing, and fail if it is out of date.")] = False,
) -> None:
    """List each note with a description, drafted from its first heading."""
    earlier = index.read(out) if check or out.exists() else []
    built = index.build(folder, earlier, exclude or ())
    if check:
        if found := index.differences(earlier, built["memories"]):
            raise Refused("\n  ".join([f"{out} is out of date; build it again without --check:", *found]))
        say(f"{out} is up to date.")
        return
    disk.replace(out, readable(built))
    old, new = ({entry["id"] for entry in each} for each in (earlier, built["memories"]))
    say(f"{out}: {len(old & new)} kept, {len(new - old)} drafted, {len(old - new)} dropped.")
    if new - old:
        say("Read the drafts: a scorer is sent every description, and ranks by nothing else.")


@commands.command()
def selftest(
    scorer: Annotated[
        str, Argument(metavar="SCORER", help="As in a protocol, such as '{kind: logprobs, model: NAME}'.")
    ],
    seconds: Annotated[float, Option(min=0.1, max=3600, help="The time for each of three scorings.")] = 45,
) -> None:
    """Check that a scorer ranks the plainly relevant note above the others."""
    try:
        part = build("scorer", TypeAdapter(ScorerSpec).validate_python(yaml.safe_load(scorer)))
    except (yaml.YAMLError, RecursionError):
        raise BadInput("SCORER is not YAML; write it like '{kind: logprobs, model: NAME}'") from None
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = (*error["loc"], *getattr(error.get("ctx", {}).get("error"), "path", ()))
        problem = error["msg"].removeprefix("Value error, ")
        raise BadInput(f"{'.'.join(map(str, ('SCORER', *place)))}: {problem}") from None
    part.prepare()
    results, rows = list(canaries(part, seconds)), []
    for each in results:
        scores = (each.scoring.scores.get(name, "none") for name in (each.wanted, each.other))
        rows.append([each.wanted, each.other, *scores, "pass" if each.passed else "FAIL"])
    table(["note", "should beat", ">score", ">against", "result"], rows)
    for failure, said in dict.fromkeys((each.scoring.failure, each.scoring.said) for each in results):
        if failure:
            warn(f"{failure}: {said[:MAX_QUOTED]}" if said else failure)
    if part.rehearsal:
        say("This scorer is a rehearsal: not evidence about a language model.")
    tally = f"{sum(each.passed for each in results)} of {len(results)} canaries passed"
    if not all(each.passed for each in results):
        raise Refused(f"{tally}; check the scorer's address and model before a study relies on it")
    say(f"{tally}. That shows direction, not accuracy.")
