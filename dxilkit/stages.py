"""Shader stages. DXIL and shader models 4 and 5 number them alike."""

STAGES = (
    "pixel", "vertex", "geometry", "hull", "domain", "compute", "library", "raygeneration", "intersection", "anyhit",
    "closesthit", "miss", "callable", "mesh", "amplification", "node",
)  # fmt: skip

# The prefix of a target profile, as in ps_6_0.
PROFILES = {
    "ps": "pixel", "vs": "vertex", "gs": "geometry", "hs": "hull", "ds": "domain", "cs": "compute", "lib": "library",
    "ms": "mesh", "as": "amplification",
}  # fmt: skip
_FXC_LIBRARY = 0xFFF0


def stage_name(kind: int) -> str | None:
    if kind == _FXC_LIBRARY:
        return "library"
    return STAGES[kind] if 0 <= kind < len(STAGES) else None
