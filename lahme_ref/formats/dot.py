"""Graphviz's DOT. It has no word for a latent, so ours carry the attribute `latent=true`.

In a file without that attribute, the shapes tell:

>>> read("digraph { F; node [shape=box]; F -> {a b} }").graph.latents
('F',)
"""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from lark import Tree

from lahme_ref.formats.draft import Draft
from lahme_ref.formats.model import Model
from lahme_ref.formats.syntax import on_line, quoted, refuse_names, syntax_tree
from oracle.errors import InputError
from oracle.names import natural_order

_GRAMMAR = r"""
start: "strict"i? (GRAPH | DIGRAPH) id? block
block: "{" (defaults | setting | chain | ";")* "}"
defaults: (GRAPH | NODE | EDGE) attributes
setting: id "=" id
chain: _end (LINK _end)* attributes
_end: nodes | subgraph
nodes: node ("," node)*
node: id (":" id)*
subgraph: ("subgraph"i id?)? block
attributes: ("[" (attribute | "," | ";")* "]")*
attribute: id ("=" id)?
id: WORD | NUMBER | HTML | STRING ("+" STRING)*

GRAPH: "graph"i
DIGRAPH: "digraph"i
NODE: "node"i
EDGE: "edge"i
LINK: "->" | "--"
WORD: /(?!\s)[a-z_\x80-\U0010ffff](?:(?!\s)[\w.\x80-\U0010ffff])*/i
NUMBER: /-?(\.\d+|\d+(\.\d*)?)(?![\w.])/
STRING: /"(\\.|[^"\\])*"/s
HTML: /<([^<>]|<[^<>]*>)*>/
%ignore /\s+/
%ignore /(#|\/\/)[^\n]*/
%ignore /\/\*.*?\*\//s
"""

_ROUND = ("ellipse", "oval", "circle", "doublecircle")
_BOXES = ("box", "rect", "rectangle", "square")
_LINKS = {(False, True): "->", (True, False): "<-", (True, True): "<->", (False, False): "--"}

Attributes = dict[str, str]


def read(text: str) -> Model:
    """Read a drawing as a model: an edge means what it looks like."""
    kind, *_, block = syntax_tree(_GRAMMAR, text).children
    drawing, draft = _Drawing(), Draft()
    direction = "forward" if str(kind).lower() == "digraph" else "none"
    drawing.read(block, {"node": {}, "edge": {"dir": direction}, "graph": {}})
    name = _names(drawing.nodes)
    draft.add(name.values())
    draft.add(
        _latents({name[node]: drawing.nodes[node] for node in name}, name, draft), latent=True
    )
    for line, tails, heads, attributes in drawing.edges:
        with on_line(line):
            link = _link(attributes)
            # An invisible edge only guides the layout, and a loop with two heads is a variance.
            if "invis" in attributes.get("style", "") or (link == "<->" and tails == heads):
                continue
            left, right = [name[tail] for tail in tails], [name[head] for head in heads]
            draft.join(left, link, right, attributes.get("beta"))
    return draft.finish()


def write(model: Model) -> str:
    """Latents as shaded ellipses, the rest as boxes. An undecided edge has no arrowhead."""
    graph = model.graph
    refuse_names("dot", graph.nodes, ".+", "no control characters")
    shaded = ["latent=true", "shape=ellipse", "style=filled", "fillcolor=lightgrey"]
    lines = ["node [latent=false, shape=box]"]
    lines += [_node(latent, shaded) for latent in graph.latents]
    lines += [_node(name, []) for name in graph.observed]
    for cause, effect in model.arrows:
        beta = model.coefficients.get((cause, effect))
        weight = "" if beta is None else f' [beta="{float(beta)!r}", label="{beta:.3g}"]'
        lines.append(f"{quoted(cause)} -> {quoted(effect)}{weight}")
    lines += [f"{quoted(a)} -> {quoted(b)} [dir=none]" for a, b in model.undecided]
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def label(text: str) -> str:
    """A string that Graphviz displays as this very text; it would expand entities otherwise."""
    return quoted(text.replace("&", "&amp;")).replace("\n", r"\n")


@dataclass
class _Drawing:
    """The nodes and edges of a file, each with the attributes that apply to it."""

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[int, list[str], list[str], Attributes]] = field(default_factory=list)

    def read(self, block: Any, inherited: Mapping[str, Attributes]) -> list[str]:
        """Read a block, whose defaults end with it, and return the nodes that it names."""
        defaults, named = dict(inherited), []
        for statement in block.children:
            if statement.data == "setting":
                continue
            *parts, attribute_list = statement.children
            attributes = _attributes(attribute_list)
            if statement.data == "defaults":
                defaults[parts[0].lower()] = defaults[parts[0].lower()] | attributes
                continue
            ends = [self._end(part, defaults) for part in parts[::2]]
            if len(ends) == 1:
                for node in ends[0]:
                    self.nodes[node] |= attributes
            line, style = statement.meta.line, defaults["edge"] | attributes
            self.edges += [(line, tails, heads, style) for tails, heads in pairwise(ends)]
            named += [node for end in ends for node in end]
        return list(dict.fromkeys(named))

    def _end(self, end: Any, defaults: Mapping[str, Attributes]) -> list[str]:
        if end.data == "subgraph":
            return self.read(end.children[-1], defaults)
        nodes = [_text(node.children[0]) for node in end.children]
        for node in nodes:
            self.nodes.setdefault(node, dict(defaults["node"]))
        return nodes


def _names(nodes: Mapping[str, Attributes]) -> dict[str, str]:
    """A node goes by its identifier, unless all are mere numbers with distinct labels."""
    labels = {node: html.unescape(shown.get("label", r"\N")) for node, shown in nodes.items()}
    distinct = len(set(labels.values()) - {"", r"\N"}) == len(nodes)
    numbered = all(re.fullmatch(r"n?\d+", node) for node in nodes)
    return labels if numbered and distinct else {node: node for node in nodes}


def _latents(nodes: Mapping[str, Attributes], ids: Iterable[str], draft: Draft) -> list[str]:
    if any("latent" in shown or "observed" in shown for shown in nodes.values()):
        return [node for node, shown in nodes.items() if _is_marked_latent(node, shown)]
    shapes = {node: shown.get("shape", "").lower() for node, shown in nodes.items()}
    drawn = set(shapes.values())
    if drawn == {"", "square"} and all(map(str.isdigit, ids)):
        rule, latent_shapes = "As in causal-learn's drawings, the squares are", {"square"}
    else:
        rule, latent_shapes = "The round nodes are", {"", *_ROUND}
    latents = [node for node, shape in shapes.items() if shape in latent_shapes]
    if not latents or drawn.isdisjoint(_BOXES):
        draft.notes.append("Every node is read as observed. Mark a latent with [latent=true].")
        return []
    draft.note(f"{rule} read as latent", natural_order(latents))
    return latents


def _is_marked_latent(node: str, attributes: Attributes) -> bool:
    """By our own mark, or by DoWhy's `observed=no`."""
    key = "latent" if attributes.get("latent") else "observed"
    value = attributes.get(key, "").lower() or "yes"
    if value not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"The node {node!r} has {key}={value!r}, which should be true or false.")
    return (value in ("true", "yes", "1")) == (key == "latent")


def _link(attributes: Attributes) -> str:
    direction = attributes["dir"].lower()
    if direction not in ("forward", "back", "both", "none"):
        raise InputError(f"dir={direction!r} should be forward, back, both or none.")
    tail = attributes.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    head = attributes.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    if "odot" in (tail, head):
        raise InputError("An edge that ends in a circle belongs to a PAG, which is no one graph.")
    return _LINKS[tail != "none", head != "none"]


def _attributes(attribute_list: Tree[Any]) -> Attributes:
    pairs = ([_text(part) for part in attribute.children] for attribute in attribute_list.children)
    return {key.lower(): value[0] if value else "true" for key, *value in pairs}


def _text(identifier: Any) -> str:
    first = identifier.children[0]
    if first.type not in ("STRING", "HTML"):
        return str(first)
    inside = "".join(part[1:-1] for part in identifier.children)
    return re.sub(r'\\(["\\])|\\\r?\n', r"\1", inside)


def _node(name: str, attributes: list[str]) -> str:
    # Graphviz takes an identifier that begins with % for one of its own, and displays another.
    shown = [*attributes, f"label={label(name)}"] if re.search("^%|&", name) else attributes
    return quoted(name) + (f" [{', '.join(shown)}]" if shown else "")
