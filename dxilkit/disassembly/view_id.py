"""The view ID state: which outputs depend on the view ID, and on which inputs."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from dxilkit import limits
from dxilkit.data.flags import FLAGS
from dxilkit.reflection.dxil_module import DxilModule

_STREAMS = 4
_THIRD_SIGNATURES: dict[str | None, tuple[str, str]] = {
    "hull": ("patchconst", "PCOutputs"),
    "mesh": ("primitive outputs", "Primitive Outputs"),
}


class _Outputs(NamedTuple):
    """The scalars of one output signature, with masks of those that depend on the view ID and on each input."""

    title: str
    size: int
    on_view_id: int
    on_inputs: list[int]


def view_id_state(program: DxilModule) -> Iterator[str]:
    if program.view_id_state is None:
        return
    words, stage = iter(program.view_id_state), program.stage

    def mask(size: int) -> int:
        if len(taken := list(islice(words, -(-size // 32)))) * 32 < size:
            raise program.module.error(f"dx.viewIdState needs more than its {len(program.view_id_state or ())} words")
        return sum([word << 32 * place for place, word in enumerate(taken)])

    def count() -> int:
        if (scalars := mask(32)) > limits.MAX_SIGNATURE_ROWS:
            raise program.module.limit_error(f"dx.viewIdState has a signature of {scalars:,} scalars")
        return scalars

    def outputs(title: str) -> _Outputs:
        size = count()
        on_view_id = mask(size) if program.flags & FLAGS["view_id"] else 0
        return _Outputs(title, size, on_view_id, [mask(size) for _ in range(inputs)])

    inputs, from_patch_constants = count(), None
    if stage == "geometry":
        streams = [outputs(f"Outputs for Stream {stream}") for stream in range(_STREAMS)]
        sizes = f"outputs per stream: {_set(stream.size for stream in streams)}"
        signatures = [stream for stream in streams if stream.size]
    else:
        signatures = [outputs("Outputs")]
        sizes = f"outputs: {signatures[0].size}"
    if stage in _THIRD_SIGNATURES:
        label, title = _THIRD_SIGNATURES[stage]
        signatures.append(outputs(title))
        sizes += f", {label}: {signatures[1].size}"
    elif stage == "domain":
        patch_constants = count()
        from_patch_constants = [mask(signatures[0].size) for _ in range(patch_constants)]
        sizes += f", patchconst: {patch_constants}"

    yield from (";", "; ViewId state:", ";", f"; Number of inputs: {inputs}, {sizes}")
    for title, size, on_view_id, _ in signatures:
        yield f"; {title} dependent on ViewId: {_set(bit for bit in range(size) if on_view_id >> bit & 1)}"
    for title, size, _, masks in signatures:
        yield from _contributions("Inputs", title, size, masks)
    if from_patch_constants is not None:
        yield from _contributions("PCInputs", "Outputs", signatures[0].size, from_patch_constants)
    yield ";"


def _contributions(inputs: str, outputs: str, size: int, masks: list[int]) -> Iterator[str]:
    yield f"; {inputs} contributing to computation of {outputs}:"
    for output in range(size):
        if sources := [source for source, mask in enumerate(masks) if mask >> output & 1]:
            yield f";   output {output} depends on inputs: {_set(sources)}"


def _set(numbers: Iterable[int]) -> str:
    return f"{{ {', '.join(map(str, numbers))} }}"
