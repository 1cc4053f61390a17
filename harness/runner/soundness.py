"""What is wrong with a study that can be known before anything is spent. See docs/reference/planning.md."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from harness.analysis.grading import READERS
from harness.analysis.threats import has_unmetered_memory
from harness.canonical import Json
from harness.deposit.events import TYPES
from harness.errors import BadInput
from harness.protocol import plugins
from harness.protocol.groups import holds
from harness.protocol.measures import Measure, read_by
from harness.runner.memory_checks import cut_documents, unfit_memory
from harness.runner.study import Study
from harness.session.audit import SHORTEST_VALUE, too_short
from harness.session.interfaces import Channel, Supply, Workload
from harness.text import choices, some

_FORMS = {"articles": "articles", "journal": "journal entries", "document": "document"}


class Soundness(NamedTuple):
    refusals: list[str]
    warnings: list[str]

    def require(self) -> None:
        if self.refusals:
            raise BadInput("\n".join(self.refusals))


@lru_cache(maxsize=1)
def soundness(study: Study) -> Soundness:
    """It makes each task instance once, and runs nothing else."""
    return _Inspection(study).findings()


class _Inspection:
    def __init__(self, study: Study) -> None:
        self._study, self._protocol = study, study.protocol
        self._claimed = {
            name: self._protocol.measures[name]
            for claim in self._protocol.claims.values()
            for name in sorted(read_by(claim.measure, self._protocol.measures))
        }
        self._golds: list[Json] = []
        self._has_files = False
        self._labels: list[Mapping[str, str]] = []
        self._longest: dict[str, int] = {}
        """For each arm, the characters of its longest document."""
        self._prompts: dict[str, int] = {}
        """For each arm, the most prompts that one cell has."""
        self._supplies: dict[str, set[Supply | None]] = {}
        for workload in dict.fromkeys(study.workloads.values()):
            arms = [arm for arm, each in study.workloads.items() if each is workload]
            supplies, longest, prompts = set(), 0, 0
            for repetition in range(1, max(map(self._protocol.repetitions_of, arms)) + 1):
                instance = study.instance(arms[0], repetition)
                self._golds.append(instance.gold)
                self._has_files |= bool(instance.files)
                self._labels.append(instance.labels)
                longest = max(longest, len(instance.knowledge.document))
                prompts = max(prompts, len(instance.prompts))
                supplies.add(workload.supply(instance))
            self._supplies |= dict.fromkeys(arms, supplies)
            self._prompts |= dict.fromkeys(arms, prompts)
            self._longest |= dict.fromkeys(arms, longest)

    def findings(self) -> Soundness:
        """Where threats withhold no verdict, an unsound design is only warned of."""
        refusals, warnings = list(self._absent_gold()), [*self._unknown_costs(), *self._unaudited()]
        refusals += [*self._empty_groups(), *self._uneven_tasks(), *unfit_memory(self._study, self._longest)]
        refusals += self._unjudgeable()
        unsound = refusals if self._protocol.rules.threats == "withhold" else warnings
        for arm in self._protocol.arms:
            idle, all_idle = self._idle_channels(arm)
            (unsound if all_idle else warnings).extend(idle)
        unsound += [*self._unemitted(), *self._unmatchable(), *cut_documents(self._study, self._longest)]
        return Soundness(refusals, warnings)

    def _absent_gold(self) -> Iterator[str]:
        """Such a claim would come out null."""
        known = {
            "group": {str(fact.get("group")) for gold in self._golds for fact in _facts(gold).values()},
            "var": {var for gold in self._golds for var in gold.get("vars") or {}},
        }
        for name, measure in self._claimed.items():
            groups = measure.match, measure.find, measure.record, measure.carriage, measure.f1
            wanted = [("group", group) for group in groups if group is not None]
            wanted += [("var", measure.recall)] if measure.recall else []
            for kind, each in [*wanted, *(("var", var) for var in _gold_vars(measure.model_dump()))]:
                if each not in known[kind]:
                    remedy = choices(each, known[kind])
                    yield f"measures.{name} reads the {kind} {each}, which no cell's gold has; {remedy}"

    def _empty_groups(self) -> Iterator[str]:
        known = {name for labels in self._labels for name in labels}
        claimed = {claim.group for claim in self._protocol.claims.values()}
        for name, group in self._protocol.groups.items():
            if unknown := group.keys() - known:
                remedy = choices(min(unknown), known) if known else "this workload gives none"
                yield f"groups.{name} reads the label {min(unknown)}, which no cell has; {remedy}"
            elif name in claimed and not any(holds(group, labels) for labels in self._labels):
                yield f"groups.{name} has no cell, so a claim about it could show nothing; widen it, or the sample"

    def _uneven_tasks(self) -> Iterator[str]:
        for arm, workload in self._study.workloads.items():
            if (tasks := workload.tasks()) and (repetitions := self._protocol.repetitions_of(arm)) % tasks:
                yield (
                    f"arm {arm} has {repetitions:,} repetitions, and its workload {tasks:,} questions or tasks; "
                    f"set repetitions to {tasks}, or to a multiple of it"
                )
                return

    def _unjudgeable(self) -> Iterator[str]:
        workload = next(iter(self._study.workloads.values()))
        if self._protocol.judged_by and type(workload).judge_prompt is Workload.judge_prompt:
            yield f"a measure has `of`, but the {workload.kind} workload cannot have its sealed answers judged"

    def _idle_channels(self, arm: str) -> tuple[list[str], bool]:
        """Why each channel has nothing to deliver, and whether that leaves the arm with no memory at all."""
        if arm in self._protocol.controls or "idle_channel" in self._protocol.accept:
            return [], False
        readers = [
            each
            for each in self._study.channels(arm)
            if isinstance(each, Channel) and (each.store_use() or each.spans_sessions)
        ]
        found = []
        for channel in readers:
            lacks = [self._lack(arm, channel, supply) for supply in self._supplies[arm]]
            if all(lacks):
                found.append(
                    f"in arm {arm}, {channel.kind} has nothing to deliver: {min(map(str, lacks))}. "
                    "If that is the point of the arm, say why under accept.idle_channel"
                )
        return found, len(found) == len(readers)

    def _lack(self, arm: str, channel: Channel, supply: Supply | None) -> str | None:
        if channel.spans_sessions and self._prompts[arm] < 2:
            return "it carries memory between sessions, and a cell has only one; give each cell several tasks"
        use = channel.store_use()
        if supply is None or use is None:
            return None
        if supply.forms.isdisjoint(use.forms):
            has = some([_FORMS[form] for form in sorted(supply.forms)]) if supply.forms else "no knowledge"
            wants = " or ".join(_FORMS[form] for form in use.forms)
            return f"it delivers the {wants}, and the workload has {has}; {use.remedy}"
        if use.at_start and not supply.at_start:
            return "it reads the store as a session starts, before this workload has formed it; use recall or search"
        if use.after_tools and not self._study.offers_tools(arm):
            return "it waits for a tool call, and the arm has no tools; set on_prompt: true"
        return None

    def _unemitted(self) -> Iterator[str]:
        """A measure of events that an arm never logs would give that arm 0, whatever its worker did."""
        protocol = self._protocol
        if not plugins.named(protocol.as_json()):
            for name, measure in self._claimed.items():
                for kind in sorted(_event_types(measure) - TYPES):
                    yield f"measures.{name} reads events of the type {kind}, which nothing logs; {choices(kind, TYPES)}"
        said = set()
        for name, claim in protocol.claims.items():
            for arm in dict.fromkeys(arm for comparison in claim.comparisons for arm in comparison):
                for channel, kind in self._unlogged(arm):
                    reads = sorted(read_by(claim.measure, protocol.measures))
                    readers = [each for each in reads if kind in _event_types(protocol.measures[each])]
                    if readers and (arm, kind) not in said:
                        said.add((arm, kind))
                        yield (
                            f"claims.{name} rests on measures.{readers[0]}, which counts {kind} events, but "
                            f"{channel} in arm {arm} logs none, whatever it delivers; claim a measure of the "
                            "answers or of the messages instead"
                        )

    def _unlogged(self, arm: str) -> Iterator[tuple[str, str]]:
        for channel in self._study.channels(arm):
            if isinstance(channel, Channel):
                yield from ((channel.kind, kind) for kind in channel.unlogged)

    def _unmatchable(self) -> Iterator[str]:
        """Gold that even a reply of exactly `id: value` would not match."""
        reader = READERS[self._protocol.rules.answers]
        wanted = {(m.match, m.against): name for name, m in self._claimed.items() if m.counts_right_answers}
        failures: dict[tuple[str, str], str] = {}
        for gold in self._golds:
            for (group, against), measure in wanted.items():
                facts = {
                    name: fact.get(against or "value")
                    for name, fact in _facts(gold).items()
                    if fact.get("group") == group
                }
                values = {name: value for name, value in facts.items() if value and isinstance(value, str)}
                reply = "\n".join(f"{name}: {value}" for name, value in values.items())
                said = reader([{"content": reply}], _facts(gold))
                failures |= {pair: measure for pair in values.items() if said.outcome(*pair) != "correct"}
        for (name, value), measure in list(failures.items())[:5]:
            yield (
                f"measures.{measure} would not take the reply {f'{name}: {value}'[:100]!r} as right, though that is "
                "the gold; make it one line, with a key of its own and a value other than unknown"
            )

    def _unknown_costs(self) -> Iterator[str]:
        protocol = self._protocol
        for name, claim in protocol.claims.items():
            costs = [protocol.measures[each] for each in read_by(claim.measure, protocol.measures)]
            costs = [measure for measure in costs if measure.is_cost]
            arms = sorted({arm for comparison in claim.comparisons for arm in comparison})
            unmetered = [arm for arm in arms if has_unmetered_memory(protocol, arm)]
            if costs and unmetered and "cost_unknown" not in protocol.accept:
                yield (
                    f"{name}: its cost will be unknown, since the MCP server in {some(unmetered)} could call a "
                    "model unmetered; if it calls none, set calls_models: false"
                )
            models = [protocol.model_of(arm) for arm in arms]
            if any("usd" in (each.sum, each.max, each.min) for each in costs):
                for label in sorted(
                    {model.label for model in models if not (model.prices or model.rehearsal)}
                ):
                    yield f"{name}: it counts dollars, and {label} has no prices; add them to its profile"

    def _unaudited(self) -> Iterator[str]:
        any_script = self._protocol.rules.audit == "any_script"
        values = [fact.get("value") for gold in self._golds for fact in _facts(gold).values()]
        short = sorted(
            {each for each in values if each and isinstance(each, str) and too_short(each, any_script)}
        )
        if short and self._has_files:
            yield (
                f"the leak audit will not look for {len(short):,} gold value{'s' * (len(short) > 1)} of under "
                f"{SHORTEST_VALUE} characters, which turn up by chance: {some([repr(each) for each in short], 4)}"
            )


def _facts(gold: Json) -> Mapping[str, Json]:
    return gold.get("facts") or {}


def _event_types(measure: Measure) -> set[str]:
    """Those that its conditions ask for by name."""
    wheres = [measure.count, measure.where, measure.after]
    wheres += [rule.where for rule in (measure.followed_by, measure.recorded) if rule]
    conditions: list[Any] = [where.get("type") for where in wheres if where]
    named = (each.get("in", ()) if isinstance(each, dict) else [each] for each in conditions)
    return {kind for kinds in named for kind in kinds if isinstance(kind, str)}


def _gold_vars(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from [item] if key == "gold" and isinstance(item, str) else _gold_vars(item)
