"""The fingerprints in the `interface` columns: their spelling, and whether two of them show a change.

Each is a version and one or more hashes. Those after the first need reflection, so a stripped shader lacks them.
"""

import re
from functools import lru_cache

# For each part of an interface, its column and the fields of the native `InterfaceRow` that it is made of.
PARTS = {
    "bindings": ("bindings_hash", ["places", "names", "named_places"]),
    "layout": ("layout_hash", ["sizes", "fields"]),
    "signature": ("signature_hash", ["signatures"]),
}
FORM = re.compile(r"v1(-[0-9a-f]{12}){1,3}")
_REMEMBERED = 1 << 14


@lru_cache(_REMEMBERED)  # which also lets equal cells share one string
def spelled(hashes: tuple[int, ...]) -> str | None:
    return "-".join(["v1", *(f"{number >> 16:012x}" for number in hashes if number)]) if hashes[0] else None


@lru_cache(_REMEMBERED)
def differs(part: str, old: str | None, new: str | None) -> bool | None:
    """Whether a part, or `threads`, changed between two of its cells. None if they cannot tell."""
    if old is None or new is None:
        return None
    if part not in ("bindings", "layout"):
        return old != new
    (_, before, *reflected_before), (_, after, *reflected_after) = old.split("-"), new.split("-")
    if not (reflected_before and reflected_after):
        return before != after or (None if part == "layout" else False)
    if part == "layout":
        return reflected_before != reflected_after
    # The same names in other places are resources that swapped registers. Other names are only a renaming.
    return before != after or (reflected_before[0] == reflected_after[0] and reflected_before != reflected_after)
