"""The shader that is being checked, and how messages name its pieces."""

from typing import TYPE_CHECKING, TypeAlias

from dxilkit.counters import Counters
from dxilkit.reflection.records import Resource
from dxilkit.reflection.signature_rows import SignatureRow

if TYPE_CHECKING:
    from dxilkit.shader import Shader

Subject: TypeAlias = "Shader"  # which is built on this package
SIGNATURES = {"inputs": "input", "outputs": "output", "patch_constants": "patch constant"}


def rows_of(shader: Subject, which: str) -> tuple[SignatureRow, ...]:
    """One of `SIGNATURES`, with the components that the code uses."""
    return getattr(shader, which) or ()


def counters_of(shader: Subject) -> Counters | None:
    """The analysis has counted already, which saves the shader a pass of its own."""
    return shader._analysis.counters if shader._analysis else shader.counters


def noun(which: str, stage: str | None) -> str:
    return "primitive output" if (which, stage) == ("patch_constants", "mesh") else SIGNATURES[which]


def resource_name(resource: Resource) -> str:
    return f"{resource.name} ({resource.binding})" if resource.name else resource.binding
