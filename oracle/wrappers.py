"""Oracles that wrap any other, to record its answers or to ask it nothing twice.

>>> from oracle import GraphicalOracle, Structure
>>> exact = GraphicalOracle(Structure([("F", "a"), ("F", "b"), ("F", "c")], latents=["F"]))
>>> recorder = RecordingOracle(exact)
>>> cached = CachingOracle(recorder)
>>> with recorder.step("Proposition 1"):
...     _ = cached.gin(z=["c"], y=["a", "b"]), cached.gin(z=["c"], y=["b", "a"])
>>> for entry in recorder.trace:
...     print(entry)
Proposition 1: GIN(Z = {c}, Y = {a, b}) holds
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from oracle.errors import InputError
from oracle.interface import ConstraintOracle
from oracle.questions import GinQuestion, Names, Question, RankQuestion, Verdict


@dataclass(frozen=True, slots=True)
class TraceEntry:
    """One question, its answer, and the step of the algorithm that asked."""

    question: Question
    verdict: Verdict
    step: str
    round: int

    def __str__(self) -> str:
        return f"{self.step}: {self.verdict}" if self.step else str(self.verdict)

    def to_json(self) -> dict[str, Any]:
        """The entry as plain data."""
        return {"round": self.round, "step": self.step} | self.verdict.to_json()


class OracleWrapper(ConstraintOracle):
    """Sends every question through `ask_all`, the one method that a wrapper has to write."""

    def __init__(self, inner: ConstraintOracle) -> None:
        if not isinstance(inner, ConstraintOracle):
            raise InputError(
                f"An oracle is needed here, not a {type(inner).__name__}. Use "
                "GraphicalOracle(structure) for a graph, or StatisticalOracle(data) for a table."
            )
        self._inner = inner
        self.variables = tuple(inner.variables)
        self.alpha, self.gaussian_noise = inner.alpha, inner.gaussian_noise

    @abstractmethod
    def ask_all(self, questions: Sequence[Question]) -> list[Verdict]:
        """Answer the questions, with the help of the inner oracle."""

    def ask(self, question: Question) -> Verdict:
        return self.ask_all([question])[0]

    def gin(self, z: Names, y: Names) -> Verdict:
        return self.ask(GinQuestion(z, y))

    def rank_at_most(self, a: Names, b: Names, bound: int) -> Verdict:
        return self.ask(RankQuestion(a, b, bound))

    def pool(self, members: Sequence[str]) -> str:
        return self._inner.pool(members)


class RecordingOracle(OracleWrapper):
    """Keeps each question and its answer in `trace`."""

    def __init__(self, inner: ConstraintOracle) -> None:
        super().__init__(inner)
        self.trace: list[TraceEntry] = []
        self.round = 0
        self.current_step = ""

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Label the questions that are asked inside the block."""
        outer, self.current_step = self.current_step, name
        try:
            yield
        finally:
            self.current_step = outer

    def ask_all(self, questions: Sequence[Question]) -> list[Verdict]:
        verdicts = self._inner.ask_all(questions)
        for question, verdict in zip(questions, verdicts, strict=True):
            self.trace.append(TraceEntry(question, verdict, self.current_step, self.round))
        return verdicts


_Key = tuple[int, int, int | None]


class CachingOracle(OracleWrapper):
    """Passes on only new questions. The order within a side, or of A and B, makes none new."""

    def __init__(self, inner: ConstraintOracle) -> None:
        super().__init__(inner)
        self._answers: dict[_Key, Verdict] = {}
        # A side is kept as a bit mask: a long run holds very many wide questions.
        self._bits: dict[str, int] = defaultdict(self._next_bit)

    def ask_all(self, questions: Sequence[Question]) -> list[Verdict]:
        keys = [self._key(question) for question in questions]
        new = {
            key: question
            for key, question in zip(keys, questions, strict=True)
            if key not in self._answers
        }
        if new:
            self._answers.update(zip(new, self._inner.ask_all(list(new.values())), strict=True))
        return [self._answers[key] for key in keys]

    def _key(self, question: Question) -> _Key:
        if isinstance(question, GinQuestion):
            return self._mask(question.z), self._mask(question.y), None
        a, b = self._mask(question.a), self._mask(question.b)
        return min(a, b), max(a, b), question.bound

    def _mask(self, side: Sequence[str]) -> int:
        return sum(map(self._bits.__getitem__, side))

    def _next_bit(self) -> int:
        return 1 << len(self._bits)
