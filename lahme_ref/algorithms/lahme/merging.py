"""When two clusters have the same parent: Proposition 2 and Corollary 1 (Section 3.1.2).

All three rules ask the same thing: do the members of the two clusters pass as pairs? They differ
in Z. An impure cluster must leave Z whole, since its members share more than their parent.
"""

from dataclasses import dataclass
from itertools import combinations, product

from lahme_ref.algorithms.lahme.evidence import Evidence, every
from lahme_ref.algorithms.lahme.variables import Variable, Variables, gin, without


@dataclass(frozen=True)
class Cluster:
    """Variables with one parent in common. They are `pure` if none of them causes another."""

    members: Variables
    pure: bool

    @property
    def branches(self) -> tuple[Variables, ...]:
        """Its parts that no edge joins."""
        return tuple((member,) for member in self.members) if self.pure else (self.members,)


def r1(active: Variables, first: Variables, second: Variables) -> Evidence:
    """Rule R1, for two pure clusters. They may overlap."""
    union = first + without(second, *first)
    return every(gin(without(active, *pair), pair) for pair in combinations(union, 2))


def r2(active: Variables, pure: Variables, impure: Variables) -> Evidence:
    """Rule R2, for a pure cluster and an impure one."""
    return every(gin(without(active, i, *impure), (i, j)) for i, j in product(pure, impure))


def r3(active: Variables, first: Variables, second: Variables) -> Evidence:
    """Rule R3, for two impure clusters."""
    z = without(active, *first, *second)
    return every(gin(z, pair) for pair in combinations(first + second, 2))


def rule_name(first: Cluster, second: Cluster) -> str:
    """Which rule of Proposition 2 speaks of these two clusters."""
    return ("R3", "R2", "R1")[first.pure + second.pure]


def proposition_2(active: Variables, first: Cluster, second: Cluster) -> Evidence:
    """Whether two global causal clusters have the same parent."""
    if second.pure and not first.pure:
        first, second = second, first
    rule = {"R1": r1, "R2": r2, "R3": r3}[rule_name(first, second)]
    return rule(active, first.members, second.members)


def corollary_1(active: Variables, latent: Variable, cluster: Cluster) -> Evidence:
    """Whether a latent of an earlier round is the parent of a new cluster."""
    free = latent.free_children[:2]
    known = Cluster(free, pure=True) if free else Cluster(latent.branches[0], pure=False)
    # Repair (corollary-1.md): all its found children take the latent's place, not only `known`.
    # R2 and R3 remove an impure cluster from Z, where something must still stand for the latent.
    return proposition_2(without(active, latent) + latent.children, known, cluster)
