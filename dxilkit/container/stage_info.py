"""What PSV0 and RDAT say of a shader that depends on its stage."""

from typing import NamedTuple


class StageInfo(NamedTuple):
    """Enumerations are DXIL's numbers. A field is None where the stage has no such thing, or the part omits it."""

    output_position_present: int | None = None
    input_control_points: int | None = None
    output_control_points: int | None = None
    tessellator_domain: int | None = None
    tessellator_output_primitive: int | None = None
    input_primitive: int | None = None
    output_topology: int | None = None
    output_stream_mask: int | None = None
    max_vertex_count: int | None = None
    depth_output: int | None = None
    sample_frequency: int | None = None
    groupshared_bytes: int | None = None
    view_id_groupshared_bytes: int | None = None
    payload_bytes: int | None = None
    max_output_vertices: int | None = None
    max_output_primitives: int | None = None
    mesh_output_topology: int | None = None
