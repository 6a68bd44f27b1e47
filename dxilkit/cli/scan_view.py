"""What `scan` shows to a person: a list of rows, and what was skipped or damaged."""

import sys
from collections.abc import Iterable, Sequence

import numpy as np

from dxilkit.cli.terminal import complain, paint, table, wrapped
from dxilkit.errors import Origin
from dxilkit.sources.items import OUT_OF_REACH
from dxilkit.tables.columns import NUMBER, kind
from dxilkit.tables.table import Census, Table, labels, regrouped
from dxilkit.text import plural, printable

ROW_COLUMNS = ("stage", "model", "size", "insts")
SHOWN = 10
_PAGE_ROWS = 4096  # rows that are aligned together
_SHOWN_REASONS = 5


class Totals:
    """The counts that every scan ends with, whatever a query kept."""

    def __init__(self) -> None:
        self.census = Census()
        self.rows = self.kept = self.damaged = self.out_of_reach = 0  # the last are among the damaged
        self.damage: list[str] = []

    def add(self, batch: Table) -> None:
        self.rows += len(batch)
        damaged = np.flatnonzero(batch.columns["error"])
        self.damaged += len(damaged)
        self.out_of_reach += sum(error.startswith(OUT_OF_REACH) for error in batch.columns["error"][damaged])
        if len(damaged) and len(self.damage) < SHOWN:
            for row in batch.take(damaged[: SHOWN - len(self.damage)]):
                self.damage.append(f"{Origin(row['path'], row['member'])}: {row['error']}")

    def add_kept(self, batch: Table) -> None:
        self.census.add(batch.census)
        self.kept += len(batch)


def print_rows(batches: Iterable[Table], used: Sequence[str], asked: Sequence[str]) -> None:
    """A table with the columns that the query used. Of a long group, any that is zero throughout is left out."""
    for page in filter(len, regrouped(batches, _PAGE_ROWS)):
        telling = [name for name in asked if len(asked) <= SHOWN or any(page.values(name))]
        print(row_table(page, [*ROW_COLUMNS, *used, *telling], labels(page), indent=0))


def print_columns(batches: Iterable[Table], names: Sequence[str], spare: Sequence[str]) -> None:
    """A table of just these columns: those of `--select`, or of groups or defines."""
    for page in filter(len, regrouped((batch.select(names) for batch in batches), _PAGE_ROWS)):
        align = "".join(">" if kind.kind in "if" else "<" for kind in page.kinds().values())
        print(table(zip(*map(_aligned, page.to_dict().values()), strict=True), names, align, 0, spare))


def _aligned(cells: list[object]) -> list[object]:
    """A column's cells. If some are fractions, all get as many decimals as the longest, up to six."""
    digits = max((len(f"{cell:f}".rstrip("0").partition(".")[2]) for cell in cells if type(cell) is float), default=0)
    return [cell if cell is None else f"{cell:,.{digits}f}" for cell in cells] if digits else cells


def print_ending(totals: Totals, summary: list[str] | None, saved: str | None) -> None:
    """Print the summary or else a line of counts, and then the damage. Only a summary goes to standard output."""
    if summary is not None:
        opening = [paint(_headline(totals, saved), "bold"), *_skipped(totals.census)]
        print("\n".join([*map(wrapped, opening), *summary]))
    sys.stdout.flush()
    for message in (*totals.census.notes, *totals.damage):
        complain(message)
    if totals.damaged > len(totals.damage):
        complain(f'{totals.damaged - len(totals.damage):,} more have errors: --where "error is not null" lists them')
    if summary is None:
        for line in (printable(_headline(totals, saved)), *_skipped(totals.census)):
            print(wrapped(line) if sys.stderr.isatty() else line, file=sys.stderr)


def _headline(totals: Totals, saved: str | None) -> str:
    census = totals.census
    facts = [plural(totals.rows - totals.damaged, "shader")]
    facts[0] += f" in {plural(census.files, 'file')}" if census.files or not totals.rows else ""
    facts[0] += f" ({census.cached:,} from the cache)" if census.cached else ""
    lost = {"damaged": totals.damaged - totals.out_of_reach, "out of reach": totals.out_of_reach}
    facts += [f"{count:,} {how}" for how, count in lost.items() if count]
    facts += [f"{plural(census.codeless, 'container')} with no code"] if census.codeless else []
    facts += [_skips(census, census.skipped)] if census.skipped else []
    if saved or totals.kept != totals.rows:
        facts.append(f"{plural(totals.kept, 'row')} {f'written to {saved}' if saved else 'kept'}")
    return ", ".join(facts)


def _skipped(census: Census) -> list[str]:
    reasons = [reason for reason, _ in census.skipped.most_common()]
    lines = [f"  {_skips(census, [reason])}: {printable(reason)}" for reason in reasons[:_SHOWN_REASONS]]
    if rest := reasons[_SHOWN_REASONS:]:
        lines.append(f"  {_skips(census, rest)}: for other reasons")
    return lines


def _skips(census: Census, reasons: Iterable[str]) -> str:
    """How many files and members were skipped for these reasons. One sum could exceed the files that were seen."""
    members = sum(census.skipped_members[reason] for reason in reasons)
    files = sum(census.skipped[reason] for reason in reasons) - members
    counts = [f"{files:,} skipped"] if files else []
    return " and ".join(counts + ([f"{plural(members, 'member')} of packs skipped"] if members else []))


def row_table(
    rows: Table, names: Sequence[str], shaders: Iterable[str], indent: int = 2, spare: Sequence[str] = ()
) -> str:
    """A table of these columns. The shader's name, which may be long, comes last."""
    names = [name for name in dict.fromkeys(names) if name not in ("name", "member", "error")]
    align = "".join(">" if kind(name) == NUMBER else "<" for name in names)
    shaders = [
        f"{shader}: {error}" if error else shader for shader, error in zip(shaders, rows.values("error"), strict=True)
    ]
    return table(zip(*map(rows.values, names), shaders, strict=True), [*names, "shader"], align, indent, spare)
