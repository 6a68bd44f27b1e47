"""Which components of its signatures a scope's code loads and stores."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dxilkit.container.signatures import mask_letters
from dxilkit.reflection.elements import Element, semantic_name
from dxilkit.reflection.entries import Elements


class SignatureUse(NamedTuple):
    elements: Elements | None  # None unless the scope has an entry point
    components: Sequence[Any]  # a row of the table `components` for each row of those elements
    system_values: dict[str, int]  # the components that are read, of those that have an operation of their own
    streams: Sequence[tuple[int, int]]  # how many instructions emit a vertex to each, and how many cut its strip
    stage: str | None

    def mask(self, element: Element, row: int, how: str = "used") -> int:
        """Register columns. `how` is "used", "evaluated", "per_vertex", "read_back" or "precise"."""
        if how == "used" and not row and self._has_own_operation(element):
            return element.mask
        return int(getattr(self.components[element.first_row + row], how))

    def details(self) -> dict[str, Any] | None:
        """What signature rows do not show, as values that JSON can hold. Masks are letters, by semantic and index."""
        if self.elements is None:
            return None
        inputs, outputs, patch_constants = self.elements
        distances, with_rows = inputs if self.stage == "pixel" else outputs, {f"SV_{one.kind}" for one in inputs}
        return {
            "evaluated": self._named(inputs, "evaluated"),
            "per_vertex": self._named(inputs, "per_vertex"),
            "precise": self._named(outputs, "precise") | self._named(patch_constants, "precise"),
            "read_back": self._named(outputs, "read_back") | self._named(patch_constants, "read_back"),
            "streams": [
                {"stream": stream, "emits": emits, "cuts": cuts}
                for stream, (emits, cuts) in enumerate(self.streams)
                if emits or cuts
            ],
            "clip_distances": self._count(distances, "ClipDistance"),
            "cull_distances": self._count(distances, "CullDistance"),
            "system_values": {
                name: mask_letters(mask & 7) for name, mask in self.system_values.items() if name not in with_rows
            },
        }

    def _has_own_operation(self, element: Element) -> bool:
        """SV_PrimitiveID and SV_SampleIndex have a signature row in some stages, and are still read without it."""
        return (
            f"SV_{element.kind}" in self.system_values and self.elements is not None and element in self.elements.inputs
        )

    def _named(self, elements: Iterable[Element], how: str) -> dict[str, str]:
        named: dict[str, int] = defaultdict(int)  # geometry streams can share a semantic
        for element in elements:
            for row, index in enumerate(element.indices):
                if mask := self.mask(element, row, how):
                    named[semantic_name(element.semantic, index)] |= mask
        return {name: mask_letters(mask) for name, mask in named.items()}

    def _count(self, elements: Iterable[Element], kind: str) -> int:
        return sum(self.mask(one, row).bit_count() for one in elements if one.kind == kind for row in range(one.rows))
