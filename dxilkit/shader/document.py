"""A shader as the JSON object that `inspect --json` prints. docs/inspect.md lists every key."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dxilkit.container.part import Part
from dxilkit.estimates import GPU

if TYPE_CHECKING:
    from dxilkit.container.rdat import Subobject
    from dxilkit.container.root_signature import RootSignature
    from dxilkit.reflection.cost import Cost
    from dxilkit.shader.shader import Shader

SCHEMA = 1
_ATTRIBUTES = (
    "path", "member", "offset", "size", "contents", "format", "stage", "model", "entry", "threads", "properties",
    "features", "min_feature_level", "parts", "digest_status", "hashes", "counters", "stored_counters", "estimates",
    "llvm_ops", "dxil_ops", "sm4_ops", "resources", "heap", "inputs", "outputs", "patch_constants", "signature_use",
    "usage", "functions", "root_signature", "subobjects", "pipeline_state", "runtime_data", "compiler", "debug_name",
    "pdb", "build",
)  # fmt: skip


def document(shader: "Shader") -> dict[str, Any]:
    found = {name: as_json(getattr(shader, name)) for name in _ATTRIBUTES}
    for function in found["functions"] or ():
        for resource in function["resources"] or ():
            del resource["variables"]  # null would say that they were stripped
    if shader.root_signature:
        found["root_signature"]["text"] = _text(shader.root_signature)
    for subobject, described in zip(shader.subobjects, found["subobjects"], strict=True):
        described["text"] = subobject_text(shader, subobject)
    if found["runtime_data"]:
        del found["runtime_data"]["subobjects"]
        for function in found["runtime_data"]["functions"]:
            function["resources"] = [resource["name"] for resource in function["resources"]]
    return {"schema": SCHEMA} | found | {"warnings": list(shader.warnings)}


def cost_document(shader: "Shader", cost: "Cost") -> dict[str, Any]:
    """What `cost --json` prints. docs/cost.md lists every key."""
    identity = {name: getattr(shader, name) for name in ("path", "member", "offset", "stage", "model")}
    parts = as_json(cost)
    return {"schema": SCHEMA, **identity, "gpu": GPU, **parts.pop("estimates"), **parts}


def as_json(value: Any) -> Any:
    if isinstance(value, Part):
        return {"name": value.name, "offset": value.offset, "size": len(value.data)}
    if hasattr(value, "_fields"):
        return {_key(name): as_json(item) for name, item in zip(value._fields, value, strict=True)}
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    if isinstance(value, Mapping):
        return {name: as_json(item) for name, item in value.items()}
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no infinity


def subobject_text(shader: "Shader", subobject: "Subobject") -> str | None:
    """The text of a subobject that is a root signature."""
    if subobject.root_signature is None:
        return None
    from dxilkit.container.root_signature import parse_root_signature

    part = Part("RDAT", 0, subobject.root_signature, shader.origin)
    parsed = shader._reflection.salvage.attempt(parse_root_signature, part)
    return _text(parsed) if parsed else None


def _text(root_signature: "RootSignature") -> str:
    from dxilkit.container.root_signature_text import root_signature_text

    return root_signature_text(root_signature)


def _key(field: str) -> str:
    return "class" if field in ("class_", "resource_class") else field
