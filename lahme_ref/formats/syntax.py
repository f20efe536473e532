"""What the text formats share: running a grammar, naming the line of an error, and refusing."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from oracle.errors import InputError, listing

MOST_NESTING = 50

_DEPTH_CHANGE = {"{": 1, "(": 1, "}": -1, ")": -1}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def syntax_tree(grammar: str, text: str) -> Tree[Any]:
    """Parse `text`, or say on which line and at what it goes wrong."""
    parser: Any = _parser(grammar).parse_interactive(text)
    depth, token = 0, None
    try:
        for token in parser.iter_parse():
            depth += _DEPTH_CHANGE.get(token, 0)
            if depth > MOST_NESTING:
                raise InputError(
                    f"Brackets on line {token.line} nest deeper than the limit of {MOST_NESTING}."
                )
        tree: Tree[Any] = parser.feed_eof(token)
    except UnexpectedCharacters as error:
        found = "a quote that is never closed" if error.char == '"' else repr(error.char)
        raise _syntax_error(error.line, f"column {error.column} has {found}") from None
    except UnexpectedToken as error:
        raise _syntax_error(error.line, _unexpected(error.token, depth)) from None
    return tree


@contextmanager
def on_line(line: int | None) -> Iterator[None]:
    """Add the line to any `InputError` that is raised inside the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"On line {line}: {error}") from None


def quoted(text: str) -> str:
    r"""Text as a string of DOT.

    >>> print(quoted('say "no"'))
    "say \"no\""
    """
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def refuse(format: str, what: str, items: Iterable[str], advice: str) -> None:
    """Name the items, if there are any, that a format cannot express."""
    if named := listing(items):
        raise InputError(f"The {format} format cannot express {what}: {named}. {advice}")


def refuse_names(format: str, names: Iterable[str], allowed: str, rule: str) -> None:
    """Refuse the names that do not fit the pattern `allowed`, or that hold a control character."""
    misfits = (
        repr(name) for name in names if _CONTROL.search(name) or not re.fullmatch(allowed, name)
    )
    refuse(format, f"these names ({rule})", misfits, "Rename them, or use json.")


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar, parser="lalr", propagate_positions=True)


def _unexpected(token: Token, depth: int) -> str:
    if token.type == "$END":
        return "a bracket is never closed" if depth > 0 else "the text ends too soon"
    return f"{token[:40]!r} does not belong at column {token.column}"


def _syntax_error(line: int, reason: str) -> InputError:
    return InputError(f"Syntax error on line {line}: {reason}.")
