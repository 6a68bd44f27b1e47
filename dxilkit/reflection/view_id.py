"""dx.viewIdState: which outputs depend on the view ID, and on which inputs."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from dxilkit import limits
from dxilkit.data.flags import FLAGS
from dxilkit.reflection.dxil_module import DxilModule

_WORD = 32


class ViewIdState(NamedTuple):
    """Dependencies between signature components. A component's number is 4 × its register + its column."""

    sizes: dict[tuple[str, int], int]  # by signature and stream: one more than the last component
    # By source, signature and stream: for each component of the source, a mask of the signature's that depend on it.
    tables: dict[tuple[str, str, int], list[int]]

    def words(self, stage: str | None, has_view_id: bool) -> list[int]:
        """The state as dx.viewIdState stores it. Tables that are longer or wider than `sizes` say are cut."""
        words = []
        for source, signature, stream in _order(stage, has_view_id):
            size = self.sizes[signature, stream]
            if source is None:
                words.append(size)
                continue
            masks = self.tables.get((source, signature, stream), [0])[: self.sizes.get((source, 0), 1)]
            words += [mask >> bit & 0xFFFFFFFF for mask in masks for bit in range(0, size, _WORD)]
        return words


def read_view_id_state(program: DxilModule) -> ViewIdState | None:
    if (stored := program.view_id_state) is None:
        return None
    words, state = iter(stored), ViewIdState({}, {})

    def mask(size: int) -> int:
        if len(taken := list(islice(words, -(-size // _WORD)))) * _WORD < size:
            raise program.module.error(f"dx.viewIdState needs more than its {len(stored)} words")
        return sum([word << _WORD * place for place, word in enumerate(taken)])

    for source, signature, stream in _order(program.stage, bool(program.flags & FLAGS["view_id"])):
        if source:
            size, count = state.sizes[signature, stream], state.sizes.get((source, 0), 1)
            state.tables[source, signature, stream] = [mask(size) for _ in range(count)]
        elif (size := mask(_WORD)) <= limits.MAX_SIGNATURE_ROWS:
            state.sizes[signature, stream] = size
        else:
            raise program.module.limit_error(f"dx.viewIdState has a signature of {size:,} scalars")
    return state


def _order(stage: str | None, has_view_id: bool) -> Iterator[tuple[str | None, str, int]]:
    """The tables as they are stored. With no source, a signature's size."""
    written = [("outputs", stream) for stream in range(4 if stage == "geometry" else 1)]
    written += [("patch_constants", 0)] * (stage in ("hull", "mesh"))
    yield None, "inputs", 0
    for signature, stream in written:
        yield from ((source, signature, stream) for source in (None, *["view_id"] * has_view_id, "inputs"))
    if stage == "domain":
        yield from ((None, "patch_constants", 0), ("patch_constants", "outputs", 0))
