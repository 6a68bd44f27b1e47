"""The view ID state: which outputs depend on the view ID, and on which inputs."""

from collections.abc import Iterable, Iterator, Sequence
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


class _Reader:
    def __init__(self, program: DxilModule, words: Sequence[int]) -> None:
        self._program, self._words, self._at = program, words, 0

    def count(self) -> int:
        (scalars,) = self._take(1)
        if scalars > limits.MAX_SIGNATURE_ROWS:
            raise self._program.module.limit_error(f"dx.viewIdState has a signature of {scalars:,} scalars")
        return scalars

    def outputs(self, title: str, inputs: int) -> _Outputs:
        size = self.count()
        on_view_id = self.mask(size) if self._program.flags & FLAGS["view_id"] else 0
        return _Outputs(title, size, on_view_id, [self.mask(size) for _ in range(inputs)])

    def mask(self, size: int) -> int:
        return sum([word << 32 * place for place, word in enumerate(self._take(-(-size // 32)))])

    def _take(self, count: int) -> Sequence[int]:
        self._at += count
        if self._at > len(self._words):
            raise self._program.module.error(f"dx.viewIdState needs {self._at} words, has {len(self._words)}")
        return self._words[self._at - count : self._at]


def view_id_state(program: DxilModule) -> Iterator[str]:
    if program.view_id_state is None:
        return
    reader, stage = _Reader(program, program.view_id_state), program.stage
    inputs, from_patch_constants = reader.count(), None
    if stage == "geometry":
        streams = [reader.outputs(f"Outputs for Stream {stream}", inputs) for stream in range(_STREAMS)]
        sizes = f"outputs per stream: {_set(stream.size for stream in streams)}"
        signatures = [stream for stream in streams if stream.size]
    else:
        signatures = [reader.outputs("Outputs", inputs)]
        sizes = f"outputs: {signatures[0].size}"
    if stage in _THIRD_SIGNATURES:
        label, title = _THIRD_SIGNATURES[stage]
        signatures.append(reader.outputs(title, inputs))
        sizes += f", {label}: {signatures[1].size}"
    elif stage == "domain":
        patch_constants = reader.count()
        from_patch_constants = [reader.mask(signatures[0].size) for _ in range(patch_constants)]
        sizes += f", patchconst: {patch_constants}"

    yield from (";", "; ViewId state:", ";", f"; Number of inputs: {inputs}, {sizes}")
    for title, size, mask, _ in signatures:
        yield f"; {title} dependent on ViewId: {_set(output for output in range(size) if mask >> output & 1)}"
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
