"""`Model`: a graph together with what else a file may say about it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from oracle.errors import InputError
from oracle.graphs.structure import CausalGraph, Edge, Structure, as_structure


@dataclass(frozen=True)
class Model:
    """What every format is read into and written from."""

    graph: CausalGraph
    """A `Structure`, or a `FeedbackGraph` if the file has a cycle."""
    undecided: tuple[Edge, ...] = ()
    """The edges of `graph` whose direction there means nothing."""
    coefficients: Mapping[Edge, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """What reading the file had to assume."""

    def __post_init__(self) -> None:
        edges = set(self.graph.edges)
        for cause, effect in (*self.undecided, *self.coefficients):
            if (cause, effect) not in edges:
                raise InputError(f"{cause} -> {effect} is not among the edges of the graph.")

    @property
    def arrows(self) -> tuple[Edge, ...]:
        """The edges that have a direction."""
        undecided = set(self.undecided)
        return tuple(edge for edge in self.graph.edges if edge not in undecided)

    def directed(self) -> Model:
        """For work that needs every direction: the arbitrary ones are kept, and a note says so."""
        if not self.undecided:
            return self
        chosen = listing(f"{cause} -> {effect}" for cause, effect in self.undecided)
        note = f"The graph has undecided edges, so an arbitrary direction is used: {chosen}."
        return Model(self.graph, (), self.coefficients, (*self.notes, note))

    def structure(self) -> Structure:
        """The graph as a DAG, or an `InputError` that shows one of its cycles."""
        return as_structure(self.graph)


def listing(items: Iterable[str], most: int = 8) -> str:
    """Items for a message, cut short if they are many.

    >>> listing("abcd", most=2)
    'a, b and 2 more'
    """
    every = list(items)
    rest = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest
