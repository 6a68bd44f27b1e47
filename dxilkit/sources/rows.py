"""From a scan's rows back to the containers that they count."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from xxhash import xxh3_64_hexdigest

from dxilkit.errors import InputError, Origin, UsageError
from dxilkit.sources.items import Damaged, Found, Item
from dxilkit.sources.reader import read_path
from dxilkit.tables.columns import storable

Row: TypeAlias = Mapping[str, Any]
# A path, a member, an offset and a hash. The first three are not enough: Godot packs each stage of a member by itself.
_Key: TypeAlias = tuple[str, str | None, int, str | None]


def items_of_rows(rows: Iterable[Row]) -> Iterator[Item]:
    """An item for each row, in their order. Each file is read once, and a container waits only if it comes early."""
    try:
        wanted: list[_Key] = [(row["path"], row["member"], row["offset"], row["hash"]) for row in rows]
    except KeyError as error:
        raise UsageError(f"to load a row, it needs path, member, offset and hash, and it lacks {error}") from None
    left, left_in_file = Counter(wanted), Counter(path for path, *_ in wanted)
    readers, early, failures = dict[str, Iterator[Item]](), dict[_Key, Item](), dict[str, Item]()
    for key in wanted:
        path = key[0]
        reader = readers.setdefault(path, read_path(path))
        while key not in early and (item := next(reader, None)):
            if left[found := _key(path, item)]:
                early[found] = item
            elif isinstance(item, Damaged) and not item.origin.member:  # why a container may not be reached
                failures[path] = item
        place = Origin(*key[:3])
        changed = Damaged(place, InputError("it has changed since it was scanned", str(place)))
        yield early.get(key) or failures.get(path, changed)
        left[key] -= 1
        left_in_file[path] -= 1
        if not left[key]:
            early.pop(key, None)
        if not left_in_file[path]:
            del readers[path]


def _key(path: str, item: Item) -> _Key:
    """As a scan spells it."""
    member = storable((item.origin.member or "").replace("\\", "/")) or None
    return path, member, item.origin.offset, xxh3_64_hexdigest(item.data) if isinstance(item, Found) else None
