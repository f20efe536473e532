from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lahme_ref import (
    CertificateError,
    GinFailure,
    GraphicalOracle,
    Trek,
    check_certificate,
    gallery,
    strategies,
)

GRAPH = gallery.load("figure-4")
EXACT = GraphicalOracle(GRAPH)
RANK = EXACT.rank_at_most(["X1", "X3", "X7"], ["X4", "X5", "X8"], 2).certificate
GIN = EXACT.gin(z=["X2", "X8"], y=["X1", "X3", "X7"]).certificate
TOP = Trek(("L1", "X7"), ("L1", "X8"))


@pytest.mark.parametrize(
    ("corrupted", "complaint"),
    [
        (replace(RANK, choke_a=RANK.choke_b, choke_b=RANK.choke_a), "avoids the choke sets"),
        (replace(RANK, choke_a=(*RANK.choke_a, "X1")), "differ in number"),
        (replace(RANK, treks=(TOP, TOP)), "share a node"),
        (replace(RANK, treks=(TOP, Trek(("L3", "X1"), ("L3", "X4")))), "no edge L3 -> X1"),
        (replace(RANK, treks=(TOP, Trek(("L2", "X1"), ("L3", "X4")))), "different tops"),
        (replace(RANK, treks=(TOP, Trek(("L2", "X1"), ("L2", "X2")))), "does not end"),
        (replace(RANK, treks=(TOP, Trek((), ()))), "does not end"),
        (replace(RANK, a=(*RANK.a, "nowhere")), "unknown node"),
        (replace(GIN, exogenous_set=("L1", "L3")), "from L2 to Y avoids"),
        (replace(GIN, paths=(("L1", "X7"), ("L3", "X3"))), "L3 is not a non-Gaussian ancestor"),
        (replace(GIN, paths=(("L2", "X1"), ("L2", "L3", "X3"))), "share a node"),
        (replace(GIN, covariance=RANK), "not that of Y against Z"),
        (replace(GIN, cause=GinFailure.NO_OMEGA), "does not follow"),
    ],
)
def test_a_corrupted_certificate_is_rejected(corrupted, complaint):
    with pytest.raises(CertificateError, match=complaint):
        check_certificate(GRAPH, corrupted)


def test_a_certificate_holds_only_for_the_noise_that_it_was_made_for():
    check_certificate(GRAPH, GIN)
    with pytest.raises(CertificateError, match="non-Gaussian"):
        check_certificate(GRAPH, GIN, gaussian=["L2"])


@given(strategies.latent_dags(), st.data())
def test_no_other_answer_can_be_certified(graph, data):
    question = data.draw(strategies.gin_queries(graph))
    genuine = GraphicalOracle(graph).ask(question).certificate
    forgeries = [
        replace(genuine, cause=cause) for cause in [None, *GinFailure] if cause != genuine.cause
    ]
    if genuine.k:
        fewer = {"paths": genuine.paths[1:], "exogenous_set": genuine.exogenous_set[1:]}
        forgeries.append(replace(genuine, **fewer))
    for forgery in forgeries:
        with pytest.raises(CertificateError):
            check_certificate(graph, forgery)
