"""Values that must wait for the end of the input, kept out of memory."""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Generic, TypeVar

_T = TypeVar("_T")
_HELD_BYTES = 4 << 20


class Spool(ExitStack, Generic[_T]):
    """A queue that spills to a temporary file: add values, then iterate over them once. It is true if it has any."""

    _file: IO[bytes] | None = None

    def add(self, value: _T) -> None:
        if not self._file:
            from tempfile import SpooledTemporaryFile

            self._file = self.enter_context(SpooledTemporaryFile(_HELD_BYTES))  # noqa: SIM115
        pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)

    def __bool__(self) -> bool:
        return self._file is not None

    def __iter__(self) -> Iterator[_T]:
        if self._file:
            end = self._file.tell()
            self._file.seek(0)
            while self._file.tell() < end:
                yield pickle.load(self._file)
