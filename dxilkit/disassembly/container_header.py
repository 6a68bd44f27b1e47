"""The lines of DXC's header on a container's features, debug name, hash and pipeline state."""

from collections.abc import Iterator, Sequence

from dxilkit.container.features import parse_features
from dxilkit.container.identity import parse_debug_name, parse_hash
from dxilkit.container.part import Part
from dxilkit.container.psv import PipelineState, parse_psv
from dxilkit.data.flags import FEATURES
from dxilkit.errors import FormatError
from dxilkit.reflection.properties import DOMAINS, INPUT_PRIMITIVES, MESH_TOPOLOGIES, OUTPUT_PRIMITIVES
from dxilkit.text import encode

_FIRST_OPTIONAL_FEATURE = 40
_DEBUG_NAME_HEADER = 4
_STRIP_TOPOLOGIES = {1: "point", 3: "line", 5: "triangle"}
_THREADED = ("compute", "amplification", "mesh")


def features(part: Part) -> Iterator[str]:
    flags = parse_features(part)
    present = {bit: f";       {feature.description}" for bit, feature in FEATURES.items() if flags >> bit & 1}
    if flags:
        yield from (";", "; Note: shader requires additional functionality:")
        yield from (line for bit, line in present.items() if bit < _FIRST_OPTIONAL_FEATURE)
        yield ";"
    if flags >> _FIRST_OPTIONAL_FEATURE:
        yield "; Note: shader has optional feature flags set:"
        yield from (line for bit, line in present.items() if bit >= _FIRST_OPTIONAL_FEATURE)
        yield ";"


def debug_name(part: Part) -> Iterator[str]:
    try:
        name = parse_debug_name(part)
    except FormatError:
        name = None
    # The name ends with a zero, and is padded to a whole word.
    if name is None or len(part.data) != _DEBUG_NAME_HEADER + len(encode(name)) // 4 * 4 + 4:
        yield "; shader debug name present; corruption detected"
    elif name := name.partition("\0")[0]:
        yield f"; shader debug name: {name}"


def shader_hash(part: Part) -> Iterator[str]:
    stored = parse_hash(part)
    yield f"; shader hash: {stored.digest.hex()}{' (includes source)' if stored.includes_source else ''}"


def pipeline_state(part: Part, stage: str | None) -> Iterator[str]:
    state = parse_psv(part, stage, outline=True)
    yield from (";", "; Pipeline Runtime Information: ", ";", ";PSVRuntimeInfo:")
    yield from (f"; {line}" for line in (*_stage_state(state), *_shared_state(state)))
    yield ";"


def _stage_state(state: PipelineState) -> Iterator[str]:
    fields = _stage_fields(state)
    if state.stage and (fields or state.stage in _THREADED):
        yield f"{state.stage.title()} Shader"
    yield from (f"{name}={value}" for name, value in fields.items())
    if state.stage in _THREADED and state.threads:
        yield "NumThreads=({},{},{})".format(*state.threads)
    if state.stage in _THREADED and state.groupshared_bytes is not None:
        yield f"NumBytesGroupSharedMemory: {state.groupshared_bytes}"


def _stage_fields(state: PipelineState) -> dict[str, object]:
    info = state.info
    position: dict[str, object] = {"OutputPositionPresent": int(bool(info.output_position_present))}
    match state.stage:
        case "vertex":
            return position
        case "pixel":
            return {"DepthOutput": int(bool(info.depth_output)), "SampleFrequency": int(bool(info.sample_frequency))}
        case "hull":
            return {
                "InputControlPointCount": info.input_control_points,
                "OutputControlPointCount": info.output_control_points,
                "Domain": _defined(DOMAINS, info.tessellator_domain),
                "OutputPrimitive": _defined(OUTPUT_PRIMITIVES, info.tessellator_output_primitive),
            }
        case "domain":
            return {"InputControlPointCount": info.input_control_points, **position}
        case "geometry":
            return {
                "InputPrimitive": _defined(INPUT_PRIMITIVES, info.input_primitive),
                "OutputTopology": _STRIP_TOPOLOGIES.get(info.output_topology or 0, "invalid"),
                "OutputStreamMask": info.output_stream_mask,
                **position,
            }
        case "mesh" if (topology := info.mesh_output_topology) is not None:
            return {"MeshOutputTopology": _defined(MESH_TOPOLOGIES, topology) if topology else "undefined"}
    return {}


def _defined(names: Sequence[str], number: int | None) -> str:
    return names[number] if number and number < len(names) and not names[number].isdigit() else "invalid"


def _shared_state(state: PipelineState) -> Iterator[str]:
    if state.min_wave_lanes == state.max_wave_lanes:
        yield f"WaveSize={state.min_wave_lanes}"
    else:
        yield f"MinimumExpectedWaveLaneCount: {state.min_wave_lanes}"
        yield f"MaximumExpectedWaveLaneCount: {state.max_wave_lanes}"
    if state.version:
        yield f"UsesViewID: {'true' if state.uses_view_id else 'false'}"
        yield f"SigInputElements: {len(state.inputs)}"
        yield f"SigOutputElements: {len(state.outputs)}"
        yield f"SigPatchConstOrPrimElements: {len(state.patch_constants)}"
        yield f"SigInputVectors: {state.input_vectors}"
        yield from (f"SigOutputVectors[{stream}]: {count}" for stream, count in enumerate(state.output_vectors))
    if state.entry is not None:
        yield f"EntryFunctionName: {state.entry}"
