"""Which format a file is in or should be in, and saving a scan in it."""

import os
import re
from collections.abc import Iterable, Sequence
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING

from dxilkit.errors import UsageError
from dxilkit.output import replacing

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".sqlite": "sqlite", ".parquet": "parquet"}
HEAD_BYTES = 1024
SQLITE_MAGIC = b"SQLite format 3\0"
_OBJECT = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*\{\s*"')  # after any byte order mark


def module(name: str) -> ModuleType:
    return import_module(f"dxilkit.tables.saved.{name}_format")


def for_output(path: str) -> str:
    if name := by_suffix(path):
        return name
    raise UsageError(f"{path}: the output's suffix picks its format, and must be one of {', '.join(SUFFIXES)}")


def by_suffix(path: str) -> str | None:
    return SUFFIXES.get(os.path.splitext(path)[1].lower())


def by_content(head: bytes) -> str | None:
    """The format of a saved scan that starts with these bytes. Only its header can tell whether it is one."""
    if head.startswith(SQLITE_MAGIC):
        return "sqlite"
    if head.startswith(b"PAR1"):
        return "parquet"
    text = head.replace(b"\0", b"") if head.startswith((b"\xff\xfe", b"\xfe\xff")) else head
    if b"\0" in text or b"array_local_bytes" not in text.lower():
        return None
    return "jsonl" if _OBJECT.match(text) else "csv"


def save(path: str, names: Sequence[str], batches: Iterable["Table"]) -> None:
    """Stream one or more batches to a file in the format of its suffix. An earlier file stays until then."""
    writer = module(for_output(path))
    with replacing(path) as draft:
        if hasattr(writer, "text_of"):
            with open(draft, "w", encoding="utf-8", newline="") as file:
                file.writelines(writer.text_of(names, batches))
        else:
            first = next(batches := iter(batches))
            writer.write(draft, first.select(names), chain([first], batches))
