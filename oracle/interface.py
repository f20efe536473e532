"""`ConstraintOracle`: all that a discovery algorithm may know about the world.

It answers two kinds of question about the observed variables.

**Rank.** Is the rank of the cross-covariance Σ[A, B] at most r? A low rank says that all that
links A to B passes through a few variables, observed or not.

**GIN.** Take ω ≠ 0 such that ωᵀY is uncorrelated with Z. Is ωᵀY *independent* of Z? With
non-Gaussian noise that is a stronger demand, and it tells cause from effect.

The two sides of a question are sets, and may overlap.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from oracle.questions import GinQuestion, Names, Question, RankQuestion, Verdict


class ConstraintOracle(ABC):
    """A subclass gives `variables` (an attribute or a property), `gin` and `rank_at_most`."""

    variables: Sequence[str]
    """The names of the observed variables."""

    alpha: float = 0.001
    """The p-value below which a constraint counts as rejected. Exact answers ignore it."""

    gaussian_noise: bool = False
    """True where some noise is known to be Gaussian, so that GIN may pass in both directions."""

    @abstractmethod
    def gin(self, z: Names, y: Names) -> Verdict:
        """Whether some ω ≠ 0 makes ωᵀY uncorrelated with Z, and every such ω independent of Z."""

    @abstractmethod
    def rank_at_most(self, a: Names, b: Names, bound: int) -> Verdict:
        """Whether the rank of Σ[A, B] is at most `bound`."""

    def rank(self, a: Names, b: Names) -> int:
        """The rank of Σ[A, B]: the lowest bound that holds."""
        sides = RankQuestion(a, b, 0)
        full = min(len(sides.a), len(sides.b))
        return next((r for r in range(full) if self.rank_at_most(sides.a, sides.b, r)), full)

    def pool(self, members: Sequence[str]) -> str:
        """A name that stands in later questions for the latent that all `members` measure.

        Any one member will do (Proposition 3). An oracle with data can do better, by averaging
        their noise away.
        """
        return members[0]

    def ask(self, question: Question) -> Verdict:
        """Answer a question of either kind, with a verdict that knows its question."""
        if isinstance(question, GinQuestion):
            answer: object = self.gin(question.z, question.y)
        else:
            answer = self.rank_at_most(question.a, question.b, question.bound)
        # A subclass may answer with a plain bool.
        verdict = answer if isinstance(answer, Verdict) else Verdict(bool(answer))
        return verdict if verdict.question == question else replace(verdict, question=question)

    def ask_all(self, questions: Sequence[Question]) -> list[Verdict]:
        """Answer many questions. An oracle that can share work between them overrides this."""
        return [self.ask(question) for question in questions]
