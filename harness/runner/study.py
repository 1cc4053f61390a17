"""A protocol with its parts built: the source of every instance, and of the plan that a lock binds."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harness.canonical import Json, canonical, digest, sha256
from harness.draws import Draws
from harness.errors import BadInput, Refused
from harness.memory.systems.histories import history_digest
from harness.protocol.model import Protocol
from harness.protocol.parts import Part, build
from harness.protocol.plan import InstanceDigests, PlannedCell, planned, write_plan
from harness.protocol.worker import JUDGE, MEMORY, Worker
from harness.session import session
from harness.session.interfaces import Agent, Channel, Instance, Workload
from harness.session.messages import ToolSchema
from harness.session.tools import Toolbox
from harness.session.workspace import SharedFiles

if TYPE_CHECKING:
    from harness.memory.systems.channel import SystemChannel

_file_digest = lru_cache(maxsize=50_000)(sha256)


class Study:
    def __init__(self, protocol: Protocol) -> None:
        assert protocol.worker is not None, "only an imported protocol has no worker, and it cannot run"
        self.protocol = protocol
        self.worker: Worker = protocol.worker
        self.agent: Agent = build("agent", self.worker.agent)
        specs = {arm: protocol.workload_of(arm) for arm in protocol.arms}
        distinct = {canonical(spec): spec for spec in specs.values()}
        built = {key: build("workload", spec) for key, spec in distinct.items()}
        self.workloads: dict[str, Workload] = {arm: built[canonical(spec)] for arm, spec in specs.items()}
        self._instance = lru_cache(maxsize=32)(
            lambda workload, number: workload.instance(protocol.seed, number)
        )

    def instance(self, arm: str, repetition: int) -> Instance:
        instance: Instance = self._instance(self.workloads[arm], repetition)
        return instance

    def channels(self, arm: str) -> list[Channel]:
        """A fresh set, for one cell."""
        return [build("channel", spec) for spec in self.protocol.arms[arm].channels]

    def system_channel(self, arm: str) -> "SystemChannel":
        """For an arm that has a memory system."""
        (spec,) = (each for each in self.protocol.arms[arm].channels if each["kind"] == MEMORY)
        channel: SystemChannel = build("channel", spec)
        return channel

    def corpus(self) -> Mapping[str, bytes]:
        """A large one reads each file only when it is asked for."""
        corpora: list[Any] = [each.corpus() for each in dict.fromkeys(self.workloads.values())]
        return ChainMap(*corpora)

    def remarks(self) -> list[str]:
        workloads = (each for each in self.workloads.values() if isinstance(each, Workload))
        return list(dict.fromkeys(remark for workload in workloads for remark in workload.remarks()))

    def parts(self, arm: str) -> list[Part]:
        return [self.agent, self.workloads[arm], *self.workloads[arm].toolboxes(), *self.channels(arm)]

    def offers_tools(self, arm: str) -> bool:
        toolboxes = (part for part in self.parts(arm) if isinstance(part, Toolbox))
        return self.agent.runs_code or any(toolbox.tools() for toolbox in toolboxes)

    def texts(self, arm: str) -> Json:
        """All that the harness itself can put before a model in this arm."""
        parts = self.parts(arm)
        wording = {f"session.{key}": text for key, text in session.WORDING.items()}
        wording |= {f"{part.kind}.{key}": text for part in parts for key, text in part.wording.items()}
        tools = [tool.schema for part in parts if isinstance(part, Toolbox) for tool in part.tools()]
        named: dict[str, ToolSchema] = {}
        for schema in tools:
            if named.setdefault(schema.name, schema) is not schema:
                remedy = "leave one out, or give its channel a prefix"
                raise Refused(f"arm {arm} has two tools named {schema.name}; {remedy}")
        texts: Json = {
            "wording": wording,
            "tools": {name: schema.as_json() for name, schema in named.items()},
        }
        channels = [part for part in parts if isinstance(part, Channel)]
        from_channels = {tool.schema.name for channel in channels for tool in channel.tools()}
        worker = self.worker.model_copy(update={"model": self.protocol.model_of(arm)})
        outside = self.agent.bound(worker, channels, {name: name in from_channels for name in named})
        if arm in self.protocol.arms_with_systems:
            texts |= {"system_version": self.system_channel(arm).version()}
        if set_up := self.workloads[arm].bound():
            texts |= {"set_up": set_up}
        return texts | ({"agent": outside} if outside else {})

    def plan(self) -> Json:
        protocol = self.protocol.as_json()
        texts = {arm: self.texts(arm) for arm in self.protocol.arms}
        corpus = dict(sorted((path, sha256(data)) for path, data in self.corpus().items()))
        cells = list(self.cells())
        self._check_controls(cells)
        if self.protocol.judge and not (self.judge_calls() or JUDGE in self.protocol.judged_by):
            raise BadInput("the protocol names a judge that no arm asks; set workload.judge, or remove it")
        stores = {arm: store for arm, workload in self.workloads.items() if (store := workload.store())}
        is_named = stores and self.protocol.rules.stores == "named"
        return write_plan(protocol, texts, corpus, cells) | ({"stores": stores} if is_named else {})

    def judge_calls(self) -> int:
        """The most that one attempt at every cell makes. A plug-in that was not loaded counts for none."""
        return sum(
            workload.judge_calls() * self.protocol.repetitions_of(arm)
            for arm, workload in self.workloads.items()
            if isinstance(workload, Workload)
        )

    def _check_controls(self, cells: list[PlannedCell]) -> None:
        controls = self.protocol.controls
        for arm, workload in self.workloads.items():
            if arm not in controls:
                workload.check_controls([self.workloads[control] for control in controls])
        tasks = {cell["task"] for cell in cells if cell["arm"] not in controls}
        for arm in controls:
            if missed := tasks - {cell["task"] for cell in cells if cell["arm"] == arm}:
                raise BadInput(
                    f"the control arm {arm} never meets the task {min(missed)}; raise its repetitions"
                )

    def cells(self) -> Iterable[PlannedCell]:
        """In launch order, which has the controls first."""
        controls = set(self.protocol.controls)
        yield from self._interleaved(controls)
        yield from self._interleaved(self.protocol.arms.keys() - controls)

    def _interleaved(self, names: set[str]) -> Iterable[PlannedCell]:
        """Repetition by repetition, with the arms of each in an order that the seed shuffles."""
        repetitions = {arm: self.protocol.repetitions_of(arm) for arm in sorted(names)}
        ingests = bool(self.protocol.arms_with_systems)
        for repetition in range(1, max(repetitions.values(), default=0) + 1):
            arms = [arm for arm, last in repetitions.items() if repetition <= last]
            workloads = dict.fromkeys(self.workloads[arm] for arm in arms)
            digests = {each: _digests(self._instance(each, repetition), ingests) for each in workloads}
            for arm in Draws(self.protocol.seed, "order", repetition).shuffled(arms):
                yield planned(arm, repetition, digests[self.workloads[arm]])


def _digests(instance: Instance, ingests: bool) -> InstanceDigests:
    digests: InstanceDigests = {
        "task": instance.task,
        "prompts_sha256": [digest(prompt) for prompt in instance.prompts.values()],
        "workspace_sha256": _workspace_digest(instance.files),
        "gold_sha256": digest(instance.gold),
    }
    if instance.labels:
        digests["labels"] = dict(instance.labels)
    if ingests:
        digests["history_sha256"] = history_digest(instance.knowledge)
    return digests


def _workspace_digest(files: Mapping[str, bytes]) -> str:
    def compute() -> str:
        return digest({path: _file_digest(data) for path, data in files.items()})

    return files.derived("digest", compute) if isinstance(files, SharedFiles) else compute()
