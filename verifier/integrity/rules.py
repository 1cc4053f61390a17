"""The table of rules under "Formats" in docs/format/deposit.md. No other code asks which format a deposit has."""

from verifier.faults import Problem, quote
from verifier.values import Object

RULES = {  # The values of each rule. The first is format 1's, which an absent rule has.
    "lock": ("by_cell", "compact"),
    "join_messages": ("when_refused", "always"),
    "answers": ("first_line", "careful"),
    "reservations": ("summed", "null_value"),
    "threats": ("note", "withhold"),
    "intervals": ("marginal", "decisive"),
    "audit": ("ascii", "any_script"),
    "plugins": ("excused", "declared"),
    "launches": ("within_jobs", "in_order"),
    "stores": ("unnamed", "named"),
}


def rules_of(protocol: Object) -> dict[str, str]:
    return {name: protocol.get("rules", {}).get(name, values[0]) for name, values in RULES.items()}


def unknown_rule(protocol: Object) -> str | None:
    """Why this verifier cannot read a protocol's rules, if it cannot."""
    rules = protocol.get("rules", {})
    if type(rules) is not dict:
        raise Problem(f"`rules` is {quote(rules)}; it must be an object")
    for name, value in rules.items():
        if name not in RULES:
            return f"`rules` has {quote(name)}, which this verifier does not know; use a newer one"
        if value not in RULES[name]:
            known = " and ".join(RULES[name])
            return f"`rules.{name}` is {quote(value)}, but this verifier knows only {known}; use a newer one"
    return None
