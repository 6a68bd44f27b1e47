"""What `dxilkit check` finds in each shader and among several, and `check_pipeline`, its Python counterpart."""

from collections.abc import Iterable, Sequence

from dxilkit.checks import verdicts
from dxilkit.checks.advice import BufferUse, SharedBuffers, buffer_uses
from dxilkit.checks.budgets import Budget
from dxilkit.checks.findings import ERROR, Finding
from dxilkit.checks.linkage import GRAPHICS_STAGES
from dxilkit.checks.roots import check_root_signature
from dxilkit.container.root_signature import RootSignature
from dxilkit.errors import Origin, UsageError
from dxilkit.shader import Shader
from dxilkit.sources.files import File, Path
from dxilkit.sources.load import load_all


def check_pipeline(
    stages: Path | Iterable[Shader | Path],
    *,
    root_signature: RootSignature | None = None,
    fail_if: str | Iterable[str] = (),
    max_model: str | None = None,
) -> list[Finding]:
    """Errors, then advice, on each stage and on how they fit together. The stages may come in any order."""
    budget = Budget([fail_if] if isinstance(fail_if, str) else fail_if, max_model)
    by_stage: dict[str | None, Shader] = {}
    for given in stages if isinstance(stages, Iterable) and not isinstance(stages, str) else [stages]:
        for shader in [given] if isinstance(given, Shader) else load_all(given):
            if shader.contents != "program":
                raise UsageError(f"{shader.origin}: a stage needs code, and this holds {shader.describe()}")
            if (other := by_stage.setdefault(shader.stage, shader)) is not shader:
                both = f"{other.origin} and {shader.origin} are both {shader.stage} shaders"
                raise UsageError(f"{both}: give one pipeline")
    if not by_stage or (len(by_stage) > 1 and not by_stage.keys() <= set(GRAPHICS_STAGES)):
        given = ", ".join(map(str, by_stage)) or "none"
        raise UsageError(f"a pipeline is one shader or some graphics stages, and the stages given are {given}")
    findings = list(check_root_signature(Origin("<root signature>"), root_signature)) if root_signature else []
    buffers = SharedBuffers()
    for shader in by_stage.values():
        own, uses, _ = check_alone(root_signature, budget, shader)
        findings += own
        buffers.add(uses)
    findings += check_together(root_signature, buffers, [by_stage[one] for one in GRAPHICS_STAGES if one in by_stage])
    return sorted(findings, key=lambda found: found.severity != ERROR)


def check_alone(
    root: RootSignature | None, budget: Budget, shader: Shader, file: File | None = None
) -> tuple[list[Finding], list[BufferUse], str | None]:
    """A shader's findings, its use of constant buffers, and its stage if it has code."""
    findings = verdicts.check_shader(shader, root, budget, file and file.name)
    return findings, buffer_uses(shader, findings), shader.stage if shader.contents == "program" else None


def check_together(root: RootSignature | None, buffers: SharedBuffers, stages: Sequence[Shader]) -> list[Finding]:
    """The findings on constant buffers that shaders share, and between stages, which must be in pipeline order."""
    return [*buffers.findings(), *(verdicts.check_pipeline(stages, root) if len(stages) > 1 else ())]
