"""Reading a GRAPH argument, with what had to be assumed printed as warnings."""

from lahme_ref.cli.terminal import warn
from lahme_ref.formats import Model, load_model
from oracle.graphs.structure import Structure


def read_model(source: str, format: str | None = None, *, directed: bool = False) -> Model:
    """A model, which may have feedback. A command that needs all directions says `directed`."""
    model = load_model(source, format)
    return _with_warnings(model.directed() if directed else model)


def read_graph(source: str, format: str | None = None) -> Structure:
    """A DAG with every edge directed."""
    model = load_model(source, format).directed()
    structure = model.structure()
    _with_warnings(model)
    return structure


def _with_warnings(model: Model) -> Model:
    for note in model.notes:
        warn(note)
    return model
