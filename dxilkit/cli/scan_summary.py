"""What a scan comes to: stages, models, percentiles, the heaviest shaders, duplicates and waste."""

import zlib
from collections import Counter
from collections.abc import Iterator

import numpy as np

from dxilkit.cli.scan_view import ROW_COLUMNS, SHOWN, row_table
from dxilkit.cli.terminal import paint, table, wrapped
from dxilkit.estimates import CAVEAT, FIGURES
from dxilkit.tables.columns import WASTE, Column, hash_numbers
from dxilkit.tables.table import Table, concatenate, labels, narrowed
from dxilkit.text import plural

_KEPT = ("format", "stage", "model", "size", "hash", *WASTE)
_COUNTERS = ("floats", "tex_norm", "tex_load", "branches")
_PERCENTILES = {"median": 50, "90%": 90, "99%": 99, "most": 100}


class Summary:
    """Gathers a scan's batches for its summary, and keeps about 80 bytes for each sound shader."""

    def __init__(self, rank: str = "insts") -> None:
        self._rank = rank
        self.columns = _COUNTERS if rank == "insts" else FIGURES
        self._kept: list[Table] = []
        self._heaviest: list[Table] = []
        self._labels: list[bytes] = []

    def add(self, batch: Table) -> None:
        if len(batch := Table(batch.columns).take(batch.columns["insts"] >= 0)):
            self._kept.append(narrowed(batch.select(name for name in (*_KEPT, self._rank) if name in batch.columns)))
            self._heaviest = [self._leaders(concatenate([*self._heaviest, self._leaders(batch)]))]
            self._labels.append(zlib.compress("\0".join(labels(batch)).encode(), 1))

    def sections(self) -> list[str]:
        return [f"\n{wrapped(paint(title, 'bold'))}\n{body}" for title, body in (self._tables() if self._kept else ())]

    def _tables(self) -> Iterator[tuple[str, str]]:
        self._kept = [concatenate(self._kept)]
        rows, (heaviest,) = self._kept[0].columns, self._heaviest
        rated = rows[self._rank] >= 0
        figures, stages = rows[self._rank][rated], rows["stage"][rated]
        spreads = [_spread(stage or "unknown", figures[stages == stage]) for stage, _ in Counter(stages).most_common()]
        spreads += [_spread("all", figures)] if len(spreads) > 1 else []
        spread = table(spreads, ["stage", "shaders", self._rank, *_PERCENTILES], "<>>>>>>")
        if not rated.all():
            spread += "\n" + wrapped(f"  {_sum(~rated):,} more with no estimate: the column cost_reason says why")
        yield "Instructions by stage" if self._rank == "insts" else f"{self._rank} by stage ({CAVEAT})", spread
        models = Counter(zip(rows["format"], rows["model"], strict=True))
        in_order = sorted(models, key=lambda words: [(len(str(word)), str(word)) for word in words])
        yield "Models", table([(*key, models[key]) for key in in_order], ["format", "model", "shaders"], "<<>")
        names = [*ROW_COLUMNS, *self.columns]
        spare = [name for name in names[:0:-1] if name != self._rank]
        yield "Heaviest", row_table(heaviest, names, labels(heaviest), spare=spare)
        yield f"Waste, of {_bytes(_sum(rows['size']))}", table(_waste(rows), align="<>>>")
        yield from self._identical(rows)

    def _leaders(self, rows: Table) -> Table:
        return rows.take(np.argsort(-rows.columns[self._rank], kind="stable")[:SHOWN])

    def _identical(self, rows: dict[str, Column]) -> Iterator[tuple[str, str]]:
        hashes = hash_numbers(rows.get("code_hash", rows["hash"]))
        _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
        largest = [at for at in np.lexsort((firsts, -counts))[: SHOWN // 2] if counts[at] > 1]
        if not largest:
            return
        examples = [np.flatnonzero(hashes == hashes[firsts[at]])[:2].tolist() for at in largest]
        wanted = {row for pair in examples for row in pair}
        every_label = (label for packed in self._labels for label in zlib.decompress(packed).decode().split("\0"))
        names = {row: label for row, label in enumerate(every_label) if row in wanted}
        groups = [
            (int(counts[at]), _bytes(rows["size"][first]), f"{names[first]}, {names[second]}")
            for at, (first, second) in zip(largest, examples, strict=True)
        ]
        title = f"Identical {'code' if 'code_hash' in rows else 'containers'}: {plural(_sum(counts > 1), 'group')}"
        yield title, table(groups, ["shaders", "each", "such as"], ">><")


def _spread(stage: str, figures: Column) -> tuple[object, ...]:
    """A stage's row: shaders, total, and percentiles. Each is the least figure that its share does not exceed."""
    ranks = [-(-share * len(figures) // 100) - 1 for share in _PERCENTILES.values()]
    return stage, len(figures), _sum(figures), *np.sort(figures)[ranks].tolist()


def _waste(rows: dict[str, Column]) -> Iterator[tuple[str, ...]]:
    """A row for each kind of waste: how many shaders have it, its bytes, and their share of all bytes."""
    sizes, copies = rows["size"], _repeats(rows["hash"])
    wastes = {"duplicates, byte for byte": sizes[copies]}
    if "code_hash" in rows:
        wastes["same code in another container"] = sizes[_repeats(rows["code_hash"]) & ~copies]
    for name in filter(rows.__contains__, ("debug_bytes", "reflection_bytes")):
        wastes[f"{name.removesuffix('_bytes')} parts left in"] = rows[name][rows[name] > 0]
    for what, wasted in wastes.items():
        yield what, plural(len(wasted), "shader"), _bytes(_sum(wasted)), f"{_sum(wasted) / max(_sum(sizes), 1):.0%}"
    if "code_hash" not in rows:
        yield "(a scan saved with --columns waste has more)", "", "", ""


def _repeats(hashes: Column) -> Column:
    """Whether an earlier row has the same hash."""
    repeats = np.ones(len(hashes), bool)
    repeats[np.unique(hash_numbers(hashes), return_index=True)[1]] = False
    return repeats


def _sum(numbers: Column) -> int:
    return int(numbers.sum(dtype=np.int64))


def _bytes(size: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if size < 1000 or unit == "GB":
            break
        size /= 1000
    return f"{size:,.{0 if unit == 'B' else 1}f} {unit}"
