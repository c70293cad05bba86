"""The random decisions that make a program, recorded so that they can be edited and replayed.

Each decision has a path, like a file, and 0 is its simplest value. Any record gives a well-defined
program, so shrinking only has to drop or lower entries.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
Record = dict[str, int]


class Choices:
    """Draws from a seed, or replays a record in which a missing entry is 0."""

    def __init__(self, source: int | Record) -> None:
        self._source = random.Random(source) if isinstance(source, int) else source
        self._folder = ""
        self._uses: Counter[str] = Counter()
        self.record: Record = {}

    def _path(self, name: str) -> str:
        path = f"{self._folder}/{name}"
        self._uses[path] += 1
        return f"{path}.{self._uses[path]}"

    def _draw(self, name: str, bound: int, sample: Callable[[random.Random], int]) -> int:
        path = self._path(name)
        if isinstance(self._source, random.Random):
            value = sample(self._source)
        else:
            value = min(self._source.get(path, 0), bound - 1)
        if value:
            self.record[path] = value
        return value

    @contextmanager
    def within(self, name: str) -> Iterator[None]:
        """Groups decisions, so that dropping them leaves the others in place."""
        outer, self._folder = self._folder, self._path(name)
        yield
        self._folder = outer

    def number(self, name: str, low: int, high: int) -> int:
        """A number from low to high, both included."""
        bound = high - low + 1
        return low + self._draw(name, bound, lambda source: source.randrange(bound))

    def chance(self, name: str, percent: int) -> bool:
        return bool(self._draw(name, 2, lambda source: int(source.randrange(100) < percent)))

    def pick(self, name: str, options: Sequence[T]) -> T:
        return options[self.number(name, 0, len(options) - 1)]

    def weighted(self, name: str, weights: Mapping[T, int]) -> T:
        """One of the keys, of which the first is the simplest. A weight of 0 rules a key out."""
        options = [option for option, weight in weights.items() if weight]
        odds = [weights[option] for option in options]
        at = self._draw(name, len(odds), lambda source: source.choices(range(len(odds)), odds)[0])
        return options[at]
