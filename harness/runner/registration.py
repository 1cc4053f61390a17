"""The text to paste into a registry such as OSF or AsPredicted."""

import re
from collections.abc import Iterator, Sequence

from harness.canonical import canonical
from harness.protocol.acts import IN_WORDS
from harness.protocol.claims import Claim
from harness.protocol.lock import Lock
from harness.protocol.model import Protocol
from harness.protocol.plan import texts_of
from harness.runner import outlook
from harness.runner.history import RealRun
from harness.runner.study import Study
from harness.text import printable

_COLLECTED = "Data already collected"
_MARKUP = re.compile(r"[\\`*\[\]<>~$|#]|&(?=\w+;)|(?<![^\W_])_|_(?![^\W_])")
"""No more is escaped than must be, since some registries show the backslashes. Inside a word, `_` is a letter."""
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+]))(.)")
_MISSING = {"complete_pairs": "is left out", "lowest_score": "scores the low end of its measure's range"}


def registration(study: Study, lock: Lock, trials: Sequence[RealRun]) -> str:
    """`trials` are the runs on real models that came before."""
    protocol, limits = study.protocol, study.worker.limits
    analysis, outlooks = protocol.analysis, outlook.powers(study, lock.cells)
    worker = " and ".join(map(_code, protocol.models))
    if protocol.rehearsal:
        scripted = next(iter(protocol.models.values())).scripted
        worker = f"the {scripted} worker (a rehearsal: not evidence about a language model)"
    sections = {
        "Lock": [
            f"SHA-256 `{lock.digest}`, frozen {lock.frozen_at[:10]}. It binds the protocol, the corpus, every "
            "cell's prompt and gold, and all wording that the worker can see.",
            f"\nCheck a deposit against this registration with `verify DIR --expect {lock.digest}`.",
            *_lineage(protocol),
        ],
        _COLLECTED: _data_collected(protocol, trials),
        "Question": [_text(protocol.question or protocol.title or "Not stated.")],
        "Arms": [
            f"- {_code(name)}: {_text(', '.join(each['kind'] for each in arm.channels)) or 'no channels'}; "
            f"{protocol.repetitions_of(name)} repetitions"
            + (f" on {_code(arm.model.label)}" if arm.model else "")
            + (
                f"; workload {_code(canonical(arm.workload).decode())}"
                if name in protocol.controls and arm.workload
                else ""
            )
            for name, arm in protocol.arms.items()
        ],
        "Controls": list(_controls(protocol)),
        "Worker and sample size": [
            f"{len(lock.cells)} cells of the {_code(protocol.workload['kind'])} workload, on "
            f"{worker}. "
            f"A cell ends at {limits.turns} turns, {limits.tokens:,} tokens or {limits.seconds:g} seconds."
        ],
        "Plug-ins": [
            f"- {_code(kind)} may {'; '.join(IN_WORDS[act] for act in acts)}."
            for kind, acts in protocol.may.items()
        ],
        "Memory systems": list(_memory(study, lock)),
        "Judge": list(_judge(study)),
        "Measures": [
            f"- {_code(name)}: {_code(canonical(measure.model_dump(exclude_none=True)).decode())}"
            for name, measure in protocol.measures.items()
        ],
        "Stopping early": list(_looks(protocol)),
        "Groups": [
            f"- {_code(name)}: {_code(canonical(group).decode())}" for name, group in protocol.groups.items()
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
    return f"# Registration: {_text(protocol.title or protocol.name)}\n{body}"


def with_data_collected(text: str, protocol: Protocol, trials: Sequence[RealRun]) -> str:
    """A registration text with that one section brought up to date. The rest describes the lock, and stays."""
    lines = "\n".join(_data_collected(protocol, trials))
    return re.sub(rf"(?s)(\n## {_COLLECTED}\n\n).*?(?=\n\n## )", lambda old: old[1] + lines, text, count=1)


def _data_collected(protocol: Protocol, trials: Sequence[RealRun]) -> list[str]:
    lines = [f"- {run.cells} cells: {_text(run.note)}" for run in protocol.prior_runs]
    if trials:
        known = "The harness knows of these runs on real models"
        lines.append(f"\n{known}, which may be among those above:\n" if lines else f"{known}:\n")
    for run in trials:
        lines.append(
            f"- {_text(run.began[:10])}: a {_text(run.mode)} run of up to {run.cells} cells on "
            f"{' and '.join(map(_code, run.models))}, under lock {_code(run.lock[:12])}."
        )
    return lines or ["None is declared."]


def _text(text: str) -> str:
    """A user's words as Markdown that shows just those words, in one paragraph."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))
    return _STARTS_A_BLOCK.sub(r"\1\\\2", escaped)


def _code(value: object) -> str:
    """A code span that nothing inside can end."""
    text = printable(" ".join(str(value).splitlines()))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"`{text}`" if fence == "`" else f"{fence} {text} {fence}"


def _lineage(protocol: Protocol) -> Iterator[str]:
    if parent := protocol.replicates:
        yield f"\nThis replicates {_code(parent.name)} (lock {_code(parent.lock)}), as run {_code(parent.run_id)}."


def _looks(protocol: Protocol) -> Iterator[str]:
    if looks := protocol.looks:
        futility = f", or has a conditional power below {looks.futility:g}" if looks.futility else ""
        yield (
            f"There are looks after {', '.join(map(str, looks.every[0].at))} repetitions, with O'Brien-Fleming "
            f"spending. The run stops once each of {', '.join(map(_code, looks.claims))} is decided{futility}."
        )


def _controls(protocol: Protocol) -> Iterator[str]:
    if protocol.controls:
        arms = ", ".join(map(_code, protocol.controls))
        yield f"Control arms: {arms}. All their cells end before any other is launched."
    if protocol.derived:
        yield "They settle these sets, by rules that the lock binds:\n"
    yield from (f"- {_code(name)}: {_text(rule.in_words())}" for name, rule in protocol.derived.items())


def _judge(study: Study) -> Iterator[str]:
    if judge := study.protocol.judge:
        yield f"Model-judged verdicts come from {_code(judge.label)}, whichever model is the worker."
    elif study.judge_calls() or "judge" in study.protocol.judged_by:
        yield "No judge is pinned, so the worker judges its own answers."
    for name, profile in study.protocol.judges.items():
        yield f"The judge {_code(name)} is {_code(profile.label)}."
    if study.protocol.judged_by:
        yield f"A judge is first tried on up to {study.protocol.judge_trial} questions, and its errors are reported."


def _memory(study: Study, lock: Lock) -> Iterator[str]:
    protocol, memory = study.protocol, study.protocol.memory
    for arm in protocol.arms_with_systems:
        kind, version = (
            study.system_channel(arm).options.system["kind"],
            texts_of(lock.plan)[arm]["system_version"],
        )
        yield f"- {_code(arm)}: {_code(kind)}, version {_code(version)}"
    if protocol.arms_with_systems:
        yield f"\nA search asks for {memory.results} results, and shows at most {memory.context_tokens:,} tokens."


def _claim(name: str, claim: Claim, protocol: Protocol) -> str:
    family = (
        f", in the {protocol.families[claim.family].procedure} family {_code(claim.family)}"
        if claim.family
        else ""
    )
    terms = claim.model_dump(
        include={"expect", "against", "margin", "scale", "cluster", "weight", "group"}, exclude_defaults=True
    )
    details = "".join(f", {key} {_text(str(value))}" for key, value in terms.items())
    design = f"{_code(claim.measure)} in {', '.join(map(_code, claim.arms))}, by {_code(claim.method)}"
    return f"**{_text(name)}** ({claim.role}). {_text(claim.statement)} {design}{details}{family}."


def _power(power: float | None) -> str:
    return "" if power is None else f" Power: {power:.2f}."
