"""What a scan comes to: stages, models, percentiles, the heaviest shaders, duplicates and waste."""

import zlib
from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

import numpy as np

from dxilkit.tables.columns import Column, hash_numbers, narrowed
from dxilkit.tables.table import Table, concatenate

PERCENTILES = (50, 90, 99, 100)
SHOWN = 10


class Spread(NamedTuple):
    shaders: int
    insts: int
    percentiles: tuple[int, ...]  # of insts: the least that this share of the shaders does not pass


class Group(NamedTuple):
    """Rows with the same hash."""

    rows: int
    size: int  # of the first
    examples: list[str]


class Repeats(NamedTuple):
    rows: int  # all but the first of each group
    size: int  # of those rows
    groups: int
    largest: list[Group]


class Summary:
    """Takes batches of sound and damaged rows, and keeps about 40 bytes of each row."""

    def __init__(self) -> None:
        self.models: Counter[tuple[str, str]] = Counter()  # by format and model
        self.part_bytes: Counter[str] = Counter()  # by debug_bytes and reflection_bytes
        self.part_rows: Counter[str] = Counter()
        self.heaviest: Table | None = None
        self._stages: dict[str | None, int] = {}
        self._kept: dict[str, list[Column]] = {}
        self._labels: list[bytes] = []
        self._firsts = [0]

    @property
    def shaders(self) -> int:
        return self._firsts[-1]

    @property
    def size(self) -> int:
        return int(self._all("size").sum(dtype=np.int64))

    def add(self, batch: Table) -> None:
        batch = batch.take(batch.columns["insts"] >= 0)
        if not len(batch):
            return
        found = batch.columns
        self.models.update(zip(found["format"].tolist(), found["model"].tolist(), strict=True))
        for name in {"debug_bytes", "reflection_bytes"}.intersection(found):
            self.part_bytes[name] += int(np.maximum(found[name], 0).sum(dtype=np.int64))
            self.part_rows[name] += int(np.count_nonzero(found[name] > 0))
        stages = [self._stages.setdefault(stage, len(self._stages)) for stage in found["stage"].tolist()]
        kept = {"stage": np.array(stages, np.int8), "insts": narrowed(found["insts"]), "size": narrowed(found["size"])}
        for name, column in (
            kept | {name: hash_numbers(found[name]) for name in ("hash", "code_hash") if name in found}
        ).items():
            self._kept.setdefault(name, []).append(column)
        self._labels.append(zlib.compress("\0".join(labels(batch)).encode(), 1))
        self._firsts.append(self.shaders + len(batch))
        self.heaviest = _heaviest(concatenate([*filter(None, [self.heaviest]), _heaviest(Table(found))]))

    def spreads(self) -> dict[str | None, Spread]:
        """By stage, the commonest first."""
        stages, insts = self._all("stage"), self._all("insts")
        found = {stage: _spread(insts[stages == number]) for stage, number in self._stages.items()}
        return dict(sorted(found.items(), key=lambda item: -item[1].shaders))

    def spread(self) -> Spread:
        return _spread(self._all("insts"))

    def repeats(self, name: str) -> Repeats | None:
        """Rows that repeat an earlier row's `hash` or `code_hash`. None if the scan lacks that column."""
        if name not in self._kept:
            return None
        hashes, sizes = self._all(name), self._all("size")
        _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
        largest = [
            Group(int(counts[at]), int(sizes[firsts[at]]), self._examples(hashes == hashes[firsts[at]]))
            for at in np.lexsort((firsts, -counts))[: SHOWN // 2]
            if counts[at] > 1
        ]
        repeated = self.size - int(sizes[firsts].sum(dtype=np.int64))
        return Repeats(len(hashes) - len(firsts), repeated, int(np.count_nonzero(counts > 1)), largest)

    def _all(self, name: str) -> Column:
        self._kept[name] = [np.concatenate(self._kept.get(name) or [np.empty(0, np.int8)])]
        return self._kept[name][0]

    def _examples(self, rows: Column) -> list[str]:
        found = []
        for row in np.flatnonzero(rows)[:2].tolist():
            batch = bisect_right(self._firsts, row) - 1
            found.append(zlib.decompress(self._labels[batch]).decode().split("\0")[row - self._firsts[batch]])
        return found


def labels(table: Table) -> list[str]:
    """How a person finds each row: `name`, `name[member]`, or `name@0x40` for a container that was carved."""
    places = zip(*(table.columns[name].tolist() for name in ("name", "member", "offset")), strict=True)
    return [f"{name}[{member}]" if member else f"{name}@{at:#x}" if at > 0 else name for name, member, at in places]


def _heaviest(table: Table) -> Table:
    return table.take(np.argsort(-table.columns["insts"], kind="stable")[:SHOWN])


def _spread(insts: Column) -> Spread:
    ranks = [-(-share * len(insts) // 100) - 1 for share in PERCENTILES]
    return Spread(len(insts), int(insts.sum(dtype=np.int64)), tuple(np.sort(insts)[ranks].tolist()))
