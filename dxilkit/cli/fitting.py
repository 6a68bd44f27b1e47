"""Makes text and tables narrow enough for a terminal, without a break in mid-word."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, starmap, zip_longest
from typing import NamedTuple
from unicodedata import east_asian_width

FILLER = "\0"  # stands for the second column of a wide character. No printable text holds it
_GAP = "  "  # between columns
_NARROWEST_PROSE = 20
_NARROWEST_NAME = 24
_AMPLE_NAME = 44  # a longer name is shortened before any column is left out
# Patterns are compiled when first used, since most output fits as it is.
_CHARACTER = r"(?:\x1b\[\d+m)*+.(?:\x1b\[0m)?+"  # colour takes no room
_LONG_HASH = r"([0-9a-fA-F]{8})[0-9a-fA-F]{16,}"
_NAME_PART = r"[A-Z]{0,8}[^\W_A-Z]{1,12}[\W_]?|[A-Z]{1,12}[\W_]?|."  # a word of a path or identifier, and its separator


class Column(NamedTuple):
    side: str  # `<` for text, `>` for figures
    cells: Sequence[str]  # the heading first


def filled(text: str) -> str:
    """The text with a `FILLER` after each wide character, as in Chinese or Japanese, so that `len` is its width."""
    return text if text.isascii() else "".join(one + FILLER * (east_asian_width(one) in "WF") for one in text)


def lines_of(text: str, width: int) -> list[str]:
    """`text` broken at spaces. A word that is longer than `width` has a line to itself."""
    return re.findall(rf"(?:^|(?=\S))(?:(?:{_CHARACTER}){{1,{width}}}(?= |$)| *\S+)", text) or [""]


def fitted(columns: list[Column], room: int, spare: Sequence[str] = ()) -> Iterator[list[list[str]]]:
    """Tables that hold these columns, each as the lines of each row.

    What is wider than `room` gives way in this order: cells wrap at spaces, the columns with the headings in `spare`
    go, long names are shortened, and the last columns move to further tables, which repeat the one that names the rows.
    """
    for heading in spare:
        if not _widths(columns, room, _AMPLE_NAME):
            columns = [column for column in columns if column.cells[0] != heading]
    if widths := _widths(columns, room) or _widths(columns, room, _NARROWEST_NAME):
        yield _rows(columns, widths)
    elif columns:
        key = max(columns, key=lambda column: (column.side == "<", len(set(column.cells)), len(max(column.cells))))
        groups = [[key]]
        for column in (column for column in columns if column is not key):
            if len(groups[-1]) > 1 and not _widths([*groups[-1], column], room, _NARROWEST_NAME):
                groups.append([key])
            groups[-1].append(column)
        for group in groups:
            yield _rows(group, _widths(group, room, _NARROWEST_NAME) or [room // 2 - 1] * len(group))


def _widths(columns: Sequence[Column], room: int, longest_name: int = sys.maxsize) -> list[int]:
    """Widths that fit, with the widest columns narrowed first. Empty if their words are too long for that."""
    room -= len(_GAP) * (len(columns) - 1)
    widths = [max(map(len, column.cells)) for column in columns]
    if sum(widths) <= room:
        return widths
    floors = []
    for _, (heading, *cells) in columns:
        word = min(max(map(len, " ".join(cells).split()), default=0), longest_name)
        prose = min(max(map(len, cells), default=0), _NARROWEST_PROSE)
        floors.append(max(word, prose, *map(len, heading.split())))
    if sum(floors) > room:
        return []
    widths = [min(width, room) for width in widths]
    for _ in range(sum(widths) - room):
        widths[max((width, at) for at, width in enumerate(widths) if width > floors[at])[1]] -= 1
    return widths


def _rows(columns: Sequence[Column], widths: Sequence[int]) -> list[list[str]]:
    line = _GAP.join(f"{{:{column.side}{width}}}" for column, width in zip(columns, widths, strict=True))
    rows = zip(*(_cell_lines(column.cells, width) for column, width in zip(columns, widths, strict=True)), strict=True)
    return [list(starmap(line.format, zip_longest(*row, fillvalue=""))) for row in rows]


def _cell_lines(cells: Sequence[str], width: int) -> list[list[str]]:
    if max(map(len, cells)) <= width:
        return [[cell] for cell in cells]
    short = _shortened({word for cell in cells[1:] for word in cell.split(" ")}, width)
    return [lines_of(" ".join(short.get(word, word) for word in cell.split(" ")), width) for cell in cells]


def _shortened(names: Iterable[str], width: int) -> dict[str, str]:
    """A short form of each name that is longer than `width`. No two are alike.

    Hashes keep 8 digits. Then parts go, from the left, except those that tell a name from another with the same end.
    If that is not enough, the name gets spaces between its parts, for lines to break at.
    """
    briefs = {name: re.sub(_LONG_HASH, r"\1…", name) if len(name) > width else name for name in names}
    alike = Counter(briefs.values())
    parts = {name: re.findall(_NAME_PART, brief if alike[brief] == 1 else name) for name, brief in briefs.items()}
    # A number for each of a name's ends, from the whole name down to none of it.
    ends = {name: [*accumulate(kept[::-1], lambda *both: hash(both), initial=0)][::-1] for name, kept in parts.items()}
    sharing = Counter(end for own in ends.values() for end in own)
    short = {}
    for name, kept in parts.items():
        length = sum(map(len, kept))
        for at, part in enumerate(kept[:-1]):
            if length > width and sharing[ends[name][at]] == sharing[ends[name][at + 1]]:
                kept[at] = "" if at and kept[at - 1][-1:] in "…" else "…"
                length -= len(part) - len(kept[at])
        if len(name) > width:
            short[name] = " ".join(re.findall(rf".{{1,{width}}}(?:$|(?<=[\W_]))|.{{1,{width}}}", "".join(kept)))
    return short
