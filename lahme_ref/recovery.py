"""Run a method on exact answers about a known graph, and compare its result with that graph.

A method is held to what it claims to find: the whole structure, its skeleton, or its clusters.

>>> from lahme_ref import gallery
>>> recover(gallery.load("case-3")).matches
True
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from lahme_ref.algorithms.result import Result
from lahme_ref.algorithms.run import observed_clusters
from lahme_ref.methods import find_method, run_method
from oracle.exact.graphical import GraphicalOracle
from oracle.graphs.difference import Difference
from oracle.graphs.structure import CausalGraph, as_structure
from oracle.names import natural_order
from oracle.questions import braces


@dataclass(frozen=True)
class Recovery:
    """A result beside the truth. `difference` covers the whole graph, whatever was compared."""

    truth: CausalGraph
    result: Result
    difference: Difference
    matches: bool
    compared: str = "structure"
    """What `matches` is about: "structure", "skeleton" or "clusters"."""

    def __str__(self) -> str:
        """The verdict, with what was compared, and on further lines what differs."""
        method = self.result.method
        scope = {
            "structure": "",
            "skeleton": f" Only the skeleton is compared: {method} sought no directions.",
            "clusters": f" Only the clusters are compared: {method} does not seek the whole graph.",
        }[self.compared]
        if self.matches:
            return f"Recovered the {self.compared} exactly.{scope}"
        return f"Did not recover the {self.compared}.{scope}\n{self._what_differs()}"

    def _what_differs(self) -> str:
        if self.compared == "structure":
            return str(self.difference)
        if self.compared == "skeleton":
            return str(replace(self.difference, reversed_edges=(), undecided_edges=()))
        found, true = _clusters(self.result), set(observed_clusters(self.truth))
        parts = {"missing clusters": true - found, "extra clusters": found - true}
        return "\n".join(
            f"{title}: {', '.join(map(braces, sorted(clusters)))}"
            for title, clusters in parts.items()
            if clusters
        )


def recover(
    truth: CausalGraph, method: str = "peel", *, gaussian: Iterable[str] = (), **options: Any
) -> Recovery:
    """Recover `truth`, whose nodes in `gaussian` have Gaussian noise. Options go to the method."""
    chosen = find_method(method)
    if chosen.finds != "clusters" or chosen.asks == "gin":
        truth = as_structure(truth)  # Only clustering by rank is sound under feedback.
    result = run_method(method, GraphicalOracle(truth, gaussian=gaussian), **options)
    compared = chosen.finds
    if compared == "structure" and options.get("tests") == "rank":
        compared = "skeleton"
    difference = result.structure.difference(truth, undecided=result.undecided)
    if compared == "clusters":
        matches = _clusters(result) == set(observed_clusters(truth))
    elif compared == "skeleton":
        matches = result.structure.matches(truth, directions=False)
    else:
        matches = not difference
    return Recovery(truth, result, difference, matches, compared)


def _clusters(result: Result) -> set[tuple[str, ...]]:
    return {natural_order(cluster) for cluster in result.clusters}
