import pickle
from itertools import combinations, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lahme_ref import (
    AlgebraicOracle,
    FeedbackGraph,
    GinFailure,
    GraphicalOracle,
    InputError,
    Structure,
    gallery,
    strategies,
)
from lahme_ref.theory.claims.criteria import gin_criterion, rank_criterion

both_oracles = pytest.mark.parametrize("kind", [GraphicalOracle, AlgebraicOracle])


@st.composite
def dense_graphs(draw):
    """Any directed graph on up to eight nodes, with or without cycles."""
    nodes = [f"V{number}" for number in range(draw(st.integers(2, 8)))]
    cyclic = draw(st.booleans())
    pairs = list((permutations if cyclic else combinations)(nodes, 2))
    edges = [pair for pair in pairs if draw(st.integers(0, 2)) == 0]
    return (FeedbackGraph if cyclic else Structure)(edges, observed=nodes)


@settings(max_examples=300)
@given(strategies.latent_dags() | dense_graphs(), st.data())
def test_graph_and_algebra_agree_and_every_certificate_checks(graph, data):
    gaussian = tuple(data.draw(st.lists(st.sampled_from(graph.nodes), unique=True)))
    question = data.draw(strategies.gin_queries(graph, 5, reveal_latents=True))
    gin_criterion.check((graph, question, gaussian))
    gin_criterion.check((graph, question, ()))
    rank_criterion.check((graph, data.draw(strategies.rank_queries(graph, 5, reveal_latents=True))))


@given(strategies.with_query(strategies.latent_dags(2, 3)))
def test_symbols_and_a_random_point_agree(case):
    graph, question = case
    by_symbols = AlgebraicOracle(graph, symbolic=True).ask(question)
    assert by_symbols.holds == AlgebraicOracle(graph, symbolic=False, seed=7).ask(question).holds


def test_the_symbolic_covariance_with_feedback_is_the_textbook_one():
    algebra = AlgebraicOracle(FeedbackGraph([("x", "y"), ("y", "x")]), symbolic=True)
    variance = algebra.covariance(["x"], ["x"])[0]
    symbols = {str(symbol): symbol for symbol in variance.free_symbols}
    forth, back = symbols["b(x→y)"], symbols["b(y→x)"]
    expected = (symbols["var(x)"] + back**2 * symbols["var(y)"]) / (1 - forth * back) ** 2
    assert (variance - expected).simplify() == 0


@both_oracles
def test_the_papers_examples_5_and_7(kind):
    exact = kind(gallery.load("figure-4"))
    assert exact.variables == tuple(f"X{number}" for number in range(1, 9))
    assert exact.gin(z=["X2", "X8"], y=["X1", "X3", "X7"]).p_value == 1
    assert exact.gin(z=["X4", "X8"], y=["X1", "X3", "X7"]).p_value == 0
    assert exact.rank(["X1", "X3", "X7"], ["X4", "X5", "X8"]) == 2


@both_oracles
def test_direction_needs_the_right_noise_to_be_non_gaussian(kind):
    graph = Structure([("cause", "effect")])

    def exogenous(name, gaussian):
        return kind(graph, gaussian=gaussian).gin(z=[name], y=["cause", "effect"]).holds

    for gaussian in ([], ["cause"], ["effect"]):
        assert exogenous("cause", gaussian)
        assert not exogenous("effect", gaussian)
    assert exogenous("effect", ["cause", "effect"])


@pytest.mark.parametrize(
    ("z", "y", "cause"),
    [
        (["X2", "X4"], ["X1", "X3"], GinFailure.NO_OMEGA),
        (["X4"], ["X1", "X3"], GinFailure.EVERY_OMEGA_DEPENDENT),
        (["X2"], ["X1", "X7", "X8"], GinFailure.SOME_OMEGA_DEPENDENT),
        (["X2"], ["X1", "X3"], GinFailure.EVERY_OMEGA_DEPENDENT),
        (["X7"], ["X1", "X3"], None),
    ],
)
def test_the_causes_of_a_failed_gin(z, y, cause):
    assert GraphicalOracle(gallery.load("figure-4")).gin(z, y).certificate.cause == cause


def test_the_exogenous_set_of_example_5_is_the_one_in_the_papers_proof():
    verdict = GraphicalOracle(gallery.load("figure-4")).gin(["X2", "X8"], ["X1", "X3", "X7"])
    assert pickle.loads(pickle.dumps(verdict)).certificate.exogenous_set == ("L1", "L2")


@both_oracles
@pytest.mark.parametrize(
    ("z", "message"),
    [
        (["L1"], "'L1' is latent"),
        (["x3"], "no variable 'x3'. Did you mean 'X3'"),
        ([], "Z is empty"),
    ],
)
def test_bad_questions_are_refused(kind, z, message):
    with pytest.raises(InputError, match=message):
        kind(gallery.load("case-3")).gin(z, ["X1", "X2"])


@both_oracles
def test_bad_bounds_and_gaussian_nodes_are_refused(kind):
    with pytest.raises(InputError, match="from 0 up"):
        kind(gallery.load("case-3")).rank_at_most(["X1"], ["X2"], -1)
    with pytest.raises(InputError, match="no node 'Q'"):
        kind(gallery.load("case-3"), gaussian=["Q"])
