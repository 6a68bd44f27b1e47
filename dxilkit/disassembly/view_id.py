"""The view ID state, as DXC's header shows it."""

from collections.abc import Iterable, Iterator

from dxilkit.reflection.dxil_module import DxilModule
from dxilkit.reflection.view_id import read_view_id_state


def view_id_state(program: DxilModule) -> Iterator[str]:
    if (state := read_view_id_state(program)) is None:
        return
    (sizes, tables), stage = state, program.stage
    titles, counts = {("outputs", 0): "Outputs"}, f"outputs: {sizes['outputs', 0]}"
    if stage == "geometry":
        titles = {key: f"Outputs for Stream {key[1]}" for key, size in sizes.items() if size and key[0] == "outputs"}
        counts = f"outputs per stream: {_set(sizes['outputs', stream] for stream in range(4))}"
    if stage in ("hull", "mesh"):
        titles["patch_constants", 0] = "PCOutputs" if stage == "hull" else "Primitive Outputs"
    if stage in ("hull", "domain", "mesh"):
        counts += f", {'primitive outputs' if stage == 'mesh' else 'patchconst'}: {sizes['patch_constants', 0]}"

    yield from (";", "; ViewId state:", ";", f"; Number of inputs: {sizes['inputs', 0]}, {counts}")
    for written, title in titles.items():
        (mask,) = tables.get(("view_id", *written), [0])
        yield f"; {title} dependent on ViewId: {_set(bit for bit in range(sizes[written]) if mask >> bit & 1)}"
    for written, title in titles.items():
        yield from _contributions("Inputs", title, sizes[written], tables["inputs", *written])
    if stage == "domain":
        yield from _contributions("PCInputs", "Outputs", sizes["outputs", 0], tables["patch_constants", "outputs", 0])
    yield ";"


def _contributions(inputs: str, outputs: str, size: int, masks: list[int]) -> Iterator[str]:
    yield f"; {inputs} contributing to computation of {outputs}:"
    for output in range(size):
        if sources := [source for source, mask in enumerate(masks) if mask >> output & 1]:
            yield f";   output {output} depends on inputs: {_set(sources)}"


def _set(numbers: Iterable[int]) -> str:
    return f"{{ {', '.join(map(str, numbers))} }}"
