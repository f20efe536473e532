"""The rounds of LaHME's Step 1 as the paper's definitions prescribe them, read off the true graph.

The propositions speak of "the active variable set". The claims take it from here, so that what
they expect comes from d-separation and not from the oracle or the algorithm that they check.

>>> from lahme_ref import gallery
>>> [len(stage.clusters) for stage in rounds(gallery.load("figure-1"))]
[8, 3, 2]
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, count

import networkx as nx
from hypothesis import strategies as st

from lahme_ref.algorithms.lahme.variables import Variable
from oracle.graphs.structure import Edge, Structure
from oracle.interface import ConstraintOracle

Group = tuple[str, ...]


@dataclass(frozen=True)
class Round:
    """`found` holds each latent's children of earlier rounds, as impure clusters or singly."""

    graph: Structure
    active: Group
    found: Mapping[str, tuple[Group, ...]]
    clusters: Mapping[Group, str]
    """The global causal clusters of Definition 3, each with its parent."""
    lone_children: Mapping[str, str]
    """The variables that an active parent screens off from the rest, each with that parent."""

    def is_pure(self, cluster: Group) -> bool:
        """Definition 4."""
        return all(self.graph.ancestors(v).intersection(cluster) == {v} for v in cluster)

    def children(self, latent: str) -> Group:
        """Those found in earlier rounds."""
        return tuple(child for branch in self.found.get(latent, ()) for child in branch)

    def variables(self, oracle: ConstraintOracle) -> dict[str, Variable]:
        """The active set as the algorithm holds it."""

        def variable(name: str) -> Variable:
            branches = tuple(tuple(map(variable, branch)) for branch in self.found.get(name, ()))
            return Variable(name, oracle, branches)

        return {name: variable(name) for name in self.active}


def rounds(graph: Structure) -> Iterator[Round]:
    """Each round in which every cluster of the round before has been given its true parent."""
    dag, active = graph.to_networkx(), graph.observed
    found: dict[str, tuple[Group, ...]] = {}
    placed: set[str] = set()
    while len(active) > 1:
        waiting = [latent for latent in graph.latents if latent not in placed]
        clusters = {c: p for p in waiting for c in _global_clusters(dag, active, p)}
        lone = {
            child: parent
            for parent in active
            for child in graph.children(parent)
            if child in active and _screens_off(dag, active, parent, (child,))
        }
        stage = Round(graph, active, dict(found), clusters, lone)
        yield stage
        moves: dict[Group, str] = {
            **clusters,
            **{(child,): parent for child, parent in lone.items()},
        }
        if not moves:
            return
        for group, parent in moves.items():
            if new := tuple(member for member in group if member not in placed):
                branches = tuple((v,) for v in new) if stage.is_pure(group) else (new,)
                found[parent] = found.get(parent, ()) + branches
                placed.update(new)
        active = tuple(v for v in dict.fromkeys([*active, *moves.values()]) if v not in placed)


def _global_clusters(dag: "nx.DiGraph[str]", active: Group, parent: str) -> list[Group]:
    children = [v for v in active if dag.has_edge(parent, v)]
    clusters: list[Group] = []
    for size in range(2, min(len(children) + 1, len(active))):
        # Given the parent, its children fall into independent parts: a larger cluster is one part.
        left = [child for child in children if not any(child in cluster for cluster in clusters)]
        clusters += [c for c in combinations(left, size) if _screens_off(dag, active, parent, c)]
    return clusters


def _screens_off(dag: "nx.DiGraph[str]", active: Group, parent: str, group: Group) -> bool:
    return nx.is_d_separator(dag, set(group), set(active) - {parent, *group}, {parent})


@st.composite
def hierarchies(draw: st.DrawFn, *, nested: bool) -> Structure:
    """Minimal structures, up to three levels deep, in which impure clusters are the rule.

    Several printed statements fail only where impure clusters meet other clusters in one round,
    which the general strategies draw too seldom. Unless `nested`, even a latent's two pure
    children may cause a sibling.
    """
    latent_names, observed_names = count(1), count(1)
    edges: list[Edge] = []

    def grow(height: int, fewest: int = 2) -> str:
        if height == 0:
            return f"X{next(observed_names)}"
        latent = f"L{next(latent_names)}"
        heights = st.sampled_from([0, min(1, height - 1), height - 1, height - 1])
        pure = [grow(draw(heights)) for _ in range(fewest)]
        linked = [] if nested else [child for child in pure if child.startswith("L")]
        for _ in range(draw(st.sampled_from([0, 1, 2, 3, 2, 3])) if height > 1 else 0):
            child = grow(1)
            edges.extend((cause, child) for cause in linked if draw(st.integers(0, 3)))
            linked.append(child)
        edges.extend((latent, child) for child in dict.fromkeys(pure + linked))
        return latent

    grow(3, fewest=3)
    return Structure(edges, {cause for cause, _ in edges})
