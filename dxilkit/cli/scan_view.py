"""What `scan` shows to a person: the summary, a list of rows, and what was skipped or damaged."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from dxilkit.cli.terminal import complain, paint, table
from dxilkit.errors import Origin
from dxilkit.tables.columns import NUMBER, kind
from dxilkit.tables.summary import PERCENTILES, SHOWN, Repeats, Spread, Summary, labels
from dxilkit.tables.table import Census, Table, regrouped
from dxilkit.text import plural, printable

_ROW_COLUMNS = ("stage", "model", "size", "insts")
_COST_COLUMNS = ("floats", "tex_norm", "tex_load", "branches")
_PAGE_ROWS = 4096  # rows that are aligned together
_SHOWN_REASONS = 5
_LONGEST_LABEL = 72
_LONG_HASH = re.compile(r"([0-9a-fA-F]{8})[0-9a-fA-F]{16,}")


class Totals:
    """The counts that every scan ends with, whatever a query kept."""

    def __init__(self) -> None:
        self.census = Census()
        self.rows = self.kept = self.damaged = 0
        self.damage: list[str] = []

    def add(self, batch: Table) -> None:
        self.rows += len(batch)
        damaged = np.flatnonzero(batch.columns["error"])
        self.damaged += len(damaged)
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
        print(_row_table(page, [*_ROW_COLUMNS, *used, *telling], labels(page), indent=0))


def print_ending(totals: Totals, summary: Summary | None, saved: str | None) -> None:
    """Messages go to standard error, and so does the count unless the summary is the result."""
    if summary:
        print("\n".join([paint(_headline(totals, saved), "bold"), *_skipped(totals.census), *_sections(summary)]))
    sys.stdout.flush()
    for message in (*totals.census.notes, *totals.damage):
        complain(message)
    if totals.damaged > len(totals.damage):
        complain(f'{totals.damaged - len(totals.damage):,} more are damaged: --where "error is not null" lists them')
    if not summary:
        print("\n".join(map(printable, [_headline(totals, saved), *_skipped(totals.census)])), file=sys.stderr)


def _headline(totals: Totals, saved: str | None) -> str:
    census = totals.census
    facts = [plural(totals.rows - totals.damaged, "shader")]
    facts[0] += f" in {plural(census.files, 'file')}" if census.files or not totals.rows else ""
    facts[0] += f" ({census.cached:,} from the cache)" if census.cached else ""
    facts += [f"{totals.damaged:,} damaged"] if totals.damaged else []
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
    """Members of packs are counted apart from files, or more would seem skipped than were seen."""
    members = sum(census.skipped_members[reason] for reason in reasons)
    files = sum(census.skipped[reason] for reason in reasons) - members
    counts = [f"{files:,} skipped"] if files else []
    return " and ".join(counts + ([f"{plural(members, 'member')} of packs skipped"] if members else []))


def _sections(summary: Summary) -> Iterator[str]:
    if not summary.heaviest:
        return
    spreads = [(stage or "unknown", spread) for stage, spread in summary.spreads().items()]
    spreads += [("all", summary.spread())] if len(spreads) > 1 else []
    header = ["stage", "shaders", "insts", "median", *(f"{share}%" for share in PERCENTILES[1:-1]), "most"]
    yield _section("Instructions by stage", table([_spread_row(*pair) for pair in spreads], header, "<>>>>>>"))
    models = sorted(summary.models.items(), key=lambda item: [(len(str(word)), str(word)) for word in item[0]])
    yield _section("Models", table([(*key, count) for key, count in models], ["format", "model", "shaders"], "<<>"))
    heaviest = list(map(_short, labels(summary.heaviest)))
    yield _section("Heaviest", _row_table(summary.heaviest, [*_ROW_COLUMNS, *_COST_COLUMNS], heaviest))
    copies, twins = summary.repeats("hash"), summary.repeats("code_hash")
    yield _section(f"Waste, of {_bytes(summary.size)}", table(_waste_rows(summary, copies, twins), align="<>>>"))
    if (repeats := twins or copies) and repeats.groups:
        rows = [(group.rows, _bytes(group.size), ", ".join(map(_short, group.examples))) for group in repeats.largest]
        title = f"Identical {'code' if twins else 'containers'}: {plural(repeats.groups, 'group')}"
        yield _section(title, table(rows, ["shaders", "each", "such as"], ">><"))


def _section(title: str, body: str) -> str:
    return f"\n{paint(title, 'bold')}\n{body}"


def _spread_row(stage: str, spread: Spread) -> tuple[object, ...]:
    return (stage, spread.shaders, spread.insts, *spread.percentiles)


def _waste_rows(summary: Summary, copies: Repeats | None, twins: Repeats | None) -> Iterator[tuple[str, ...]]:
    wastes = [("duplicates, byte for byte", copies.rows, copies.size)] if copies else []
    if copies and twins:
        wastes.append(("same code in another container", twins.rows - copies.rows, twins.size - copies.size))
    for name in sorted(summary.part_bytes):
        wastes.append(
            (f"{name.removesuffix('_bytes')} parts left in", summary.part_rows[name], summary.part_bytes[name])
        )
    for what, rows, size in wastes:
        yield what, plural(rows, "shader"), _bytes(size), f"{size / max(summary.size, 1):.0%}"
    if not twins:
        yield "(a scan saved with --columns waste has more)", "", "", ""


def _row_table(rows: Table, names: Sequence[str], shaders: list[str], indent: int = 2) -> str:
    """The shader's name, which may be long, comes last."""
    names = [name for name in dict.fromkeys(names) if name not in ("name", "member", "error")]
    align = "".join(">" if kind(name) == NUMBER else "<" for name in names)
    shaders = [
        f"{shader}: {error}" if error else shader for shader, error in zip(shaders, rows.values("error"), strict=True)
    ]
    return table(zip(*map(rows.values, names), shaders, strict=True), [*names, "shader"], align, indent)


def _short(label: str) -> str:
    """Engines name files by long hashes."""
    label = _LONG_HASH.sub(r"\1…", label)
    return label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}"


def _bytes(size: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if size < 1000 or unit == "GB":
            break
        size /= 1000
    return f"{size:,.{0 if unit == 'B' else 1}f} {unit}"
