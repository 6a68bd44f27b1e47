"""The containers below some paths, with only the failures that a person should hear of."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from dxilkit.container.container import MAGIC, read_part_table
from dxilkit.errors import Origin, UsageError
from dxilkit.sources.files import File, Root, walk
from dxilkit.sources.items import Damaged, Item, Skipped
from dxilkit.sources.members import Listing, NoSuchMember, more_telling, select
from dxilkit.sources.reader import read_file

_NOTHING, _NO_CODE, _PROGRAM = range(3)


def find(
    roots: Iterable[str | os.PathLike[str]], member: str | int | None = None, without: str | None = None
) -> Iterator[tuple[File, Item]]:
    """The items of every file below the roots. Each root that is not excluded gives some, and no note twice.

    In a folder, files that are no shaders or lack `member` are passed over.
    """
    for root in map(os.fsdecode, roots):
        pair, told = None, set()
        for file in walk([root], without):
            for item in items_of(file, member):
                if isinstance(item, Skipped) and not item.fails:
                    if item.reason in told:
                        continue
                    told.add(item.reason)
                yield (pair := (file, item))
        if pair is None and os.path.isdir(root):
            reason = "no shaders in this folder" if member is None else f"no member {member!r} in this folder"
            yield File(root, ".", True, None), Skipped(Origin(root), reason, known=False)


def find_in_file(items: Iterable[Item], path: str, member: str | int | None) -> Iterator[Item]:
    """Those of a file's items that are worth telling: its containers, its damage and each note once. Never none."""
    told: set[str] = set()
    skipped: list[Skipped] = []
    silent = True
    for item in select(items, member, path):
        if isinstance(item, Skipped):
            if not item.known or item.reason in told:
                skipped = more_telling(skipped, item)
                continue
            told.add(item.reason)
        silent = False
        yield item
    if silent:
        yield from skipped


def find_one(items: Iterable[Item], path: str, member: str | int | None) -> Item:
    """A file's one program, or failing that its one container, or failing that the reason why it has none."""
    member = path.member or member if isinstance(path, Root) else member
    position = -1

    def counted() -> Iterator[Item]:
        nonlocal position
        for item in items:
            position += not isinstance(item, Skipped)
            yield item

    firsts: dict[int, Item] = {}
    listings: defaultdict[int, Listing] = defaultdict(Listing)
    for item in find_in_file(counted(), path, member):
        firsts.setdefault(rank := _rank(item), item)
        listings[rank].add(position, item.origin)
    best = max(firsts)
    if listings[best].count == 1 or isinstance(firsts[best], Skipped):
        return firsts[best]
    # Damage that is not a member's spoils the whole file: there is nothing to pick from.
    if isinstance(first := firsts[best], Damaged) and first.origin == Origin(path):
        return first
    many = f"{listings[best].count:,} {'shaders' if best == _PROGRAM else 'containers'}"
    problem = f"holds {many}" if member is None else f"{member!r} matches {many}"
    raise UsageError(f"{path}: {problem}; pick one member by name or position: {listings[best]}")


def _rank(item: Item) -> int:
    if isinstance(item, Skipped):
        return _NOTHING
    if isinstance(item, Damaged) or not item.data.startswith(MAGIC):
        return _PROGRAM
    parts = read_part_table(item.data, item.origin)[1]
    return _PROGRAM if any(name in ("DXIL", "ILDB", "SHEX", "SHDR") for name, _, _ in parts) else _NO_CODE


def items_of(file: File, member: str | int | None) -> Iterator[Item]:
    """What `find` gives for one file."""
    data = None
    if not file.named:
        from dxilkit.sources.glance import glance, small_contents  # whose patterns one shader does not need

        if glance(file, data := small_contents(file)):
            return
    for item in find_in_file(read_file(file, data), file.path, file.member or member):
        is_foreign = isinstance(item, Skipped) and not item.known
        lacks_member = isinstance(item, Damaged) and isinstance(item.error, NoSuchMember)
        if file.named or not (is_foreign or lacks_member):
            yield item
