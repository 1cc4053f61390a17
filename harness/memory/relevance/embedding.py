"""A scorer that compares meanings with the dense retriever's sentence encoder. It needs no server."""

from functools import cached_property

from harness.clock import awake
from harness.memory.retrieval.dense import Dense
from harness.session.scorer import Questions, Scorer, ScorerFailed, Scoring


class EmbeddingScorer(Scorer):
    """The cosine between the state and each description, or 0 if that is negative. It is no probability."""

    class Options(Dense.Options):
        """Which encoder, as for the retriever."""

    options: Options
    floor = "0.15"

    @cached_property
    def _encoder(self) -> Dense:
        return Dense(self.options)

    def prepare(self) -> None:
        self._encoder.prepare()

    def weights(self) -> dict[str, str]:
        return self._encoder.weights()

    def score(self, state: str, questions: Questions, seconds: float) -> Scoring:
        deadline, scores = awake() + seconds, {}
        for name, question in questions.items():
            scores[name] = self._encoder.index({name: question.description})(state).get(name, 0.0)
            if awake() > deadline:
                raise ScorerFailed(f"the scorer did not finish within {seconds:g} seconds")
        return Scoring(scores)
