"""Parquet, through pyarrow."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING, Any

from dxilkit.extras import require
from dxilkit.tables.saved.cells import Malformed

if TYPE_CHECKING:
    from dxilkit.tables.table import Table

UNIT = "row"
_GROUP_CELLS = 1 << 20  # in one row group, which is held in memory
_CHUNK_ROWS = 8192


def write(path: str, like: "Table", batches: Iterable["Table"]) -> None:
    arrow, parquet, names = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet"), list(like.columns)
    with (
        open(path, "wb") as file,
        parquet.ParquetWriter(file, like.take(slice(0)).to_arrow().schema, write_page_checksum=True) as writer,
    ):
        waiting, cells = [], 0
        for batch in batches:
            waiting.append(batch.select(names).to_arrow())
            cells += len(batch) * len(names)
            if cells >= _GROUP_CELLS:
                writer.write_table(arrow.concat_tables(waiting))
                waiting, cells = [], 0
        if cells:
            writer.write_table(arrow.concat_tables(waiting))


def header(path: str) -> list[str]:
    with _opened(path) as file:
        return list(file.schema_arrow.names)


def rows(path: str, headings: Sequence[str]) -> Iterator[Sequence[object]]:
    with _opened(path) as file:
        done = 0
        for batch in file.iter_batches(_CHUNK_ROWS, columns=headings, use_threads=False):
            yield from zip(count(done + 1), *(_cells(batch[heading]) for heading in headings), strict=False)
            done += len(batch)
        if done != file.metadata.num_rows:
            raise Malformed(f"it should have {file.metadata.num_rows:,} rows, and has {done:,}")


def _cells(array: Any) -> list[Any]:
    """An Arrow array as a list. It goes through numpy where that loses nothing, which is several times quicker."""
    plain = array.type == "string" or (array.type == "int64" and not array.null_count)
    cells: list[Any] = array.to_numpy(zero_copy_only=False).tolist() if plain else array.to_pylist()
    return cells


@contextmanager
def _opened(path: str) -> Iterator[Any]:
    arrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    with open(path, "rb") as file:
        try:
            yield parquet.ParquetFile(file, page_checksum_verification=True)
        except (arrow.ArrowException, OSError, ValueError) as error:
            raise Malformed(f"pyarrow cannot read it: {' '.join(str(error).split()):.200}") from None
