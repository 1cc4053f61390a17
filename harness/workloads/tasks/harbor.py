"""A task's folder in Harbor's format. No image is built, so its Dockerfile may only copy files and set variables."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from harness.canonical import Json
from harness.errors import BadInput
from harness.session.sandbox.launch import PATH
from harness.text import read_text
from harness.workloads.tasks.archives import Archives, File, FileSet
from harness.workloads.tasks.sources import from_folder
from harness.workloads.tasks.task import Step, Task

_PLAIN_IMAGE = re.compile(r"(docker\.io/)?(library/)?(ubuntu|debian|python|buildpack-deps)([:@]\S+)?")
_CANARIES = re.compile(
    r"\A(?:[ \t]*(?:<!--[^\n]*canary[^\n]*-->|#[^\n]*canary[^\n]*)[ \t]*\n)*", re.IGNORECASE
)
_HARMLESS = ("LABEL", "MAINTAINER", "EXPOSE", "CMD", "STOPSIGNAL")
_NEEDS_A_CONTAINER = ("docker_image", "gpus", "tpu", "mcp_servers", "healthcheck", "skills_dir")
_TAKEN = {
    "",
    "bin",
    "dev",
    "env",
    "etc",
    "lib",
    "logs",
    "opt",
    "proc",
    "run",
    "sbin",
    "solution",
    "tests",
    "usr",
}
_REMEDY = "If this machine and a `setup` command can stand in for it, set `image: ignore`"


@dataclass
class _Image:
    """What a Dockerfile comes to."""

    workdir: str = "/"
    files: dict[str, File] = field(default_factory=dict)
    """By absolute path."""
    variables: dict[str, str] = field(default_factory=dict)
    needs: list[str] = field(default_factory=list)
    """Each thing that only a real image could do."""


def read_harbor(folder: Path, archives: Archives, *, ignore_image: bool) -> Task:
    if not (folder / "task.toml").is_file():
        older = " It has a task.yaml, so convert it with Harbor." if (folder / "task.yaml").exists() else ""
        raise BadInput(
            f"{folder} has no task.toml, so it is not a Harbor task; name one task's folder.{older}"
        )
    try:
        return _read(folder, tomllib.loads(read_text(folder / "task.toml")), archives, ignore_image)
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{folder / 'task.toml'} is not valid TOML: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise BadInput(f"{folder} is not a Harbor task that can be read: {error}") from None


def _read(folder: Path, config: Json, archives: Archives, ignore_image: bool) -> Task:
    environment, image = config.get("environment", {}), _image(folder / "environment")
    workdir = posixpath.normpath(environment.get("workdir") or image.workdir)
    workdir = "/app" if workdir == "/" and not image.files else workdir
    if not workdir.startswith("/") or workdir.split("/")[1] in _TAKEN:
        raise BadInput(
            f"{folder} works in {workdir}, which is part of the system here; it needs its own image"
        )
    files = {
        path[len(workdir) + 1 :]: file for path, file in image.files.items() if path.startswith(f"{workdir}/")
    }
    needs = [*image.needs, *_needs(folder, config)]
    needs += [
        f"it puts {path} outside {workdir}" for path in image.files if not path.startswith(f"{workdir}/")
    ]
    if needs and not ignore_image:
        raise BadInput(f"{folder} needs an image, which the harness cannot run: {needs[0]}. {_REMEDY}")

    steps = config.get("steps") or [{}]
    is_final = config.get("multi_step_reward_strategy") == "final"
    weights = [float(step is steps[-1]) if is_final else 1 / len(steps) for step in steps]
    return Task(
        files=archives.keep_files(files),
        environment=image.variables | _variables(environment),
        workdir=workdir,
        harbor=True,
        steps=[
            _step(folder, config, step, weight, archives) for step, weight in zip(steps, weights, strict=True)
        ],
    )


def _needs(folder: Path, config: Json) -> Iterator[str]:
    environment = config.get("environment", {})
    for name in _NEEDS_A_CONTAINER:
        if environment.get(name) and not (
            name == "docker_image" and _PLAIN_IMAGE.fullmatch(environment[name])
        ):
            yield f"task.toml has environment.{name}"
    if environment.get("os", "linux") != "linux":
        yield f"it is for {environment['os']}"
    if (
        config.get("verifier", {}).get("environment")
        or config.get("verifier", {}).get("environment_mode") == "separate"
    ):
        yield "its tests have a container of their own"
    yield from (f"it has {path.name}" for path in sorted((folder / "environment").glob("*compose*")))


def _step(folder: Path, config: Json, step: Json, weight: float, archives: Archives) -> Step:
    own = folder / "steps" / step["name"] if step else folder
    if "/" in step.get("name", "") or not (own / "instruction.md").is_file():
        raise BadInput(f"{own} has no instruction.md")
    if not (instruction := _CANARIES.sub("", read_text(own / "instruction.md")).strip()):
        raise BadInput(f"{own / 'instruction.md'} is empty; write there what the worker is to do")
    for lacking in ("trajectory.json", "workdir/setup.sh"):
        if (own / lacking).exists():
            raise BadInput(f"{own} has {lacking}, which the harness does not support")
    if step.get("min_reward") is not None:
        raise BadInput(f"{own} has a min_reward, but the harness runs every step; remove it")
    tests = {**_if_there(folder / "tests"), **_if_there(own / "tests")}
    if "test.sh" not in tests:
        raise BadInput(f"{own} has no tests/test.sh")
    solution, adds = _if_there(own / "solution"), _if_there(own / "workdir") if step else {}
    verifier = config.get("verifier", {}) | step.get("verifier", {})
    return Step(
        name=step.get("name", ""),
        instruction=instruction,
        adds=archives.keep_files(adds) if adds else None,
        tests=archives.keep_files(tests),
        test='bash "$TESTS/test.sh"',
        seconds=float(verifier.get("timeout_sec", 600)),
        solution=archives.keep_files(solution) if "solve.sh" in solution else None,
        solve='bash "$SOLUTION/solve.sh"',
        environment=_variables(config.get("solution", {})) | _variables(verifier),
        weight=weight,
    )


def _if_there(folder: Path) -> FileSet:
    return from_folder(folder) if folder.is_dir() else {}


def _variables(table: Json) -> dict[str, str]:
    """A value that Harbor would take from the host's variables gets its default, if it has one."""
    values = {
        name: re.sub(r"\$\{\w+:-([^{}]*)\}", r"\1", value) for name, value in table.get("env", {}).items()
    }
    return {name: value for name, value in values.items() if "${" not in value}


def _image(context: Path) -> _Image:
    image, available = _Image(), _if_there(context)
    if "Dockerfile" not in available:
        return image
    lines = (
        line for line in read_text(context / "Dockerfile").split("\n") if not line.lstrip().startswith("#")
    )
    for line in filter(str.strip, re.sub(r"\\[ \t]*\n", " ", "\n".join(lines)).split("\n")):
        word, rest = (*line.split(None, 1), "")[:2]
        if not _follow(image, word.upper(), rest.strip(), available):
            image.needs.append(f"its Dockerfile has `{' '.join(line.split())[:80]}`")
    return image


def _follow(image: _Image, word: str, rest: str, available: FileSet) -> bool:
    """Do what a line says, if that needs no container."""
    if word == "FROM":
        return bool(_PLAIN_IMAGE.fullmatch(re.sub(r"--platform=\S+\s+", "", rest)))
    if word not in ("WORKDIR", "ENV", "COPY"):
        return word in _HARMLESS
    known = {"PATH": PATH} | image.variables
    words = shlex.split(re.sub(r"\$\{?(\w+)\}?", lambda found: known.get(found[1], ""), rest))
    if word == "WORKDIR":
        image.workdir = posixpath.normpath(posixpath.join(image.workdir, " ".join(words)))
    elif word == "ENV":
        pairs = (
            (each.split("=", 1) for each in words) if "=" in words[0] else [(words[0], " ".join(words[1:]))]
        )
        image.variables |= dict(pairs)
    else:
        return _copy(image, words, available)
    return True


def _copy(image: _Image, words: list[str], available: FileSet) -> bool:
    *patterns, target = (each for each in words if not each.startswith("--chown="))
    if any(each.startswith(("--", "[", "<<")) for each in words if not each.startswith("--chown=")):
        return False
    place = posixpath.normpath(posixpath.join(image.workdir, target))
    is_folder = (
        target.endswith("/") or place == image.workdir or any(p.startswith(f"{place}/") for p in image.files)
    )
    for pattern in map(posixpath.normpath, patterns):
        prefix = "" if pattern == "." else f"{pattern}/"
        found = {
            posixpath.join(place, p.removeprefix(prefix)): f
            for p, f in available.items()
            if p.startswith(prefix)
        }
        for path, file in available.items():
            if fnmatchcase(path, pattern) and path.count("/") == pattern.count("/"):
                found[posixpath.join(place, posixpath.basename(path)) if is_folder else place] = file
        if not found:
            return False
        image.files |= found
    return True
