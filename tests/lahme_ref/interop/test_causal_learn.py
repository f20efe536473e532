import pytest

from lahme_ref import GraphicalOracle, InputError, Structure, gallery, simulate

pytest.importorskip("causallearn")

from lahme_ref.interop import causal_learn

TWO_FACTORS = Structure(
    [("F", "G"), ("F", "a"), ("F", "b"), ("F", "c"), ("G", "L1"), ("G", "Loneliness"), ("G", "X1")],
    latents=["F", "G"],
)


def test_graphs_convert_both_ways_with_the_marks_that_causal_learn_reads():
    graph = causal_learn.to_causal_learn(TWO_FACTORS, undecided=[("G", "F")])
    node = graph.get_node
    assert graph.is_directed_from_to(node("F"), node("a"))
    assert graph.is_undirected_from_to(node("F"), node("G"))
    model = causal_learn.from_causal_learn(graph)
    assert model.graph.matches(TWO_FACTORS, directions=False) and model.graph.latents == ("F", "G")
    assert set(model.arrows) == set(TWO_FACTORS.edges) - {("F", "G")}


def test_two_arrowheads_are_a_common_cause_and_a_circle_is_refused():
    graph = causal_learn.to_causal_learn(Structure([("a", "b")]))
    graph.graph[0, 1] = 1
    assert causal_learn.from_causal_learn(graph).graph.edges == (("U1", "a"), ("U1", "b"))
    graph.graph[0, 1] = 2
    with pytest.raises(InputError, match="between a and b has a circle"):
        causal_learn.from_causal_learn(graph)


def test_rlcd_finds_a_skeleton_from_exact_ranks_whatever_the_names():
    found = causal_learn.rlcd_on_oracle(GraphicalOracle(TWO_FACTORS))
    assert found.structure.matches(TWO_FACTORS, directions=False)


def test_rlcd_learns_from_data():
    data = simulate(TWO_FACTORS, 2000, seed=0, noise="gaussian", noise_scale=1)
    assert set(causal_learn.rlcd(data).clusters) == {("a", "b", "c"), ("L1", "Loneliness", "X1")}


def test_gin_depends_on_the_order_of_the_columns():
    data = simulate(gallery.load("case-3"), 200, seed=0)
    first, second = (causal_learn.gin(table) for table in (data, data[data.columns[::-1]]))
    assert first.structure.observed == second.structure.observed == tuple(data.columns)
    assert first.clusters != second.clusters
