"""The tetrad rules by which BuildPureClusters proves that two variables share no parent.

A tetrad σ(a,c)σ(b,d) = σ(a,d)σ(b,c) says that Σ[{a, b}, {c, d}] has rank at most 1. The rules are
CS1, CS2 and CS3 of Silva, Scheines, Glymour and Spirtes (2006).
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations

from oracle.interface import ConstraintOracle
from oracle.questions import RankQuestion, Verdict


class Tetrads:
    """What the oracle says of the pairs and quartets among `variables`."""

    def __init__(self, oracle: ConstraintOracle, variables: Sequence[str]) -> None:
        self._oracle, self._variables = oracle, variables
        self._linked = {frozenset(p) for p in combinations(variables, 2) if self._covary(*p)}
        self.partners = cache(self._partners)

    def linked(self, *names: str) -> bool:
        """Whether each two are correlated, and stay so given any third variable."""
        return all(frozenset(pair) in self._linked for pair in combinations(names, 2))

    def vanishes(self, a: str, b: str, c: str, d: str) -> Verdict:
        """Whether Σ[{a, b}, {c, d}] is singular."""
        return self._oracle.ask(RankQuestion((a, b), (c, d), 1))

    def all_vanish(self, a: str, b: str, c: str, d: str) -> bool:
        """Whether all three tetrads of the quartet do."""
        splits = (a, b, c, d), (a, c, b, d), (a, d, b, c)
        return all(self.vanishes(*split) for split in splits)

    def one_factor(self, *quartet: str) -> bool:
        """Whether one hidden node explains all the correlations of the four."""
        return self.linked(*quartet) and self.all_vanish(*quartet)

    def share_no_parent(self, x: str, y: str) -> bool:
        """Whether one of the three rules applies."""
        return self._cs1(x, y) or self._cs2(x, y) or self._cs3(x, y) or self._cs3(y, x)

    def _partners(self, x: str, y: str) -> list[tuple[str, str]]:
        """The pairs that make a one-factor quartet with x and y."""
        return [
            pair for pair in combinations(self._others(x, y), 2) if self.one_factor(x, y, *pair)
        ]

    def _cs1(self, x: str, y: str) -> bool:
        """{x, y, x2, x3} and {x, y, y2, y3} each have one factor, and it is not the same one."""
        return any(
            self.linked(*xs, *ys) and not self.vanishes(x, y, x2, y2)
            for xs, ys in combinations(self.partners(x, y), 2)
            for x2 in xs
            for y2 in ys
        )

    def _cs2(self, x: str, y: str) -> bool:
        """A choke point lies between {x, x2} and {y, y2}, and none between {x, y} and {x2, y2}."""
        return any(
            self.linked(x, y, x2, y2)
            and self.partners(x, x2)
            and self.partners(y, y2)
            and self.vanishes(x, x2, y, y2)
            and not self.vanishes(x, y, x2, y2)
            and self._cs2_witnessed(x, x2, y, y2)
            for x2, y2 in permutations(self._others(x, y), 2)
        )

    def _cs2_witnessed(self, x: str, x2: str, y: str, y2: str) -> bool:
        rest = [name for name in self._others(x, x2, y, y2) if self.linked(name, x, x2, y, y2)]
        x3s = [name for name in rest if self.vanishes(x, name, x2, y2)]
        y3s = [name for name in rest if self.vanishes(y, name, x2, y2)]
        return any(self.linked(x3, y3) for x3 in x3s for y3 in y3s)

    def _cs3(self, x: str, y: str) -> bool:
        """{x, y, y2, y3} has one factor, and {x, x2, x3} has another with y2 and with y3."""
        return any(
            self.linked(y, y3, *xs)
            and self.one_factor(x, *xs, y3)
            and any(not self.vanishes(x, y3, x2, y2) for x2 in xs)
            for ys in self.partners(x, y)
            for y2, y3 in permutations(ys)
            for xs in self.partners(x, y2)
        )

    def _covary(self, x: str, y: str) -> bool:
        if self._oracle.ask(RankQuestion([x], [y], 0)):
            return False
        return not any(self.vanishes(x, given, y, given) for given in self._others(x, y))

    def _others(self, *names: str) -> list[str]:
        return [name for name in self._variables if name not in names]
