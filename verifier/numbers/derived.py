"""The derived sets of docs/format/measures.md, worked out again from the control cells' events."""

from collections import Counter

from verifier.faults import Problem
from verifier.integrity.plan import PlannedCell
from verifier.integrity.rules import rules_of
from verifier.numbers.answers import ANSWER_RULES, AnswerRule
from verifier.numbers.compare import Keyed
from verifier.numbers.conditions import field_value, select
from verifier.values import NUMBER, Object, need


class Derivation:
    """It must be given the graded control cells first. Each other cell then gets the gold that its measures read."""

    def __init__(self, protocol: Object) -> None:
        self.controls: list[str] = protocol.get("controls") or []
        self.rules: Object = protocol.get("derived") or {}
        self._answer_rule = ANSWER_RULES[rules_of(protocol)["answers"]]
        self._given: dict[str, dict[str, list[set[str]]]] = {name: {} for name in self.rules}
        """By rule and then by task, the names that each control cell gives."""
        self._sets: dict[tuple[str, str], list[str]] = {}
        for name, rule in self.rules.items():
            need(rule, arm=str, where=dict, share=NUMBER)
            if (rule.get("names") is not None) == bool(rule.get("answered")):
                raise Problem(f"the derived set {name} needs exactly one of `names` and `answered`")
            if rule["arm"] not in self.controls:
                raise Problem(f"the derived set {name} draws on arm {rule['arm']}, which is not a control")

    def gold_for(self, cell: PlannedCell, events: list[Object], gold: Object) -> Object:
        if cell.arm in self.controls:
            for name, rule in self.rules.items():
                if rule["arm"] == cell.arm:
                    names = _names_given(rule, events, gold, self._answer_rule)
                    self._given[name].setdefault(cell.task, []).append(names)
            return gold
        if not self.rules:
            return gold
        sets = {name: self._set(name, cell.task) for name in self.rules}
        demoting = [sets[name] for name, rule in self.rules.items() if rule.get("demotes")]
        facts = (gold.get("facts") or {}).items()
        kept = {key: fact for key, fact in facts if all(s is not None and key not in s for s in demoting)}
        return {"facts": kept, "vars": (gold.get("vars") or {}) | sets}

    def sets(self) -> Keyed:
        return Keyed(
            (name, Keyed((task, self._set(name, task)) for task in sorted(tasks)))
            for name, tasks in self._given.items()
        )

    def _set(self, name: str, task: str) -> list[str] | None:
        cells = self._given[name].get(task)
        if cells and (name, task) not in self._sets:
            counts, share = Counter(each for names in cells for each in names), self.rules[name]["share"]
            self._sets[name, task] = sorted(each for each in counts if counts[each] / len(cells) >= share)
        return self._sets.get((name, task))


def _names_given(rule: Object, events: list[Object], gold: Object, answer_rule: AnswerRule) -> set[str]:
    chosen = list(select(dict(enumerate(events)), rule["where"], gold.get("vars") or {}).values())
    if rule.get("names") is not None:
        return {value for event in chosen if type(value := field_value(event, rule["names"])) is str}
    values = {key: fact.get("value") for key, fact in (gold.get("facts") or {}).items()}
    answers = answer_rule.read(chosen[-1:], values)
    return {
        key
        for key, value in values.items()
        if type(value) is str and answers.outcome(key, value) == "correct"
    }
