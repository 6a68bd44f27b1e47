"""Reading a saved scan in any format: the same rows that were saved, or the reason why not."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from types import ModuleType
from typing import Any

from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import FormatError, InputError, UsageError
from dxilkit.tables import columns
from dxilkit.tables.columns import Column
from dxilkit.tables.saved import formats
from dxilkit.tables.saved.cells import AS_TEXT, NOT_WHOLE, ColumnReader, Malformed

# A wildcard may name a million of these, and opening each twice would double the time of a scan.
SHADER_SUFFIXES = (".dxil", ".dxbc", ".cso", ".bin")
_CHUNK_ROWS = 1024


def saved_columns(path: str) -> tuple[str, ...] | None:
    """The columns of a saved scan, or None if `path` is something else."""
    if not (name := _format(file := _file(path))):
        return None
    with blaming(path):
        names = tuple(_by_column(formats.module(name).header(file)))
        if "schema" in names or (name != "sqlite" and set(names).intersection(COUNTER_NAMES)):
            return names
        if name != "sqlite" and formats.by_suffix(path):  # a database may be a state object database
            raise Malformed(f"it is not a saved scan: it has no header with schema, name and insts; {NOT_WHOLE}")
    return None


def available(paths: Iterable[str], names: Iterable[str]) -> list[str]:
    """Those of these columns that no saved scan among `paths` lacks."""
    saved = [set(present) for present in map(saved_columns, paths) if present]
    return [name for name in names if all(name in present for present in saved)]


def read_saved(path: str, names: Sequence[str]) -> Iterator[dict[str, Column]]:
    """These stored columns of a saved scan, in batches."""
    file = _file(path)
    reader, wanted = formats.module(_format(file) or "csv"), columns.stored(["schema", *names, "error"])
    with blaming(path):
        headings = _by_column(reader.header(file))
        if missing := [name for name in wanted if name not in headings]:
            if "schema" in headings:  # a newer layout explains a missing column better than its name does
                for _, versions, _ in islice(_chunks(reader, file, [headings["schema"]] * 2), 1):
                    ColumnReader("schema").read(versions[:1], lambda _: "the first row")
            raise _lacking(path, missing)
        readers, models = {name: ColumnReader(name) for name in wanted}, set[object]()
        for chunk in _chunks(reader, file, [headings[name] for name in wanted]):
            table = _table(chunk, reader.UNIT, readers)
            # Once a spreadsheet has taken models for numbers, so that 6.0 became 6, a 6.1 may have been 6.10.
            models.update(cell.strip() if isinstance(cell, str) else cell for cell in readers.get("model", ()))
            if models & {6.1, "6,1"} or ("6.1" in models and models & {"4", "5", "6"}):
                raise Malformed(f"its models were saved as numbers, so 6.1 may have been 6.10: {AS_TEXT}")
            yield {name: table[name] for name in names}


def _file(path: str) -> str:
    """Where a path's bytes are: those of a pipe have been copied to a file."""
    return getattr(path, "file", path)


def _format(path: str) -> str | None:
    if path.endswith(SHADER_SUFFIXES) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            head = file.read(formats.HEAD_BYTES)
    except OSError:
        return None  # the scan says why
    return formats.by_content(head) or (None if head.startswith(b"DXBC") else formats.by_suffix(path))


def _by_column(headings: Iterable[str]) -> dict[str, str]:
    """Each heading by the column that it stands for. Those that a user added are left out."""
    known: dict[str, str] = {}
    for heading in headings:
        if name := columns.catalogue().get(heading.strip().strip('"').lower()):
            if name in known:
                raise Malformed(f"it has two columns named {name}")
            known[name] = heading
    return known


def _lacking(path: str, missing: list[str]) -> Exception:
    listed = ", ".join(missing[:5]) + (" and more" if len(missing) > 5 else "")
    if set(missing).intersection(columns.STANDARD):
        return Malformed(f"it lacks {listed}, which every saved scan has; {NOT_WHOLE}")
    return UsageError(f"{path}: this scan was saved without {listed}: {columns.how_to_scan(missing)}")


def _chunks(reader: ModuleType, file: str, headings: list[str]) -> Iterator[list[Sequence[Any]]]:
    """Some rows at a time, by column: first the numbers of their lines or rows, then the cells under each heading."""
    rows, width = reader.rows(file, headings), 1 + len(headings)
    while cells := list(chain.from_iterable(islice(rows, _CHUNK_ROWS))):
        yield [cells[at::width] for at in range(width)]


def _table(chunk: list[Sequence[Any]], unit: str, readers: dict[str, ColumnReader]) -> dict[str, Column]:
    def place(position: int) -> str:
        return f"{unit} {chunk[0][position]}"

    table = {name: readers[name].read(cells, place) for name, cells in zip(readers, chunk[1:], strict=True)}
    sound = ~table["error"].astype(bool)
    for name in (*COUNTER_NAMES, "size", "hash"):
        if name in readers and (lost := sound & (table[name] == columns.nulls(name, 1))).any():
            raise Malformed(f"{place(int(lost.argmax()))}, column {name}: it is empty in a row with no error")
    return table


@contextmanager
def blaming(path: str) -> Iterator[None]:
    """Turn what goes wrong in reading a table into an error that names its file."""
    try:
        yield
    except Malformed as error:
        raise FormatError(str(error), str(path)) from None
    except UnicodeError:
        raise FormatError("it is not UTF-8: in a spreadsheet, save it as CSV UTF-8", path) from None
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror or error}", path) from error
