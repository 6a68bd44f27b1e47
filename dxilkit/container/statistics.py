"""FXC's STAT part. Figures have the names of DXC's counters, though FXC groups some opcodes its own way."""

from construct import Padding, StopIf, this

from dxilkit.container.part import Part
from dxilkit.container.schema import Record, words

# The fields that describe the shader's stage, and count nothing.
_SETTINGS = ("sample_frequency", "instances", "control_points", "output_primitive", "partitioning", "domain")
_FIGURES = Record(
    "the list of figures",
    *words("insts", "temp_registers", "defs", "declarations", "floats", "ints", "uints"),
    *words("static_flow_control", "dynamic_flow_control"),
    Padding(4),
    *words("temp_array_registers", "array_insts", "gs_cut", "gs_emit"),
    *words("tex_norm", "tex_load", "tex_cmp", "tex_bias", "tex_grad", "movs", "conditional_movs", "conversions"),
    StopIf(this._.size < 116),
    Padding(24),
    *words(*_SETTINGS[:1]),
    StopIf(this._.size < 148),  # model 4
    *words(*_SETTINGS[1:]),
    *words("barrier", "atomic", "tex_store"),
)


def parse_settings(part: Part) -> dict[str, int]:
    """Every field of the part: the `_SETTINGS` and the counts."""
    return {name: figure for name, figure in part.parse(_FIGURES, size=len(part.data)).items() if name != "_io"}


def parse_statistics(part: Part) -> dict[str, int]:
    return {name: figure for name, figure in parse_settings(part).items() if name not in _SETTINGS}
