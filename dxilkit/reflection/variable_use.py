"""Which of a buffer's variables the code reaches.

Indices are taken to be in bounds, so one that is only known at run time reaches an array or a matrix and nothing else.
A compiler adds the array's start to the index. Where that constant is an array's start, it says which array; where the
program added a constant of its own, any of them may be meant.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeAlias

from dxilkit import limits
from dxilkit.reflection.records import Variable

Ranges: TypeAlias = list[tuple[int, int]]  # sorted [start, end) pairs that do not overlap

_ROW_BYTES = 16
_END = itemgetter(1)


class Reach(NamedTuple):
    read: Ranges
    touched: Ranges  # read or written
    certain: Ranges  # touched, and not just perhaps


def reach(spans: Sequence[Any], variables: Sequence[Variable], scopes: int = 1) -> Reach:
    """The bytes of a buffer that native `spans` reach. Without `variables`, an index reaches all within its bounds.

    `scopes` is how many ask the same of this buffer, and so share the limit.
    """
    found = Reach([], [], [])
    groups = [list(group) for _, group in groupby(spans, attrgetter("is_written", "step", "has_base", "base"))]
    most = limits.MAX_INDEXED_VARIABLES // (scopes * len(groups)) if any(group[0].step for group in groups) else 0
    outermost = list(islice(_outermost(variables), most))
    for index, *rest in groups:
        ranges: Ranges = [(span.start, span.end) for span in (index, *rest)]
        arrays = _indexed(outermost, index, ranges) if index.step > 0 and len(outermost) < most else []
        if arrays:
            extents = merged((array.offset, array.offset + array.size) for array in arrays)
            ranges = [part for extent in extents for part in _inside(ranges, *extent)]
        found.touched.extend(ranges)
        found.read.extend(() if index.is_written else ranges)
        found.certain.extend(ranges if not index.step or len(arrays) == 1 else ())
    return Reach._make(map(merged, found))


def with_use(variables: Iterable[Variable], touched: Ranges, certain: Ranges) -> tuple[Variable, ...]:
    """The same variables, each marked as used if it holds a byte that is touched."""
    marked = []
    for variable in variables:
        members = variable.members and with_use(
            variable.members, _in_first_element(variable, touched), _in_first_element(variable, certain)
        )
        used = _reaches(touched, variable)
        marked.append(variable._replace(used=used, maybe=used and not _reaches(certain, variable), members=members))
    return tuple(marked)


def _outermost(variables: Iterable[Variable]) -> Iterator[Variable]:
    """The variables, and the members of each struct that is not an array."""
    for one in variables:
        yield one
        yield from _outermost(one.members if one.elements is None else ())


def _indexed(variables: Iterable[Variable], index: Any, ranges: Ranges) -> list[Variable]:
    """The variables that one run-time index may be into. An index that counts whole rows cannot be into a vector."""
    arrays = [
        one
        for one in variables
        if one.elements is not None or one.row_major is not None or (index.step < _ROW_BYTES and (one.columns or 0) > 1)
        if _reaches(ranges, one)
    ]
    for array in arrays if index.has_base else ():
        if 0 <= index.base - array.offset < min(max(index.step, array.stride or 0), array.size):
            # Where another's elements fit the step better, this may be that one with a negative constant.
            return [array, *(other for other in arrays if other.stride == index.step != array.stride)]
    return arrays


def overlapping(ranges: Ranges, start: int, end: int) -> range:
    return range(bisect_right(ranges, start, key=_END), bisect_left(ranges, (end,)))


def _reaches(ranges: Ranges, variable: Variable) -> bool:
    return bool(variable.size and overlapping(ranges, variable.offset, variable.offset + variable.size))


def _inside(ranges: Ranges, start: int, end: int) -> Ranges:
    return [(max(ranges[at][0], start), min(ranges[at][1], end)) for at in overlapping(ranges, start, end)]


def _in_first_element(array: Variable, ranges: Ranges) -> Ranges:
    """The ranges inside an array, each moved to the same place in its first element."""
    if not (stride := array.stride):
        return ranges
    whole, moved = (array.offset, array.offset + array.size), []
    is_scattered = len(overlapping(ranges, *whole)) > limits.MAX_ARRAY_SPANS
    for first, last in [whole] if is_scattered else _inside(ranges, *whole):
        start = (first - array.offset) % stride
        end = start + min(last - first, stride)
        moved += [(start, stride), (0, end - stride)] if end > stride else [(start, end)]
    return merged((array.offset + start, array.offset + end) for start, end in moved)


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined: Ranges = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
