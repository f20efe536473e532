"""Proposition 3: how to ask an oracle about a latent, which it has never heard of.

All that links a found child to the active variables passes through its parent. So an observed
descendant is a multiple of the latent plus noise of its own, and can be its *surrogate*.

>>> from oracle import GraphicalOracle, Structure
>>> exact = GraphicalOracle(Structure([("F", "a"), ("F", "b"), ("F", "c")], latents=["F"]))
>>> a, b, c = (Variable(name, exact) for name in "abc")
>>> latent = Variable("L1", exact, branches=((a,), (b,)))
>>> print(gin(z=[latent], y=[latent, c]))
GIN(Z = {b}, Y = {a, c}) holds
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from oracle.interface import ConstraintOracle
from oracle.questions import GinQuestion, RankQuestion, Verdict

Variables = tuple["Variable", ...]


@dataclass(frozen=True, eq=False)
class Variable:
    """An observed variable, or a latent with the children that have been found so far.

    The children come in *branches*, with no edge from one branch to another. A branch is either
    an impure cluster or one *free* child, which has no edge to or from a sibling.
    """

    name: str
    oracle: ConstraintOracle = field(repr=False)
    branches: tuple[Variables, ...] = field(default=(), repr=False)

    @property
    def is_latent(self) -> bool:
        return bool(self.branches)

    @property
    def children(self) -> Variables:
        return tuple(child for branch in self.branches for child in branch)

    @property
    def free_children(self) -> Variables:
        return tuple(branch[0] for branch in self.branches if len(branch) == 1)

    @property
    def indicators(self) -> Variables:
        """One child of each branch: given this latent, they are independent of each other."""
        # Repair (proposition-4.md): free children only, once there are two, so that no surrogate
        # of a parent comes from the impure cluster that Step 2 is asking about.
        free = self.free_children
        return free if len(free) >= 2 else tuple(branch[0] for branch in self.branches)

    @cached_property
    def surrogate(self) -> str:
        """What stands for this variable where it is on one side of a question."""
        return self._pooled(self.indicators or (self,))

    @cached_property
    def two_surrogates(self) -> tuple[str, str]:
        """What stands for it in Y and in Z where it is on both sides."""
        # Repair (proposition-3.md): one surrogate would bring its own noise to both sides.
        if len(self.indicators) < 2:
            return self.surrogate, self.surrogate
        return self._pooled(self.indicators[::2]), self._pooled(self.indicators[1::2])

    def _pooled(self, members: Variables) -> str:
        observed, waiting = [], list(reversed(members))
        while waiting:
            member = waiting.pop()
            waiting.extend(reversed(member.indicators))
            if not member.is_latent:
                observed.append(member.name)
        return self.oracle.pool(observed) if len(observed) > 1 else observed[0]


def proposition_3(y: Sequence[Variable], z: Sequence[Variable]) -> tuple[list[str], list[str]]:
    """The two sides of a question, with each latent replaced by a surrogate."""
    shared = set(y).intersection(z)
    return (
        [v.two_surrogates[0] if v in shared else v.surrogate for v in y],
        [v.two_surrogates[1] if v in shared else v.surrogate for v in z],
    )


def gin(z: Sequence[Variable], y: Sequence[Variable]) -> Verdict:
    """Whether (Z, Y) follows the GIN condition. An empty Z can vouch for nothing."""
    if not z:
        return Verdict(False, note="no variable is left for Z")
    y_names, z_names = proposition_3(y, z)
    return y[0].oracle.ask(GinQuestion(z_names, y_names))


def rank_at_most(a: Sequence[Variable], b: Sequence[Variable], bound: int) -> Verdict:
    """Whether the rank of Σ[A, B] is at most `bound`."""
    return a[0].oracle.ask(RankQuestion(*proposition_3(a, b), bound))


def without(variables: Iterable[Variable], *excluded: Variable) -> Variables:
    """The paper's A \\ Y, in the order of A."""
    gone = set(excluded)
    return tuple(variable for variable in variables if variable not in gone)


def names(variables: Iterable[Variable]) -> tuple[str, ...]:
    """The name of each variable."""
    return tuple(variable.name for variable in variables)
