"""Freezing a protocol, checking it against its lock, and deriving a replication on another model."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.canonical import Json, now, readable
from harness.deposit import disk
from harness.errors import BadInput, Refused
from harness.protocol import plugins
from harness.protocol.changes import diff, summary
from harness.protocol.explain import read
from harness.protocol.lock import Lock, beside
from harness.protocol.model import Protocol
from harness.protocol.shipped import locate
from harness.protocol.worker import Profile
from harness.runner.answerable import check_answerable
from harness.runner.registration import registration
from harness.runner.study import Study, stamped
from harness.text import read_text
from harness.workers.models import check_provider

PROOFS = (".sig", ".tsr")
_INHERITED = ("context_window", "max_output", "temperature", "top_p", "timeout_seconds", "retries", "habits")


@dataclass(frozen=True)
class Frozen:
    """A study that matches its lock."""

    study: Study
    lock: Lock
    path: Path | None = None
    """The protocol's file. A replication that was frozen on the spot has none."""

    def files(self) -> dict[str, bytes]:
        """What a deposit keeps of it from the start. Proofs cover the lock's exact bytes."""
        if self.path is None:
            return {"source.yaml": _as_yaml(self.study.protocol), "lock.json": readable(self.lock.as_json())}
        kept = {f"lock.json{end}": Path(f"{beside(self.path)[0]}{end}") for end in ("", *PROOFS)}
        files = {name: path.read_bytes() for name, path in kept.items() if path.exists()}
        return files | {"source.yaml": read_text(self.path).encode()}


def parse(protocol: str | Path, *, inert: bool = False) -> tuple[Protocol, Path]:
    """A protocol and its file. If `inert`, no plug-in is imported, so their options go unchecked."""
    path = locate(protocol)
    with plugins.reading(path.parent, inert=inert):
        parsed = read(Protocol, path)
        if parsed.worker and not inert:
            for model in parsed.paid.values():
                check_provider(model.provider)
    return parsed, path


def load(protocol: str | Path) -> tuple[Study, Path]:
    parsed, path = parse(protocol)
    return Study(parsed), path


def lock_of(path: Path) -> Lock | None:
    return Lock.read(*beside(path)) if beside(path)[0].exists() else None


def registration_of(path: Path) -> Path:
    return path.with_suffix(".registration.md")


def changes(lock: Lock, plan: Json) -> list[Json]:
    """How a plan differs from the one in force. Fields that a later release added, at their defaults, do not count."""
    try:
        locked = stamped(lock.plan | {"protocol": Protocol.model_validate(lock.plan["protocol"]).as_json()})
    except ValueError:
        locked = lock.plan
    return list(diff(locked, plan))


def frozen(protocol: str | Path) -> Frozen:
    """A protocol with its lock, or a refusal that says what changed."""
    study, path = load(protocol)
    if (lock := lock_of(path)) is None:
        raise Refused(f"{path} is not frozen; run `harness freeze {protocol}` first")
    if found := changes(lock, study.plan()):
        raise Refused(
            f"{path} differs from its lock:{summary(found)}\n"
            f"Undo that, or record it with `harness amend {protocol} --reason …`"
        )
    return Frozen(study, lock, path)


def freeze(protocol: str | Path, *, model: str | None = None, replace: bool = False) -> Frozen:
    """Write a protocol's lock beside it. Freezing it again, unchanged, does nothing.

    With `model`, write and freeze a replication in the current folder instead.
    """
    if model is not None:
        protocol = _write_replication(frozen(protocol), model, replace)
    study, path = load(protocol)
    plan, lock = study.plan(), None if replace else lock_of(path)
    if lock is None:
        check_answerable(study)
        lock, (file, amendments) = Lock(plan, now()), beside(path)
        for stale in (amendments, *(Path(f"{file}{end}") for end in PROOFS)):
            stale.unlink(missing_ok=True)
        disk.replace(registration_of(path), registration(study, lock).encode())
        disk.replace(file, readable(lock.as_json()))
    elif found := changes(lock, plan):
        raise Refused(
            f"{path} is already frozen, and has changed since:{summary(found)}\n"
            f"Record that with `harness amend {protocol} --reason …`; or, if the lock was never registered "
            "or run, freeze again with --replace"
        )
    return Frozen(study, lock, path)


def with_model(study: Study, model: str) -> Study:
    """The study as `--model` would make it, frozen or not: for planning."""
    profile = _profile(model, study.worker.model)
    return Study(
        study.protocol.model_copy(update={"worker": study.worker.model_copy(update={"model": profile})})
    )


def on_model(parent: Frozen, model: str) -> Frozen:
    """The study on another model, frozen on the spot. Its deposit says that it was not registered first."""
    protocol = _replication(parent, model, run_id=None)
    if protocol.worker == parent.study.worker:
        return parent
    study = Study(protocol)
    return Frozen(study, Lock(study.plan(), now()))


def _profile(model: str, parent: Profile) -> Profile:
    """The profile for `--model`. Settings that belong to the design carry over; prices never do."""
    if Path(model).suffix in (".yaml", ".yml"):
        given = read(Profile, Path(model)).model_dump(exclude_unset=True)
        if not {"provider", "name"} <= given.keys():
            raise BadInput(f"{model}:1: a model profile needs both provider and name; add them")
    else:
        provider, _, name = model.partition("/")
        if not name:
            raise BadInput(
                f"--model is {model}; give PROVIDER/NAME, such as openai/{model}, or a YAML profile"
            )
        if (provider, name) == (parent.provider, parent.name):
            return parent
        given = {"provider": provider, "name": name}
    check_provider(given["provider"])
    return Profile.model_validate(parent.model_dump(include=set(_INHERITED)) | given)


def _replication(parent: Frozen, model: str, run_id: str | None) -> Protocol:
    protocol, profile = parent.study.protocol.as_json(), _profile(model, parent.study.worker.model)
    protocol["worker"]["model"] = profile.model_dump(mode="json")
    protocol["replicates"] = {"name": protocol["name"], "lock": parent.lock.plan_digest, "run_id": run_id}
    protocol["name"] = "-".join([protocol["name"], *re.findall(r"[a-z0-9.]+", profile.name.lower())])[:120]
    return Protocol.model_validate(protocol)


def _write_replication(parent: Frozen, model: str, replace: bool) -> Path:
    protocol = _replication(parent, model, run_id=secrets.token_hex(8))
    path = Path(f"{protocol.name}.yaml")
    if path.exists() and not replace:
        raise Refused(
            f"{path} already exists; use `harness freeze {path}`, or add --replace for a new run id"
        )
    disk.replace(path, _as_yaml(protocol))
    return path


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Quoted unless it is a plain word, so that no reader can take text for a number."""
        plain = re.fullmatch(r"[a-z][\w.-]*", data, re.ASCII)
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, "|" if "\n" in data else None if plain else '"'
        )

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def _as_yaml(protocol: Protocol) -> bytes:
    return yaml.dump(
        protocol.as_json(), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110
    ).encode()
