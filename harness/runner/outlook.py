"""What can be said of a study before it runs: its cost at worst, its power, and its warning signs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from harness.analysis import designs
from harness.analysis.power import Outlook, outlooks
from harness.analysis.simulation import MANY_VALUES
from harness.deposit.spend import Charge, total
from harness.protocol import groups
from harness.protocol.plan import PlannedCell
from harness.protocol.worker import JUDGE
from harness.runner.soundness import soundness
from harness.runner.study import Study
from harness.session.costs import dearest

TRIAL_ANSWERS, JUDGE_PROMPT_TOKENS = 3, 1000
"""What a plan allows for each question of a judge's trial, and for a judge's prompt less the answer."""
_GIVEAWAY = re.compile(
    r"\b(memory (test|experiment|benchmark)|memori[sz]e|remember (this|these)|you will be (tested|quizzed))\b",
    re.I,
)


def most_per_attempt(study: Study, arm: str) -> Charge:
    """A cell stops at its turn limit, or on the call that passes its token limit. Failed tries come on top."""
    profile, limits = study.protocol.model_of(arm), study.worker.limits
    call = profile.context_window + profile.max_output
    sheds = any(channel.makes_calls for each in study.protocol.arms for channel in study.channels(each))
    calls = (1 + sheds + study.agent.makes_calls) * limits.turns
    tokens = limits.tokens + 2 * call if sheds else min(calls * call, limits.tokens + call)
    output = min(tokens, calls * profile.max_output)
    ways = dearest(tokens - output, output, profile), dearest(tokens, 0, profile)
    return max(ways, key=lambda charge: charge.usd or 0)


def most_for_judging(study: Study) -> Charge:
    """For the whole study, if every call fills the judge's window. The worker's limits do not cover it."""
    judges = [study.protocol.judge] if study.protocol.judge else study.protocol.models.values()
    calls = study.judge_calls()
    costs = (dearest(calls * judge.context_window, calls * judge.max_output, judge) for judge in judges)
    return max(costs, key=lambda charge: (charge.usd or 0, charge.tokens))


def most_for_verdicts(study: Study) -> dict[str, tuple[int, Charge]]:
    """For each judge of sealed answers, its calls and their cost, if every answer is as long as it can be."""
    protocol, found = study.protocol, {}
    calls = sum(map(protocol.repetitions_of, protocol.arms)) + TRIAL_ANSWERS * protocol.judge_trial
    longest = max(model.max_output for model in protocol.models.values()) + JUDGE_PROMPT_TOKENS
    for name in protocol.judged_by:
        judge = protocol.other_models.get(name) or protocol.model_of(next(iter(protocol.arms)))
        found[name] = calls, total([dearest(longest, judge.max_output, judge)] * calls)
    return found


def claims(study: Study, cells: Sequence[PlannedCell]) -> dict[str, Outlook]:
    protocol = study.protocol
    repetitions = {arm: protocol.repetitions_of(arm) for arm in protocol.arms}
    tasks = len({cell["task"] for cell in cells}) or protocol.repetitions
    sizes = {}
    for name, group in protocol.groups.items() if cells else ():
        members = [cell for cell in cells if groups.holds(group, cell.get("labels", {}))]
        counts = Counter(cell["arm"] for cell in members)
        sizes[name] = (
            {arm: max(1, counts[arm]) for arm in protocol.arms},
            len({c["task"] for c in members}) or 1,
        )
    return outlooks(
        protocol.claims, protocol.families, protocol.measures, protocol.analysis, repetitions, tasks, sizes
    )


def powers(study: Study, cells: Sequence[PlannedCell]) -> dict[str, Outlook]:
    """As `claims`, with the real test simulated wherever a formula would be only near it."""
    protocol, found = study.protocol, claims(study, cells)
    for name, each in found.items():
        claim = protocol.claims[name]
        has_ties = designs.counts(protocol, claim)
        is_rough = claim.applied.when_large and (has_ties or each.n < MANY_VALUES)
        if each.power and each.assumed and (protocol.looks or is_rough or claim.kind.needs_range):
            power = (
                designs.from_assumptions(protocol, name, cells, each.assumed).at(protocol.repetitions).power
            )
            words = each.assumptions
            if has_ties:
                words = words.replace("normal values", "whole numbers")
            found[name] = replace(each, power=power, assumptions=words)
    return found


def warnings(study: Study, cells: Sequence[PlannedCell]) -> list[str]:
    """`cells` is empty when the workload is a plug-in that must not be run."""
    found = [
        f"{name}: {outlook.warning}" for name, outlook in claims(study, cells).items() if outlook.warning
    ]
    found += soundness(study).warnings if cells else []
    for name, claim in study.protocol.claims.items():
        if claim.kind.design == "paired" and _prompts_differ(claim.arms, cells):
            found.append(
                f"{name}: it pairs arms whose prompts differ; if their tasks do too, use permutation"
            )
    is_judged = study.judge_calls() or JUDGE in study.protocol.judged_by
    if is_judged and not (study.protocol.judge or study.protocol.rehearsal):
        found.append("the worker's model judges its own answers; pin another under the protocol's `judge`")
    prompts = [
        prompt for arm in {c["arm"] for c in cells} for prompt in study.instance(arm, 1).prompts.values()
    ]
    hints = {hint[0] for text in (study.worker.system, *prompts) if (hint := _GIVEAWAY.search(text))}
    found += [
        f'a prompt says "{hint}", which tells the worker that its memory is under test'
        for hint in sorted(hints)
    ]
    for arm in study.protocol.arms:
        tasks = [(*cell["prompts_sha256"], cell["gold_sha256"]) for cell in cells if cell["arm"] == arm]
        if len(set(tasks)) < len(tasks) and (
            study.protocol.rehearsal or study.protocol.model_of(arm).temperature == 0
        ):
            return [
                *found,
                f"tasks repeat in the arm `{arm}`, and this worker answers the same way each time",
            ]
    return found


def _prompts_differ(arms: Sequence[str], cells: Sequence[PlannedCell]) -> bool:
    """Whether two of these arms get different prompts in one repetition."""
    prompts = {(cell["repetition"], *cell["prompts_sha256"]) for cell in cells if cell["arm"] in arms}
    return len(prompts) > len({repetition for repetition, *_ in prompts})
