"""`check_pipeline`: what `dxilkit check` finds in the stages of one pipeline."""

from collections.abc import Iterable

from dxilkit.checks import verdicts
from dxilkit.checks.advice import SharedBuffers, buffer_uses
from dxilkit.checks.budgets import Budget
from dxilkit.checks.findings import ERROR, Finding
from dxilkit.checks.linkage import GRAPHICS_STAGES
from dxilkit.checks.roots import check_root_signature
from dxilkit.container.root_signature import RootSignature
from dxilkit.errors import Origin, UsageError
from dxilkit.shader import Shader
from dxilkit.sources.load import Path, load_all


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
                raise UsageError(
                    f"{other.origin} and {shader.origin} are both {shader.stage} shaders: give one pipeline"
                )
    if not by_stage or (len(by_stage) > 1 and not by_stage.keys() <= set(GRAPHICS_STAGES)):
        given = ", ".join(map(str, by_stage)) or "none"
        raise UsageError(f"a pipeline is one shader or some graphics stages, and the stages given are {given}")
    findings = list(check_root_signature(Origin("<root signature>"), root_signature)) if root_signature else []
    buffers = SharedBuffers()
    for shader in by_stage.values():
        own = verdicts.check_shader(shader, root_signature, budget)
        buffers.add(buffer_uses(shader, own))
        findings += own
    findings += buffers.findings()
    if len(by_stage) > 1:
        findings += verdicts.check_pipeline(
            [by_stage[one] for one in GRAPHICS_STAGES if one in by_stage], root_signature
        )
    return sorted(findings, key=lambda found: found.severity != ERROR)
