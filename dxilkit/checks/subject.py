"""What the checks need of a shader. `dxilkit.Shader`, which is built on this package, offers it."""

from collections.abc import Mapping
from typing import Any, Protocol

from dxilkit.container.container import Container
from dxilkit.container.psv import PipelineState
from dxilkit.container.root_signature import RootSignature
from dxilkit.container.subobjects import Subobject
from dxilkit.counters import Counters
from dxilkit.errors import Origin
from dxilkit.reflection.analysis import Analysis
from dxilkit.reflection.entries import Entry
from dxilkit.reflection.records import Resource
from dxilkit.reflection.reflection import Reflection
from dxilkit.reflection.signature_rows import SignatureRow

SIGNATURES = {"inputs": "input", "outputs": "output", "patch_constants": "patch constant"}


class Subject(Protocol):
    origin: Origin
    _container: Container
    _reflection: Reflection

    @property
    def stage(self) -> str | None: ...
    @property
    def format(self) -> str | None: ...
    @property
    def model(self) -> str | None: ...
    @property
    def properties(self) -> dict[str, Any]: ...
    @property
    def counters(self) -> Counters | None: ...
    @property
    def stored_counters(self) -> Mapping[str, int] | None: ...
    @property
    def features(self) -> tuple[str, ...] | None: ...
    @property
    def digest_status(self) -> str | None: ...
    @property
    def resources(self) -> tuple[Resource, ...]: ...
    @property
    def root_signature(self) -> RootSignature | None: ...
    @property
    def subobjects(self) -> tuple[Subobject, ...]: ...
    @property
    def pipeline_state(self) -> PipelineState | None: ...
    @property
    def _analysis(self) -> Analysis | None: ...
    @property
    def warnings(self) -> tuple[str, ...]: ...


def rows_of(shader: Subject, which: str) -> tuple[SignatureRow, ...]:
    """One of `SIGNATURES`, with the components that the code uses."""
    return getattr(shader, which) or ()


def entry_of(shader: Subject) -> Entry | None:
    return shader._analysis.program.entry if shader._analysis else None


def noun(which: str, stage: str | None) -> str:
    return "primitive output" if (which, stage) == ("patch_constants", "mesh") else SIGNATURES[which]


def resource_name(resource: Resource) -> str:
    return f"{resource.name} ({resource.binding})" if resource.name else resource.binding
