"""The names, arguments, flags and output keys that every later release must keep.

`public_surface.txt` lists them. Add a line with each new one; never change or remove a line.
"""

import inspect
import json
import re
from pathlib import Path

from support import FIXTURES

import dxilkit
from dxilkit.cli.main import COMMANDS
from dxilkit.tables.columns import GROUPS

PINNED = Path(__file__).with_name("public_surface.txt")
CASES, COSTS, FEATURES, ODD = (FIXTURES / name for name in ("cases", "costs", "features", "odd"))
OLD, NEW = FEATURES / "cs_doubles.cs.dxil", FEATURES / "cs_doubles.od.dxil"
FOLDABLE = CASES / "fold_one_colour.ps_dxc16.dxil"
JSON_COMMANDS = [
    ("inspect", "--json", FEATURES, ODD / "shipped.pdb", CASES / "bindless.heap.dxil"),
    ("scan", "--format", "jsonl", "--columns", ",".join(name for name in GROUPS if "_ops" not in name), OLD),
    ("cost", "--json", COSTS / "lit.debug.dxil", COSTS / "loops.nested.dxil"),
    ("diff", "--json", COSTS / "taps.few.dxil", COSTS / "taps.many.dxil"),
    ("diff", "--json", COSTS / "lit.debug.dxil", COSTS / "lit_edited.debug.dxil"),
    ("check", "--json", CASES / "link_stages.vs.dxil", CASES / "link_stages.lacking.dxil"),
    ("diff", "--json", OLD, NEW, "--fail-if", "new.insts > old.insts"),
    ("fold", "--json", FOLDABLE, "--suggest"),
    ("fold", "--json", FOLDABLE, "--color", "t1=1,1,1,1", "-o", "folded.dxil"),
]
# Objects whose keys are data, or are the same in several places.
OPEN_OBJECTS = {"llvm_ops", "dxil_ops", "sm4_ops", "evaluated", "per_vertex", "precise", "read_back", "system_values"}
OPEN_OBJECTS |= {
    "defines",
    "members",
    "counters",
    "stored_counters",
    "before",
    "after",
    "totals",
    "functions",
    "estimates",
}


def keys_of(value, path):
    if isinstance(value, list):
        for item in value:
            yield from keys_of(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}.{key}"
            if key not in OPEN_OBJECTS:
                yield from keys_of(item, f"{path}.{key}")


def parameters_of(function, path):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"{path}({'' if parameter.kind is parameter.KEYWORD_ONLY else f'{position}: '}{parameter.name})"


def python_names():
    shader = dxilkit.load(FOLDABLE)
    yield from (f"dxilkit.{name}" for name in dxilkit.__all__)
    yield from (f"Counters.{name}" for name in (*dxilkit.COUNTER_NAMES, "all_array_bytes", "all_array_accesses"))
    yield from (f"Shader.{name}" for name in dir(shader) if not name.startswith("_"))
    yield from (f"Function.{name}" for name in shader.functions[0]._fields)
    yield from (f"count.{name}" for name in dxilkit.count([]).dtype.names)
    for name in ("load", "load_all", "count", "histograms", "scan", "diff"):
        yield from parameters_of(getattr(dxilkit, name), f"dxilkit.{name}")
    for name in (
        "check_pipeline",
        "link",
        "strip",
        "sign",
        "emit_header",
        "emit_root_signature",
        "emit_input_layout",
        "root_signature_from_text",
    ):
        yield from parameters_of(getattr(dxilkit, name), f"dxilkit.{name}")
    for name in ("check", "fold"):
        yield from parameters_of(getattr(shader, name), f"Shader.{name}")


def surface(cli):
    yield from python_names()
    for command in COMMANDS:
        flags = re.findall(r"(?:^  |, )(--?[a-z][a-z-]*)", cli(command, "--help").out, re.MULTILINE)
        yield from (f"{command} {flag}" for flag in flags)
    for command in JSON_COMMANDS:
        out = cli(*command).out
        yield from keys_of(list(map(json.loads, [out] if command[0] == "diff" else out.splitlines())), command[0])


def test_the_public_surface_is_the_pinned_one(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "1000")

    assert set(surface(cli)) == set(PINNED.read_text().splitlines())


def types_in(value, seen):
    """The project's types that a result holds, however deep."""
    if type(value).__module__.startswith("dxilkit"):
        seen.add(type(value))
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, tuple | list) else ():
        types_in(item, seen)


def test_every_type_of_a_result_can_be_imported_from_the_package():
    shaders = [
        *dxilkit.load_all(FEATURES),
        dxilkit.load(ODD / "shipped.pdb"),
        dxilkit.load(CASES / "bindless.heap.dxil"),
    ]
    changes, table, foldable = dxilkit.diff(OLD, NEW), dxilkit.scan(OLD), dxilkit.load(FOLDABLE)
    results = [dxilkit.histograms([]), foldable.fold(), foldable.suggest_folds(), [one.check() for one in shaders]]
    for holder in (*shaders, changes, table):
        results += [holder, *(getattr(holder, name) for name in dir(holder) if name[0] != "_" and name != "pairs")]
    types_in(results, seen := set())

    assert {kind for kind in seen if getattr(dxilkit, kind.__name__, None) is not kind} == set()
