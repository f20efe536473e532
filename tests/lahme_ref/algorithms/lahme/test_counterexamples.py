"""Each counterexample in proofs_notes/ refutes the printed claim, for the reason on its page."""

import pytest

from lahme_ref import gallery
from lahme_ref.theory.census import minimal_structures
from lahme_ref.theory.claims import load_claim
from lahme_ref.theory.claims.paper_theorems import exogenous_sets, is_exogenous
from lahme_ref.theory.classes import is_minimal, is_nested
from oracle import AlgebraicOracle, GraphicalOracle
from oracle.questions import GinQuestion

COUNTEREXAMPLES = [
    ("proposition-1", "cross-loading", "{X5, L1} passes and is no cluster"),
    ("proposition-1", "collider", "{L1, L3} passes and is no cluster"),
    ("proposition-1", "L1 -> L2 L3 X5 X6; L2 -> X1 X2; L3 -> X3 X4", "{L1, L2} passes"),
    ("lemma-1", "L1 -> L2 X4 X5; L2 -> L3 X3; L3 -> X1 X2", "{X3, L3} is wrongly called impure"),
    ("lemma-1", "case-3", "{L2, L3} is wrongly called impure"),
    (
        "proposition-2",
        "L1 -> L2 L3 X1; L2 -> X2 X3; L3 -> L4 L5 X8; L4 -> X4 X5 X8; L5 -> X6 X7 X8",
        "{X1, L2} and {X8, L4, L5} are wrongly merged",
    ),
    ("proposition-3", "L1 -> L2 X1 X2; L2 -> X3 X4", "GIN(Z = {L1}, Y = {L1, L2}) holds, but"),
    ("proposition-4", "fork", "L3 and L4 each pass"),
    ("proposition-5", "figure-4", "there is no edge L2 -> L4"),
    ("proposition-5-between", "fork", "there is no edge L3 -> L4"),
    ("lemma-2", "L1 -> L2 X1 X4 X5; L2 -> X2 X3 X4 X5", "finds 1 of 2 latents"),
    ("theorem-1", "unsealed", "L2 -> X1"),
    ("theorem-1", "cross-loading", "L1 -> X5, L2 -> X5"),
    ("theorem-1", "collider", "L1 -> L3, L2 -> L3"),
    ("theorem-1", "diamond", "extra edges: L1 -> L4"),
]


@pytest.mark.parametrize(("name", "source", "reason"), COUNTEREXAMPLES)
def test_the_printed_claim_falls(name, source, reason, arrows):
    graph = arrows(source) if "->" in source else gallery.load(source)
    assert is_minimal(graph)
    assert reason in load_claim(name).objection(graph)
    if is_nested(graph):
        assert load_claim(name.removesuffix("-between") + "-repaired")(graph)


@pytest.mark.parametrize(
    ("name", "smallest"),
    [("proposition-1", 5), ("lemma-1", 5), ("proposition-3", 4), ("lemma-2", 5), ("theorem-1", 4)],
)
def test_no_smaller_minimal_structure_refutes_it(name, smallest):
    survives = [all(map(load_claim(name), minimal_structures(p))) for p in range(3, smallest + 1)]
    assert survives == [True] * (smallest - 3) + [False]


def test_lemma_1_depends_on_the_reading_of_definition_2(arrows):
    # Some ω works both ways (k < 3), but not every ω does (r < k).
    graph = arrows("L1 -> L2 X4 X5; L2 -> L3 X3; L3 -> X1 X2")
    algebra, y = AlgebraicOracle(graph, reveal_latents=True), ["L3", "X3", "X1"]
    assert algebra.gin_ranks(["X3", "X2"], y) == (2, 2)
    assert algebra.gin_ranks(["L3", "X2"], y) == (1, 2)


def test_the_smallest_counterexamples_that_need_many_variables(all_nested):
    assert all(load_claim("proposition-2")(g) for p in range(3, 8) for g in minimal_structures(p))
    assert all(load_claim("corollary-1")(g) for p in range(3, 10) for g in all_nested(p))


def test_the_repaired_lemma_1_lacks_witnesses_outside_the_nested_class():
    assert not load_claim("lemma-1-repaired")(gallery.load("unsealed"))


def test_definition_7():
    graph = gallery.load("figure-4")
    assert is_exogenous(graph, {"L1"}, {"L1", "L4"})
    assert is_exogenous(graph, {"L1", "L2"}, {"L3"})
    assert is_exogenous(graph, {"L3"}, {"L3"})
    assert not is_exogenous(graph, {"L2"}, {"L3"})  # confounded by L1
    assert not is_exogenous(graph, {"L1", "L3"}, {"L2"})  # L2 causes L3


def test_theorem_2_holds_although_a_subset_follows_gin(arrows):
    example = arrows("L1 -> X1 X2 X3 X4"), GinQuestion(z=["X4"], y=["X1", "X2", "X3"])
    assert "{X1, X2} follows GIN too" in load_claim("theorem-2").objection(example)
    assert load_claim("theorem-2-sufficient")(example) and load_claim("theorem-2-repaired")(example)


def test_theorem_2_misses_a_cut_that_is_confounded(arrows):
    graph = arrows("L1 -> L4 X1 X2; L2 -> L4 X3 X4; L3 -> L4 X5 X6 X9; L4 -> X7 X8 X9")
    question = GinQuestion(z=["X1", "X3"], y=["X7", "X9"])
    assert is_minimal(graph)
    assert "no set of latents" in load_claim("theorem-2").objection((graph, question))
    assert GraphicalOracle(graph).ask(question).certificate.exogenous_set == ("L4",)
    assert load_claim("theorem-2-repaired")((graph, question))


def test_theorem_2_does_not_cover_overlapping_sets(arrows):
    graph = arrows("L1 -> X1 X2 X3 X4")
    question = GinQuestion(z=["X1", "X4"], y=["X1", "X2", "X3"])
    assert GraphicalOracle(graph).ask(question).certificate.exogenous_set == ("L1", "X1")
    assert AlgebraicOracle(graph).ask(question)
    assert load_claim("theorem-2-repaired")((graph, question))


def test_theorem_2_finds_the_set_of_example_5():
    question = GinQuestion(z=["X2", "X8"], y=["X1", "X3", "X7"])
    assert list(exogenous_sets(gallery.load("figure-4"), question)) == [("L1", "L2")]
