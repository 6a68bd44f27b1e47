"""The view ID state: which outputs depend on the view ID, and on which inputs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dxilkit import limits
from dxilkit.reflection.dxil_module import DxilModule

_USES_VIEW_ID = 1 << 21
_STREAMS = 4
_THIRD_SIGNATURES: dict[str | None, tuple[str, str]] = {
    "hull": ("patchconst", "PCOutputs"),
    "mesh": ("primitive outputs", "Primitive Outputs"),
}


class _Outputs(NamedTuple):
    """The scalars of one output signature."""

    title: str
    size: int
    on_view_id: list[int]
    inputs: dict[int, list[int]]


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
        on_view_id = self._scalars(size) if self._program.flags & _USES_VIEW_ID else []
        return _Outputs(title, size, on_view_id, self.dependencies(inputs, size))

    def dependencies(self, inputs: int, outputs: int) -> dict[int, list[int]]:
        """The table has a set of outputs for each input. This turns it round."""
        found: dict[int, list[int]] = {}
        for source in range(inputs if outputs else 0):
            for output in self._scalars(outputs):
                found.setdefault(output, []).append(source)
        return found

    def _scalars(self, size: int) -> list[int]:
        words = enumerate(self._take(-(-size // 32)))
        members = (32 * place + bit for place, word in words for bit in range(word.bit_length()) if word >> bit & 1)
        return [member for member in members if member < size]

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
        from_patch_constants = reader.dependencies(patch_constants, signatures[0].size)
        sizes += f", patchconst: {patch_constants}"

    yield from (";", "; ViewId state:", ";", f"; Number of inputs: {inputs}, {sizes}")
    yield from (f"; {outputs.title} dependent on ViewId: {_set(outputs.on_view_id)}" for outputs in signatures)
    for outputs in signatures:
        yield from _contributions("Inputs", outputs.title, outputs.inputs)
    if from_patch_constants is not None:
        yield from _contributions("PCInputs", "Outputs", from_patch_constants)
    yield ";"


def _contributions(inputs: str, outputs: str, dependencies: dict[int, list[int]]) -> Iterator[str]:
    yield f"; {inputs} contributing to computation of {outputs}:"
    yield from (
        f";   output {output} depends on inputs: {_set(dependencies[output])}" for output in sorted(dependencies)
    )


def _set(numbers: Iterable[int]) -> str:
    return f"{{ {', '.join(map(str, numbers))} }}"
