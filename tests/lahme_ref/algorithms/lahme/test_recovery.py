"""LaHME on exact answers: what it recovers, and how it stops where it cannot."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lahme_ref import gallery, strategies
from lahme_ref.algorithms.lahme import lahme
from lahme_ref.theory.census import minimal_structures
from lahme_ref.theory.classes import is_nested
from oracle import AlgebraicOracle, GraphicalOracle, InputError, Structure

NESTED = [
    "case-1",
    "case-2",
    "case-3",
    "case-4",
    "figure-2a",
    "figure-4",
    "tree-12",
    "tree-24",
    "fork",
]


def assert_recovered(truth, oracle):
    result = lahme(oracle)
    assert result.structure.matches(truth), result.structure.difference(truth)
    assert result.complete and not (result.undecided or result.warnings)
    assert not any(decision.forced for decision in result.decisions)


@pytest.mark.parametrize("name", NESTED)
def test_the_gallery(name):
    assert_recovered(gallery.load(name), GraphicalOracle(gallery.load(name)))


def test_the_algebraic_oracle_serves_as_well():
    assert_recovered(gallery.load("fork"), AlgebraicOracle(gallery.load("fork")))


@given(strategies.nested(max_latents=8, max_observed=18), st.data())
def test_any_nested_structure_under_any_names_and_order(graph, data):
    # Observed variables may get the latents' names, which the run must then avoid.
    truth = graph.renamed(
        dict(zip(graph.nodes, data.draw(st.permutations(graph.nodes)), strict=True))
    )
    oracle = GraphicalOracle(truth)
    oracle.variables = data.draw(st.permutations(truth.observed))
    assert_recovered(truth, oracle)


@pytest.mark.parametrize("observed", [3, 4, 5, 6, 7])
def test_the_census(observed, all_nested):
    nested = []
    for truth in minimal_structures(observed):
        if is_nested(truth):
            nested.append(truth)
            assert_recovered(truth, GraphicalOracle(truth))
        else:
            result = lahme(GraphicalOracle(truth))
            assert result.structure.matches(truth) if result.complete else result.warnings
    listed = [graph.to_networkx() for graph in all_nested(observed)]
    assert all(any(nx.is_isomorphic(g.to_networkx(), other) for other in listed) for g in nested)


def test_every_nested_structure_with_eight_observed_variables(all_nested):
    for truth in all_nested(8):
        assert is_nested(truth)
        assert_recovered(truth, GraphicalOracle(truth))


def test_figure_2b_comes_back_as_figure_2a():
    assert_recovered(gallery.load("figure-2a"), GraphicalOracle(gallery.load("figure-2b")))


@pytest.mark.parametrize(
    ("name", "unplaced"),
    [("cross-loading", {"L1", "L2", "X5"}), ("collider", {"L1", "L2", "L3"}), ("diamond", {"L4"})],
)
def test_it_names_what_it_could_not_place(name, unplaced):
    truth = gallery.load(name)
    result = lahme(GraphicalOracle(truth))
    rename = result.structure.difference(truth).renaming
    assert not result.complete and result.warnings
    assert {rename.get(v, v) for v in result.unplaced} == unplaced
    assert set(result.clusters) >= {("X1", "X2"), ("X3", "X4")}


def test_an_impure_cluster_with_a_hidden_confounder_is_not_ordered(arrows):
    truth = arrows(
        "L1 -> L2 L3 X1; L2 -> X2 X3; L3 -> L4 L5 L6; L4 -> L6 X4 X5; L5 -> L6 X6 X7; L6 -> X8 X9"
    )
    result = lahme(GraphicalOracle(truth))
    assert len(result.unplaced) == 3 and "edges inside the impure cluster" in result.warnings[0]


def test_independent_parts(arrows):
    parts = arrows("L1 -> L2 X1 X2; L2 -> X3 X4; L3 -> X5 X6 X7")
    truth = Structure(parts.edges, parts.latents, ["X8"])
    assert_recovered(truth, GraphicalOracle(truth))
    assert lahme(GraphicalOracle(truth)).independent == ("X8",)


def test_witnesses_from_an_independent_part_do_not_outvote_a_true_one(arrows):
    truth = arrows("L1 -> L3 L4 X1 X2; L3 -> L4 X5 X6; L4 -> X7 X8; L2 -> L5 X3 X4; L5 -> X9 X10")
    assert_recovered(truth, GraphicalOracle(truth))


def test_two_variables_are_too_few(arrows):
    result = lahme(GraphicalOracle(arrows("L1 -> X1 X2")))
    assert result.unplaced == ("X1", "X2") and not result.structure.edges


def test_gaussian_noise_leaves_directions_undecided(arrows):
    truth = arrows("L1 -> L2 X1 X2; L2 -> X3 X4")
    result = lahme(GraphicalOracle(truth, gaussian=truth.nodes))
    assert result.structure.matches(truth, directions=False)
    assert [set(edge) for edge in result.undecided] == [set(result.structure.latents)]


def test_the_limit_on_the_search_is_reported():
    truth = gallery.load("figure-4")  # Its cluster is one of four sets of three latents.
    assert lahme(GraphicalOracle(truth), max_subsets=4).complete
    result = lahme(GraphicalOracle(truth), max_subsets=3)
    assert not result.complete and "max_subsets" in result.warnings[1]
    with pytest.raises(InputError, match="max_subsets"):
        lahme(GraphicalOracle(truth), max_subsets=-1)


def test_a_wide_structure_without_clusters_ends(arrows):
    # Thirty latents in a complete DAG have about 2³⁰ subsets.
    text = [
        f"L{i} -> X{2 * i} X{2 * i + 1} " + " ".join(f"L{j}" for j in range(i)) for i in range(30)
    ]
    result = lahme(GraphicalOracle(arrows(";".join(text))), max_subsets=500)
    assert len(result.clusters) == 30 and "max_subsets" in result.warnings[-1]
