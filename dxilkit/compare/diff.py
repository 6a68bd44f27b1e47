"""What changed between two builds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dxilkit.compare.code_changes import code_changes
from dxilkit.compare.contents import Difference, differences
from dxilkit.compare.corrections import with_folders, with_lost_shaders, with_wrong_digests, without_repeated_pdbs
from dxilkit.compare.gates import Gate, Verdict
from dxilkit.compare.interface import InterfaceChange, interface_changes
from dxilkit.compare.pairs import COMPARED, FLAGS, SIDES, STATUSES, Change, Move, Pairs, Rows, Total, stored
from dxilkit.compare.sides import OF_ALTERED, Side, Source, read_side
from dxilkit.compare.source_changes import LineChange, line_changes
from dxilkit.compare.summary import markdown
from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import UsageError
from dxilkit.estimates import FIGURES
from dxilkit.sources.files import Path
from dxilkit.tables.columns import NULL
from dxilkit.text import plural, printable

if TYPE_CHECKING:
    from dxilkit.shader import Shader


def diff(
    old: Source,
    new: Source,
    *,
    member: str | None = None,
    jobs: int | None = None,
    pdb: Path | None = None,
    exclude: str | Iterable[str] = (),
) -> "Diff":
    """Compare two builds. Each is a file, folder, pack or saved scan, a list of those, or a table from `scan`.

    `pdb` is a PDB or a folder of them, which gives two single shaders their names back. `exclude` has patterns of
    files to leave out.
    """
    patterns = exclude if isinstance(exclude, str) else list(exclude)  # an iterator would serve only one side
    return Diff(read_side(old, member, jobs, exclude=patterns), read_side(new, member, jobs, exclude=patterns), pdb)


class Diff:
    """The changes between two builds: summed in `totals` and `counts`, listed by `shaders`, and judged by `gate`."""

    def __init__(self, old: Side, new: Side, pdb: Path | None = None) -> None:
        self.old, self.new = old.title, new.title
        self._shaders = _single_shaders(old, new, pdb)
        self.contents: list[Difference] | None = None
        if self._shaders:
            self.contents = differences(*(shader.to_dict() for shader in self._shaders))
        self._out_of_reach = list(dict.fromkeys(new.out_of_reach + old.out_of_reach))
        # Two files that were named side by side are the same file, whatever they are called.
        one_file = any(side.file for side in (old, new)) and all(map(_is_one_file, (old, new)))
        old, new, self._shared_names = (old, new, []) if one_file else with_folders(old, new)
        old, new = without_repeated_pdbs(old, new)
        self.pairs = _pair(with_wrong_digests(old, new), with_wrong_digests(new, old), one_file)
        self._sides = {"old": old, "new": new}
        self._whole = {side: set(table.columns) for side, table in self.pairs.tables.items()}  # columns with every row
        before, after = ({*self._whole[name], *side.offers(OF_ALTERED)} for name, side in self._sides.items())
        self._add_columns([name for name in OF_ALTERED if name in before & after], self.pairs.altered)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How many shaders have each status, and how many could be compared."""
        return {"compared": len(self.pairs.compared)} | {name: len(self.pairs.having(name)) for name in STATUSES}

    @cached_property
    def totals(self) -> dict[str, Total]:
        """Each counter, over the shaders that could be compared."""
        return {name: self.pairs.total(name, self.pairs.compared) for name in COUNTER_NAMES}

    @cached_property
    def estimates(self) -> dict[str, Total] | None:
        """Loops and estimated cost, over the shaders whose bytes changed. None if a side was saved without them."""
        if not all(map(self.pairs.has, FIGURES)):
            return None
        return {name: self.pairs.total(name, self.pairs.altered) for name in FIGURES}

    @cached_property
    def interface(self) -> list[InterfaceChange] | None:
        """Each change to bindings, layouts, signatures or thread groups. None if a side was saved without them."""
        return interface_changes(self.pairs, self._sides) if self.pairs.has("interface_changed") else None

    @cached_property
    def new_loops(self) -> list[Move] | None:
        """The shaders that have more loops than before, with both counts."""
        if not self.pairs.has("loop_count"):
            return None
        rows = self.pairs.altered[self.pairs.change("loop_count", self.pairs.altered) > 0]
        counts = (self.pairs.values(f"{side}.loop_count", rows) for side in SIDES)
        return list(map(Move, self.pairs.labels(rows), *counts))

    @cached_property
    def lines(self) -> list[LineChange] | None:
        """For two single shaders with debug information, the source lines whose code changed."""
        located = [shader for shader in self._shaders if shader._reflection.has_locations]
        sides = [shader.cost.lines for shader in located if shader.cost and shader.cost.lines]
        return line_changes(*sides) if len(sides) == len(SIDES) else None

    def code(self) -> list[str]:
        """How the code of two single shaders differs: lines of their readable listings, after `-`, `+` or a space."""
        if not self._shaders:
            raise UsageError("the code is compared for two single shaders: name two files, and in packs a --member")
        return code_changes(*self._shaders)

    @property
    def problems(self) -> list[str]:
        """Why no gate can pass: the comparison misses shaders that it should cover."""
        counts, problems = self.counts, []
        if not counts["compared"]:
            problems.append("the two sides have no readable shader in common")
        elif counts["compared"] == counts["renamed"] and counts["added"] and counts["removed"]:
            problems.append("no name is on both sides, so only unchanged shaders were paired; check the root folders")
        if names := self._shared_names:
            problems.append(f"several files are named {names[0]}, so they cannot be paired; scan their common folder")
        if broken := len(self.pairs.broken):
            problems.append(f"{plural(broken, 'shader')} became unreadable")
        return problems + self._out_of_reach

    @property
    def headline(self) -> str:
        def counted(statuses: Iterable[str]) -> list[str]:
            return [f"{self.counts[status]:,} {status}" for status in statuses if self.counts[status]]

        compared = f"{plural(self.counts['compared'], 'shader')} compared"
        compared += f" ({', '.join(counted(COMPARED))})" if self.counts["compared"] else ""
        return ", ".join([compared, *counted(status for status in STATUSES if status not in COMPARED)])

    @property
    def notes(self) -> list[str]:
        """What either scan had to pass over."""
        return [note for table in self.pairs.tables.values() for note in table.census.notes]

    def shaders(self, *statuses: str) -> Iterator[Change]:
        """The shaders that have one of these statuses; by default, all but the identical ones."""
        if unknown := set(statuses) - set(STATUSES):
            raise UsageError(f"there is no status {min(unknown)!r}; the statuses are {', '.join(STATUSES)}")
        return self.pairs.changes(self.pairs.having(*statuses or STATUSES[1:]))

    def columns(self) -> dict[str, NDArray[Any]]:
        """Every shader, for a data frame: name, member, stage, status, old_insts, new_insts... Null numbers are NaN."""
        self._add_columns(FIGURES)
        found = {name: self.pairs.column(name) for name in ("name", "member", "stage", "status")}
        figures = (f"{side}.{name}" for name in (*COUNTER_NAMES, "size", *FIGURES) for side in SIDES)
        for name in filter(self.pairs.has, (*figures, *FLAGS)):
            numbers = self.pairs.column(name)
            found[name.replace(".", "_")] = np.where(numbers == NULL, np.nan, numbers)
        return found

    def gate(self, fail_if: str | Gate, *, totals: bool = False) -> Verdict:
        """Judge each shader, or with `totals` the totals, by an SQL expression such as `new.insts > old.insts`."""
        gate = fail_if if isinstance(fail_if, Gate) else Gate(fail_if, totals)
        self._add_columns(gate.scanned)
        # A flag that cannot be had is then blamed on the side that was saved without it.
        self._add_columns(stored(filterfalse(self.pairs.has, gate.expression.columns)), self.pairs.altered)
        return Verdict(gate, self.pairs, self.problems)

    def passes(self, verdicts: Sequence[Verdict] = ()) -> bool:
        """Whether there is nothing to report: every gate passed, and no shader became unreadable."""
        return all(verdicts) and not len(self.pairs.broken)

    def __repr__(self) -> str:
        return printable(f"<Diff {self.old} -> {self.new}: {'; '.join([self.headline, *self.problems])}>")

    def _repr_markdown_(self) -> str:
        return markdown(self)

    def _add_columns(self, names: Sequence[str], rows: Rows | None = None) -> None:
        """Read more columns into each side that can still give them: for all shaders, or for these rows alone."""
        for name, side in self._sides.items():
            if missing := side.offers(column for column in names if column not in self._whole[name]):
                table = self.pairs.tables[name]
                paths = side.roots and self.pairs.values(f"{name}.path", slice(None) if rows is None else rows)
                self.pairs.tables[name] = table.with_columns(side.read_again(missing, table, paths).columns)
                self._whole[name].update(missing if rows is None else ())


def _pair(old: Side, new: Side, one_file: bool) -> Pairs:
    keys = ("member",) if one_file else ("name", "member")
    pairs = Pairs(old.table, new.table, keys, lone=one_file and len(old.table) == len(new.table) == 1)
    removed = pairs.having("removed")
    if not (new.roots and len(removed)):
        return pairs
    missing: dict[str, set[str | None]] = {}
    for name, member in zip(pairs.values("name", removed), pairs.values("member", removed), strict=True):
        missing.setdefault(new.table.column("name")[0] if one_file else name, set()).add(member)
    whole = with_lost_shaders(new, missing)
    return pairs if whole is new else Pairs(old.table, whole.table, keys)


def _is_one_file(side: Side) -> bool:
    """Whether a side is a file that was named, or the saved scan of one."""
    names = side.table.column("name")
    return side.file is not None or (not side.roots and len(names) > 0 and bool((names == names[0]).all()))


def _single_shaders(old: Side, new: Side, pdb: Path | None) -> "list[Shader]":
    """Both shaders, if each side is a file with just one, and can be read again."""
    if not all(side.file and len(side.table) == 1 for side in (old, new)):
        return []
    found = (side.shaders(side.table.values("path"), set(side.table.values("hash")), pdb) for side in (old, new))
    shaders = [shader for side in found for _, shader in side]
    return shaders if len(shaders) == len(SIDES) else []
