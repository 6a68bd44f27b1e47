"""`dxilkit check`: is each shader sound and within budget, and do these stages fit together?"""

import argparse
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import groupby

from dxilkit import limits
from dxilkit.bulk.pipeline import check_alone, check_together
from dxilkit.checks.advice import SharedBuffers
from dxilkit.checks.budgets import Budget
from dxilkit.checks.findings import ADVICE, ERROR, RULES, Finding
from dxilkit.checks.linkage import GRAPHICS_STAGES
from dxilkit.checks.roots import check_root_signature
from dxilkit.cli import inputs
from dxilkit.cli.shaders import Shaders
from dxilkit.cli.terminal import complain, paint, place, wrapped
from dxilkit.container.part import Part
from dxilkit.container.root_signature import RootSignature, parse_root_signature
from dxilkit.errors import Origin, UnsupportedError, UsageError
from dxilkit.shader import Shader
from dxilkit.sources.files import File
from dxilkit.sources.items import Found
from dxilkit.sources.load import load
from dxilkit.sources.pdb import each_shader_once
from dxilkit.sources.search import find
from dxilkit.sources.spellings import spells_container
from dxilkit.text import plural, printable

SCHEMA = 1
_ROOT_CLAUSE = re.compile(r"\b(RootFlags|RootConstants|DescriptorTable|StaticSampler|CBV|SRV|UAV)\s*\(", re.I)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="shaders, the stages of a pipeline, folders or packs")
    parser.add_argument("--root-signature", metavar="FILE", help="check bindings against this one, compiled or text")
    parser.add_argument("--fail-if", action="append", default=[], metavar="EXPR", help='a budget, as "insts > 2000"')
    parser.add_argument("--max-model", metavar="MODEL", help="the newest shader model allowed, as 6.2")
    parser.add_argument("--alone", action="store_true", help="do not take the files as the stages of a pipeline")
    parser.add_argument("--ignore", action="append", default=[], metavar="RULE", help="leave out a rule, or all advice")
    parser.add_argument("--json", action="store_true", help="one JSON object a line for each finding")
    inputs.add_options(parser, "--member", "--exclude", "--pdb", "--jobs")


def run(args: argparse.Namespace) -> int:
    budget = Budget(args.fail_if, args.max_model)
    report, stages, buffers = _Report(args.json, args.ignore), _Stages(), SharedBuffers()
    root = _given_root_signature(args.root_signature, report) if args.root_signature else None
    shaders = Shaders(each_shader_once(find(inputs.expand(args.files, args.exclude), args.member)), args.pdb)
    for file, found, (findings, uses, stage) in shaders.map(partial(check_alone, root, budget), args.jobs):
        report.add(findings)
        buffers.add(uses)
        if file.named and stage in GRAPHICS_STAGES and not args.alone:
            stages.add(stage, file, found)
    if not shaders.read:
        if not shaders.exit_code:
            raise UsageError(f"{', '.join(args.files)}: no shaders to check")
        return shaders.exit_code
    pipeline = list(map(shaders.make, stages.pipeline()))
    report.add(check_together(root, buffers, pipeline))
    report.summarise(shaders.read, pipeline)
    return max(shaders.exit_code, int(report.counts[ERROR] > 0))


def _given_root_signature(path: str, report: "_Report") -> RootSignature:
    root = _loose_root_signature(path)
    if root is None:
        holder = load(path)
        root = holder.root_signature
        if root is None:
            damage = next((warning for warning in holder.warnings if "RTS0" in warning), None)
            raise UnsupportedError(damage or "it holds no root signature", str(holder.origin))
    report.add(check_root_signature(Origin(path), root))
    return root


def _loose_root_signature(path: str) -> RootSignature | None:
    """Text, or an RTS0 part with no container, as `extract --part` writes it. That starts with its version, 1 to 3."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        part = Part("RTS0", 0, file.read(limits.MAX_ROOT_SIGNATURE_BYTES + 1), Origin(path))
    text = part.data.decode(json.detect_encoding(part.data), "replace")
    is_bare = 1 <= int.from_bytes(part.data[:4], "little") <= 3
    if not is_bare and ("\0" in text or not _ROOT_CLAUSE.search(text) or spells_container(text)):
        return None
    part.check_limit(len(part.data), limits.MAX_ROOT_SIGNATURE_BYTES, "bytes of root signature")
    if is_bare:
        return parse_root_signature(part)
    from dxilkit.container.root_signature_parser import root_signature_from_text

    return root_signature_from_text(text, path)


class _Stages:
    """Gathers a pipeline: shaders of different graphics stages, each alone in a file or member that was named."""

    def __init__(self) -> None:
        self._only: dict[str, tuple[File, Found]] = {}
        self._seen: set[File] = set()
        self._repeated: str | None = None

    def add(self, stage: str, file: File, found: Found) -> None:
        file = file._replace(name="")  # which depends on how the path was given
        if file in self._seen:  # a pack
            self._only = {other: kept for other, kept in self._only.items() if kept[0] != file}
        elif stage in self._only:
            self._repeated = stage
        else:
            self._only[stage] = file, found
        self._seen.add(file)

    def pipeline(self) -> list[Found]:
        if self._repeated and len(self._only) > 1:
            complain(f"there is more than one {self._repeated} shader, so each shader is checked alone")
        if self._repeated or len(self._only) < 2:
            return []
        return [self._only[stage][1] for stage in GRAPHICS_STAGES if stage in self._only]


class _Report:
    """Prints findings as they come."""

    def __init__(self, as_json: bool, ignored: Iterable[str]) -> None:
        self._as_json = as_json
        self._ignored = {name.strip() for names in ignored for name in names.split(",")}
        self.counts: Counter[str] = Counter()
        if unknown := sorted(self._ignored - {*RULES, ADVICE}):
            raise UsageError(f"--ignore: there is no rule named {unknown[0]!r}; there are {', '.join(RULES)}")

    def add(self, findings: Iterable[Finding]) -> None:
        kept = [found for found in findings if not {found.rule, found.severity} & self._ignored]
        self.counts.update(found.severity for found in kept)
        for _, group in groupby(kept, lambda found: (found.origin, found.rule)):
            alike = list(group)
            print("\n".join(map(_as_json, alike)) if self._as_json else _as_text(alike))

    def summarise(self, checked: int, pipeline: list[Shader]) -> None:
        if not self._as_json:
            linked = f", linked as {' > '.join(str(shader.stage) for shader in pipeline)}" if pipeline else ""
            errors, advice = self.counts[ERROR], self.counts[ADVICE]
            verdict = paint(plural(errors, "error"), "red") if errors else paint("no errors", "green")
            notes = f", {plural(advice, 'piece of advice', 'pieces of advice')}" if advice else ""
            print(wrapped(f"{plural(checked, 'shader')}{linked}: {verdict}{notes}"))


def _as_text(alike: list[Finding]) -> str:
    """Findings of one rule in one shader, and then what to do about them."""
    origin, rule, severity, *_ = first = alike[0]
    label = paint(severity, "red" if severity == ERROR else "yellow")
    lines = [f"{place(origin)}: {label} [{rule}]: {printable(found.message)}" for found in alike]
    return "\n".join([*map(wrapped, lines), wrapped(paint(f"  {first.fix}", "dim"), 2)])


def _as_json(found: Finding) -> str:
    fields = found._asdict()
    return json.dumps({"schema": SCHEMA, **fields.pop("origin")._asdict(), **fields, "fix": found.fix})
