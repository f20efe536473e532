"""semopy fits an exported model as it stands, with the parameters of the graph and no others."""

from math import comb

import numpy as np
import pytest

from lahme_ref import StatisticalOracle, bpc, gallery, peel, simulate
from lahme_ref.formats import parse, render

semopy = pytest.importorskip("semopy")


def fit(text, data):
    model = semopy.Model(text)
    assert model.fit(data / data.std()).success
    statistics = semopy.calc_stats(model).iloc[0]
    return statistics["DoF"], statistics["chi2 p-value"]


def degrees_of_freedom(graph):
    """Covariances, less a variance for each node and a weight for each edge but the markers."""
    free = len(graph.nodes) + len(graph.edges) - len(graph.latents)
    return comb(len(graph.observed) + 1, 2) - free


def sample(graph):
    weights = dict.fromkeys(graph.edges, 0.8)
    return simulate(graph, 3000, 0, noise_scale=1, coefficients=weights)


@pytest.mark.parametrize("name", ["case-3", "collider", "figure-4"])
def test_a_discovered_structure_fits(name):
    data = sample(gallery.load(name))
    data["noise"] = np.random.default_rng(1).exponential(size=len(data))
    result = peel(StatisticalOracle(data))
    assert result.independent == ("noise",)
    freedom, p_value = fit(render(result, "lavaan"), data)
    assert freedom == degrees_of_freedom(result.structure)
    assert p_value > 0.001


@pytest.mark.parametrize("more", ["F -- G", "p -> F; a -> y; d -> z"])
def test_an_edge_costs_one_parameter_whatever_its_kind(more):
    model = parse("{F G} [latent] F -> {a b c} G -> {d e f} " + more)
    freedom, p_value = fit(render(model, "lavaan"), sample(model.graph))
    fixed_by_the_sample = model.graph.observed.count("p")  # semopy does not count its variance
    assert freedom == degrees_of_freedom(model.graph) + fixed_by_the_sample
    assert p_value > 0.001


def test_any_root_gives_the_same_fit():
    model = parse("{F G H} [latent] F -- G -- H F -> {a b} G -> {c d} H -> {e f}")
    data = sample(model.graph)
    fits = [fit(render(model.rooted([root]), "lavaan"), data) for root in "FGH"]
    assert fits[1:] == [pytest.approx(fits[0], abs=0.02)] * 2


def test_the_factors_of_a_clustering_stay_free_to_covary():
    data = sample(gallery.load("case-1"))
    text = render(bpc(StatisticalOracle(data)), "lavaan")
    freedom, p_value = fit(text, data)
    assert (freedom, p_value > 0.001) == (24, True)
