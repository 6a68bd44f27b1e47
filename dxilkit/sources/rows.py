"""From a scan's rows back to the containers that they count."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from xxhash import xxh3_64_hexdigest

from dxilkit.errors import InputError, Origin, UsageError
from dxilkit.sources.items import Damaged, Found, Item
from dxilkit.sources.reader import read_path
from dxilkit.tables.columns import storable

Row: TypeAlias = Mapping[str, Any]


def items_of_rows(rows: Iterable[Row]) -> Iterator[Item]:
    """An item for each row, in their order. Each file is read once, and a container waits only if it comes early."""
    try:
        wanted = [(Origin(row["path"], row["member"], row["offset"]), row.get("hash")) for row in rows]
    except KeyError as error:
        raise UsageError(f"to load a row, it needs the columns path, member and offset, and lacks {error}") from None
    left: defaultdict[str, Counter[Origin]] = defaultdict(Counter)
    for place, _ in wanted:
        left[place.path][place] += 1
    readers, early = dict[str, Iterator[Item]](), dict[Origin, Item]()
    for place, digits in wanted:
        path = place.path
        reader = readers.setdefault(path, iter(read_path(path)))
        while place not in early and (item := next(reader, None)):
            member = item.origin.member and storable(item.origin.member.replace("\\", "/"))
            if (found := Origin(path, member or None, item.origin.offset)) in left[path]:
                early.setdefault(found, item)
            elif isinstance(item, Damaged) and not member:  # it may be why the row's container is not reached
                early.setdefault(Origin(path, "", 0), item)
        item = early.get(place) or early.get(Origin(path, "", 0))
        if not item or (isinstance(item, Found) and digits and xxh3_64_hexdigest(item.data) != digits):
            item = Damaged(place, InputError("it has changed since it was scanned", str(place)))
        yield item
        left[path][place] -= 1
        if not left[path][place]:
            del left[path][place]
            early.pop(place, None)
        if not left[path]:
            del readers[path]
