import difflib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

# The keys and list positions that lead to a value in a file.
type Location = Sequence[str | int]

MOST_LISTED = 30


class TaskError(Exception):
    """A task is written wrongly, or its reference answer cannot be had. Never the agent's fault."""


class MissingValue(TaskError):
    """A template asked for something that this world lacks. While drawing, that means a redraw."""


class Misplaced(TaskError):
    """Problems, each with the place of the value that has it."""

    def __init__(self, *problems: tuple[Location, str]) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return self.explained(lambda location: "")

    def under(self, *outer: str | int) -> Self:
        return type(self)(*(((*outer, *location), message) for location, message in self.problems))

    def explained(self, where: Callable[[Location], str]) -> str:
        lines = ((where(at), ".".join(map(str, at)), message) for at, message in self.problems)
        return "\n".join(dict.fromkeys(": ".join(filter(None, line)) for line in lines))


class Unfit(Misplaced, MissingValue):
    pass


def placed(error: Exception) -> Misplaced:
    if isinstance(error, Misplaced):
        return error
    return (Unfit if isinstance(error, MissingValue) else Misplaced)(((), str(error)))


@contextmanager
def at(*location: str | int) -> Iterator[None]:
    """Says of any TaskError raised inside that its cause lies under this place."""
    try:
        yield
    except TaskError as error:
        raise placed(error).under(*location) from None


def hint(word: object, known: Collection[str]) -> str:
    """A sentence that offers the nearest of `known`, or else all of them."""
    if near := difflib.get_close_matches(str(word).lower(), known, n=1):
        return f"Did you mean `{near[0]}`?"
    listed = sorted(set(known))
    return f"Known: {', '.join(listed[:MOST_LISTED]) or 'none'}{', …' * (len(listed) > MOST_LISTED)}."
