"""Reading a saved scan in any format: the same rows that were saved, or the reason why not."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from dxilkit.counters import COUNTER_NAMES
from dxilkit.errors import FormatError, InputError, UsageError
from dxilkit.tables import columns
from dxilkit.tables.saved import cells, formats
from dxilkit.tables.saved.cells import Chunk, Malformed
from dxilkit.tables.table import Table

# A wildcard may name a million of these, and opening each twice would double the time of a scan.
_SHADER_SUFFIXES = (".dxil", ".dxbc", ".cso", ".bin")


def saved_columns(path: str) -> tuple[str, ...] | None:
    """The columns of a saved scan, or None if `path` is something else."""
    if not (name := _format(path)):
        return None
    with _blaming(path):
        headings = formats.module(name).header(path)
        if headings is None:
            return columns.STANDARD
        names = tuple(filter(None, cells.known_names(headings)))
        if "schema" in names or (name != "sqlite" and set(names).intersection(COUNTER_NAMES)):
            return names
        if name != "sqlite" and formats.by_suffix(path):  # a database may be a state object database
            raise Malformed("it is not a saved scan: it has no header with the columns schema, name and insts")
    return None


def read_saved(path: str, names: Sequence[str]) -> Iterator[Table]:
    """These columns of a saved scan, in batches."""
    present, reader = saved_columns(path) or (), formats.module(_format(path) or "csv")
    wanted = columns.stored(["schema", *names, "error"])
    with _blaming(path):
        if missing := [name for name in wanted if name not in present]:
            _refuse_missing(path, missing, present)
        models = _Models()
        for chunk in reader.read(path, wanted):
            table = Table({name: cells.column_of(name, chunk) for name in wanted})
            _check_sound_rows(table, chunk)
            models.check(chunk)
            yield table.select(names)


def _format(path: str) -> str | None:
    if path.endswith(_SHADER_SUFFIXES) or not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            head = file.read(formats.HEAD_BYTES)
    except OSError:
        return None  # the scan says why
    return formats.by_content(head) or (None if head.startswith(b"DXBC") else formats.by_suffix(path))


def _refuse_missing(path: str, missing: list[str], present: Sequence[str]) -> None:
    listed = ", ".join(missing[:5]) + (" and more" if len(missing) > 5 else "")
    if "schema" in present:  # a newer layout explains a missing column better than its name does
        for chunk in formats.module(_format(path) or "csv").read(path, ["schema"]):
            cells.column_of("schema", chunk)
            break
    if set(missing).intersection(columns.STANDARD):
        raise Malformed(f"it lacks {listed}, which every saved scan has")
    raise UsageError(f"{path}: this scan was saved without {listed}: scan the shaders again with --columns")


def _check_sound_rows(table: Table, chunk: Chunk) -> None:
    sound = np.equal(table.columns["error"], np.array(None))
    for name in (*COUNTER_NAMES, "size", "hash"):
        if name in table.columns and (lost := sound & (table.columns[name] == columns.nulls(name, 1))).any():
            raise Malformed(f"{chunk.place(int(lost.argmax()))}, column {name}: it is empty in a row with no error")


class _Models:
    """Once a spreadsheet has taken models for numbers, so that 6.0 became 6, a 6.1 may have been 6.10."""

    def __init__(self) -> None:
        self._seen: set[object] = set()

    def check(self, chunk: Chunk) -> None:
        models = set(chunk.cells.get("model", ()))
        self._seen.update(model.strip() if isinstance(model, str) else model for model in models)
        if self._seen & {6.1, "6,1"} or ("6.1" in self._seen and self._seen & {"4", "5", "6"}):
            raise Malformed(f"its models were saved as numbers, so 6.1 may have been 6.10: {cells.AS_TEXT}")


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise FormatError(str(error), path) from None
    except UnicodeError:
        raise FormatError("it is not UTF-8: in a spreadsheet, save it as CSV UTF-8", path) from None
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror or error}", path) from error
