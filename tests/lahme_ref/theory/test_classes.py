import json

import pytest

from lahme_ref import Structure, gallery
from lahme_ref.theory.census import minimal_structures
from lahme_ref.theory.classes import classify, is_minimal, is_nested, is_sealed

EXPECTED = {
    "nested": "figure-1 figure-2a figure-4 case-1 case-2 case-3 fork tree-24",
    "sealed": "cross-loading collider diamond",
    "minimal": "unsealed twin-a twin-b strong-twin-a strong-twin-b",
    "none": "figure-2b two-factor-example",
}


def broken(graph, kind, **options):
    return {(found.clause, found.node) for found in classify(graph, **options).violations[kind]}


@pytest.mark.parametrize("kind", EXPECTED)
def test_the_gallery(kind):
    assert {classify(gallery.load(name)).name for name in EXPECTED[kind].split()} == {kind}


def test_each_class_lies_strictly_inside_the_next():
    seen = {(is_nested(g), is_sealed(g), is_minimal(g)) for g in minimal_structures(6)}
    assert seen == {(True, True, True), (False, True, True), (False, False, True)}


@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("unsealed", "sealed", {("two-sealed-children", "L1")}),
        ("collider", "nested", {("one-root", "L2"), ("cluster-parent", "L3")}),
        ("diamond", "nested", {("cluster-parent", "L4")}),
        ("cross-loading", "nested", {("one-root", "L2"), ("one-parent", "X5")}),
        ("twin-a", "nested", {("two-unlinked-pure-children", "L1")}),
    ],
)
def test_the_clause_and_the_node_are_named(name, kind, expected):
    assert broken(gallery.load(name), kind) == expected


def test_the_paper_faults_l6_and_l7_of_figure_2b():
    found = broken(gallery.load("figure-2b"), "minimal")
    assert {node for clause, node in found if clause == "three-neighbours"} == {"L6", "L7"}


def test_observed_parents_need_the_option():
    graph = Structure([("F", "a"), ("F", "b"), ("F", "c"), ("c", "d")], ["F"])
    assert broken(graph, "minimal") == {("observed-leaves", "c")}
    assert classify(graph, observed_parents=True).name == "sealed"


def test_the_command(cli):
    result = cli("check", "figure-2b")
    assert result.exit_code == 0
    assert "L6 needs three neighbours and has 2 (L1, L3)" in result.stdout
    report = json.loads(cli("check", "diamond", "--json").stdout)
    assert (report["class"], report["nested"], report["minimal"]) == ("sealed", False, True)
    assert cli("check", "no-such-graph").exit_code == 2
