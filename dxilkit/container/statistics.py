"""FXC's STAT part. A figure takes the name of DXC's like counter, though FXC groups some opcodes its own way."""

from construct import Int32ul, Padding

from dxilkit.container.layout import Layout, newest_within
from dxilkit.container.part import Part

_MODEL_4 = Layout(
    "insts" / Int32ul,
    "temp_registers" / Int32ul,
    "defs" / Int32ul,
    "declarations" / Int32ul,
    "floats" / Int32ul,
    "ints" / Int32ul,
    "uints" / Int32ul,
    "static_flow_control" / Int32ul,
    "dynamic_flow_control" / Int32ul,
    Padding(4),
    "temp_array_registers" / Int32ul,
    "array_insts" / Int32ul,
    "gs_cut" / Int32ul,
    "gs_emit" / Int32ul,
    "tex_norm" / Int32ul,
    "tex_load" / Int32ul,
    "tex_cmp" / Int32ul,
    "tex_bias" / Int32ul,
    "tex_grad" / Int32ul,
    "movs" / Int32ul,
    "conditional_movs" / Int32ul,
    "conversions" / Int32ul,
)
# The padding holds the geometry and tessellation settings, which are no counts.
_MODEL_5 = _MODEL_4.extended(Padding(48), "barrier" / Int32ul, "atomic" / Int32ul, "tex_store" / Int32ul)


def parse_statistics(part: Part) -> dict[str, int]:
    return dict(vars(part.record(newest_within(len(part.data), (_MODEL_4, _MODEL_5)), "the list of figures")))
