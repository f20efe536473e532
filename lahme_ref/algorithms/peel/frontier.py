"""The active variables of a `peel` run, and how to ask about the latents among them.

A latent cannot be named in a question, but a pure observed descendant is the latent plus noise.
Each active latent has two such *surrogates*, whose noises are independent of each other and of
every active variable. With one on the left of a question and the other on the right, the answer
is the one that the latent itself would get (Lemma A of proofs_notes/peel.md).
"""

from collections.abc import Iterable, Sequence

from lahme_ref.algorithms.run import Run
from oracle.names import natural_order
from oracle.questions import Verdict


class Frontier:
    """The variables that are known to exist and whose parents are still to be found."""

    def __init__(self, run: Run, *, observed_parents: bool = False) -> None:
        self.run = run
        self.active = list(natural_order(run.oracle.variables))
        self.folded: dict[str, str] = {}
        """For an active variable, a child that is waiting for the two's common parent."""
        self._observed_parents = observed_parents
        self._in_y = {variable: variable for variable in self.active}
        self._in_z = dict(self._in_y)

    def gin(self, z: Iterable[str], y: Iterable[str]) -> Verdict:
        """The GIN condition on active variables."""
        return self.run.oracle.gin(map(self._in_z.__getitem__, z), map(self._in_y.__getitem__, y))

    def correlated(self, variable: str, others: Sequence[str]) -> bool:
        """Whether an active variable is correlated with any of the others."""
        right = [self._in_z[other] for other in others]
        return bool(right) and not self.run.oracle.rank_at_most([self._in_y[variable]], right, 0)

    def others(self, *variables: str) -> list[str]:
        """The active variables but these."""
        return [other for other in self.active if other not in variables]

    def may_be_parent(self, variable: str) -> bool:
        """False where the variable is known to have no child left."""
        eligible = self._observed_parents or variable in self.run.latents
        return eligible and variable not in self.folded

    def place(self, child: str, parents: Sequence[str], evidence: Iterable[Verdict]) -> None:
        """Give a variable its parents among the active ones, and remove it."""
        edges = [(parent, child) for parent in parents]
        self.run.decide("attach", [child], evidence=evidence, active=self.active, add_edges=edges)
        self._remove(child, parents)

    def add_parent(self, a: str, b: str, evidence: Iterable[Verdict]) -> None:
        """Replace a pure pair by a new latent, which takes one surrogate from each."""
        latent = self.run.new_latent()
        self.run.decide(
            "introduce",
            natural_order([a, b]),
            evidence=evidence,
            active=self.active,
            add_latents=[latent],
            add_edges=[(latent, a), (latent, b)],
        )
        self._in_y[latent], self._in_z[latent] = self._in_y[a], self._in_y[b]
        self._remove(a, [latent])
        self._remove(b, [latent])

    def set_aside(self, child: str, cause: str, evidence: Iterable[Verdict]) -> None:
        """Remove a variable whose parents are `cause` and the parent of `cause`, yet unknown."""
        self.run.decide("fold", [cause, child], evidence=evidence, active=self.active)
        self.folded[cause] = child
        self.active = [cause, *self.others(cause, child)]

    def postpone(self, variable: str) -> None:
        """Try this variable last from now on. The order changes the cost of a run, no more."""
        self.active = [*self.others(variable), variable]

    def unplaced(self) -> list[str]:
        """What is left. A last active variable is a root, and so in its place."""
        left = [*self.active, *self.folded.values()]
        return left if len(left) > 1 else []

    def _remove(self, child: str, parents: Sequence[str]) -> None:
        # A parent that has just lost a child is the likeliest to be ready next.
        self.active = [*parents, *self.others(child, *parents)]
        if (waiting := self.folded.pop(child, None)) is not None:
            fold = next(
                decision
                for decision in self.run.decisions
                if (decision.step, decision.subjects) == ("fold", (child, waiting))
            )
            self.run.decide(
                "unfold",
                [waiting],
                evidence=fold.evidence,
                active=self.active,
                add_edges=[(parent, waiting) for parent in (child, *parents)],
            )
