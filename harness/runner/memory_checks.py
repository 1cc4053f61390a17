"""What the freeze refuses of a study's memory systems and its full-context arms."""

from collections.abc import Iterator, Mapping

from harness.protocol.worker import EMBEDDER, MEMORY
from harness.runner.study import Study
from harness.session.messages import tokens_in


def unfit_memory(study: Study, longest: Mapping[str, int]) -> Iterator[str]:
    """`longest` has the characters of each arm's longest document."""
    protocol, memory = study.protocol, study.protocol.memory
    for arm, spec in protocol.arms.items():
        for channel in (each for each in spec.channels if each["kind"] == "full_context"):
            tokens = tokens_in(longest[arm])
            cause = f"arm {arm} could not be shown its longest history, of about {tokens:,} tokens"
            if tokens > memory.context_tokens and not channel["beyond_budget"]:
                yield f"{cause}; raise memory.context_tokens, or give full_context `beyond_budget: true`"
            if tokens > protocol.model_of(arm).context_window:
                yield f"{cause}; use a model with a longer context_window, or leave the arm out"
    for arm in protocol.arms_with_systems:
        if sum(each["kind"] == MEMORY for each in protocol.arms[arm].channels) > 1:
            yield f"arm {arm} has two memory systems; give each an arm of its own"
        elif getattr(study.system_channel(arm).system(), "needs_embedder", False) and not memory.embedder:
            yield f"the memory system of arm {arm} asks for embeddings; name a model under memory.embedder"
    own = [model for role, model in protocol.other_models.items() if role in (MEMORY, EMBEDDER)]
    spenders = [model for model in (*own, *protocol.models.values()) if not model.rehearsal]
    if own and len({model.prices is None for model in spenders}) > 1:
        unpriced = next(model.label for model in spenders if model.prices is None)
        yield f"{unpriced} has no prices, so dollars would leave it out; give them, as 0 if it is free"


def cut_documents(study: Study, longest: Mapping[str, int]) -> Iterator[str]:
    """An inline flat file is a notice, and a long notice is cut."""
    limit = study.worker.limits.characters
    for arm, spec in study.protocol.arms.items():
        flat = (
            each for each in spec.channels if each["kind"] == "flat_file" and each["delivery"] == "inline"
        )
        if longest[arm] > limit and any(each.get("of", "document") == "document" for each in flat):
            yield (
                f"arm {arm} would be shown only {limit:,} of its document's {longest[arm]:,} characters; "
                "raise worker.limits.characters, or use the channel full_context"
            )
