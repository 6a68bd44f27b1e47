"""The `D3D12_INPUT_ELEMENT_DESC` array that feeds some vertex shaders."""

from collections.abc import Iterable

from dxilkit import text
from dxilkit.checks.roots import fetched_inputs
from dxilkit.errors import InputError, UsageError
from dxilkit.generate.emitted import Emitted
from dxilkit.reflection.entries import semantic_name
from dxilkit.reflection.signature_rows import SignatureRow
from dxilkit.shader import Shader

_FORMATS = {
    "float": (32, "FLOAT"), "int": (32, "SINT"), "uint": (32, "UINT"),
    "fp16": (16, "FLOAT"), "int16": (16, "SINT"), "uint16": (16, "UINT"),
}  # fmt: skip


def emit_input_layout(shaders: Iterable[Shader]) -> Emitted:
    """An element for each input of these vertex shaders, one after another in slot 0. Other stages are passed over."""
    vertex_shaders = [(one.origin, one.inputs, fetched_inputs(one)) for one in shaders if one.stage == "vertex"]
    if not vertex_shaders:
        raise UsageError("an input layout needs a vertex shader, and none was given")
    widest: dict[tuple[str, int], SignatureRow] = {}
    for origin, inputs, fetched in vertex_shaders:
        if inputs is None:
            raise InputError("its input signature is damaged", str(origin))
        for row in fetched:
            key, name = (row.semantic.upper(), row.index), semantic_name(row.semantic, row.index)
            earlier = widest.get(key, row)
            if row.type not in _FORMATS or not row.mask:
                raise InputError(f"no vertex format gives the input {name}, whose type is {row.type}", str(origin))
            if row.type != earlier.type:
                raise InputError(
                    f"the input {name} is {row.type}, and in an earlier shader {earlier.type}", str(origin)
                )
            widest[key] = max(earlier, row, key=lambda one: len(one.mask))
    if not widest:
        return Emitted("// No input comes from a vertex buffer: leave the input layout empty.\n")
    return Emitted(
        f"static const D3D12_INPUT_ELEMENT_DESC input_layout[] = {{\n{''.join(map(_element, widest.values()))}}};\n"
    )


def _element(row: SignatureRow) -> str:
    bits, kind = _FORMATS[row.type]
    bits = 32 if row.min_precision else bits
    channels = "RGBA"[: 4 if (bits, len(row.mask)) == (16, 3) else len(row.mask)]  # no format has three of 16 bits
    format_ = f"DXGI_FORMAT_{''.join(f'{channel}{bits}' for channel in channels)}_{kind}"
    name = "".join(
        chr(byte) if bytes([byte]).isalnum() or byte == ord("_") else f"\\{byte:03o}"
        for byte in text.encode(row.semantic)
    )
    place = "0, D3D12_APPEND_ALIGNED_ELEMENT, D3D12_INPUT_CLASSIFICATION_PER_VERTEX_DATA, 0"
    return f'    {{"{name}", {row.index}, {format_}, {place}}},\n'
