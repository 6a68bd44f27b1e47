"""Picks members of a pack by name, pattern, offset or position."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

from dxilkit.errors import InputError, Origin
from dxilkit.sources.items import Damaged, Item, Skipped

_LISTED = 8


def select(items: Iterable[Item], member: str | int | None, path: str) -> Iterator[Item]:
    """The items of one file that `member` picks, or if there are none, one that says why.

    A name wins over a position that is spelled the same. Positions count containers, whole or damaged, from 0.
    """
    if member is None:
        yield from items
        return
    is_named = _name_test(member)
    position = int(member) if str(member).isdecimal() and len(str(member)) < 20 else None
    listing, skipped, at_position, matched = Listing(), list[Skipped](), None, False
    for item in items:
        if is_named(item.origin):
            matched = True
            yield item
        elif isinstance(item, Skipped) and item.fails and "*" in str(member) and not item.origin.member:
            matched = True  # it may stand for members that match
            yield item
        if isinstance(item, Skipped):
            skipped = more_telling(skipped, item)
            continue
        if listing.count == position:
            at_position = item
            if isinstance(member, int):
                break
        listing.add(listing.count, item.origin)
        last = item
    if matched:
        return
    if at_position is not None:
        yield at_position
    elif not listing.count:
        yield from skipped
    elif listing.count == 1 and isinstance(last, Damaged):
        yield last
    else:
        yield Damaged(Origin(path), NoSuchMember(f"no member {member!r}; it has {listing}", path))


class NoSuchMember(InputError):
    """A file has containers, but not the one that was asked for."""


class Listing:
    """The first few members of a pack, for a message."""

    def __init__(self) -> None:
        self.count = 0
        self._labels: list[str] = []

    def add(self, position: int, origin: Origin) -> None:
        if self.count < _LISTED:
            self._labels.append(f"{position}: {origin.member or f'@{origin.offset:#x}'}")
        self.count += 1

    def __str__(self) -> str:
        more = f", and {self.count - _LISTED:,} more" if self.count > _LISTED else ""
        return ", ".join(self._labels) + more


def more_telling(kept: Sequence[Skipped], item: Skipped) -> list[Skipped]:
    """Of the reasons why a file gave nothing, keep the one to tell: the first of those that matter most."""
    if not kept or (item.fails, item.known) > (kept[0].fails, kept[0].known):
        return [item]
    if kept[0].known:
        return [kept[0]]
    return [Skipped(Origin(item.origin.path), "none of its members is a shader", known=False)]


def _name_test(member: str | int) -> Callable[[Origin], bool]:
    """A name picks the member that has it, those inside that one, and those that it matches as a wildcard pattern.

    With an offset at its end, as in `@0x40`, it picks the container that starts there.
    """
    if isinstance(member, int):
        return lambda origin: False
    wanted = member.replace("\\", "/")

    def is_named(origin: Origin) -> bool:
        if "@0x" in wanted and wanted == f"{origin.member or ''}@{origin.offset:#x}":
            return True
        name = origin.member
        return name is not None and (f"{name}/".startswith(f"{wanted}/") or fnmatchcase(name, wanted))

    return is_named
