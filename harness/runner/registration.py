"""The text to paste into a registry such as OSF or AsPredicted."""

from collections.abc import Iterator

from harness.canonical import canonical
from harness.protocol.claims import Claim
from harness.protocol.lock import Lock
from harness.protocol.model import Protocol
from harness.runner import outlook
from harness.runner.study import Study

_MISSING = {"complete_pairs": "is left out", "lowest_score": "scores the low end of its measure's range"}


def registration(study: Study, lock: Lock) -> str:
    protocol, limits = study.protocol, study.worker.limits
    analysis, outlooks = protocol.analysis, outlook.claims(study, lock.cells)
    worker = " and ".join(f"`{label}`" for label in protocol.models)
    if protocol.rehearsal:
        worker = "the reference worker (a rehearsal: not evidence about a language model)"
    sections = {
        "Lock": [
            f"SHA-256 `{lock.digest}`, frozen {lock.frozen_at[:10]}. It binds the protocol, the corpus, every "
            "cell's prompt and gold, and all wording that the worker can see.",
            f"\nCheck a deposit against this registration with `verify DIR --expect {lock.digest}`.",
            *_lineage(protocol),
        ],
        "Data already collected": [f"- {run.cells} cells: {run.note}" for run in protocol.prior_runs]
        or ["None is declared."],
        "Question": [protocol.question or protocol.title or "Not stated."],
        "Arms": [
            f"- `{name}`: {', '.join(each['kind'] for each in arm.channels) or 'no channels'}; "
            f"{protocol.repetitions_of(name)} repetitions"
            + (f" on `{arm.model.label}`" if arm.model else "")
            + (
                f"; workload `{canonical(arm.workload).decode()}`"
                if name in protocol.controls and arm.workload
                else ""
            )
            for name, arm in protocol.arms.items()
        ],
        "Controls": list(_controls(protocol)),
        "Worker and sample size": [
            f"{len(lock.cells)} cells of the `{protocol.workload['kind']}` workload, on "
            f"{worker}. "
            f"A cell ends at {limits.turns} turns, {limits.tokens:,} tokens or {limits.seconds:g} seconds."
        ],
        "Judge": list(_judge(study)),
        "Measures": [
            f"- `{name}`: `{canonical(measure.model_dump(exclude_none=True)).decode()}`"
            for name, measure in protocol.measures.items()
        ],
        "Hypotheses and analyses": [
            f"Alpha is {analysis.alpha:g}, and intervals are {analysis.level:.0%}.\n",
            *(
                f"- {_claim(name, claim, protocol)} {outlooks[name].assumptions}"
                + _power(outlooks[name].power)
                for name, claim in protocol.claims.items()
            ),
        ],
        "Accepted threats": [f"- `{threat}`: {reason}" for threat, reason in protocol.accept.items()],
        "Exclusions": [
            f"A worker's own failures are graded. A cell that infrastructure loses {protocol.attempts} times is "
            f"missing, and {_MISSING[analysis.missing]}. Any other exclusion needs an amendment."
        ],
    }
    body = "".join(
        f"\n## {heading}\n\n" + "\n".join(lines) + "\n" for heading, lines in sections.items() if lines
    )
    return f"# Registration: {protocol.title or protocol.name}\n{body}"


def _lineage(protocol: Protocol) -> Iterator[str]:
    if parent := protocol.replicates:
        yield f"\nThis replicates `{parent.name}` (lock `{parent.lock}`), as run `{parent.run_id}`."


def _controls(protocol: Protocol) -> Iterator[str]:
    if protocol.controls:
        arms = ", ".join(f"`{arm}`" for arm in protocol.controls)
        yield f"Control arms: {arms}. All their cells end before any other is launched."
    if protocol.derived:
        yield "They settle these sets, by rules that the lock binds:\n"
    yield from (f"- `{name}`: {rule.in_words()}" for name, rule in protocol.derived.items())


def _judge(study: Study) -> Iterator[str]:
    if judge := study.protocol.judge:
        yield f"Model-judged verdicts come from `{judge.label}`, whichever model is the worker."
    elif study.judge_calls():
        yield "No judge is pinned, so the worker judges its own answers."


def _claim(name: str, claim: Claim, protocol: Protocol) -> str:
    family = (
        f", in the {protocol.families[claim.family].procedure} family `{claim.family}`"
        if claim.family
        else ""
    )
    terms = claim.model_dump(
        include={"expect", "against", "margin", "scale", "cluster"}, exclude_defaults=True
    )
    details = "".join(f", {key} {value}" for key, value in terms.items())
    design = f"`{claim.measure}` in {', '.join(f'`{arm}`' for arm in claim.arms)}, by `{claim.method}`"
    return f"**{name}** ({claim.role}). {claim.statement} {design}{details}{family}."


def _power(power: float | None) -> str:
    return "" if power is None else f" Power: {power:.2f}."
