"""What an algorithm returns: a structure, how far it got, and why it decided as it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from oracle.display import Displayed
from oracle.graphs.structure import Edge, Structure
from oracle.questions import Verdict
from oracle.wrappers import TraceEntry


@dataclass(frozen=True)
class Decision:
    """One conclusion of a run. Replaying the decisions in order rebuilds its structure.

    `step` names the rule that was applied, such as "Proposition 1" or "attach", and `subjects` the
    variables that it was applied to. `active` is the active set at that moment. A decision is
    `forced` if it was taken although its test rejected it.
    """

    round: int
    step: str
    subjects: tuple[str, ...]
    evidence: tuple[Verdict, ...] = ()
    active: tuple[str, ...] = ()
    added_latents: tuple[str, ...] = ()
    added_edges: tuple[Edge, ...] = ()
    removed_latents: tuple[str, ...] = ()
    removed_edges: tuple[Edge, ...] = ()
    forced: bool = False

    def to_json(self) -> dict[str, Any]:
        """The decision as plain data."""
        return {
            "round": self.round,
            "step": self.step,
            "subjects": list(self.subjects),
            "added_latents": list(self.added_latents),
            "added_edges": [list(edge) for edge in self.added_edges],
            "removed_latents": list(self.removed_latents),
            "removed_edges": [list(edge) for edge in self.removed_edges],
            "forced": self.forced,
            "evidence": [verdict.to_json() for verdict in self.evidence],
        }


@dataclass(frozen=True)
class Result(Displayed):
    """The outcome of a run. Its structure holds every observed variable, placed or not."""

    method: str
    structure: Structure
    complete: bool = True
    """False where the method stopped short."""
    unplaced: tuple[str, ...] = ()
    """The variables, observed or latent, whose parents the method could not determine."""
    independent: tuple[str, ...] = ()
    """The observed variables that are independent of the rest, and so have no edge."""
    undecided: tuple[Edge, ...] = ()
    """The edges of `structure` whose direction there means nothing."""
    clusters: tuple[tuple[str, ...], ...] = ()
    """The groups of observed variables that have the same latent parents."""
    dropped: Mapping[str, str] = field(default_factory=dict)
    """For each variable that a clustering method left out, the reason."""
    measurement_only: bool = False
    """True where the edges among the latents were not sought, so their absence says nothing."""
    links: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...] = ()
    """Pairs of groups of latents that are directly connected, by edges that cannot be told."""
    order: tuple[tuple[str, ...], ...] = ()
    """From a method that finds a causal order but no edges: tiers of latents, earliest first."""
    warnings: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = field(default=(), repr=False)
    trace: tuple[TraceEntry, ...] = field(default=(), repr=False)
    """Each distinct question, its answer, and the step that first asked it."""

    def evidence(self, item: str | Edge) -> tuple[Decision, ...]:
        """The decisions behind a latent, or behind an edge given in either direction."""
        if isinstance(item, str):
            return tuple(taken for taken in self.decisions if item in taken.added_latents)
        both_ways = {(item[0], item[1]), (item[1], item[0])}
        return tuple(taken for taken in self.decisions if both_ways & set(taken.added_edges))
