"""When two answers count as the same: as structures, as skeletons, or as clusters."""

from dataclasses import dataclass, replace
from typing import Any

from lahme_ref.algorithms.result import Result
from lahme_ref.algorithms.run import observed_clusters
from lahme_ref.conformance.report import Exhibit
from lahme_ref.reports.wording import both_ways
from lahme_ref.theory.classes import is_minimal, is_sealed
from lahme_ref.theory.twins import compare_twins
from oracle.errors import InputError
from oracle.graphs.structure import Edge, FeedbackGraph, Structure
from oracle.names import natural_order
from oracle.questions import braces

ASPECTS = ("structure", "skeleton", "clusters")


def as_result(truth: Structure) -> Result:
    """What a perfect method would return."""
    return Result("truth", truth, clusters=observed_clusters(truth))


@dataclass(frozen=True)
class Comparison:
    """Compares one aspect. An undecided edge equals only another that is undecided.

    >>> from lahme_ref import gallery
    >>> a, b = (as_result(gallery.load(name)) for name in ("twin-a", "twin-b"))
    >>> Comparison("structure").same(a, b), Comparison("skeleton").same(a, b)
    (False, True)
    >>> Comparison("structure").is_twin(a, b.structure)
    True
    """

    aspect: str

    def __post_init__(self) -> None:
        if self.aspect not in ASPECTS:
            raise InputError(f"Cannot compare {self.aspect!r}. Choose from {', '.join(ASPECTS)}.")

    def same(self, first: Result, second: Result) -> bool:
        """Whether the two agree, whatever their latents are called."""
        if self.aspect == "clusters":
            return _clusters(first) == _clusters(second)
        if self.aspect == "skeleton":
            return first.structure.matches(second.structure, directions=False)
        return _with_two_way_edges(first).matches(_with_two_way_edges(second))

    def is_twin(self, found: Result, truth: Structure) -> bool:
        """Whether no question tells `found` from the truth, with any undecided edge turned."""
        if is_sealed(truth) or not is_minimal(truth):
            return False  # `peel` tells a sealed structure from every other minimal one.
        try:
            readings = [found.structure, *(_turned(found.structure, e) for e in found.undecided)]
        except InputError:
            return False
        return all(
            reading.matches(truth)
            or (is_minimal(reading) and compare_twins(reading, truth).twins is not False)
            for reading in readings
        )

    def difference(self, found: Result, other: Result, name: str = "the truth") -> Exhibit:
        """What `found` lacks and adds, measured against `other`, which is called `name`."""
        title = f"Difference from {name}, in its names"
        if self.aspect == "clusters":
            ours, theirs = _clusters(other), _clusters(found)
            parts = {"missing": sorted(ours - theirs), "extra": sorted(theirs - ours)}
            lines = [f"{k} clusters: {', '.join(map(braces, v))}" for k, v in parts.items() if v]
            data: Any = {f"{key}_clusters": list(map(list, part)) for key, part in parts.items()}
            return Exhibit("difference", title, "\n".join(lines), data)
        difference = found.structure.difference(other.structure, undecided=found.undecided)
        if self.aspect == "skeleton":
            difference = replace(difference, reversed_edges=(), undecided_edges=())
        text = str(difference) if difference else "the edges that are left undecided"
        return Exhibit("difference", title, text, difference.to_json())


def _clusters(result: Result) -> set[tuple[str, ...]]:
    return {natural_order(cluster) for cluster in result.clusters}


def _with_two_way_edges(result: Result) -> FeedbackGraph:
    graph = result.structure
    return FeedbackGraph(
        {*graph.edges, *both_ways(result.undecided)}, graph.latents, graph.observed
    )


def _turned(graph: Structure, edge: Edge) -> Structure:
    return Structure({*graph.edges, edge[::-1]} - {edge}, graph.latents, graph.observed)
