"""Where the rows are: in memory, in a stream that can be read again, or in Dask partitions."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any


class Blocks[T]:
    """Blocks that are read anew at every pass, and never held together."""

    def __init__(self, read: Callable[[], Iterable[T]]) -> None:
        self._read = read

    def __iter__(self) -> Iterator[T]:
        return iter(self._read())

    def map[U](self, convert: Callable[[T], U]) -> Blocks[U]:
        return Blocks(lambda: map(convert, self))

    def total[U](self, measure: Callable[[T], U]) -> U:
        """The sum over the blocks, in one pass."""
        return reduce(add, map(measure, self))


class Held[T](Blocks[T]):
    """Blocks in memory."""

    def __init__(self, blocks: Iterable[T]) -> None:
        self._blocks = list(blocks)

    def __iter__(self) -> Iterator[T]:
        return iter(self._blocks)

    def map[U](self, convert: Callable[[T], U]) -> Held[U]:
        return Held(map(convert, self))


class Partitions[T](Blocks[T]):
    """Blocks that stay on Dask's workers, which send back only what they count."""

    def __init__(self, partitions: Iterable[Any]) -> None:
        self._partitions = list(partitions)

    def __iter__(self) -> Iterator[T]:
        return (partition.compute() for partition in self._partitions)

    def map[U](self, convert: Callable[[T], U]) -> Partitions[U]:
        return Partitions(self._each(convert))

    def persist(self) -> Partitions[T]:
        from dask.base import persist

        return Partitions(persist(*self._partitions))  # type: ignore[no-untyped-call]

    def total[U](self, measure: Callable[[T], U]) -> U:
        from dask.delayed import delayed

        sums = self._each(measure)
        while len(sums) > 1:
            sums = [delayed(reduce)(add, sums[at : at + 8]) for at in range(0, len(sums), 8)]
        return sums[0].compute()  # type: ignore[no-any-return]

    def _each(self, function: Callable[[T], Any]) -> list[Any]:
        from dask.delayed import delayed

        shared = delayed([function], traverse=False)  # sent once, and not with every task
        return [delayed(_apply)(shared, partition) for partition in self._partitions]


def _apply[T, U](shared: list[Callable[[T], U]], block: T) -> U:
    return shared[0](block)
