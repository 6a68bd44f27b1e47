"""Every rule, run over one shader or over a pipeline."""

from collections.abc import Iterable, Iterator, Sequence

from dxilkit.checks.advice import check_waste
from dxilkit.checks.budgets import Budget
from dxilkit.checks.consistency import check_container, check_parts, check_tokens
from dxilkit.checks.declarations import check_declarations
from dxilkit.checks.findings import ERROR, Fault, Finding, Subject, finding
from dxilkit.checks.linkage import check_linkage, check_shared_buffers
from dxilkit.checks.roots import check_coverage, check_root_signature
from dxilkit.container.root_signature import RootSignature
from dxilkit.errors import Origin


def check_shader(
    shader: Subject, root: RootSignature | None = None, budget: Budget | None = None, name: str | None = None
) -> list[Finding]:
    """A shader's errors, then its advice. `root` stands in for the root signature that it embeds, as at run time."""
    findings = _findings(shader, check_container(shader))
    if root is None and shader.root_signature:
        findings += check_root_signature(shader.origin, shader.root_signature)
    if shader._container.program:
        findings += _findings(shader, check_parts(shader, shader._analysis) if shader._analysis else ())
        findings += _findings(shader, check_tokens(shader, shader._sm4) if shader._sm4 else ())
        findings += _findings(shader, check_declarations(shader))
        if covering := root or shader.root_signature:
            findings += check_coverage(shader, covering, embedded=root is None)
        findings += budget.check(shader, name) if budget else ()
        findings += _findings(shader, check_waste(shader))
    return _errors_first(findings)


def check_pipeline(shaders: Sequence[Subject], root: RootSignature | None = None) -> list[Finding]:
    """The findings between shaders of different graphics stages. `check_shader` finds the rest."""
    findings = list(check_linkage(shaders))
    holder = next((shader for shader in shaders if shader.root_signature), None)
    if root is None and holder and (root := holder.root_signature):
        findings += _shared_root_signature(shaders, root, holder.origin)
    return _errors_first([*findings, *check_shared_buffers(shaders, root)])


def _shared_root_signature(shaders: Sequence[Subject], root: RootSignature, holder: Origin) -> Iterator[Finding]:
    """Hold every stage to the root signature that one of them embeds, since a pipeline has only one."""
    for shader in shaders:
        if shader.root_signature is None:
            for found in check_coverage(shader, root, embedded=True):
                yield found._replace(message=f"{found.message} (it is embedded in {holder})")
        elif repr(shader.root_signature) != repr(root):  # a sampler's NaN would differ from itself
            yield finding(shader.origin, "root-mismatch", "RTS0", f"its root signature differs from that of {holder}")


def _findings(shader: Subject, faults: Iterable[Fault]) -> list[Finding]:
    return [finding(shader.origin, *fault) for fault in faults]


def _errors_first(findings: list[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda found: found.severity != ERROR)
