import pytest

from lahme_ref import GraphicalOracle, Structure, gallery, lahme, peel


def replayed(result):
    latents, edges = set(), set()
    for taken in result.decisions:
        latents = latents - set(taken.removed_latents) | set(taken.added_latents)
        edges = edges - set(taken.removed_edges) | set(taken.added_edges)
    return Structure(edges, latents, result.structure.observed)


@pytest.mark.parametrize("method", [lahme, peel])
@pytest.mark.parametrize("name", ["figure-1", "fork"])
def test_the_decisions_rebuild_the_structure_under_any_names(method, name):
    truth = gallery.load(name)
    result = method(GraphicalOracle(truth))
    assert replayed(result) == result.structure
    renamed = result.with_latent_names(result.structure.difference(truth).renaming)
    assert replayed(renamed) == renamed.structure == truth
