"""`dxilkit link`: the stages of a pipeline, without what never reaches the next one."""

import argparse
import json
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from dxilkit.checks.findings import noun
from dxilkit.cli.inputs import add_options, expand
from dxilkit.cli.shaders import Shaders
from dxilkit.cli.terminal import complain, table, with_changes, wrapped
from dxilkit.errors import UsageError
from dxilkit.output import make_folder, replacing, would_replace
from dxilkit.rewrite.link import LinkedStage, link
from dxilkit.sources.search import find
from dxilkit.text import printable

_CAVEAT = "These stages now fit only each other. Keep the originals for any other pipeline."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("stages", nargs="+", metavar="STAGE", help="the shaders of one pipeline, in any order, or a folder or pack")
    add("-o", "--output", required=True, metavar="DIR", help="the folder to write into")
    add("--keep", action="append", default=[], metavar="SEMANTIC", help="an output for stream output; repeats")
    add("--json", action="store_true", help="print an object for each stage")
    add_options(parser, "--member", "--exclude", "--pdb")


def run(args: argparse.Namespace) -> int:
    found = Shaders(find(expand(args.stages, args.exclude), args.member), args.pdb)
    shaders = [shader for *_, shader in found.map(lambda shader, _: shader)]
    if found.exit_code:
        return 2
    stages = link(shaders, keep=[name for names in args.keep for name in names.split(",")])
    paths = _paths(stages, args.output)
    make_folder(args.output)
    with ExitStack() as drafts:  # no stage is replaced until all are complete
        for stage, path in zip(stages, paths, strict=True):
            Path(drafts.enter_context(replacing(path))).write_bytes(stage.data)
    for stage, path in zip(stages, paths, strict=True):
        for note in stage.notes:
            complain(f"{stage.origin}: {note}")
        print(_as_json(stage, path) if args.json else _summary(stage, path))
    if not args.json:
        print(wrapped(_CAVEAT, 0))
    return 0


def _paths(stages: Sequence[LinkedStage], folder: str) -> list[str]:
    """Each stage's output file, named as its input. One in a pack, or whose name is shared, is named by its stage."""
    uses, paths = Counter(Path(stage.origin.path).name.casefold() for stage in stages), []
    for stage in stages:
        file = Path(stage.origin.path)
        is_own = uses[file.name.casefold()] == 1 and file.is_file() and not (stage.origin.member or stage.origin.offset)
        paths.append(os.path.join(folder, file.name if is_own else f"{stage.stage}.dxil"))
    if len({path.casefold() for path in paths}) < len(paths):
        paths = [os.path.join(folder, f"{stage.stage}.dxil") for stage in stages]
    for path in paths:
        if any(would_replace(path, stage.origin.path) for stage in stages):
            raise UsageError(f"{path}: the output would replace an input; give -o another folder")
    return paths


def _as_json(stage: LinkedStage, path: str) -> str:
    fields = {name: getattr(stage, name) for name in ("stage", "rows", "dropped", "removed", "notes")}
    counters = {"before": dict(stage.before), "after": dict(stage.after)}
    return json.dumps({"path": stage.origin.path, "member": stage.origin.member, "output": path} | fields | counters)


def _summary(stage: LinkedStage, path: str) -> str:
    figures = [(f"{noun(which, stage.stage)} rows", *pair) for which, pair in stage.rows.items()]
    counters = ((name, before, stage.after[name]) for name, before in stage.before.items())
    figures += [(name, old, new) for name, old, new in counters if old != new or name == "insts"]
    rows = with_changes(figures)
    lists = {"No longer written": stage.dropped, "No longer bound": stage.removed}
    lines = [
        wrapped(printable(f"{path}: {stage.stage} shader")),
        table(rows, ("", "before", "after", "change"), "<>>>"),
    ]
    lines += [wrapped(printable(f"  {title}: {', '.join(names)}")) for title, names in lists.items() if names]
    return "\n".join([*lines, ""])
