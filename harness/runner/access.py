"""What the person who runs a study allows it: which server and which key each of its models gets."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness import models
from harness.errors import BadInput
from harness.models.endpoints import Endpoint, embedder_endpoint, endpoint
from harness.protocol.model import Protocol
from harness.protocol.worker import EMBEDDER, JUDGE, MEMORY, Profile

PerModel = str | Sequence[str] | Mapping[str, str] | None
"""One value for every model, or values by name: as a mapping, or as texts such as `small=VALUE`."""
DEFAULT_WAIT = 600.0


class Deployment(NamedTuple):
    """A model, where it is served, and the arms that it works in."""

    profile: Profile
    endpoint: Endpoint | None
    """None for a model that runs inside the harness."""
    arms: list[str]
    role: str | None = None
    """What it is for, if it works in no arm: see `Protocol.other_models`."""


def whose(role: str | None) -> str:
    names = {JUDGE: "the judge", MEMORY: "the memory model", EMBEDDER: "the embedder"}
    return names.get(role or JUDGE, f"the judge {role}")


@dataclass(frozen=True)
class Access:
    """It names a key's variable, and never holds the key."""

    base_url: PerModel = None
    key_env: PerModel = None
    allow_unsandboxed: bool = False
    judge_base_url: str | None = None
    judge_key_env: str | None = None
    wait: float = DEFAULT_WAIT
    """Seconds to wait for a server that is down."""
    judges: Collection[str] | None = None
    """If given, the cells are all sealed, and only these judges have work to do."""

    def deployments(self, protocol: Protocol) -> list[Deployment]:
        urls, keys = named_values(self.base_url, "--base-url"), named_values(self.key_env, "--key-env")
        others = [
            _other(role, profile, urls.pop(role, None), keys.pop(role, None))
            for role, profile in protocol.other_models.items()
            if role != JUDGE
        ]
        others = self._judge(protocol.judge) + others
        workers = self._workers(
            protocol, by_arm(urls, protocol, "--base-url"), by_arm(keys, protocol, "--key-env")
        )
        if self.judges is None:
            return workers + others
        worker_judges = JUDGE in self.judges and not protocol.judge
        return (workers if worker_judges else []) + [each for each in others if each.role in self.judges]

    def _workers(
        self, protocol: Protocol, urls: Mapping[str, str], keys: Mapping[str, str]
    ) -> list[Deployment]:
        found: dict[tuple[str, Endpoint | None], Deployment] = {}
        for arm in protocol.arms:
            profile = protocol.model_of(arm)
            where = endpoint(profile, urls.get(arm), keys.get(arm)) if models.is_served(profile) else None
            if where is None and (arm in urls or arm in keys):
                raise BadInput(
                    f"the {profile.provider} worker uses no server; name a model too, as in --model openai/NAME"
                )
            found.setdefault((profile.model_dump_json(), where), Deployment(profile, where, [])).arms.append(
                arm
            )
        return list(found.values())

    def _judge(self, judge: Profile | None) -> list[Deployment]:
        """It takes nothing from the worker's options."""
        if judge and models.is_served(judge):
            return [
                Deployment(
                    judge, endpoint(judge, self.judge_base_url, self.judge_key_env, "--judge-"), [], JUDGE
                )
            ]
        if self.judge_base_url or self.judge_key_env:
            raise BadInput(
                "the protocol names no served judge; leave out --judge-base-url and --judge-key-env"
            )
        return [Deployment(judge, None, [], JUDGE)] if judge else []


def _other(role: str, profile: Profile, base_url: str | None, key_env: str | None) -> Deployment:
    if role == EMBEDDER:
        return Deployment(profile, embedder_endpoint(profile, base_url, key_env), [], role)
    return Deployment(
        profile, endpoint(profile, base_url, key_env) if models.is_served(profile) else None, [], role
    )


def by_arm(given: PerModel, protocol: Protocol, option: str) -> dict[str, str]:
    """Each arm's value: the one for its name, for one of its levels, for its provider, or else the unnamed one.

    Errors show neither a name nor a value that was given, since either may be a key in the wrong place.
    """
    values = named_values(given, option)
    names = {
        arm: [arm, *spec.levels.values(), protocol.model_of(arm).provider]
        for arm, spec in protocol.arms.items()
    }
    if values.keys() - {"", *(name for each in names.values() for name in each)}:
        known = dict.fromkeys(name for each in names.values() for name in each[1:])
        raise BadInput(f"in {option} NAME=…, the name must be an arm, or one of {', '.join(known)}")
    chosen = {arm: next((name for name in each if name in values), "") for arm, each in names.items()}
    providers = sorted({protocol.model_of(arm).provider for arm, name in chosen.items() if name == ""})
    if "" in values and len(providers) > 1:
        raise BadInput(
            f"{option} would serve both {' and '.join(providers)}; say which it is for, as in "
            f"{option} {providers[0]}=…"
        )
    return {arm: values[name] for arm, name in chosen.items() if name in values}


def named_values(given: PerModel, option: str) -> dict[str, str]:
    """The value that has no name goes under the empty one."""
    if isinstance(given, Mapping):
        return dict(given)
    values: dict[str, str] = {}
    for each in [given] if isinstance(given, str) else given or ():
        name, equals, value = each.partition("=")
        if not equals or "/" in name:  # A URL or a path can have an equals sign of its own.
            name, value = "", each
        if values.setdefault(name, value) != value:
            raise BadInput(f"{option} is given twice for the same models; name each, as in {option} LEVEL=…")
    return values
