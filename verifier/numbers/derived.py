"""The derived sets of docs/measures.md, worked out again from the control cells' events."""

from collections import Counter

from verifier.faults import Fault
from verifier.numbers.answers import answers, clean, outcome
from verifier.numbers.compare import Keyed
from verifier.numbers.conditions import getter, where
from verifier.values import NUMBER, Object, need


class Derivation:
    """Shown every graded control cell first, it then gives each other cell the gold that its measures read."""

    def __init__(self, protocol: Object) -> None:
        self.controls: list[str] = protocol.get("controls") or []
        self.rules: Object = protocol.get("derived") or {}
        self._votes: dict[str, dict[str, list[set[str]]]] = {name: {} for name in self.rules}
        self._sets: dict[tuple[str, str], list[str]] = {}
        for name, rule in self.rules.items():
            need(rule, arm=str, where=dict, share=NUMBER)
            if (rule.get("names") is not None) == bool(rule.get("answered")):
                raise Fault(f"the derived set {name} needs exactly one of `names` and `answered`")
            if rule["arm"] not in self.controls:
                raise Fault(f"the derived set {name} draws on arm {rule['arm']}, which is not a control")

    def gold_for(self, cell: Object, events: list[Object], gold: Object) -> Object:
        if cell["arm"] in self.controls:
            for name, rule in self.rules.items():
                if rule["arm"] == cell["arm"]:
                    self._votes[name].setdefault(cell["task"], []).append(_vote(rule, events, gold))
            return gold
        sets = {name: self._set(name, cell["task"]) for name in self.rules}
        demoting = [sets[name] for name, rule in self.rules.items() if rule.get("demotes")]
        facts = (gold.get("facts") or {}).items()
        kept = {key: fact for key, fact in facts if all(s is not None and key not in s for s in demoting)}
        return {"facts": kept, "vars": (gold.get("vars") or {}) | sets} if sets else gold

    def sets(self) -> Keyed:
        return Keyed(
            (name, Keyed((task, self._set(name, task)) for task in sorted(tasks)))
            for name, tasks in self._votes.items()
        )

    def _set(self, name: str, task: str) -> list[str] | None:
        if (votes := self._votes[name].get(task)) and (name, task) not in self._sets:
            given, least = Counter(each for vote in votes for each in vote), self.rules[name]["share"]
            self._sets[name, task] = sorted(each for each in given if given[each] / len(votes) >= least)
        return self._sets.get((name, task))


def _vote(rule: Object, events: list[Object], gold: Object) -> set[str]:
    meets = where(rule["where"])
    chosen = [event for event in events if meets(event, gold.get("vars") or {})]
    if rule.get("names") is not None:
        return {value for value in map(getter(rule["names"]), chosen) if type(value) is str}
    text = chosen[-1].get("content") if chosen else None
    given = answers(text if type(text) is str else "")
    facts = {key: fact.get("value") for key, fact in (gold.get("facts") or {}).items()}
    return {k for k, v in facts.items() if type(v) is str and outcome(given.get(clean(k)), v) == "correct"}
