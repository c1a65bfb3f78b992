"""Errors that name their cause and their place."""

import logging
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import NamedTuple

MAX_PROBLEMS = 200
MAX_REPORTED = 20
"""Of faults of one kind, such as the unknown answers in a column."""

notify = logging.getLogger("bnsoc").warning


class Place(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Problem(NamedTuple):
    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return self.message if self.place is None else f"{self.place}: {self.message}"


class BnsocError(Exception):
    """Bad input. `problems` holds every fault that was found, each with its place.

    Args:
        message: What is wrong, or several problems.
        place: The file and line.
    """

    def __init__(self, message: str | Iterable[Problem], place: Place | None = None) -> None:
        self.problems = (Problem(message, place),) if isinstance(message, str) else tuple(dict.fromkeys(message))
        super().__init__(self.problems)

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MAX_PROBLEMS]]
        if len(self.problems) > MAX_PROBLEMS:
            lines.append(f"... and {len(self.problems) - MAX_PROBLEMS:,} more")
        return "\n".join(lines)


class ImpossibleEvidenceError(BnsocError):
    """The evidence has probability zero.

    Args:
        message: What is wrong.
        place: The file and line.
    """


class TooLargeError(BnsocError):
    """The input or the work is past a stated limit.

    Args:
        message: What is wrong.
        place: The file and line.
    """


class Problems(list[Problem]):
    """Gathers faults, so that one pass reports them all."""

    def add(self, message: str, place: Place | None = None) -> None:
        self.append(Problem(message, place))

    def add_rest(self, count: int, what: str, place: Place | None = None) -> None:
        """After the first MAX_REPORTED of `count` faults, say how many remain."""
        if count > MAX_REPORTED:
            self.add(f"{count - MAX_REPORTED:,} more {what}", place)

    def gather(self, place: Place | None = None, prefix: str = "") -> AbstractContextManager[None]:
        """As `at`, but the problems are kept here and not raised."""
        return _Placing(lambda: (place, prefix), self)

    def raise_any(self) -> None:
        if self:
            raise BnsocError(self)


class _Placing:
    """A class, since these wrap every value that is checked, and a generator takes several times as long."""

    def __init__(self, where: Callable[[], tuple[Place | None, str]], gathered: Problems | None = None) -> None:
        self.where, self.gathered = where, gathered

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        if not isinstance(error, BnsocError):
            return False
        place, prefix = self.where()
        placed = [found if found.place else Problem(prefix + found.message, place) for found in error.problems]
        if self.gathered is None or isinstance(error, TooLargeError):
            raise type(error)(placed) from None
        self.gathered.extend(placed)
        return True


def at(place: Place | None, prefix: str = "") -> AbstractContextManager[None]:
    """Give a place, and words of context, to the problems raised inside that have no place yet."""
    return _Placing(lambda: (place, prefix))


def at_lazily(where: Callable[[], tuple[Place | None, str]]) -> AbstractContextManager[None]:
    """As `at`, where the place and the words are worth working out only for an error."""
    return _Placing(where)
