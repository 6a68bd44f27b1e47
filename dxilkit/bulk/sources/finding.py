"""The containers below some paths, with only the failures that a person should hear of."""

import os
from collections.abc import Iterable, Iterator

from dxilkit.bulk.sources.items import Damaged, Item, Skipped
from dxilkit.bulk.sources.reading import read_path
from dxilkit.bulk.sources.selecting import NoSuchMember, more_telling, select
from dxilkit.bulk.walking import File, walk
from dxilkit.errors import InputError, Origin


def find(roots: Iterable[str | os.PathLike[str]], member: str | int | None = None) -> Iterator[tuple[File, Item]]:
    """Each root gives at least one item. In a folder, files that are no shaders or lack `member` are passed over."""
    for root in map(os.fsdecode, roots):
        pair = None
        for file in walk([root]):
            for item in _items(file, member):
                yield (pair := (file, item))
        if pair is None:
            reason = "no shaders in this folder" if member is None else f"no member {member!r} in this folder"
            yield File(root, ".", True, None), Skipped(Origin(root), reason, known=False)


def find_in_file(items: Iterable[Item], path: str, member: str | int | None) -> Iterator[Item]:
    """At least one item. Each reason why shaders cannot be read comes once, and other files in a pack not at all."""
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


def _items(file: File, member: str | int | None) -> Iterator[Item]:
    if file.problem:
        yield Damaged(Origin(file.path), InputError(file.problem, file.path))
        return
    for item in find_in_file(read_path(file.path), file.path, member):
        is_foreign = isinstance(item, Skipped) and not item.known
        lacks_member = isinstance(item, Damaged) and isinstance(item.error, NoSuchMember)
        if file.named or not (is_foreign or lacks_member):
            yield item
