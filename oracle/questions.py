"""The two questions that can be asked of a model, and the answer to one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any

from oracle.display import Displayed
from oracle.errors import InputError

if TYPE_CHECKING:
    from oracle.certificates import Certificate

Names = Iterable[str]


@dataclass(frozen=True, slots=True, init=False)
class GinQuestion:
    """Does (Z, Y) follow the GIN condition (Definition 2 of the paper)?

    >>> print(GinQuestion(z=["X3"], y=["X1", "X2"]))
    GIN(Z = {X3}, Y = {X1, X2})
    """

    z: tuple[str, ...]
    y: tuple[str, ...]

    def __init__(self, z: Names, y: Names) -> None:
        object.__setattr__(self, "z", _side("Z", z))
        object.__setattr__(self, "y", _side("Y", y))

    def __str__(self) -> str:
        return f"GIN(Z = {braces(self.z)}, Y = {braces(self.y)})"

    @property
    def names(self) -> tuple[str, ...]:
        """The variables of both sides."""
        return self.z + self.y

    def to_json(self) -> dict[str, Any]:
        """The question as plain data."""
        return {"kind": "gin", "z": list(self.z), "y": list(self.y)}


@dataclass(frozen=True, slots=True, init=False)
class RankQuestion:
    """Is the rank of the cross-covariance Σ[A, B] at most `bound`?

    >>> print(RankQuestion(["X1", "X2"], ["X3", "X4"], 1))
    rank Σ[{X1, X2}, {X3, X4}] ≤ 1
    """

    a: tuple[str, ...]
    b: tuple[str, ...]
    bound: int

    def __init__(self, a: Names, b: Names, bound: int) -> None:
        if not isinstance(bound, Integral) or bound < 0:
            raise InputError(f"A bound on a rank is a whole number from 0 up, not {bound!r}.")
        object.__setattr__(self, "a", _side("A", a))
        object.__setattr__(self, "b", _side("B", b))
        object.__setattr__(self, "bound", int(bound))

    def __str__(self) -> str:
        return f"rank Σ[{braces(self.a)}, {braces(self.b)}] ≤ {self.bound}"

    @property
    def names(self) -> tuple[str, ...]:
        """The variables of both sides."""
        return self.a + self.b

    def to_json(self) -> dict[str, Any]:
        """The question as plain data."""
        return {"kind": "rank", "a": list(self.a), "b": list(self.b), "bound": self.bound}


Question = GinQuestion | RankQuestion


@dataclass(frozen=True, init=False)
class Verdict(Displayed):
    """An answer: true where the constraint holds, or where the data do not reject it.

    An exact answer has a p-value of 1 or 0, which is the default. `surprise` is -ln p; a test
    gives it as well, so that p-values too small for a float can still be ranked.

    >>> verdict = Verdict(False)
    >>> bool(verdict), verdict.p_value, verdict.surprise, verdict.certain
    (False, 0.0, inf, True)
    """

    holds: bool
    p_value: float
    surprise: float
    certain: bool
    question: Question | None
    statistic: float | None
    degrees_of_freedom: float | None
    note: str
    certify: Callable[[], Certificate] | None = field(repr=False, compare=False)

    def __init__(
        self,
        holds: bool,
        p_value: float | None = None,
        *,
        surprise: float | None = None,
        certain: bool | None = None,
        question: Question | None = None,
        statistic: float | None = None,
        degrees_of_freedom: float | None = None,
        note: str = "",
        certify: Callable[[], Certificate] | None = None,
    ) -> None:
        if p_value is None:
            p_value = float(bool(holds)) if surprise is None else math.exp(-surprise)
        if certain is None:
            certain = surprise is None and p_value in (0, 1)
        if surprise is None:
            surprise = abs(math.log(p_value)) if p_value > 0 else math.inf
        vars(self).update(
            holds=bool(holds),
            p_value=float(p_value),
            surprise=float(surprise),
            certain=certain,
            question=question,
            statistic=statistic,
            degrees_of_freedom=degrees_of_freedom,
            note=note,
            certify=certify,
        )

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        answer = "holds" if self.holds else "fails"
        if not self.certain:
            answer += f" (p = {self.p_value:.3g})"
        return answer if self.question is None else f"{self.question} {answer}"

    @property
    def certificate(self) -> Certificate | None:
        """The graphical proof of this answer, built on demand; None if the oracle has no graph."""
        return None if self.certify is None else self.certify()

    def to_json(self) -> dict[str, Any]:
        """The question, where it is known, with the answer and its p-value."""
        asked = {} if self.question is None else self.question.to_json()
        return asked | {"holds": self.holds, "p_value": self.p_value}


def braces(names: Iterable[str]) -> str:
    """Names written as a set."""
    return "{" + ", ".join(names) + "}"


def _side(label: str, names: Names) -> tuple[str, ...]:
    side = (names,) if isinstance(names, str) else tuple(dict.fromkeys(names))
    if not side:
        raise InputError(f"The set {label} is empty: each side of a question needs a variable.")
    return side
