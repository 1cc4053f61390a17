"""Freezing a protocol, checking it against its lock, and deriving a replication on another model."""

import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import yaml

from harness.canonical import Json, now
from harness.deposit import disk
from harness.errors import BadInput, Refused
from harness.models import check_profile
from harness.protocol import groups, plugins
from harness.protocol.changes import diff, summary
from harness.protocol.document import Document
from harness.protocol.explain import read, validated
from harness.protocol.formats import DEFAULTS, NEWEST, defaults_under
from harness.protocol.lock import Lock, beside
from harness.protocol.model import Protocol
from harness.protocol.parts import Parsing
from harness.protocol.plan import with_protocol
from harness.protocol.shipped import locate
from harness.protocol.worker import Profile
from harness.protocol.workload_inputs import read_workload
from harness.protocol.written import meaning, reread
from harness.runner import history, proofs
from harness.runner.access import PerModel, by_arm, named_values
from harness.runner.declarations import with_declarations
from harness.runner.registration import registration, with_data_collected
from harness.runner.soundness import soundness
from harness.runner.study import Study
from harness.text import StrPath, read_text

PROOFS = (".sig", ".tsr")
Note = Callable[[str], object] | None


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
            return {"source.yaml": _as_yaml(self.study.protocol), "lock.json": self.lock.as_bytes()}
        kept = {f"lock.json{end}": Path(f"{beside(self.path)[0]}{end}") for end in ("", *PROOFS)}
        files = {name: path.read_bytes() for name, path in kept.items() if path.exists()}
        return files | {"source.yaml": read_text(self.path).encode()}


def parse(
    protocol: StrPath, *, inert: bool = False, afresh: bool = False, note: Note = None
) -> tuple[Protocol, Path]:
    """A protocol and its file.

    If `inert`, no plug-in is imported, so their options go unchecked. If `afresh`, its lock is about to be
    replaced, and so does not decide its format. `note` is told what was read from the user's files, and left out.
    """
    path = locate(protocol)
    document, defaults, lock, names_its_format = Document(path), DEFAULTS[NEWEST], None, True
    if isinstance(fields := document.written, dict):
        lock, names_its_format = None if afresh else lock_of(path), "format" in fields
        if not names_its_format:
            fields["format"] = lock.format if lock else NEWEST
        if (number := meaning(fields["format"])) in list(DEFAULTS):
            defaults = defaults_under(number, lock.plan["protocol"] if lock else None)
        if lock and isinstance(looks := fields.get("looks"), dict) and lock.protocol.looks:
            # A claim that is added later stops no run.
            looks.setdefault("claims", lock.protocol.looks.claims)
        for pattern in ("groups.*.*", "groups.*.*.not"):
            reread(fields, pattern, groups.listed)
        for remark in read_workload(document, defaults):
            if note:
                note(remark)
    with plugins.reading(path.parent, inert=inert):
        parsed = validated(Protocol, document, Parsing(defaults=defaults))
        if parsed.worker and not inert:
            for model in parsed.paid:
                check_profile(model)
            parsed = with_declarations(
                parsed, lock.protocol if lock else None, names_its_format=names_its_format
            )
    return parsed, path


def load(protocol: StrPath, *, afresh: bool = False, note: Note = None) -> tuple[Study, Path]:
    parsed, path = parse(protocol, afresh=afresh, note=note)
    study = Study(parsed)
    if note:
        for remark in study.remarks():
            note(remark)
        for kind, acts in parsed.may.items():
            note(f"The plug-in {kind} may {', '.join(acts)}. `verify` waives those rules for its arms.")
    return study, path


def lock_of(path: Path) -> Lock | None:
    return Lock.read(*beside(path)) if beside(path)[0].exists() else None


def registration_of(path: Path) -> Path:
    return path.with_suffix(".registration.md")


def changes(lock: Lock, plan: Json) -> list[Json]:
    """How a plan differs from the one in force. Fields that a later release added, at their defaults, do not count."""
    try:
        locked = with_protocol(lock.plan, Protocol.model_validate(lock.plan["protocol"]).as_json())
    except ValueError:
        locked = lock.plan
    return list(diff(locked, plan))


def frozen(protocol: StrPath) -> Frozen:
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


def freeze(
    protocol: StrPath,
    *,
    model: PerModel = None,
    replace: bool = False,
    sign: StrPath | None = None,
    timestamp: str | None = None,
    note: Note = None,
) -> Frozen:
    """Write a protocol's lock beside it. Freezing it again, unchanged, keeps the lock.

    With `model`, write and freeze a replication in the current folder instead. `sign` is an SSH key to sign
    the lock with, and `timestamp` the URL of an RFC 3161 authority that dates it.
    """
    if model:
        protocol = _write_replication(frozen(protocol), model, replace)
    study, path = load(protocol, afresh=replace, note=note)
    plan, lock = study.plan(), None if replace else lock_of(path)
    trials = history.of_study(study.protocol, path)
    if lock is None:
        soundness(study).require()
        lock, (file, amendments) = Lock(plan, now()), beside(path)
        for stale in (amendments, *(Path(f"{file}{end}") for end in PROOFS)):
            stale.unlink(missing_ok=True)
        disk.replace(registration_of(path), registration(study, lock, trials).encode())
        disk.replace(file, lock.as_bytes())
    elif found := changes(lock, plan):
        raise Refused(
            f"{path} is already frozen, and has changed since:{summary(found)}\n"
            f"Record that with `harness amend {protocol} --reason …`; or, if the lock was never registered "
            "and any run of it was only a trial, freeze again with --replace"
        )
    elif trials and registration_of(path).exists():
        text = read_text(registration_of(path))
        if (updated := with_data_collected(text, study.protocol, trials)) != text:
            disk.replace(registration_of(path), updated.encode())
    if sign:
        proofs.sign_lock(beside(path)[0], Path(sign))
    if timestamp:
        proofs.stamp_lock(beside(path)[0], timestamp)
    return Frozen(study, lock, path)


def with_model(study: Study, model: PerModel) -> Study:
    """The study as `--model` would make it, frozen or not: for planning."""
    return Study(_remodelled(study.protocol, model))


def on_model(parent: Frozen, model: PerModel) -> Frozen:
    """The study on other models, frozen on the spot. Its deposit says that it was not registered first."""
    if _remodelled(parent.study.protocol, model) == parent.study.protocol:
        return parent
    study = Study(_replication(parent, model, run_id=None))
    return Frozen(study, Lock(study.plan(), now()))


def _remodelled(protocol: Protocol, model: PerModel) -> Protocol:
    """`MODEL` replaces the worker's model, and `LEVEL=MODEL` that of some arms."""
    assert protocol.worker
    named = named_values(model, "--model")
    worker, arms = protocol.worker, dict(protocol.arms)
    if unnamed := named.pop("", None):
        worker = worker.model_copy(update={"model": _profile(unnamed, worker.model)})
        if worker.model.rehearsal:
            named = dict.fromkeys((name for name, arm in arms.items() if arm.model), unnamed) | named
        elif all(arm.model for arm in arms.values()):
            example = protocol.level_of_model(next(iter(arms)))
            raise BadInput(
                f"each arm has its own model; say which to replace, as in --model {example}={unnamed}"
            )
    for name, given in by_arm(named, protocol, "--model").items():
        arms[name] = arms[name].model_copy(update={"model": _profile(given, protocol.model_of(name))})
    changed = protocol.model_copy(update={"worker": worker, "arms": arms})
    if len({each.rehearsal for each in changed.models.values()}) > 1:
        raise BadInput("--model would leave a scripted worker in some arms; give a model for every level")
    return changed


def _profile(model: str, parent: Profile) -> Profile:
    """The profile that `--model` names, as `PROVIDER/NAME` or as a file."""
    if Path(model).suffix in (".yaml", ".yml"):
        given = read(Profile, Path(model))
        if not {"provider", "name"} <= given.model_fields_set:
            raise BadInput(f"{model}:1: a model profile needs both provider and name; add them")
    else:
        provider, _, name = model.partition("/")
        if not name:
            raise BadInput(
                f"--model is {model}; give PROVIDER/NAME, such as openai/{model}, or a YAML profile"
            )
        if (provider, name) == (parent.provider, parent.name):
            return parent
        given = Profile(provider=provider, name=name)
    check_profile(given)
    return given.over(parent)


def _replication(parent: Frozen, model: PerModel, run_id: str | None) -> Protocol:
    changed = _remodelled(parent.study.protocol, model)
    names = " ".join(profile.name.lower() for profile in changed.models.values())
    protocol = changed.as_json()
    protocol["replicates"] = {"name": protocol["name"], "lock": parent.lock.plan_digest, "run_id": run_id}
    protocol["name"] = "-".join([protocol["name"], *re.findall(r"[a-z0-9.]+", names)])[:120]
    return Protocol.model_validate(protocol)


def _write_replication(parent: Frozen, model: PerModel, replace: bool) -> Path:
    protocol = _replication(parent, model, run_id=secrets.token_hex(8))
    path = Path(f"{protocol.name}.yaml")
    if path.exists() and not replace:
        raise Refused(
            f"{path} already exists; use `harness freeze {path}`, or add --replace for a new run id"
        )
    soundness(Study(protocol)).require()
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
