"""What every command shares on a terminal: its streams, messages, colour, aligned tables and progress."""

import errno
import io
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

from dxilkit.cli.fitting import FILLER, Column, filled, fitted, lines_of
from dxilkit.errors import Origin
from dxilkit.text import printable

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_LEAST_ROOM = 39


class _Outlet(io.FileIO):
    """A stream that drops output once its pipe is closed, so a command runs to its end. Other failures raise once."""

    _failed = False

    def write(self, data: Any) -> int:
        try:
            return len(data) if self._failed else super().write(data)
        except OSError as error:
            self._failed = True
            # Windows reports a closed pipe as EINVAL.
            if isinstance(error, ConnectionError) or (os.name == "nt" and error.errno == errno.EINVAL):
                return len(data)
            raise


def standard_stream(stream: Any) -> io.TextIOWrapper:
    """Standard output or error, in UTF-8, and indifferent to whether it has a reader. Python gives None if closed."""
    if stream is None:
        return open(os.devnull, "w", encoding="utf-8", errors="backslashreplace")
    # A Windows console is no plain file, and has no reader to lose.
    file = stream.buffer if stream.isatty() else io.BufferedWriter(_Outlet(stream.fileno(), "w", closefd=False))
    by_line = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=by_line)


def complain(message: object) -> None:
    """One line on standard error."""
    print(f"dxilkit: {printable(str(message))}", file=sys.stderr)


def paint(text: str, style: str) -> str:
    """`text` made printable, and styled if standard output is a terminal that wants colour."""
    text = printable(text)
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and _understands_escapes()
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if wanted else text


def room() -> int:
    """The columns that a line may fill. A pipe has no limit. Some consoles wrap a line that fills the last column."""
    return max(shutil.get_terminal_size().columns - 1, _LEAST_ROOM) if sys.stdout.isatty() else sys.maxsize


def wrapped(line: str, indent: int = 4) -> str:
    """A printable line, broken at spaces if it is too long for the terminal. The lines after the first are indented."""
    if len(text := filled(line)) <= (width := room()):
        return line
    first = lines_of(text, width)[0]
    rest = filter(None, lines_of(text[len(first) :].lstrip(), width - indent))
    return f"\n{' ' * indent}".join([first, *rest]).replace(FILLER, "")


def table(
    rows: Iterable[Sequence[object]], header: Sequence[str] = (), align: str = "", indent: int = 2,
    spare: Sequence[str] = (),
) -> str:  # fmt: skip
    """Aligned columns of printable text. `align` has `<` or `>` for each column; the default is `<`.

    On a terminal the table is `fitted` to its width, if need be without the columns whose headings are in `spare`.
    """
    cells = [[_cell(value) for value in row] for row in rows]
    headings = list(map(printable, header)) or [""] * len(cells[0] if cells else ())
    columns = list(map(Column, align.ljust(len(headings), "<"), zip(headings, *cells, strict=True)))
    blocks = []
    for block in fitted(columns, room() - indent, spare):
        heading, *body = ([(" " * indent + line).replace(FILLER, "").rstrip() for line in row] for row in block)
        heading = [paint(line, "dim") for line in heading if header]
        blocks.append("\n".join(chain(heading, *body)))
    return "\n\n".join(blocks)


def with_changes(figures: Iterable[tuple[str, int, int]]) -> list[tuple[str, int, int, str]]:
    """Rows of a name and a figure before and after, each with its difference."""
    return [(name, old, new, f"{new - old:+,}" if new != old else "") for name, old, new in figures]


def place(origin: Origin) -> str:
    """A container's file, member and offset, as a command takes them back."""
    return printable(str(origin)) + (f"@{origin.offset:#x}" if origin.offset else "")


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A context that gives `update(done, total)`, which draws a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if type(value) is int else filled(printable(str(value)))


@cache
def _understands_escapes() -> bool:
    if sys.platform == "win32":
        import ctypes

        console = ctypes.windll.kernel32
        handle, mode = ctypes.c_void_p(console.GetStdHandle(-11)), ctypes.c_ulong()
        escapes = 0x4  # ENABLE_VIRTUAL_TERMINAL_PROCESSING, which the classic console leaves off
        known = console.GetConsoleMode(handle, ctypes.byref(mode))
        return bool(known and console.SetConsoleMode(handle, mode.value | escapes))
    return os.environ.get("TERM") != "dumb"
