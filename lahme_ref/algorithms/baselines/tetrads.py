"""The tetrad rules by which BuildPureClusters proves that two variables share no parent.

A tetrad σ(a,c)σ(b,d) = σ(a,d)σ(b,c) says that Σ[{a, b}, {c, d}] has rank at most 1. The rules are
CS1, CS2 and CS3 of Silva, Scheines, Glymour and Spirtes (2006).
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations, permutations, product

from oracle.interface import ConstraintOracle
from oracle.questions import RankQuestion, Verdict


class Tetrads:
    """What the oracle says of the pairs and quartets among `variables`."""

    def __init__(self, oracle: ConstraintOracle, variables: Sequence[str]) -> None:
        self._oracle, self._variables = oracle, variables
        # The rules look each tetrad up many times over.
        self.vanishes = cache(lambda a, b, c, d: self.verdict(a, b, c, d).holds)
        self.partners = cache(self._partners)
        self._linked = {
            (x, y)
            for x, y in permutations(variables, 2)
            if not oracle.ask(RankQuestion([x], [y], 0))
        }

    def verdict(self, a: str, b: str, c: str, d: str) -> Verdict:
        """Whether Σ[{a, b}, {c, d}] is singular."""
        return self._oracle.ask(RankQuestion((a, b), (c, d), 1))

    def linked(self, *names: str) -> bool:
        """Whether they are distinct, and each two are correlated."""
        return self._linked.issuperset(combinations(names, 2))

    def screened_off(self, x: str, y: str) -> bool:
        """Whether the two are uncorrelated, as they are or given some third variable."""
        return not self.linked(x, y) or any(self.vanishes(x, z, y, z) for z in self._others(x, y))

    def all_vanish(self, *quartet: str) -> bool:
        """Whether all three tetrads of the quartet do."""
        return all(
            self.vanishes(*split) for split in splits(*sorted(quartet, key=self._variables.index))
        )

    def one_factor(self, *quartet: str) -> bool:
        """Whether one node explains all the correlations of the four, and is not one of them."""
        if not (self.linked(*quartet) and self.all_vanish(*quartet)):
            return False
        return not any(
            all(self.vanishes(a, z, b, z) for a, b in combinations(quartet, 2) if z not in (a, b))
            for z in quartet
        )

    def share_no_parent(self, x: str, y: str) -> bool:
        """Whether one of the three rules applies."""
        return self._cs1(x, y) or self._cs2(x, y) or self._cs3(x, y) or self._cs3(y, x)

    def _partners(self, x: str, y: str) -> dict[str, list[str]]:
        """For each third variable, the fourth ones that complete a one-factor quartet, if any."""
        fourths: dict[str, list[str]] = {}
        for c, d in combinations(self._others(x, y), 2):
            if self.one_factor(x, y, c, d):
                fourths.setdefault(c, []).append(d)
                fourths.setdefault(d, []).append(c)
        return fourths

    def _cs1(self, x: str, y: str) -> bool:
        """{x, y, x2, x3} and {x, y, y2, y3} each have one factor, and it is not the same one."""
        partners = self.partners(x, y)
        return any(
            self.linked(x2, x3, y2, y3)
            for x2, y2 in combinations(partners, 2)
            if not self.vanishes(x, y, x2, y2)
            for x3, y3 in product(partners[x2], partners[y2])
        )

    def _cs2(self, x: str, y: str) -> bool:
        """A choke point lies between {x, x2} and {y, y2}, and none between {x, y} and {x2, y2}."""
        return any(
            self.linked(x, x2, x3, y, y2, y3)
            for x2, y2 in permutations(self._others(x, y), 2)
            if self.partners(x, x2) and self.partners(y, y2)
            if self.vanishes(x, x2, y, y2) and not self.vanishes(x, y, x2, y2)
            for x3 in self._others(x, x2, y, y2)
            if self._shares_choke(x, x3, x2, y2)
            for y3 in self._others(x, x2, x3, y, y2)
            if self._shares_choke(y, y3, x2, y2)
        )

    def _shares_choke(self, a: str, b: str, c: str, d: str) -> bool:
        """Whether a choke point lies between {a, b} and {c, d}, and is neither a nor b."""
        return self.vanishes(a, b, c, d) and not any(
            self.vanishes(z, other, z, c) and self.vanishes(z, other, z, d)
            for z, other in ((a, b), (b, a))
        )

    def _cs3(self, x: str, y: str) -> bool:
        """{x, y, y2, y3} has one factor, and {x, x2, x3} has another with y2 and with y3."""
        return any(
            self.linked(y, y3, x2, x3) and self.one_factor(x, x2, x3, y3)
            for y2, y3s in self.partners(x, y).items()
            for y3, (x2, x3s) in product(y3s, self.partners(x, y2).items())
            if x2 != y3 and not self.vanishes(x, y3, x2, y2)
            for x3 in x3s
        )

    def _others(self, *names: str) -> list[str]:
        return [name for name in self._variables if name not in names]


def splits(*quartet: str) -> list[tuple[str, str, str, str]]:
    """The three ways to halve a quartet."""
    a, b, c, d = quartet
    return [(a, b, c, d), (a, c, b, d), (a, d, b, c)]
