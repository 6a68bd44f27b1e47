"""`--defines`: what each define adds, among the permutations of a source that differ in it alone.

A permutation's key is the sum of a hash of its source and a hash for each define. With one define's hash taken off,
permutations that differ in that define alone have the same key, and so does the one that lacks it.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from dxilkit.bulk.permutations import ListedDefines, StoredDefines
from dxilkit.errors import UsageError
from dxilkit.tables.columns import FIGURE, NUMBER, TEXT, Column, hash_numbers
from dxilkit.tables.table import Census, Table, concatenate, labels, narrowed
from dxilkit.text import encode, plural

_KINDS = {"define": TEXT, "base": TEXT, "value": TEXT, "pairs": NUMBER, "unchanged": NUMBER}
_KINDS |= {"insts": FIGURE, "least": FIGURE, "most": FIGURE}
_NUMERAL = re.compile(r"-?[0-9]+\.?[0-9]*")
_BATCH_ROWS = 2048


class Defines:
    """Changes by define. `names` are the columns before the means, and `columns` those of the scan that it reads."""

    names = tuple(_KINDS)
    order = "abs(insts)"

    def __init__(self, table: str | None, pdb: str | None, waste: Sequence[str]) -> None:
        """`waste` are the columns of that group which the inputs have."""
        self._known = StoredDefines(pdb) if table is None else ListedDefines(table)
        self._code = "code_hash" if "code_hash" in waste else "hash"
        self.columns = ("path", "name", "member", "offset", "stage", "model", "hash", "insts", *waste)

    def rows(self, batches: Iterable[Table], figures: Sequence[str]) -> Iterator[Table]:
        settings: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))  # the rows that have each X=1
        shaders = concatenate(self._gathered(batches, figures, settings))
        census, keys = shaders.census, shaders.columns["source"]
        values: defaultdict[str, list[str]] = defaultdict(list)
        for setting, rows in settings.items():
            keys[np.asarray(rows)] += np.uint64(_hash(setting))
            define, _, value = setting.partition("=")
            values[define].append(value)
        distinct, firsts = np.unique(keys, return_index=True)
        is_first = np.zeros(len(keys), bool)
        is_first[firsts] = True
        if copies := len(keys) - len(firsts):
            census.remarks.append(f"--defines left out {plural(copies, 'shader')} with an earlier one's flags")
        if self._code == "hash":
            census.remarks.append("unchanged compares whole containers: a scan saved with --columns waste has code")
        yield Table({name: np.empty(0, _KINDS.get(name, FIGURE)) for name in (*self.names, *figures)}, census)
        paired = False
        for define in sorted(values):
            spellings = np.array([None, *sorted(values.pop(define), key=_rank)], object)
            groups = [settings.pop(f"{define}={value}") for value in spellings[1:]]
            sizes, having = list(map(len, groups)), np.frombuffer(b"".join(groups), np.uint32)
            hashes = np.array([_hash(f"{define}={value}") for value in spellings[1:]], np.uint64)
            rest, ranks = keys[having] - hashes.repeat(sizes), np.arange(1, len(spellings)).repeat(sizes)
            having, rest, ranks = having[is_first[having]], rest[is_first[having]], ranks[is_first[having]]
            # Rows come by rank, so the first with each key has the lowest value. One that lacks the define is lower.
            _, lowest, family = np.unique(rest, return_index=True, return_inverse=True)
            place = distinct.searchsorted(rest).clip(max=len(distinct) - 1)
            lacks = distinct[place] == rest
            bases = np.where(lacks, firsts[place], having[lowest[family]])
            steps = np.where(lacks, 0, ranks[lowest[family]]) * len(spellings) + ranks
            pairs = np.flatnonzero(bases != having)
            pairs = pairs[np.argsort(steps[pairs], kind="stable")]
            paired |= len(pairs) > 0
            yield from _changes(shaders, figures, define, spellings, steps[pairs], bases[pairs], having[pairs])
        if len(keys) and not paired:
            lack = f"--defines: no two of {plural(len(keys), 'shader')} differ in just one define"
            raise UsageError("; ".join([lack, *census.remarks]))

    def _gathered(
        self, batches: Iterable[Table], figures: Sequence[str], settings: "defaultdict[str, array[int]]"
    ) -> Iterator[Table]:
        """The figures, code and source of each sound shader whose defines are known. It fills `settings`."""
        count, unknown, example = 0, 0, ""
        for batch in batches:
            kept, sources = [], []
            targets = zip(batch.values("stage"), batch.values("model"), batch.values("insts"), strict=True)
            for at, (found, (stage, model, insts)) in enumerate(zip(self._known.of(batch), targets, strict=True)):
                if found and insts is not None:
                    kept.append(at)
                    sources.append(_hash(f"{found.source}{stage}{model}"))
                    for setting in found.defines:
                        settings[setting].append(count)
                    count += 1
                else:
                    unknown, example = unknown + 1, example or labels(batch.take([at]))[0]
            rows = narrowed(batch.take(kept).select(["insts", *figures]))
            rows.columns["code"] = hash_numbers(batch.columns[self._code][kept])
            rows.columns["source"] = np.array(sources, np.uint64)
            yield rows
        if unknown and not count:
            raise UsageError(self._known.refusal(example))
        census = Census()
        census.remarks += self._known.remarks()
        if unknown:
            census.remarks.append(
                f"--defines left out {plural(unknown, 'shader')} with no known defines or code, such as {example}"
            )
        yield Table(rows.take(slice(0)).columns, census)


def _changes(
    shaders: Table, figures: Sequence[str], define: str, spellings: Column, steps: Column, old: Column, new: Column
) -> Iterator[Table]:
    """A row for each step from one value to another. `old` and `new` are the rows of the pairs, in the steps' order."""
    bounds = np.append(np.unique(steps, return_index=True)[1], len(steps))
    for at in range(0, len(bounds) - 1, _BATCH_ROWS):
        edges = bounds[at : at + _BATCH_ROWS + 1]
        before, after = (shaders.take(side[edges[0] : edges[-1]]).columns for side in (old, new))
        starts, (base, value) = edges[:-1] - edges[0], np.divmod(steps[edges[:-1]], len(spellings))
        insts = after["insts"].astype(FIGURE) - before["insts"]
        found = {
            "define": np.full(len(starts), define, object),
            "base": spellings[base],
            "value": spellings[value],
            "pairs": np.diff(edges),
            "unchanged": np.add.reduceat(before["code"] == after["code"], starts, dtype=NUMBER),
            "insts": (np.add.reduceat(insts, starts) / np.diff(edges)).round(2),
            "least": np.minimum.reduceat(insts, starts),
            "most": np.maximum.reduceat(insts, starts),
        }
        for name in figures:  # a mean is null if any of its shaders lacks the figure
            change = np.where((before[name] < 0) | (after[name] < 0), np.nan, after[name].astype(FIGURE) - before[name])
            found[name] = (np.add.reduceat(change, starts) / found["pairs"]).round(2)
        yield Table(found)


def _hash(text: str) -> int:
    return xxh3_64_intdigest(encode(text))


def _rank(value: str) -> tuple[float, str]:
    """The key that sorts a define's values: numbers rise as numbers, and words follow them."""
    return float(value) if _NUMERAL.fullmatch(value) else np.inf, value
